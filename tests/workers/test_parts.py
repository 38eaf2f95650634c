"""A run in pieces against one in a single process, without a broker."""

import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import graphsvc
from graphsvc.pipeline import fan_out, ingest_posts
from graphsvc.pipeline.infer import infer, refresh
from graphsvc.pipeline.pieces import do_piece
from graphsvc.pipeline.spans import TOLERANCE
from tests.workers.networks import differences, network, snapshot


@pytest.fixture
def graph(neo4j_url):
    with graphsvc.open(neo4j_url) as opened:
        yield opened


@pytest.fixture
def single(tmp_path):
    with graphsvc.open(tmp_path / "single") as opened:
        yield opened


def threads(store, times=1):
    def workers(plan, pieces, report):
        messages = json.dumps(pieces)
        assert len(messages) < 400 * len(pieces)
        with ThreadPoolExecutor(2) as pool:
            for _ in range(times):
                results = list(pool.map(lambda piece: do_piece(store, plan, piece), json.loads(messages)))
        return json.loads(json.dumps(results))

    return workers


def test_parts_match_the_whole_though_each_piece_is_done_twice(graph, single, monkeypatch):
    monkeypatch.setattr(fan_out, "WAVE_POSTS", 600)
    for each in graph, single:
        each.ingest(*network(labelled=0.3))
    whole = single.infer(text_model="fast")
    run = infer(graph.store, workers=threads(graph.store, times=2), text_model="fast")
    assert run.converged and run.counts["parts"] > 4 and run.counts["rounds"] > 1
    assert {name: run.counts[name] for name in whole.counts} == whole.counts
    error = differences(snapshot(graph.store), snapshot(single.store))
    assert error.mean() < 1e-5 and error.max() < 1e-3
    assert graph.query("MATCH (s:Scratch) RETURN count(s)").item() == 0


def test_every_way_of_solving_matches(graph, single, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_PART_POSTS", "250")
    for each in graph, single:
        each.ingest(*network(50, 10, labelled=0.5))
    for settings in [
        {"text_model": "fast", "interval": "6h", "without": ["text"]},
        {"interval": "1mo", "without": ["none"]},
        {"interval": "1d", "per_user": True},
        {"method": "no-bayes-vecsim", "type_weights": {"next": 0.5}},
    ]:
        whole = single.infer(**settings)
        run = infer(graph.store, workers=threads(graph.store), **settings)
        assert differences(snapshot(graph.store), snapshot(single.store)).max() < 1e-3, settings
        assert run.parameters.keys() == whole.parameters.keys()
        assert run.parameters.get("per_user") == whole.parameters.get("per_user")
        assert run.counts["rounds"] > 0 and run.converged == whole.converged


def test_an_incremental_run_in_parts(graph, single):
    posts, edges = network(50, 10)
    graph.ingest(posts.filter(pl.int_range(pl.len()) % 50 > 0), edges)
    graph.infer(text_model="fast")
    for each in graph, single:
        each.ingest(posts, edges)
        with each.store.writing() as writer:
            ingest_posts.remove_posts(writer, posts["id"][-60:])
    run = refresh(graph.store, workers=threads(graph.store))
    assert run.counts["incremental"] and run.counts["written"] < run.counts["states"]
    single.infer(text_model="fast")
    assert differences(snapshot(graph.store), snapshot(single.store)).max() < TOLERANCE + 1e-3


def test_a_graph_without_usable_posts(graph):
    graph.ingest(network(10, 3)[0].with_columns(lang=pl.lit("ja")))
    run = infer(graph.store, workers=threads(graph.store), text_model="fast")
    assert (run.status, run.counts["states"]) == ("completed", 0)
