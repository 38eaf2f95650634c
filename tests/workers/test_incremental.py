"""An incremental run against a full one, on both stores."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from graphsvc.pipeline import ingest_posts
from graphsvc.pipeline.infer import infer, refresh
from graphsvc.pipeline.job_record import Cancelled
from graphsvc.pipeline.runs import last_run
from graphsvc.pipeline.spans import TOLERANCE
from tests.workers.networks import differences, network, snapshot


def assert_as_a_full_run(store):
    found = snapshot(store)
    infer(store)
    assert differences(found, snapshot(store)).max() < TOLERANCE + 1e-5


def test_new_late_and_deleted_posts_count(graph):
    posts, edges = network(labelled=0.2)
    later = pl.int_range(pl.len()).pipe(lambda row: (row % 200 == 7) | (row >= pl.len() - 8))
    graph.ingest(posts.filter(~later), edges)
    assert not refresh(graph.store, text_model="fast").counts["incremental"]

    newcomer = posts[:1].with_columns(id=pl.lit("first"), user=pl.lit("a newcomer"))
    graph.ingest(pl.concat([posts.filter(later), newcomer]))
    with graph.store.writing() as writer:
        doomed = posts.filter(~later, pl.col("user") == "user0003")["id"]
        assert ingest_posts.remove_posts(writer, doomed[2:-2])
    run = refresh(graph.store)
    assert run.counts["incremental"] and run.counts["new"] == posts.filter(later).height + 1
    assert run.counts["written"] < run.counts["states"]
    assert refresh(graph.store) is None
    assert_as_a_full_run(graph.store)


def test_new_edges_count(graph):
    posts, edges = network()
    graph.ingest(posts.with_columns(pl.col("text").str.replace(" @.*", "")))
    graph.infer(text_model="fast")
    graph.ingest(edges)
    run = refresh(graph.store)
    assert run.counts["incremental"] and run.counts["written"] and not run.counts["new"]
    assert_as_a_full_run(graph.store)


def test_with_nothing_new_nothing_is_written(graph):
    assert refresh(graph.store) is None
    posts, edges = network(20, 4)
    graph.ingest(posts, edges)
    graph.infer(text_model="fast")
    graph.ingest(posts, edges)
    with graph.store.writing():  # so that any attempt to write fails
        assert refresh(graph.store, wait=0) is None


def test_other_settings_and_a_stopped_run_need_a_full_run(graph):
    def cancel(stage, done, total):
        if stage == "writing states":
            raise Cancelled

    graph.ingest(*network(20, 4))
    graph.infer(text_model="fast")
    assert not refresh(graph.store, interval="2d").counts["incremental"]
    before = snapshot(graph.store)
    with pytest.raises(Cancelled):
        graph.infer(interval="1h", progress=cancel)
    with graph.store.reading() as reader:
        assert last_run(reader).error == "The job was cancelled."
    again = refresh(graph.store)
    assert again is None or not again.counts["incremental"]  # the embedded store drops a failed run whole
    assert differences(snapshot(graph.store), before).max() == 0


def test_an_interval_that_resumes_when_the_clocks_go_back(graph):
    start = datetime(2024, 10, 26, 22, tzinfo=UTC)
    rows = [(f"p{n}", "ann", start + timedelta(minutes=10 * n), f"So happy, part {n}") for n in range(36)]
    posts = pl.DataFrame(rows, ["id", "user", "time", "text"], orient="row")
    graph.ingest(posts.filter(pl.col("id") != "p13"))
    graph.infer("150m", time_zone="Europe/Berlin", text_model="fast")
    graph.ingest(posts)
    assert refresh(graph.store).counts["incremental"]
    assert_as_a_full_run(graph.store)
