"""What every store must do. Each test runs on both."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from graphsvc.errors import BusyError, NotFoundError, QueryError
from graphsvc.store import neo4j_session, open_store
from graphsvc.store.schema import EDGES, NODES

DAY = datetime(2024, 3, 1, tzinfo=UTC)
AWKWARD = [
    "",
    "'; MATCH (n) DELETE n //",
    '{"a": 1}',
    "[1, 2]",
    "\\u0027 $rows <label>",
    '😀\n\t"',
    "NULL",
    "x" * 70_000,
]


def users(*ids):
    return pl.DataFrame({"id": ids, "handle": [name.upper() for name in ids]})


def states(run, *rows):
    return pl.DataFrame(
        [{"id": f"{u}/{day}", "user": u, "start": DAY + timedelta(days=day), "run": run} for u, day in rows],
        schema={name: NODES["State"][name] for name in ("id", "user", "start", "run")},
    )


def rows(store, cypher, **params):
    with store.reading() as reader:
        return reader.query(cypher, params).rows.rows()


def chain(store):
    return sorted(rows(store, "MATCH (a:State)-[:NEXT]->(b:State) RETURN a.id, b.id"))


def test_an_empty_graph_can_be_read(store):
    with store.reading() as reader:
        assert reader.count("Post") == reader.count("NEXT") == 0
        assert reader.posts().schema == pl.Schema(NODES["Post"])
        assert reader.ties().is_empty()
        assert reader.note("anything") is None


def test_values_come_back_unchanged(store):
    posts = pl.DataFrame(
        {
            "id": [f"p{n}" for n in range(len(AWKWARD))],
            "user": ["a"] * 7 + [None],
            "time": [DAY + timedelta(milliseconds=n) for n in range(7)] + [datetime(1969, 1, 1, tzinfo=UTC)],
            "text": AWKWARD,
            "labels": [None, [], ["joy", "a,b"], *[["'"]] * 5],
            "joy": [None, 0.1, *[1 / 3] * 6],
        }
    )
    with store.writing() as writer:
        writer.add_nodes("User", users("a"))
        writer.add_nodes("Post", posts)
    with store.reading() as reader:
        assert_frame_equal(reader.posts(*posts.columns).sort("id"), posts)
        assert reader.posts("id", users=["a"], end=DAY + timedelta(milliseconds=2)).height == 2
        assert reader.posts("id", start=DAY).height == 7
    assert rows(store, "MATCH (:User {id: 'a'})-[:POSTED]->(p:Post) RETURN count(p)") == [(7,)]
    for text in AWKWARD:
        assert rows(store, "MATCH (p:Post) WHERE p.text = $text RETURN p.text, $text AS t", text=text) == [
            (text, text)
        ]


def test_put_updates_and_adds(store):
    with store.writing() as writer:
        writer.add_nodes("User", users("a", "b"))
        writer.put_nodes(
            "User", pl.DataFrame({"id": ["b", "c"], "handle": [None, "new"], "community": [1, 2]})
        )
        writer.remove_nodes("User", ["a", "absent"])
        writer.put_note("result", {"a": [1]})
        writer.put_note("result", {"a": [2]})
    with store.reading() as reader:
        assert reader.nodes("User", "id", "handle", "community").sort("id").rows() == [
            ("b", None, 1),
            ("c", "new", 2),
        ]
        assert reader.note("result") == {"a": [2]}
        assert reader.find_user("@NEW") == reader.find_user("c") == "c"
        with pytest.raises(NotFoundError):
            reader.find_user("a")


def test_edges_keep_their_times_and_sum_to_ties(store):
    edges = pl.DataFrame(
        [
            ("a", "b", "mention", DAY, 1.0, "p1", True),
            ("a", "b", "mention", DAY + timedelta(days=1), 2.0, "p2", False),
            ("a", "b", "follow", None, 1.0, None, False),
            ("b", "b", "reply", DAY, 1.0, None, False),
        ],
        EDGES,
        orient="row",
    )
    with store.writing() as writer:
        writer.add_nodes("User", users("a", "b"))
        writer.add_edges(edges)
        assert_frame_equal(writer.edges(), edges, check_row_order=False)
        assert writer.edges(sources=["b"]).height == 1
        assert writer.edges(targets=["a"]).height == 0
        assert writer.edge_makers(["p2", "other"]).to_list() == ["a"]
        assert writer.ties().sort("type").rows() == [
            ("a", "b", "follow", 1.0, None),
            ("a", "b", "mention", 3.0, DAY),
        ]
        writer.remove_edges(edges[1:])
    with store.reading() as reader:
        assert_frame_equal(reader.edges(), edges[:1])


@pytest.mark.parametrize("interval", ["1d UTC", "1h UTC"])
def test_replacing_states_leaves_nothing_stale(store, interval):
    with store.writing() as writer:
        writer.add_nodes("User", users("a", "b", "c"))
        writer.replace_states(states("one", ("a", 0), ("a", 1), ("a", 4), ("b", 0), ("b", 1)), "1d UTC")
    with store.writing() as writer:
        writer.replace_states(states("two", ("a", 0), ("a", 2), ("a", 4), ("c", 0)), interval)
        assert writer.note("interval") == interval
    owned = rows(store, "MATCH (u:User)-[:HAS_STATE]->(s) RETURN u.id, s.id, s.run ORDER BY s.id")
    assert owned == [("a", "a/0", "two"), ("a", "a/2", "two"), ("a", "a/4", "two"), ("c", "c/0", "two")]
    assert rows(store, "MATCH (s:State) RETURN count(s)") == [(4,)]
    assert chain(store) == [("a/0", "a/2"), ("a/2", "a/4")]


def test_a_late_state_joins_the_chain(store):
    with store.writing() as writer:
        writer.add_nodes("User", users("a"))
        writer.replace_states(states("one", ("a", 0), ("a", 2)), "1d UTC")
        writer.put_nodes("State", states("two", ("a", 1), ("a", 2), ("a", 3)))
        writer.link_states(["a"])
    assert chain(store) == [("a/0", "a/1"), ("a/1", "a/2"), ("a/2", "a/3")]


def test_purging_keeps_what_was_not_removed(store):
    with store.writing() as writer:
        writer.add_nodes("User", users("a", "b"))
        writer.replace_states(states("one", ("a", 0), ("a", 2)), "1d UTC")
        writer.remove_nodes("User", ["b"])
        writer.purge()
    assert chain(store) == [("a/0", "a/2")]
    assert rows(store, "MATCH (u:User)-[:HAS_STATE]->(s) RETURN u.id, count(s)") == [("a", 2)]


def test_one_writer_at_a_time_while_readers_go_on(store, db):
    other = open_store(db)
    with store.writing() as writer:
        writer.add_nodes("User", users("a"))
        writer.checkpoint()
        assert rows(other, "MATCH (u:User) RETURN u.id") == [("a",)]
        with pytest.raises(BusyError), other.writing(wait=0):
            pass
    with other.writing() as writer:
        writer.add_nodes("User", users("b"))
    other.close()
    assert rows(store, "MATCH (u:User) RETURN count(u)") == [(2,)]


def test_query_results_are_alike(store):
    with store.writing() as writer:
        writer.add_nodes("User", pl.DataFrame({"id": ["a"], "seen": [DAY], "community": [3]}))
    berlin = DAY.astimezone(ZoneInfo("Europe/Berlin"))
    found = rows(
        store, "MATCH (u:User) WHERE u.seen = $t RETURN u, u.seen, sum(u.community), collect(u.id);", t=berlin
    )
    assert found == [({"community": 3, "id": "a", "seen": DAY}, DAY, 3, ["a"])]
    with store.reading() as reader:
        cut = reader.query("UNWIND range(1, 50000) AS n RETURN n", {}, max_rows=3)
        assert (cut.rows["n"].to_list(), cut.truncated) == ([1, 2, 3], True)
        assert not reader.query("UNWIND [1, 2] AS n RETURN n", {}, max_rows=2).truncated
        assert reader.query("MATCH (p:Post) RETURN p.id AS id", {}).rows.columns == ["id"]


@pytest.mark.parametrize(
    ("cypher", "message"),
    [
        ("MATCH (u:User RETURN u", "failed"),
        ("RETURN $absent", "parameter absent"),
        ("", "empty"),
        ("RETURN 'open", "unclosed"),
        ("RETURN 1; RETURN 2", "one statement"),
        ("CREATE (:User {id: 'x'})", "only read"),
        ("MATCH (u:User) /* */ set u.handle = 'x'", "only read"),
        ("WITH 1 AS n LOAD FROM 'posts.csv' RETURN *", "only read"),
        ("WITH 1 AS n \\u004cOAD CSV FROM 'file:///posts.csv' AS r RETURN r", "outside a string"),
        ("CALL read_csv_serial('x.csv') RETURN *", "only read"),
        ("COPY (MATCH (u:User) RETURN u.id) TO 'out.csv'", "starts with"),
        ("RETURN " + "(" * 99 + "1" + ")" * 99, "nested"),
    ],
)
def test_a_bad_query_gets_a_clear_error(store, cypher, message):
    with pytest.raises(QueryError, match=message):
        rows(store, cypher)
    assert rows(store, "RETURN 'CREATE; LOAD' AS `set` // DELETE") == [("CREATE; LOAD",)]


def test_a_slow_query_is_stopped(store):
    slow = "UNWIND range(1, 90000) AS a UNWIND range(1, 90000) AS b RETURN max(a * b % 7)"
    with store.reading() as reader, pytest.raises(QueryError, match="longer than"):
        reader.query(slow, {}, timeout=0.3)


def test_reads_and_writes_that_take_several_batches(store, monkeypatch):
    monkeypatch.setattr(neo4j_session, "BATCH_ROWS", 170)
    users = pl.DataFrame({"id": [f"u{number:04}" for number in range(1201)]})
    posts = users.select(id="p" + pl.col("id"), user=pl.col("id").reverse(), anger=pl.int_range(1201) / 2000)
    chain = users.select(source="id", target=pl.col("id").shift(-1)).drop_nulls()
    with store.writing() as writer:
        writer.add_nodes("User", users)
        writer.add_nodes("Post", posts.drop("anger"))
        writer.update_nodes("Post", posts.select("id", "anger"))
        writer.add_links("FOLLOWS", chain.with_columns(time=None, weight=1.0, post_id=None, derived=False))
    with store.reading() as reader:
        assert reader.nodes("Post", *posts.columns).sort("id").equals(posts)
        assert reader.count("POSTED") == 1201
        assert reader.nodes("Post", *posts.columns, ids=posts["id"]).sort("id").equals(posts)
        assert reader.ties().select(chain.columns).sort("source").equals(chain)


@pytest.mark.parametrize("db", ["neo4j"], indirect=True)
def test_many_states_are_rewritten_within_the_transaction_memory(store):
    ids = pl.select(id=pl.int_range(10_000).cast(pl.String), user=pl.lit(None, pl.String))
    numbers = [name for name, dtype in NODES["State"].items() if dtype == pl.Float64]
    with store.writing() as writer:
        for value in 0.25, 0.5:
            writer.put_nodes(
                "State",
                ids.with_columns(
                    **dict.fromkeys(numbers, value),
                    run=pl.lit("r" * 30),
                    start=datetime(2024, 3, 1, tzinfo=UTC),
                    posts=1,
                    evidence=pl.lit("text"),
                    dominant=pl.lit("joy"),
                    given=0,
                ),
            )
        assert writer.states("anger")["anger"].to_list() == [0.5] * 10_000
