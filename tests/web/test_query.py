"""POST /api/query: users' Cypher, in its own process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import pytest

import graphsvc
from graphsvc.errors import QueryError
from graphsvc.web import limits
from graphsvc.web.sandbox import Sandbox
from tests.web.serving import Server
from tests.web.test_guard import REFUSED
from tests.workers.processes import until

ENDLESS = (
    "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b UNWIND range(1, 9000) AS c RETURN sum(a + b + c)"
)


def check_reads_only(server, folder):
    users = server.query("MATCH (u:User) RETURN count(*) AS n")["rows"]
    files = sorted(folder.iterdir())
    for cypher in REFUSED:
        server.query(cypher, 400)
    assert server.query("MATCH (u:User) RETURN count(*) AS n")["rows"] == users
    assert sorted(folder.iterdir()) == files


def check_answers(server):
    cypher = "UNWIND range(1, $n) AS i RETURN i, $word AS word ORDER BY i"
    rows = [{"i": i, "word": "é'\""} for i in (1, 2, 3)]
    params = {"n": 3, "word": "é'\""}
    assert server.query(cypher, params=params, max_rows=3) == {
        "columns": ["i", "word"],
        "rows": rows,
        "truncated": False,
    }
    cut = server.query(cypher, params=params, max_rows=2)
    assert (cut["rows"], cut["truncated"]) == (rows[:2], True)
    assert "word" in server.query(cypher, 400, params={"n": 1})["error"]
    assert "failed" in server.query("MATCH (u RETURN u", 400)["error"]
    assert server.query("MATCH (u:User {id: 'nobody'}) RETURN u.id AS id")["columns"] == ["id"]


def test_answers_and_says_when_rows_were_cut(served):
    check_answers(served)


def test_only_reads(served):
    check_reads_only(served, served.db.parent)


def test_an_answer_is_cut_at_its_limit_in_bytes(served):
    answer = served.query("UNWIND range(1, 40) AS i RETURN i, repeat('x', 1000000) AS text")
    assert answer["truncated"] and len(answer["rows"]) == limits.ANSWER_BYTES // 1_000_000


@pytest.mark.parametrize("value", ["range(1, 2000000000)", "repeat('abcdefgh', 300000000)"])
def test_the_server_outlives_a_query_that_wants_all_memory(served, value):
    assert "more than 600 MiB" in served.query(f"RETURN size({value})", 400)["error"]
    assert served.query("RETURN 1 AS one")["rows"] == [{"one": 1}]


def test_a_crash_of_the_engine_fails_only_that_query(served):
    served.query("RETURN 1")
    (engine,) = served.helpers()
    idle = engine.cpu_times().user
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(served.query, ENDLESS, 400)
        until(lambda: engine.cpu_times().user > idle + 0.05)
        assert served.get("/api/timeline")["items"]
        engine.kill()
    assert "crashed" in running.result()["error"]
    assert served.query("RETURN 1 AS one")["rows"] == [{"one": 1}]


def test_neo4j_answers_and_only_reads(neo4j_url, tmp_path):
    with Server(neo4j_url, tmp_path, "--query-seconds", "120") as server:
        check_answers(server)
        check_reads_only(server, tmp_path)
        server.query("RETURN datetime('+200000-01-01') AS beyond_python", 400)
        assert "could not stop" in server.query("RETURN size(range(1, 5000000))", 400)["error"]


def test_a_query_sees_what_was_written_since_the_last(served):
    cypher = "MATCH (u:User {id: 'ann'}) RETURN u.id AS id"
    assert served.query(cypher)["rows"] == []
    with graphsvc.open(served.db) as graph:
        graph.ingest(pl.DataFrame({"id": ["a1"], "user": ["ann"], "time": ["2024-03-01"], "text": ["Hello"]}))
    assert served.query(cypher)["rows"] == [{"id": "ann"}]


def test_a_query_is_stopped_at_the_time_limit(store):
    sandbox = Sandbox(store, limits.Limits(query_seconds=0.2))
    with closing(sandbox), pytest.raises(QueryError, match=r"longer than 0\.2 s"):
        sandbox.run(ENDLESS, {}, 10)


def test_a_query_that_segfaults_the_engine_gets_an_error(served):
    served.query("RETURN timestamp('200000-01-01') AS t", 400)
    assert served.query("RETURN 1 AS one")["rows"] == [{"one": 1}]
