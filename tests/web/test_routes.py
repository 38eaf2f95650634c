"""The routes that read, against the Python API on the same graph."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

import graphsvc
from graphsvc import text
from graphsvc.plain import jsonable
from tests.web.conftest import ODD_USERS, sample
from tests.web.serving import Server

USER = "user0003"
LISTS = {
    "/api/timeline": ("network_mood", {}),
    "/api/top-users?emotion=Joy": ("top_users", {"emotion": "joy", "limit": 9999}),
    "/api/posts?emotion=fear&until=2024-03-06": (
        "posts_by_emotion",
        {"emotion": "fear", "until": "2024-03-06", "limit": 9999},
    ),
    f"/api/users/{USER}/emotions": ("user_timeline", {"user": USER}),
    f"/api/users/@{USER.upper()}/emotions?since=2024-03-08T01:00%2B01:00": (
        "user_timeline",
        {"user": USER, "since": "2024-03-08"},
    ),
    f"/api/users/{USER}/neighbourhood": ("neighbour_mood", {"user": USER}),
    f"/api/users/{USER}/neighbours": ("neighbours", {"user": USER}),
    f"/api/users/{USER}/posts": ("user_posts", {"user": USER}),
}


@pytest.fixture(scope="module")
def direct(served):
    with graphsvc.open(served.db) as graph:
        yield graph


def check_lists(server, graph):
    for path, (name, params) in LISTS.items():
        expected = jsonable(graph.query(name=name, params=params))
        size, rows, offset = max(len(expected) // 3, 1), [], 0
        while offset is not None:
            page = server.get(path, limit=size, offset=offset)
            assert 0 < len(page["items"]) <= size, path
            rows, offset = rows + page["items"], page["next_offset"]
        assert rows == [pytest.approx(row) for row in expected], path


def test_the_pages_of_each_list_add_up_to_its_named_query(served, direct):
    check_lists(served, direct)


def test_neo4j_gives_the_same_lists_and_sees_changes(neo4j_url, tmp_path):
    with graphsvc.open(neo4j_url) as graph, Server(neo4j_url, tmp_path) as server:
        assert server.get("/api/timeline")["items"] == []
        graph.ingest(*sample())
        graph.infer(text_model="fast")
        check_lists(server, graph)


def test_each_of_many_clients_gets_its_own_users_states(served, direct):
    users = direct.query("MATCH (s:State) RETURN DISTINCT s.user AS user")["user"].to_list()
    assert set(ODD_USERS) <= set(users)
    with ThreadPoolExecutor(8) as pool:
        pages = pool.map(lambda user: served.get(f"/api/users/{quote(user, safe='')}/emotions"), users)
    for user, page in zip(users, pages, strict=True):
        assert page["items"] == jsonable(direct.query(name="user_timeline", user=user))


def test_explanation_runs_and_named_queries(served, direct):
    explained = served.get(f"/api/users/{USER}/explanation", time="2024-03-08", neighbours=2)
    assert explained == jsonable(direct.explain(USER, "2024-03-08", neighbours=2))

    (run,) = served.get("/api/runs")["items"]
    assert run["status"] == "completed" and run["settings"]["text_model"] == "fast"
    assert served.get(f"/api/runs/{run['id']}")["parameters"]
    assert served.get("/api/status")["last_run"]["id"] == run["id"]

    assert "top_users" in [query["name"] for query in served.get("/api/queries")["items"]]
    answer = served.get("/api/queries/top_users", emotion="joy", limit=5, max_rows=3)
    assert answer["truncated"]
    assert answer["rows"] == [
        pytest.approx(row) for row in direct.query(name="top_users", emotion="joy", limit=3).to_dicts()
    ]


def test_classify_uses_the_graphs_model(served):
    texts = ["I am so happy today!", "", "This makes me furious"]
    assert served.post("/api/classify", {"texts": texts})["items"] == jsonable(text.classify(texts, "fast"))
    assert served.post("/api/classify", {"text": texts[0]})["items"][0]["labels"] == ["joy"]


def test_items_are_added_recommended_and_removed(served):
    songs = [
        {"title": "Up", "emotions": ["joy"]},
        {"title": "Down", "lyrics": "I am so sad, I cry all night"},
    ]
    up, _ = served.post("/api/items", {"items": songs}, 201)["items"]
    assert [item["title"] for item in served.get("/api/items")["items"]] == ["Down", "Up"]
    assert [item["title"] for item in served.get("/api/recommendations", emotion="sadness")["items"]] == [
        "Down"
    ]
    assert served.get("/api/recommendations", text="What a wonderful day")["items"][0]["id"] == up["id"]
    served.call("DELETE", f"/api/items/{up['id']}", 204)
    served.call("DELETE", f"/api/items/{up['id']}", 404)


def test_pages_are_listed_but_cannot_be_added(served, direct, tmp_path):
    page = tmp_path / "page.html"
    words = "We are so happy, and we love this wonderful day in the park. " * 10
    page.write_text(
        f"<html><title>Park</title><body><article><p>{words}</p></article></body></html>", "utf-8"
    )
    direct.add_pages(page)
    assert [found["title"] for found in served.get("/api/pages", emotion="joy")["items"]] == ["Park"]
    assert served.get("/api/pages", emotion="anger")["items"] == []
    served.post("/api/pages", {"url": served.url}, 405)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/api/users/nobody/emotions", 404, "nobody"),
        ("/api/users/nobody/neighbourhood", 404, "nobody"),
        ("/api/runs/none", 404, "no run"),
        ("/api/jobs/none", 404, "no job"),
        ("/api/queries/none", 404, "top_users"),
        ("/api/topics/none/posts", 404, "no topic"),
        ("/api/nothing", 404, "not found"),
        ("/api/query", 405, "not allowed"),
        ("/api/timeline?limit=0", 400, "limit"),
        ("/api/timeline?since=yesterday", 400, "2024-03-01"),
        ("/api/timeline?sinse=2024-03-01", 400, "sinse"),
        ("/api/posts?emotion=envy", 400, "'sadness'"),
        ("/api/queries/user_posts", 400, "needs the parameter user"),
        ("/api/recommendations", 400, "exactly one"),
    ],
)
def test_errors_are_json_that_names_the_cause(served, path, status, cause):
    error = served.get(path, status)
    assert error["status"] == status and cause in error["error"]


def test_metrics_count_requests_by_route_and_name_no_user(served):
    def scrape():
        body = served.session.get(f"{served.url}/metrics").text
        assert USER not in body
        samples = (sample for family in text_string_to_metric_families(body) for sample in family.samples)
        return {(sample.name, *sample.labels.values()): sample.value for sample in samples}

    key = "graphsvc_request_seconds_count", "graph.user_emotions", "200"
    before = scrape().get(key, 0)
    served.get(f"/api/users/{USER}/emotions")
    served.post("/api/posts", {}, 400)
    after = scrape()
    assert after["graphsvc_request_seconds_count", "jobs.upload_posts", "400"]
    assert after[key] == before + 1
    assert after["graphsvc_nodes", "Post"] == len(sample()[0])
    assert after["graphsvc_store_up",] == 1
