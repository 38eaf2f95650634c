from datetime import UTC, datetime
from itertools import permutations

import polars as pl
import pytest

import graphsvc
from graphsvc.errors import InputError
from graphsvc.pipeline import ingest, ingest_edges, spool
from graphsvc.sample import generate
from tests.graphs import assert_same, content, edges, posts

TALK = posts(
    "1|Ann|2024-03-01T10:00Z|Lovely day with @bo and @Cy",
    "2|bo|2024-03-01T11:00Z|RT @ann: Lovely day",
    "3|bo|2024-03-02T09:00Z|@ANN it was",
    "4|dee|2024-03-02T10:00Z|not for me|1",
    "5|dee|2024-03-02T11:00Z|and another thing, @dee|4",
)


def stored_edges(graph, *more):
    with graph.store.reading() as reader:
        return sorted(reader.edges().select("source", "type", "target", *more).rows())


def test_edges_come_from_text_and_reply_to(graph):
    result = graph.ingest(TALK)
    assert (result.posts, result.reposts, result.authors, result.new, result.skipped) == (5, 1, 3, 5, {})
    assert stored_edges(graph, "post_id") == [
        ("Ann", "mention", "bo", "1"),
        ("Ann", "mention", "cy", "1"),
        ("bo", "reply", "Ann", "3"),
        ("bo", "retweet", "Ann", "2"),
        ("dee", "reply", "Ann", "4"),
    ]
    when = graph.query("MATCH (:User)-[e:RETWEETED]->(:User) RETURN e.time").item()
    assert when == datetime(2024, 3, 1, 11, tzinfo=UTC)


def test_loading_twice_changes_nothing(graph):
    files = TALK, edges("bo|dee|follow", "bo|dee|mention", "bo|dee|mention")
    graph.ingest(*files)
    graph.infer(text_model="fast")
    before = content(graph, runs=True)
    again = graph.ingest(*files, *files)
    graph.ingest(TALK)
    assert (again.posts, again.new, again.new_edges, again.new_users, again.updated) == (5, 0, 0, 0, 0)
    assert_same(content(graph, runs=True), before)
    assert graph.status()["up_to_date"]


def test_an_edge_file_overrules_the_text_for_its_types(graph):
    graph.ingest(TALK, edges("bo|dee|mention", "bo|dee|mention", "bo|dee|follow", "bo|dee|follow"))
    assert stored_edges(graph, "weight") == [
        ("bo", "follow", "dee", 1),
        ("bo", "mention", "dee", 2),
        ("bo", "reply", "Ann", 1),
        ("bo", "retweet", "Ann", 1),
        ("dee", "reply", "Ann", 1),
    ]


def test_the_order_of_files_does_not_matter(tmp_path):
    later = posts("6|CY|2024-03-03T10:00Z|@bo hello")
    given = edges("bo|Ann|retweet|2", "dee|eve|follow")
    graphs = []
    for number, order in enumerate(list(permutations([TALK[:1], TALK[1:], later, given]))[::7]):
        with graphsvc.open(tmp_path / str(number)) as graph:
            for table in order:
                graph.ingest(table)
            graphs.append(content(graph))
    assert graphs[0]["User"]["id"].to_list() == ["Ann", "CY", "bo", "dee", "eve"]
    assert graphs[0]["RETWEETED"]["time"].null_count() == 0
    for other in graphs[1:]:
        assert_same(graphs[0], other)


def test_a_later_file_completes_earlier_edges(graph):
    graph.ingest(TALK[1:], edges("Ann|dee|follow"))
    graph.ingest(TALK[:1])
    graph.ingest(posts("6|CY|2024-03-03T10:00Z|hello"))
    assert {("dee", "reply", "Ann"), ("Ann", "mention", "CY")} <= set(stored_edges(graph))
    assert graph.query("MATCH (u:User) RETURN u.id ORDER BY u.id")["u.id"].to_list() == [
        "Ann",
        "CY",
        "bo",
        "dee",
    ]


def test_an_input_taken_in_rounds_and_parts_gives_the_same_graph(tmp_path, monkeypatch):
    many, follows = generate(users=40, days=5)
    tables = TALK[3:], many[:100], follows, TALK[:3], many[80:], edges("bo|dee|retweet|2")
    with graphsvc.open(tmp_path / "whole") as whole, graphsvc.open(tmp_path / "parts") as parts:
        whole.ingest(*tables)
        monkeypatch.setattr(ingest_edges, "PART_ROWS", 80)
        monkeypatch.setattr(spool, "PART_ROWS", 10)
        monkeypatch.setattr(ingest, "ROUND_POSTS", 1)
        parts.ingest(*tables)
        assert_same(content(whole), content(parts))


def test_labels_are_added_but_never_overwritten(graph):
    graph.ingest(posts("1|a|2024-03-01|words", "2|a|2024-03-01|words||joy"))
    result = graph.ingest(posts("1|a|2024-03-01|words||fear", "2|a|2024-03-01|words||anger"))
    assert (result.updated, result.skipped) == (1, {"labels differ from those given before": 1})
    assert graph.query("MATCH (p:Post) RETURN p.labels ORDER BY p.id").rows() == [(["fear"],), (["joy"],)]


def test_a_reused_id_is_reported_and_saved(graph):
    graph.ingest(posts("1|a|2024-03-01|first"))
    clash = posts("1|b|2024-04-01|second @c", "2|b|2024-04-01|third")
    with pytest.raises(InputError, match="id belongs to another post"):
        graph.ingest(clash, strict=True)
    assert graph.status()["users"] == 1
    result = graph.ingest(clash)
    assert (result.new, result.new_edges, result.skipped) == (1, 0, {"id belongs to another post": 1})
    assert "second @c" in pl.read_csv(result.skipped_file)["row"].item()


def test_bad_rows_are_skipped_and_saved_or_refuse_the_file(graph, tmp_path):
    file = tmp_path / "posts.csv"
    file.write_text("id,user,time,text\n1,a,2024-03-01,fine\n2,a,whenever,late\n3,a,2024-03-02,fine\n")
    with pytest.raises(InputError, match=r"posts\.csv, line 3"):
        graph.ingest(file, strict=True)
    assert graph.status()["posts"] == 0
    result = graph.ingest(file)
    assert (result.new, sum(result.skipped.values())) == (2, 1)
    saved = pl.read_csv(result.skipped_file).row(0, named=True)
    assert saved["line"] == 3 and "whenever" in saved["row"] and saved["file"].endswith("posts.csv")


def test_a_rejected_file_keeps_out_the_files_before_it(graph, tmp_path):
    (tmp_path / "bad.csv").write_text("id,user,text\n1,a,hello\n")
    with pytest.raises(InputError, match=r"bad\.csv.*time"):
        graph.ingest(TALK, tmp_path / "bad.csv")
    assert graph.status()["users"] == 0
