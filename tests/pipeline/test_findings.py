"""Contagion, bursts and communities, from posts in a store to what is printed."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import graphsvc
from benchmarks.contagion_worlds import World, simulate
from graphsvc.cli import main
from graphsvc.errors import NotFoundError
from graphsvc.pipeline.bursts import bursts
from graphsvc.pipeline.communities import communities
from graphsvc.pipeline.contagion import contagion
from graphsvc.plain import jsonable
from graphsvc.vocabulary import EMOTIONS
from tests.shared_data import shared

START = datetime(2024, 3, 1, 12, tzinfo=UTC)
FLOOD = 20


def load(graph):
    """Two communities of 100 in which anger spreads. One has a flood, and one user has no ties."""
    panel, ties = simulate(
        World(200, 30, follows=4, in_circle=0.2, flipped=0, effect=(0.6, 0, 0, 0, 0, 0)), 5000
    )
    rng = np.random.default_rng(5000)
    rows = [("lone", START, "lunch", "neutral")]
    for user, day, shares in zip(panel.user, panel.interval.tolist(), panel.shares, strict=True):
        for draw in (0.25, 0.75):
            labels = {emotion for emotion, share in zip(EMOTIONS, shares, strict=True) if share > draw}
            text = f"lunch was {rng.choice(['soup', 'bread'])}"
            if day == FLOOD and user < 100:
                labels, text = labels | {"fear"}, f"the flood came at lunch \x1b {user}"
            rows.append((f"u{user:03}", START + timedelta(day), text, ";".join(sorted(labels)) or "neutral"))
    posts = pl.DataFrame(rows, ["user", "time", "text", "labels"], orient="row").with_row_index("id")
    edges = pl.DataFrame(
        {end: [f"u{user:03}" for user in getattr(ties, end)] for end in ("source", "target")}
    )
    graph.ingest(posts, edges.with_columns(type=pl.lit("follow")))
    graph.infer(interval="1d", text_model="fast")


def findings(graph):
    return {job.__name__: jsonable(job(graph.store)) for job in (contagion, bursts, communities)}


def test_what_was_planted_in_the_posts_is_found(graph):
    load(graph)
    found = findings(graph)

    anger = found["contagion"]["emotions"][0]
    assert [row["emotion"] for row in found["contagion"]["emotions"] if row["spreads"]] == ["anger"]
    assert anger["influential"][0]["user"].startswith("u")

    burst = found["bursts"]["bursts"][0]
    assert (burst["emotion"], burst["start"], burst["end"]) == (
        "fear",
        "2024-03-21T00:00:00Z",
        "2024-03-22T00:00:00Z",
    )
    assert burst["words"] == ["flood"]
    assert len(burst["posts"]) == 5 and all("flood" in post["text"] for post in burst["posts"])

    stored = dict(graph.query("MATCH (u:User) RETURN u.id AS id, u.community AS community").iter_rows())
    assert stored.pop("lone") is None
    assert sum(stored[f"u{user:03}"] == burst["community"] for user in range(100)) > 90
    assert [row["users"] for row in found["communities"]["communities"]] == np.bincount(
        list(stored.values())
    ).tolist()


def test_a_graph_with_next_to_nothing(graph):
    for job in (contagion, bursts, communities):
        with pytest.raises(NotFoundError, match="graphsvc infer"):
            job(graph.store)
    graph.ingest(pl.DataFrame({"id": ["1"], "user": ["a"], "time": [START], "text": ["What a happy day"]}))
    graph.infer(text_model="fast")
    found = findings(graph)
    assert [row["spreads"] for row in found["contagion"]["emotions"]] == [None] * 6
    assert found["bursts"] == {"found": 0, "bursts": []}
    assert found["communities"] == {"found": 0, "communities": []}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings") / "graph"
    with graphsvc.open(folder) as graph:
        load(graph)

    def run(*arguments):
        result = CliRunner().invoke(main, [*arguments, "--db", str(folder)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_contagion_command(run):
    anger = json.loads(run("contagion", "--json"))["emotions"][0]
    assert (anger["emotion"], anger["spreads"]) == ("anger", True)
    assert 0 < anger["low"] < anger["effect"] < anger["high"]
    first = next(csv.DictReader(io.StringIO(run("contagion", "--csv"))))
    assert float(first["naive_effect"]) == pytest.approx(anger["naive"]["effect"])
    assert "Most influential users" in run("contagion")
    brief = run("contagion", "--brief")
    assert f"{anger['effect']:+.3f}" in brief and "spreads" in brief and "influential" not in brief


def test_bursts_command(run):
    text = run("bursts", "--limit", "1")
    assert "Fear rose" in text and "between 2024-03-21 and 2024-03-22" in text and "flood" in text
    assert "\x1b" not in text
    assert next(csv.DictReader(io.StringIO(run("bursts", "--csv"))))["emotion"] == "fear"
    assert json.loads(run("bursts", "--json"))["bursts"][0]["leaders"]


def test_six_friends_who_all_talk_to_each_other_cannot_tell(tmp_path):
    with graphsvc.open(tmp_path / "graph") as graph:
        graph.ingest(shared("data/meld/posts.csv.gz"), shared("data/meld/edges.csv"))
        graph.infer(interval="1d", text_model="fast")
        assert [row["spreads"] for row in contagion(graph.store, details=False)["emotions"]] == [None] * 6
