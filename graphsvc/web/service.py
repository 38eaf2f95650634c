"""What the routes of one server share."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from flask import current_app
from werkzeug.exceptions import TooManyRequests

from graphsvc.pipeline import topics
from graphsvc.pipeline.queries import named_queries
from graphsvc.pipeline.runs import last_run
from graphsvc.store import Store
from graphsvc.store.embedded_folder import Folder
from graphsvc.store.schema import NODES
from graphsvc.store.statements import statement
from graphsvc.vocabulary import EMOTIONS, SHARES
from graphsvc.web import limits
from graphsvc.web.job_queue import JobQueue
from graphsvc.web.sandbox import Sandbox

if TYPE_CHECKING:
    from graphsvc.store.neo4j_store import Neo4jStore

CACHED = 64  # results
CACHE_SECONDS = 300  # on Neo4j, which does not tell of every change
TIMELINE = {
    name: NODES["State"][name]
    for name in ("start", "posts", "evidence", "dominant", "polarity", *EMOTIONS, *SHARES)
}
COUNTED = ("User", "Post", "Page", "Change", "Tombstone", "Meta", "FOLLOWS")  # for signs of one


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    values: list[Any] = field(default_factory=list)


class Service:
    def __init__(self, store: Store, jobs: JobQueue, allowed: limits.Limits) -> None:
        self.store, self.jobs, self.limits = store, jobs, allowed
        if store.kind == "neo4j":  # a client is better served by 503 now
            cast("Neo4jStore", store).patient = False
        self.sandbox = Sandbox(store, allowed)
        self.all_states = store.lookup(statement("lookups.user_states", store.kind), TIMELINE)
        self.states_between = store.lookup(named_queries()["user_timeline"].cypher, TIMELINE)
        self._files = Folder(store.folder)
        self._slow = threading.Semaphore(limits.SLOW_REQUESTS)
        self._scans = threading.Semaphore(limits.SCANS)
        self._switch = threading.Lock()
        self._version: Hashable = None
        self._cache: dict[Hashable, _Entry] = {}

    def close(self) -> None:
        self.jobs.close()
        self.sandbox.close()
        self._move_to(None)

    def _move_to(self, version: Hashable) -> None:
        """Let go of all that was read from another version of the graph."""
        with self._switch:
            if version != self._version:
                self._version, self._cache = version, {}
                self.all_states.release()
                self.states_between.release()

    def _catch_up(self) -> None:
        if self.store.kind == "embedded":
            return self._move_to(self._files.published())
        with self.store.reading() as reader:
            run = last_run(reader)
            signs = [*map(reader.count, COUNTED), str(reader.note(topics.NOTE))]
        self._move_to((run and (run.id, run.status), *signs, time.monotonic() // CACHE_SECONDS))

    @contextmanager
    def slow(self) -> Iterator[None]:
        """Around whatever may take long, so that such requests never hold every thread."""
        if not self._slow.acquire(blocking=False):
            raise TooManyRequests(f"{limits.SLOW_REQUESTS} slow requests are under way.", retry_after=1)
        try:
            yield
        finally:
            self._slow.release()

    @contextmanager
    def scanning(self) -> Iterator[None]:
        """Around slow work that this process does itself."""
        with self.slow(), self._scans:
            yield

    def cached[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a result once, however many ask, and keep it until the graph changes."""
        self._catch_up()
        with self._switch:
            entry = self._cache[key] = self._cache.pop(key, _Entry())
            if len(self._cache) > CACHED:
                del self._cache[next(iter(self._cache))]
        if not entry.values:
            with self.slow(), entry.lock:
                if not entry.values:
                    with self._scans:
                        entry.values.append(compute())
        value: T = entry.values[0]
        return value


def service() -> Service:
    current: Service = current_app.extensions["graphsvc"]
    return current
