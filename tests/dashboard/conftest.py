import shutil

import pytest

import graphsvc
from tests.conftest import unavailable
from tests.dashboard.networks import tables

# Playwright already turns off the browser's background networking.
FLAGS = ["--disable-gpu", "--disable-quic"]


@pytest.fixture(scope="session")
def shown(tmp_path_factory):
    """An embedded graph with findings, topics and a report. Copy it before writing."""
    folder = tmp_path_factory.mktemp("shown") / "graph"
    with graphsvc.open(folder) as graph:
        graph.ingest(*tables())
        graph.infer(text_model="fast")
        graph.find_topics(count=12)
        graph.report()
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        unavailable("The dashboard's tests need `chromium` on the PATH")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """In a zone that is not the graph's. A test fails if a script throws, or the policy blocks anything."""
    page = browser.new_page(viewport={"width": 1280, "height": 900}, timezone_id="Pacific/Honolulu")
    page.set_default_timeout(120_000)
    problems = []
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
    yield page
    page.close()
    assert problems == []
