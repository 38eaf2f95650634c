"""Time the dashboard's first load in Chromium, and each of its views.

    python -m benchmarks --posts 1000000 --store embedded --interface cli --feature ingest infer --keep kept
    python -m benchmarks.dashboard kept/1000000/embedded/graph

It works on a copy of the graph. Each load has a new server and a new browser profile, so nothing is cached.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import graphsvc
from tests.dashboard.browsing import VIEWS, open_view
from tests.web.serving import TOKEN, Server


def load(browser: Browser, db: Path, views: tuple[str, ...]) -> None:
    with Server(db, db.parent) as server, browser.new_page() as page:
        start = time.perf_counter()
        page.goto(f"{server.url}/#token={TOKEN}")
        page.wait_for_selector(".findings")
        print(f"  first load {time.perf_counter() - start:5.2f} s")
        for view in views:
            start = time.perf_counter()
            open_view(page, view)
            print(f"  {view:10} {time.perf_counter() - start:5.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", help="the folder of an embedded graph with States")
    source = parser.parse_args().db
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        db = shutil.copytree(source, Path(folder, "graph"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        with graphsvc.open(db) as graph:
            with graph.store.writing() as writer:
                writer.remove_results()
            print("Before the findings exist")
            load(browser, db, VIEWS[1:2])
        # A new copy, without the job that the first server queued.
        db = shutil.copytree(source, Path(folder, "second"))
        with graphsvc.open(db) as graph:
            graph.findings()
            print(f"The report has {graph.report().stat().st_size / 1e6:.1f} MB")
        print("With findings")
        load(browser, db, VIEWS[1:])


if __name__ == "__main__":
    main()
