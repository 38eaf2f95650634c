"""Topics and the intensity queries, on both stores."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import graphsvc
from graphsvc.cli import main
from graphsvc.errors import InputError, NotFoundError
from graphsvc.pipeline.topics import find_topics, topic_posts, topics
from graphsvc.text import subjects

DAY = datetime(2024, 3, 4, tzinfo=UTC)
SUBJECTS = [
    ("anger", "#RentHike landlord eviction tenants lease deposit housing apartment"),
    ("anger", "railway delay platform timetable commuters ticket signal strike"),
    ("fear", "wildfire smoke evacuation flames forest sirens firefighters ash"),
    ("joy", "NASA rocket launch orbit astronauts moon capsule landing"),
]


def planted(count=400, prefix="p"):
    random, rows = np.random.default_rng(0), []
    for n in range(count):
        label, words = SUBJECTS[n % 4]
        chosen = " and the ".join(random.choice(words.split(), 4, replace=False))
        text = f"Today I really think about the {chosen} @someone https://example.org/{n}"
        rows.append((f"{prefix}{n}", f"user{n % 37}", DAY + timedelta(hours=n), text, label))
    return pl.DataFrame(rows, ["id", "user", "time", "text", "labels"], orient="row")


def test_planted_subjects_become_topics_of_their_emotion(graph):
    graph.ingest(planted())
    found = find_topics(graph.store, count=4)
    assert sorted((row["dominant"], sorted(row["words"])) for row in found.to_dicts()) == sorted(
        (label, sorted(words.split())) for label, words in SUBJECTS
    )
    linked = graph.query("MATCH (:Post)-[:ABOUT]->(t:Topic) RETURN t.id AS id, count(*) AS posts ORDER BY id")
    assert linked.rows() == found.select("id", "posts").rows() == [(f"t{n}", 100) for n in range(1, 5)]
    feared = topics(graph.store, "afraid", limit=1)
    assert "wildfire" in feared["words"].item()
    assert graph.query(name="topics_by_emotion", emotion="fear")["topic"][0] == feared["id"].item()
    posts = topic_posts(graph.store, feared["id"].item(), "fear", limit=3)
    assert [int(name[1:]) % 4 for name in posts["id"]] == [2, 2, 2]


def test_topics_are_found_again_only_when_posts_or_settings_change(graph, monkeypatch):
    calls, real = [], subjects.find_subjects
    monkeypatch.setattr(subjects, "find_subjects", lambda *a, **k: calls.append(k["count"]) or real(*a, **k))
    graph.ingest(planted())
    assert find_topics(graph.store, count=4).equals(find_topics(graph.store))
    graph.ingest(planted(40, "later"))
    assert find_topics(graph.store)["posts"].sum() == 440
    found = find_topics(graph.store, count=2)
    assert calls == [4, 4, 2]
    assert found.height == 2
    assert graph.query("MATCH ()-[:ABOUT]->() RETURN count(*)").item() == found["posts"].sum()


def test_a_failed_search_keeps_the_topics_and_says_why(graph):
    with pytest.raises(NotFoundError, match="infer"):
        find_topics(graph.store)
    graph.ingest(planted(3))
    with pytest.raises(InputError, match="too few words"):
        find_topics(graph.store)
    graph.ingest(planted())
    found = find_topics(graph.store, method="lda")
    for settings in ({"count": 1}, {"count": 501}, {"count": "4"}, {"method": "x"}, {"seed": -1}):
        with pytest.raises(InputError):
            find_topics(graph.store, **settings)
    with pytest.raises(NotFoundError):
        topic_posts(graph.store, "t999")
    with pytest.raises(InputError, match="not an emotion"):
        topic_posts(graph.store, "t1", "anger) RETURN 1 //")
    assert found.height and topics(graph.store).equals(found)


def test_the_command_says_what_each_emotion_is_about(tmp_path):
    with graphsvc.open(tmp_path / "graph") as graph:
        graph.ingest(planted().drop("labels"))
        graph.infer(text_model="fast")
        graph.ingest(planted(800, "labelled"))

    def run(*options):
        result = CliRunner().invoke(main, ["topics", "--db", str(tmp_path / "graph"), *options])
        assert result.exit_code == 0, result.output
        return result.stdout

    sections = {part.split()[0]: part for part in run("--count", "4").split("\n\n")}
    assert len({*sections["Joy"].replace(",", "").split()} & {*SUBJECTS[3][1].split()}) == 6
    top = json.loads(run("--emotion", "fear", "--json"))[0]
    assert top["posts"] == 300 and "smoke" in top["words"]
    assert run("--topic", top["id"], "--limit", "2").count("Today I really think") == 2
    assert run("--method", "published", "--csv").startswith("id,name,words,dominant,posts,anger")


def with_intensities(graph, **users):
    """Commas separate days. A letter is a post: N and P are strong, n and p are not, and o is neutral."""
    names = dict(zip("NnopP", graphsvc.vocabulary.INTENSITIES, strict=True))
    rows = [
        (f"{user}-{day}-{n}", user, DAY + timedelta(days=day, hours=n), "some words", names[letter])
        for user, days in users.items()
        for day, letters in enumerate(days.split(","))
        for n, letter in enumerate(letters)
    ]
    posts = pl.DataFrame(rows, ["id", "user", "time", "text", "intensity"], orient="row")
    graph.ingest(posts.drop("intensity"))
    graph.infer(text_model="fast")
    with graph.store.writing() as writer:
        writer.update_nodes("Post", posts.select("id", "intensity"))
    graph.infer()


def test_sustained_intensity_finds_unbroken_runs(graph):
    with_intensities(
        graph, low="o,N,No,,NN,n,N,N", swings="N,P,N,P,N", high="P,P,P,p,P,P,P,P", busy="Noo,Noo,Noo"
    )
    found = graph.query(name="sustained_intensity")
    days = (pl.col("earliest", "latest") - DAY).dt.total_days()
    assert found.select("user", "intensity", "intervals", days).rows() == [
        ("high", "strongly_positive", 4, 4, 7),
        ("high", "strongly_positive", 3, 0, 2),
        ("low", "strongly_negative", 3, 1, 4),
    ]
    assert "busy" in graph.query(name="sustained_intensity", share=0.3)["user"]


def test_a_community_has_the_commonest_intensity_of_its_posts(graph):
    with_intensities(graph, a="NNo,ooo", b="nP", c="ppP", d="o")
    with graph.store.writing() as writer:
        writer.update_nodes("User", pl.DataFrame({"id": ["a", "b", "c"], "community": [0, 0, 1]}))
    found = graph.query(name="community_intensity")
    assert found.select("community", "posts", "intensity", "strongly_negative").rows() == [
        (0, 8, "strongly_negative", pytest.approx(0.25)),
        (1, 3, "positive", 0),
        (None, 1, "neutral", 0),
    ]
