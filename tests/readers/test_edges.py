"""Tables of edges, and edge lists."""

import pytest

from graphsvc.errors import InputError
from tests.readers.support import NOON, load


def test_edge_tables(save):
    rows = [
        "a;a;;;",
        "a;b;Retweeted;15.03.2024 12:00;1.234,5",
        "a;b;like;;",
        "a;;;;",
        "a;b;;soon;",
        "a;b;;;-1",
        "a;c;;;NaN",
    ]
    found = load(save("Source;Target;Type;Time;Weight\n" + "\n".join(rows)))
    assert found.edges.select("target", "type", "time", "weight").rows() == [
        ("a", "follow", None, 1),
        ("b", "retweet", NOON, 1234.5),
        ("c", "follow", None, 1),
    ]
    assert found.skipped["reason"].to_list() == [
        "unknown edge type",
        "missing user",
        "unreadable time",
        "unreadable weight",
    ]


@pytest.mark.parametrize(
    ("name", "content", "edge"),
    [
        ("web.txt", "# Nodes: 2\r\n# FromNodeId\tToNodeId\r\n1\t2\r\n", ("1", "2", "follow", None, 1)),
        ("higgs-reply.edgelist", "1 2 3\n", ("1", "2", "reply", None, 3)),
        ("activity.txt", "1 2 1710504000 MT\n", ("1", "2", "mention", NOON, 1)),
        ("out.konect", "% asym\n1 2  0.5 1710504000\n", ("1", "2", "follow", NOON, 0.5)),
        ("trust.csv", "1,2,4,1710504000\n", ("1", "2", "follow", NOON, 4)),
        ("comma.txt", "1\t2\t0,5\n", ("1", "2", "follow", None, 0.5)),
        ("graph", "ann bob {'colour': 'red', 'weight': 2.5}\n", ("ann", "bob", "follow", None, 2.5)),
        ("friends.edges", "ann\tbob\n", ("ann", "bob", "follow", None, 1)),
        ("named.txt", "source target weight\nann bob 2\n", ("ann", "bob", "follow", None, 2)),
        ("edges.txt", "follower\tfollowee\nann\tbob\n", ("ann", "bob", "follow", None, 1)),
        ("musae.csv", "id_1,id_2\n1,2\n", ("1", "2", "follow", None, 1)),
    ],
)
def test_edge_lists(save, name, content, edge):
    found = load(save(content, name))
    assert (found.edges.select("source", "target", "type", "time", "weight").rows(), found.skips) == (
        [edge],
        [],
    )


def test_an_undirected_tie_runs_both_ways(save):
    found = load(save("Source,Target,Type\na,b,Undirected\na,c,Directed\n"))
    assert found.ties == [("a", "follow", "b"), ("a", "follow", "c"), ("b", "follow", "a")]


def test_an_edge_list_can_be_reversed_and_may_be_cut(save):
    found = load(save("# c\n1 2\n3\n4 5\n"), {"source": "2", "target": "1"})
    assert (found.ties, found.skips) == ([("2", "follow", "1"), ("5", "follow", "4")], [(3, "broken row")])


@pytest.mark.parametrize(
    "content", ["1\tx\n1\t2\n3\t4\n", "1,oops,3\n1,2,1\n3,4,1\n", "1\na b {'weight': 1}\nc d {}\n"]
)
def test_a_damaged_first_edge_is_skipped_like_any_other(save, content):
    found = load(save(content))
    assert (len(found.ties), found.skips) == (2, [(1, "broken row")])


@pytest.mark.parametrize("content", ["x1,2\n1,2\n3,4\n", "year,2023,2024\n1,5,6\n2,7,8\n", "1 x\n1 2\n"])
def test_a_first_line_that_may_be_a_header_or_damage_is_quoted(save, content):
    with pytest.raises(InputError, match=f"starts with '{content[0]}.*neither a header nor an edge"):
        load(save(content))
