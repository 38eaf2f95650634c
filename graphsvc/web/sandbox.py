"""Runs users' Cypher in processes that are killed, and replaced, when they pass a limit.

The guard keeps a query from writing. It cannot bound the query's memory, or outlive a crash of the engine.
"""

import queue
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import orjson
from werkzeug.exceptions import TooManyRequests

from graphsvc.errors import GraphsvcError, QueryError, StoreError
from graphsvc.pipeline.child import Child
from graphsvc.pipeline.job_runner import address, is_reachable
from graphsvc.plain import jsonable
from graphsvc.store import Store, guard, guard_size, open_store
from graphsvc.store.session import Answer
from graphsvc.web import limits

WATCH_SECONDS = 0.005
START_SECONDS = 120
IDLE_SECONDS = 60  # after which a process lets go of the store, and so of its memory and its file
# How long past its timeout an engine may take to stop a query by itself. Neo4j looks every two seconds.
GRACE_SECONDS = {"embedded": 0.5, "neo4j": 3.0}


class Sandbox:
    def __init__(self, store: Store, allowed: limits.Limits) -> None:
        self._store, self._allowed = store, allowed
        self._idle: queue.LifoQueue[Child | None] = queue.LifoQueue()
        for _ in range(limits.QUERIES):
            self._idle.put(None)

    def close(self) -> None:
        while not self._idle.empty():
            if child := self._idle.get():
                child.kill()

    def run(self, cypher: str, params: dict[str, Any], max_rows: int) -> bytes:
        """The answer as JSON."""
        cypher, params = guard.check(cypher, params)
        if self._store.kind == "neo4j":
            guard_size.check(cypher, params)
        try:
            child = self._idle.get(timeout=self._allowed.query_seconds)
        except queue.Empty:
            raise TooManyRequests("Other queries are taking all the time.", retry_after=5) from None
        usable = False
        try:
            if not (child and child.is_alive()):
                child = Child(_answer_queries, address(self._store), self._allowed)
                self._wait(child, START_SECONDS)
            child.pipe.send((cypher, params, max_rows))
            reply = self._wait(child, self._allowed.query_seconds + GRACE_SECONDS[self._store.kind])
            usable = child.memory() < self._allowed.query_memory / 2  # leave room for the next query
        except Child.GONE:
            raise QueryError("The engine crashed on this query. The graph is unharmed.") from None
        finally:
            if child and not usable:
                child.kill()
            self._idle.put(child if usable else None)
        if isinstance(reply, GraphsvcError):
            raise reply
        return bytes(reply)

    def _wait(self, child: Child, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        while not child.pipe.poll(WATCH_SECONDS):
            if child.memory() > self._allowed.query_memory:
                raise _too_much_memory(self._allowed)
            if time.monotonic() > deadline:
                raise QueryError(f"The query took longer than {self._allowed.query_seconds:g} s.")
        return child.pipe.recv()


def _too_much_memory(allowed: limits.Limits) -> QueryError:
    return QueryError(f"The query needs more than {allowed.query_memory // limits.MIB:,} MiB of memory.")


def answer_json(answer: Answer) -> bytes:
    """As many rows as fit the limit on an answer's size."""
    rows, room = [], limits.ANSWER_BYTES
    for row in answer.rows.iter_rows(named=True):
        text = _row_json(jsonable(row))
        if (room := room - len(text) - 1) < 0:
            break
        rows.append(orjson.Fragment(text))
    truncated = answer.truncated or len(rows) < answer.rows.height
    return orjson.dumps({"columns": answer.rows.columns, "rows": rows, "truncated": truncated})


def _row_json(row: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(row)
    except orjson.JSONEncodeError as error:
        raise QueryError(f"The answer cannot be written as JSON: {error}.") from error


def _answer_queries(pipe: Connection, db: str, allowed: limits.Limits) -> None:
    """The child's loop."""
    with suppress(OSError):  # on Linux, be the first to go if memory runs out
        Path("/proc/self/oom_score_adj").write_text("1000", encoding="ascii")
    store = None
    with suppress(StoreError):  # the first query will report it
        store = _open(db, allowed)
    pipe.send("ready")
    while True:
        if store and not pipe.poll(IDLE_SECONDS):
            store.close()
            store = None
        cypher, params, max_rows = pipe.recv()
        reply: bytes | GraphsvcError
        try:
            store = store or _open(db, allowed)
            with store.reading() as reader:
                reply = answer_json(reader.query(cypher, params, max_rows, allowed.query_seconds))
        except Exception as error:
            if isinstance(error, StoreError) and not (store and is_reachable(store)):
                reply = error
            elif isinstance(error, MemoryError) or "buffer pool is full" in str(error):
                reply = _too_much_memory(allowed)
            else:
                reply = QueryError(str(error)[:2000])
        pipe.send(reply)


def _open(db: str, allowed: limits.Limits) -> Store:
    if "://" in db:
        return open_store(db)
    from graphsvc.store.embedded_store import EmbeddedStore

    return EmbeddedStore(Path(db), create=False, memory=allowed.query_memory // 2)
