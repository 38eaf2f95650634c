"""Named queries: right against a plain computation, and the same on both stores."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import graphsvc
from graphsvc.errors import InputError, NotFoundError, QueryError
from graphsvc.pipeline.queries import named_queries
from graphsvc.sample import generate
from graphsvc.vocabulary import EMOTIONS

DAY = datetime(2024, 3, 4, tzinfo=UTC)


def labelled(*users):
    """Each user is (name, posts a day, angry posts among ten), over ten days."""
    rows = [
        (f"{name}-{n}", name, DAY + timedelta(days=n // daily), "words", "anger" if n % 10 < angry else "joy")
        for name, daily, angry in users
        for n in range(daily * 10)
    ]
    return pl.DataFrame(rows, ["id", "user", "time", "text", "labels"], orient="row")


def test_both_stores_give_the_same_marginals_and_answers(tmp_path, neo4j_url):
    posts, follows = generate(users=60, days=12)
    answers = []
    for db in (tmp_path / "graph", neo4j_url):
        with graphsvc.open(db) as graph:
            graph.ingest(posts, follows)
            graph.infer(text_model="fast")
            answer = {
                "states": graph.query(f"MATCH (s:State) RETURN s.id, s.{', s.'.join(EMOTIONS)} ORDER BY s.id")
            }
            for name, query in named_queries().items():
                needed = {
                    p.name: "user0007" for p in query.parameters if p.kind == "user" and p.default is None
                }
                answer[name] = graph.query(name=name, **needed)
            answers.append(answer)
    embedded, neo4j = answers
    assert sum(frame.height > 0 for frame in embedded.values()) > 10
    for name in embedded.keys() - {"runs"}:
        assert embedded[name].columns == neo4j[name].columns, name
        assert embedded[name].height == neo4j[name].height, name
        if embedded[name].height:
            assert_frame_equal(embedded[name], neo4j[name], rel_tol=0, abs_tol=1e-5)


def test_volume_does_not_move_a_rank(graph):
    others = [(f"other{n}", 10, n % 5) for n in range(12)]
    graph.ingest(labelled(("quiet", 1, 7), ("loud", 10, 7), ("angriest", 10, 10), *others))
    graph.infer(text_model="fast")
    top = graph.query(name="top_users", emotion="Anger", limit=4)
    assert top["user"][0] == "angriest"
    assert set(top["user"][1:3]) == {"quiet", "loud"}
    assert top["share"].to_list() == pytest.approx([1, 0.7, 0.7, 0.4])
    assert top["score"][1] - top["score"][2] < 0.05


def test_one_angry_post_does_not_top_the_list(graph):
    once = pl.DataFrame(
        {"id": ["x"], "user": ["once"], "time": [DAY], "text": ["words"], "labels": ["anger"]}
    )
    graph.ingest(labelled(("steady", 3, 8), *[(f"other{n}", 1, 1 + n % 3) for n in range(20)]), once)
    graph.infer(text_model="fast")
    assert graph.query(name="top_users", limit=1)["user"].to_list() == ["steady"]


def test_moods_and_changes_follow_the_shares(graph):
    edges = pl.DataFrame(
        {"source": ["a", "a", "c"], "target": ["b", "b", "a"], "type": ["follow", "reply", "follow"]}
    )
    graph.ingest(labelled(("a", 1, 0), ("b", 1, 3), ("c", 10, 5)), edges)
    graph.infer(text_model="fast")

    mood = graph.query(name="network_mood", until="2024-03-08")
    assert mood["anger"].to_list() == pytest.approx([0.5, 0.5, 0.5, 0.5 / 3])
    assert mood.select("start", "users", "posts").row(0) == (DAY, 3, 12)
    around = graph.query(name="neighbour_mood", user="a")
    assert around.select("neighbours", "anger").rows() == [(1, 1.0)] * 3 + [(1, 0.0)] * 7
    assert graph.query(name="neighbours", user="a").select("user", "weight").rows() == [
        ("b", 2.0),
        ("c", 1.0),
    ]
    assert graph.query(name="user_timeline", user="@B")["dominant"].to_list() == ["anger"] * 3 + ["joy"] * 7
    sharpest = graph.query(name="sharpest_changes", limit=1)
    assert sharpest.select("user", "start", "change").row(0) == ("b", DAY + timedelta(days=3), -1)
    assert graph.query(name="posts_by_emotion", limit=1000).height == 53
    assert graph.query(name="peak_intervals", limit=3)["start"].max() == DAY + timedelta(days=2)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"name": "absent"}, NotFoundError, "top_users"),
        ({"name": "user_timeline"}, InputError, "needs the parameter user"),
        ({"name": "user_timeline", "user": "nobody"}, NotFoundError, "nobody"),
        ({"name": "top_users", "emotion": "rage"}, InputError, "one of anger"),
        ({"name": "top_users", "limit": -1}, InputError, "whole number"),
        ({"name": "top_users", "colour": 1}, InputError, "no parameter 'colour'"),
    ],
)
def test_bad_parameters_are_named(tmp_path, arguments, error, message):
    with graphsvc.open(tmp_path) as graph, pytest.raises(error, match=message):
        graph.query(**arguments)


def test_every_query_runs_on_an_empty_graph(graph):
    for name, query in named_queries().items():
        assert query.description
        if all(parameter.default is not None for parameter in query.parameters):
            assert graph.query(name=name).is_empty(), name


@pytest.mark.parametrize("db", ["embedded"], indirect=True)
@pytest.mark.parametrize(
    "cypher",
    ["RETURN timestamp('200000-01-01')", "RETURN [{day: date('200000-01-01')}]", "RETURN 1 AS a, 2 AS a"],
)
def test_a_result_that_python_cannot_hold_is_an_error(graph, cypher):
    with pytest.raises(QueryError):
        graph.query(cypher)
