"""The Neo4j store, through the official driver."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import neo4j
import polars as pl
from neo4j import exceptions

from graphsvc.errors import StoreError
from graphsvc.store.base import WAIT_SECONDS, Store
from graphsvc.store.neo4j_session import BATCH_ROWS, Neo4jSession, explained, properties
from graphsvc.store.reader import Ids, Reader, keys
from graphsvc.store.schema import COUNT, FORMAT, NODES, TEXT, conform
from graphsvc.store.statements import statement
from graphsvc.store.writer import INTERVAL, Writer

SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
INDEXES = (("Post", "time"), ("Post", "reply_to"), ("State", "start"), ("StagedState", "user"))
# Old and new States that one transaction swaps. A graph with fewer changes its interval atomically.
SWAP_STATES = 100_000

logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Neo4jStore(Store):
    kind = "neo4j"

    def __init__(self, url: str) -> None:
        if "@" in url:
            raise StoreError("Give the login in NEO4J_USERNAME and NEO4J_PASSWORD, not in the --db URL.")
        self.location = url
        self.folder = Path("graphsvc-files").absolute()
        self._name = os.environ.get("NEO4J_DATABASE", "neo4j")
        login = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ.get("NEO4J_PASSWORD", "")
        try:
            if urlsplit(url).scheme not in SCHEMES:
                raise ValueError("it starts with bolt:// or neo4j://")
            self._driver = neo4j.GraphDatabase.driver(
                url,
                auth=login,
                connection_timeout=10,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, exceptions.ConfigurationError) as error:
            raise StoreError(f"--db {url} is not a Neo4j URL: {error}.") from error
        try:
            with explained(url):
                self._driver.verify_connectivity()
            self._is_set_up()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _session(self, mode: str) -> Iterator[neo4j.Session]:
        with (
            explained(self.location),
            self._driver.session(
                database=self._name,
                default_access_mode=mode,
                fetch_size=BATCH_ROWS,
                bookmark_manager=self._driver.execute_query_bookmark_manager,
            ) as session,
        ):
            yield session

    def _is_set_up(self) -> bool:
        """False for an empty database. Refuses one that holds someone else's data, or a newer format."""
        with self.reading() as reader:
            occupied = reader.fetch("nodes.any", {"found": COUNT}).height
            version = reader.note("graphsvc.format")
        if version is None and occupied:
            raise StoreError(
                f"{self.location} holds data that is not a graphsvc graph. Use an empty database."
            )
        self._check_format(version or FORMAT)
        return version is not None

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self._session(neo4j.READ_ACCESS) as session:
            yield Reader(Neo4jSession(session))

    @contextmanager
    def writing(self, wait: float = WAIT_SECONDS) -> Iterator["Neo4jWriter"]:
        with self._session(neo4j.WRITE_ACCESS) as session:
            if not self._is_set_up():
                Neo4jWriter(Neo4jSession(session)).set_up()
            with self._lock(wait) as lock:

                def still_held() -> None:
                    lock.run(statement("schema.ping", "neo4j")).consume()

                yield Neo4jWriter(Neo4jSession(session, still_held))

    @contextmanager
    def _lock(self, wait: float) -> Iterator[neo4j.Transaction]:
        """An open transaction holds the lock, so the server frees it when its holder dies."""
        take = statement("schema.lock", "neo4j")
        with self._session(neo4j.WRITE_ACCESS) as session:
            try:
                # A timeout would also end the holding, so only this trial has one.
                with closing(session.begin_transaction(timeout=max(wait, 1))) as trial:
                    trial.run(take).consume()
            except exceptions.Neo4jError as error:
                if any(cause in (error.code or "") for cause in ("TimedOut", "LockClientStopped")):
                    raise self._busy() from None
                raise
            with closing(session.begin_transaction(timeout=0)) as lock:
                lock.run(take).consume()
                yield lock

    def close(self) -> None:
        self._driver.close()


class Neo4jWriter(Writer):
    def set_up(self) -> None:
        for label in (*NODES, "StagedState"):
            self.run("schema.unique_id", identifiers={"label": label})
        for label, column in INDEXES:
            self.run("schema.index", identifiers={"label": label, "column": column})
        self.run("schema.await_indexes")
        self.run("schema.mark", version=str(FORMAT))

    def replace_states(self, states: pl.DataFrame, interval: str) -> None:
        self.remove_staged_states()
        if self.count("State") and self.note(INTERVAL) != interval:
            self.stage_states(states)
            self.swap_states(interval)
            return
        self.put_note(INTERVAL, interval)
        self.put_nodes("State", states)
        self.remove_stale_states(states["run"][0] if states.height else "")
        self.link_states(states["user"])

    def remove_stale_states(self, run: str) -> None:
        """Remove the States that `run` did not write."""
        self.remove_nodes("State", self.fetch("states.stale", {"id": TEXT}, run=run)["id"])

    def stage_states(self, states: pl.DataFrame) -> None:
        """Write States of a new interval where no query for State finds them. Repeats are harmless."""
        states = conform(states, NODES["State"])
        self.run("states.stage", states, {"properties": properties(states.columns)})

    def remove_staged_states(self) -> None:
        self.remove_nodes("StagedState", self.fetch("states.staged", {"id": TEXT})["id"])

    def swap_states(self, interval: str) -> None:
        """Replace all States by the staged ones. Each user's are replaced in one transaction."""
        sizes = self.fetch("states.to_swap", {"user": TEXT, "total": COUNT})
        parts = sizes.with_columns(part=pl.col("total").cum_sum() // SWAP_STATES).partition_by("part")
        self.remove_nodes("Meta", [INTERVAL])
        for part in parts:
            self.run("states.swap", users=part["user"].to_list())
        self.link_states(sizes["user"])
        self.put_note(INTERVAL, interval)

    def link_states(self, users: Ids) -> None:
        # Few users at a time: each may have thousands of States.
        for few in keys(users).iter_slices(200):
            self.run("states.link", few)

    def checkpoint(self) -> None:
        """Every write is already committed."""

    def purge(self) -> None:
        """The server's files and transaction logs are its administrator's to purge."""
