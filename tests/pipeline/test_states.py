import math
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from graphsvc.errors import InputError
from graphsvc.pipeline import spans
from graphsvc.pipeline.intervals import Clock
from graphsvc.pipeline.states import summarise
from graphsvc.sample import generate
from graphsvc.store.neo4j_store import Neo4jWriter
from graphsvc.vocabulary import EMOTIONS
from tests.graphs import assert_same, content, posts

MIXED = posts(
    "1|a|2024-03-01T10:00Z|I am so happy, what a wonderful day||sadness",
    "2|a|2024-03-01T23:30Z|So happy and glad||neutral",
    "3|b|2024-03-01T11:00Z|I am so happy, what a wonderful day",
    "4|b|2024-03-01T12:00Z|RT @a: I am furious",
    "5|c|2024-03-01T12:00Z|Das ist wirklich ein ganz wunderbarer Tag|||de",
    "6|d|2024-03-01T12:00Z|Ich habe wirklich große Angst davor||fear|de",
    "7|e|2024-03-01T12:00Z|I am so happy, what a wonderful day||negative",
)


def assert_same_states(graph, before):
    """A run that stops may leave word that the next must be a full one, and nothing else."""
    assert_same({**content(graph), "Change": before["Change"]}, before)


def test_summaries_match_a_loop_over_posts():
    rng = np.random.default_rng(0)
    choices = [None, None, ["anger"], ["neutral"], ["joy", "anger"], ["shame"]]
    rows = [
        {
            "id": str(n),
            "user": f"u{rng.integers(20)}",
            "time": datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=int(rng.integers(200))),
            "kind": "repost" if rng.random() < 0.1 else "post",
            "labels": choices[rng.integers(6)],
            **dict.fromkeys(EMOTIONS, None if rng.random() < 0.2 else rng.random()),
        }
        for n in range(600)
    ]
    groups = defaultdict(list)
    for row in rows:
        given = None if row["labels"] in (None, ["shame"]) else "anger" in row["labels"]
        if row["kind"] == "post" and (given, row["anger"]) != (None, None):
            groups[row["user"], row["time"].date()].append((given, row["anger"]))

    summary = summarise(pl.DataFrame(rows), Clock.parse("1d"))
    for found, (_, group) in zip(summary.iter_rows(named=True), sorted(groups.items()), strict=True):
        givens = [given for given, _ in group]
        known = 1 if True in givens else -1 if None in givens else 0
        scores = [score for given, score in group if score is not None and (known >= 0 or given is None)]
        assert (found["posts"], found["anger_known"]) == (len(group), known)
        assert found["anger_share"] == pytest.approx(
            np.mean([s if g is None else g for g, s in group]), abs=1e-6
        )
        text = pytest.approx(1 - math.prod(1 - score for score in scores), abs=1e-6) if scores else None
        assert found["anger_text"] == text


def test_labels_are_evidence_and_the_rest_is_counted(graph):
    graph.ingest(MIXED)
    run = graph.infer(text_model="fast")
    assert run.counts["unscored"] == {"language": 2, "repost": 1}
    states = graph.query(
        "MATCH (u:User)-[:HAS_STATE]->(s:State) "
        "RETURN u.id, s.posts, s.evidence, s.dominant, s.sadness, s.joy, s.sadness_share ORDER BY u.id"
    ).rows()
    assert states[0] == ("a", 2, "label", "sadness", 1, 0, 0.5)
    assert [state[:4] for state in states[1:]] == [
        ("b", 1, "text", "joy"),
        ("d", 1, "label", "fear"),
        ("e", 1, "text", "joy"),
    ]
    assert graph.query("MATCH (p:Post {id: '1'}) RETURN p.labels").rows() == [(["sadness"],)]


def test_running_again_replaces_the_states_and_keeps_the_settings(graph):
    graph.ingest(MIXED)
    assert graph.infer(text_model="fast").counts["new"] == 7
    first = content(graph)
    assert graph.infer(time_zone="Europe/Berlin", method="wvrn").counts["states"] == 5
    again = graph.infer()
    assert (again.counts["new"], again.method, again.settings.time_zone) == (0, "wvrn", "Europe/Berlin")
    assert graph.query("MATCH (s:State) RETURN s.run, count(s)").rows() == [(again.id, 5)]
    graph.infer(time_zone="UTC", method="factor-graph")
    assert_same(content(graph), first)


def test_a_graph_of_reposts_has_no_states(graph):
    with pytest.raises(InputError, match="no posts"):
        graph.infer()
    graph.ingest(MIXED[3])
    assert graph.infer(text_model="fast").counts["states"] == 0


def test_a_failed_run_is_recorded_and_leaves_the_states(graph):
    graph.ingest(MIXED)
    graph.infer(text_model="fast")
    before = content(graph)

    def fail(stage, done, total):
        if stage == "writing states":
            raise RuntimeError("stopped on purpose")

    with pytest.raises(RuntimeError):
        graph.infer("1h", progress=fail)
    assert_same_states(graph, before)
    last = graph.status()["last_run"]
    assert (last["status"], last["error"]) == ("failed", "stopped on purpose")


@pytest.mark.parametrize("db", ["neo4j"], indirect=True)
def test_states_of_a_new_interval_stay_hidden_until_all_are_there(graph, monkeypatch):
    graph.ingest(*generate(users=20, days=4))
    graph.infer(text_model="fast")
    before = content(graph)
    stage = Neo4jWriter.put_states

    def die_halfway(writer, states, staged):
        stage(writer, states[:10], staged)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Neo4jWriter, "put_states", die_halfway)
        graph.infer("1h")
    assert_same_states(graph, before)
    assert graph.status()["last_run"]["status"] == "unfinished"
    graph.infer()
    assert_same(content(graph), before)
    assert graph.query("MATCH (s:StagedState) RETURN count(s)").item() == 0


def test_states_are_the_same_when_posts_are_read_a_span_at_a_time(graph, monkeypatch):
    graph.ingest(*generate(30, 9, seed=2))
    graph.infer(text_model="fast")
    with graph.store.reading() as reader:
        clock = Clock.parse("1d", "UTC")
        at_once = [spans.whole_summary(reader, clock, incremental) for incremental in (False, True)]
        monkeypatch.setattr(spans, "READ_POSTS", 100)
        assert reader.count("Post") > 300
        for incremental, expected in enumerate(at_once):
            assert_frame_equal(spans.whole_summary(reader, clock, bool(incremental)), expected)
