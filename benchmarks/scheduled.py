"""Scheduled runs in a row, with a few new posts before each: do memory, disk or time grow?"""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.measuring import over_family
from benchmarks.sites import Site
from graphsvc.plain import jsonable
from tests.web.serving import Server

NEW_POSTS = 10
PATIENCE_SECONDS = 600
Job = dict[str, Any]


def in_a_row(site: Site, runs: int) -> None:
    schedule = "--schedule", "1s"
    if site.store == "embedded":
        with Server(site.db, site.out, *schedule) as server:
            _watch(
                site,
                runs,
                lambda posts: server.post("/api/posts", {"posts": posts.to_dicts()}, 202),
                lambda: server.get("/api/jobs", limit=5)["items"],
                [server.process.pid],
                site.home,
            )
    else:
        site.start("workers")
        site.cluster.graphsvc("beat", *schedule)
        pids = [process.pid for process in site.cluster.started]  # Redis, the worker and beat
        files = site.home / "data" / "databases"  # without the transaction log, which Neo4j rotates
        _watch(site, runs, site.graph.ingest, lambda: jsonable(site.board.recent()[:5]), pids, files)


def _watch(
    site: Site,
    runs: int,
    add: Callable[[pl.DataFrame], Any],
    recent: Callable[[], list[Job]],
    pids: list[int],
    files: Path,
) -> None:
    seen, rows = {job["id"] for job in recent()}, []
    for posts in site.inputs.new_posts(runs * NEW_POSTS).iter_slices(NEW_POSTS):
        add(posts)
        job = _next_run(recent, seen)
        took = datetime.fromisoformat(job["finished"]) - datetime.fromisoformat(job["started"])
        memory = sum(over_family(pid, lambda process: process.memory_info().rss) for pid in pids)
        rows.append((took.total_seconds(), memory / 1e6, _bytes(files) / 1e6))
        if len(rows) % 10 == 0:
            print(
                "  run {}: {:.2f} s, {:,.0f} MB of memory, {:,.1f} MB of disk".format(len(rows), *rows[-1]),
                flush=True,
            )
    table = pl.DataFrame(rows, ["seconds", "MB of memory", "MB of disk"], orient="row")
    ends, growth = max(runs // 5, 1), runs * NEW_POSTS / site.inputs.size
    print(f"  Medians of the first and the last {ends} runs, with {growth:.1%} more posts:")
    for first, last in zip(table.head(ends).median(), table.tail(ends).median(), strict=True):
        print(
            f"    {first.name:14}{first[0]:10,.2f}{last[0]:10,.2f}{last[0] / first[0] - 1:+8.1%}", flush=True
        )


def _next_run(recent: Callable[[], list[Job]], seen: set[str]) -> Job:
    """The next run that finds new posts."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for job in recent():
            if job["finished"] and job["id"] not in seen:
                seen.add(job["id"])
                assert job["status"] == "completed", job["error"]
                if job["kind"] == "infer" and job["result"].get("counts", {}).get("new"):
                    return job
        time.sleep(0.1)
    raise TimeoutError("No scheduled run came.")


def _bytes(folder: Path) -> int:
    total = 0
    # Neo4j's id-buffer.tmp grows by itself for a while, and goes when the server stops.
    for file in (file for file in folder.rglob("*") if not file.name.startswith("id-buffer.tmp")):
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total
