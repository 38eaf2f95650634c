"""The report, opened from its file in Chromium."""

import polars as pl
import pytest
from playwright.sync_api import expect

import graphsvc
from tests.dashboard.browsing import VIEWS, click_on, open_view, point_at, settle
from tests.dashboard.networks import HANDLE, TEXT

FEAR = "rgb(204, 121, 167)"


@pytest.fixture
def report(page, shown):
    page.goto((shown / "report.html").as_uri())
    return page


def test_every_view_works_offline_and_fits_a_phone(page, shown):
    asked = []
    page.on("request", lambda request: asked.append(request.url.partition(":")[0]))
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto((shown / "report.html").as_uri())
    assert page.locator("nav a").all_inner_texts() == list(VIEWS)
    for view in VIEWS:
        open_view(page, view)
        assert page.locator("main .card").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, view
    assert set(asked) <= {"file", "data", "blob"} and asked.count("file") == 1


def test_the_findings_lead_to_the_posts_behind_them(report):
    expect(report.locator("h1")).to_contain_text(
        "Joy is the most common emotion, and anger appears to spread"
    )
    expect(report.locator(".findings")).to_contain_text("across the network, 22 Mar 2024")
    report.get_by_role("link", name="Burst").first.click()
    expect(report.locator(".panel h2")).to_have_text("22 Mar 2024")
    expect(report.locator(".panel .posts li").first).to_contain_text("Fear 100%")
    settle(report)

    click_on(report, report.locator(".subplot.xy5 .trace").first.locator(".point").nth(3))
    expect(report.locator(".panel h2")).to_have_text("7 Mar 2024")
    expect(report.locator(".panel .about time")).to_contain_text(["7 Mar 2024"] * 5)
    expect(report.locator(".panel .about .chip")).to_have_text(["Sadness 100%"] * 5)


def test_the_slider_recolours_the_network(report):
    def afraid():
        return report.locator(".point").evaluate_all("all => all.map((p) => p.style.fill)").count(FEAR)

    open_view(report, "Network")
    expect(report.locator("output")).to_have_text("22 Mar 2024")
    on_the_day = afraid()
    report.get_by_label("Time").fill("3")
    expect(report.locator("output")).to_have_text("6 Mar 2024")
    assert on_the_day > 3 * afraid() > 0
    assert report.locator(".point").count() == 151
    report.get_by_label("Show").select_option("communities")
    expect(report.locator(".panel h2")).to_contain_text("The community around")
    assert 1 < report.locator(".point").count() < 10


def test_the_forest_plot_shows_the_stored_estimates(report, shown):
    with graphsvc.open(shown) as graph:
        rows = graph.contagion(details=False)["emotions"]
    open_view(report, "Contagion")
    marks = report.locator(".chart").first.evaluate("c => c.data.map((t) => [t.x[0], t.marker.symbol])")
    assert [x for x, _ in marks[::2]] == pytest.approx([row["naive"]["effect"] for row in rows], abs=1e-6)
    assert [x for x, _ in marks[1::2]] == pytest.approx([row["effect"] for row in rows], abs=1e-6)
    assert [symbol == "circle" for _, symbol in marks[1::2]] == [bool(row["spreads"]) for row in rows]


def test_markup_in_a_post_or_a_handle_stays_text(report):
    open_view(report, "Network")
    node = report.locator(".chart").evaluate("c => c.data[1].text.findIndex((t) => t.includes('window.ran'))")
    point_at(report, report.locator(".point").nth(node))
    expect(report.locator(".hovertext")).to_contain_text(HANDLE)
    report.get_by_label("Show").select_option("communities")
    expect(report.locator(".annotation-text", has_text="<script>window")).to_have_count(1)

    open_view(report, "People")
    report.get_by_role("link", name=HANDLE).click()
    expect(report.locator("h1")).to_have_text(HANDLE)
    settle(report)
    expect(report.locator(".posts p").first).to_have_text(TEXT)
    expect(report.locator("main")).to_contain_text("The likeliest emotion is anger (100%). A label says so.")
    expect(report.locator("main")).to_contain_text("The closest 6 of 40")
    assert report.evaluate("window.ran") is None
    assert report.locator("main :is(script, img, svg a)").count() == 0


def test_a_user_without_a_page_is_explained(report):
    open_view(report, "People")
    report.get_by_label("Find a user").fill("__proto__")
    report.keyboard.press("Enter")
    expect(report.locator(".failure")).to_contain_text("no page for “__proto__”")


def test_a_topic_opens_its_posts(report):
    open_view(report, "Topics")
    topic = report.locator(".card", has_text="What people are afraid of").locator("button").first
    topic.click()
    expect(report.locator(".panel .note").first).to_contain_text("fear")
    expect(report.locator(".panel .posts")).to_contain_text(
        topic.inner_text().split(",")[0], ignore_case=True
    )


def test_one_post_without_text_by_the_hour_and_a_page(page, tmp_path):
    post = {"id": "1", "user": "ann", "time": "2024-05-01T22:30Z", "text": "", "labels": "joy"}
    six = {"anger": 0.0, "disgust": 0.0, "fear": 0.7, "joy": 0.0, "sadness": 0.0, "surprise": 0.0}
    with graphsvc.open(tmp_path / "graph") as graph:
        graph.ingest(pl.DataFrame([post]))
        graph.infer("1h", time_zone="Asia/Tokyo", text_model="fast")
        with graph.store.writing() as writer:
            writer.add_nodes("Page", pl.DataFrame([{"id": "javascript:1", "title": TEXT, "text": "", **six}]))
        page.goto(graph.report().as_uri())
    for view in VIEWS:
        open_view(page, view)
    expect(page.locator("main")).to_contain_text("No topics yet")
    expect(page.locator(".posts strong")).to_have_text(TEXT)
    assert page.locator(".posts a").count() == 0
    page.get_by_label("Emotion").select_option("joy")
    expect(page.locator(".posts")).to_have_text("No page shows joy.")
    open_view(page, "Over time")
    expect(page.locator(".panel h2")).to_contain_text("2 May 2024, 07:00")
    open_view(page, "Contagion")
    expect(page.get_by_text("Cannot tell", exact=True)).to_have_count(6)


def test_an_empty_graph_says_what_to_do(page, tmp_path):
    with graphsvc.open(tmp_path / "graph") as graph:
        page.goto(graph.report().as_uri())
    expect(page.locator("main")).to_contain_text("This graph is empty")
