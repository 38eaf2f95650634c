"""The dashboard of a real server, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

import graphsvc
from tests.dashboard.browsing import VIEWS, click_on, open_view, settle
from tests.dashboard.networks import HANDLE, TEXT, tables
from tests.web.serving import READ_TOKEN, TOKEN, Server


@pytest.fixture(scope="module")
def server(shown, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server(shutil.copytree(shown, folder / "graph"), folder) as server:
        yield server


def test_the_page_asks_for_the_token_and_shows_nothing_without_it(page, server):
    page.goto(server.url)
    assert "user00" not in page.content()
    for path in ("summary", "findings", "posts", "user?name=user0001", "topic?topic=t1"):
        assert page.request.get(f"{server.url}/views/{path}").status == 401
    for token, seen in (("wrong", "refused that token"), (READ_TOKEN, "most common emotion")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(seen)
    open_view(page, "Data")
    expect(page.locator("main")).to_contain_text("This token may only read")


def test_every_view_and_any_interval_of_a_user(page, server):
    page.goto(f"{server.url}/#token={TOKEN}")
    for view in VIEWS:
        open_view(page, view)
        assert page.locator("main .card").count() and TOKEN not in page.url
    open_view(page, "People")
    page.get_by_label("Find a user").fill(HANDLE)
    page.keyboard.press("Enter")
    why = page.locator(".card", has_text="Why the model thinks so")
    expect(why).to_contain_text("2 Apr 2024, 1 post.")
    settle(page)
    click_on(page, page.locator(".bars .point").nth(2))
    expect(why).to_contain_text("6 Mar 2024, 1 post.")
    expect(page.locator(".posts p").first).to_have_text(TEXT)
    assert page.evaluate("window.ran") is None


def test_the_console_runs_named_and_typed_queries(page, server):
    page.goto(f"{server.url}/#token={TOKEN}")
    open_view(page, "Query")
    page.get_by_label("Cypher", exact=True).fill("MATCH (p:Post {id: 'a0'}) RETURN p.text, 9007199254740993")
    page.keyboard.press("Control+Enter")
    expect(page.locator("td")).to_have_text([TEXT, "9007199254740993"])
    page.get_by_label("Cypher", exact=True).fill("CREATE (:User {id: 'new'})")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".failure")).to_contain_text("CREATE")

    page.locator("select").select_option("top_users")
    page.locator("[name=limit]").fill("2")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page.locator("td").first).to_have_text(HANDLE)


def test_bad_requests_of_the_views_get_their_cause(server):
    assert "start" in server.get("/views/posts", 400, emotion="joy", start="soon", end="later")["error"]
    assert "nobody" in server.get("/views/user", 404, name="nobody")["error"]
    assert "t99" in server.get("/views/topic", 404, topic="t99")["error"]


def test_from_an_empty_graph_by_upload_to_findings_and_then_a_lost_server(page, tmp_path):
    tables()[0].head(200).write_csv(tmp_path / "posts.csv")
    (tmp_path / "other.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    with Server(tmp_path / "graph", tmp_path) as server:
        page.goto(f"{server.url}/#token={TOKEN}")
        page.get_by_role("link", name="Upload an export").click()
        page.get_by_label("Files").set_input_files(tmp_path / "other.csv")
        page.get_by_role("button", name="Upload and analyse").click()
        expect(page.locator("form .failure")).to_contain_text("other.csv")

        page.get_by_label("Files").set_input_files(tmp_path / "posts.csv")
        page.get_by_role("button", name="Upload and analyse").click()
        expect(page.locator("table")).to_contain_text("Added 200 posts")
        page.get_by_role("link", name="See the findings").click()
        expect(page.locator(".heading")).to_contain_text("200 posts")
        expect(page.locator(".findings")).to_contain_text("Contagion")
        settle(page)
    page.locator("nav").get_by_text("Over time").click()
    expect(page.locator("#notices")).to_contain_text("The server does not answer")


def test_findings_that_must_wait_are_announced_and_the_rest_is_shown(page, shown, tmp_path):
    db = shutil.copytree(shown, tmp_path / "graph")
    with graphsvc.open(db) as graph, Server(db, tmp_path) as server:
        with graph.store.writing() as writer:
            writer.remove_results()
        with graph.store.writing():
            page.goto(f"{server.url}/#token={TOKEN}")
            expect(page.locator("#notices")).to_contain_text("Working out")
            expect(page.locator(".tile")).to_have_count(6)
            open_view(page, "Data")
            expect(page.locator("table progress")).to_be_visible()
            open_view(page, "Network")
            expect(page.locator("main")).to_contain_text("not ready yet")
        expect(page.locator(".point")).to_have_count(151)
        expect(page.locator("#notices")).to_be_empty()
