"""The Neo4j store, through the official driver."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import neo4j
import polars as pl
from neo4j import exceptions

from graphsvc.errors import StoreError
from graphsvc.store.base import WAIT_SECONDS, Store
from graphsvc.store.neo4j_lease import FencedSession, Lease
from graphsvc.store.neo4j_session import BATCH_ROWS, Neo4jLookup, Neo4jSession, explained, properties
from graphsvc.store.reader import Ids, Reader, keys
from graphsvc.store.schema import COUNT, FORMAT, NODES, TEXT, Columns, conform
from graphsvc.store.writer import INTERVAL, Writer
from graphsvc.vocabulary import EMOTIONS, SHARES

SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
INDEXES = {
    "Post_time": ("Post", ["time"]),
    "Post_reply_to": ("Post", ["reply_to"]),
    "State_start": ("State", ["start"]),
    "StagedState_user": ("StagedState", ["user"]),
    # Holds all that the named queries on the network's mood read.
    "State_shares": ("State", ["start", "user", "posts", "dominant", *SHARES]),
}
# Old and new States that one transaction swaps. A graph with fewer changes its interval atomically.
SWAP_STATES = 100_000
REMOVED_NODES = 2_000  # in one transaction, which holds all their properties
SCRATCH_BYTES = 8 << 20

logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Neo4jStore(Store):
    kind = "neo4j"
    # Whether work that finds the server down waits for it to come back. If not, it fails at once.
    patient = True

    def __init__(self, url: str) -> None:
        if "@" in url:
            raise StoreError("Give the login in NEO4J_USERNAME and NEO4J_PASSWORD, not in the --db URL.")
        self.location = url
        self.folder = Path("graphsvc-files").absolute()
        self._name = os.environ.get("NEO4J_DATABASE", "neo4j")
        self._to_read = partial(self._session, neo4j.READ_ACCESS)
        self._to_write = partial(self._session, neo4j.WRITE_ACCESS)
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
        """False if an index is missing. Refuses someone else's data, and a newer format."""
        with self.reading() as reader:
            occupied = reader.fetch("nodes.any", {"found": COUNT}).height
            version, indexes = reader.note("graphsvc.format"), reader.note("graphsvc.indexes")
        if version is None and occupied:
            raise StoreError(
                f"{self.location} holds data that is not a graphsvc graph. Use an empty database."
            )
        self._check_format(version or FORMAT)
        return indexes == list(INDEXES)

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        if not self.patient:
            with explained(self.location):
                self._driver.verify_connectivity()
        yield Reader(Neo4jSession(self._to_read))

    @contextmanager
    def writing(self, wait: float = WAIT_SECONDS) -> Iterator[Neo4jWriter]:
        with closing(Lease(self._to_write)) as lease:
            if not self._is_set_up():
                Neo4jWriter(Neo4jSession(self._to_write)).set_up()
            if not lease.take(wait):
                raise self._busy()
            writer = Neo4jWriter(FencedSession(self._to_write, lease.token), lease.token)
            # What a run that died has left.
            writer.remove_scratch()
            writer.remove_spare_states()
            yield writer

    @contextmanager
    def joining(self, lease: str) -> Iterator[Neo4jWriter]:
        """Write beside the writer that holds this lease, for as long as it does."""
        writer = Neo4jWriter(FencedSession(self._to_write, lease), lease)
        # Fails early if the lease is gone. In a cluster, it also makes later reads see earlier writes.
        writer.run("schema.ping")
        yield writer

    def lookup(self, cypher: str, columns: Columns) -> Neo4jLookup:
        return Neo4jLookup(self._to_read, cypher, columns)

    def identity(self) -> str:
        """Tells this database from others, by whichever URL it is reached."""
        with self.reading() as reader:
            return str(reader.fetch("schema.identity", {"id": TEXT}).item())

    def close(self) -> None:
        self._driver.close()


class Neo4jWriter(Writer):
    def __init__(self, session: Neo4jSession, lease: str = "") -> None:
        super().__init__(session)
        self.lease = lease

    def set_up(self) -> None:
        for label in (*NODES, "StagedState", "Scratch"):
            self.run("schema.unique_id", identifiers={"label": label})
        for name, (label, columns) in INDEXES.items():
            listed = ", ".join(f"n.{column}" for column in columns)
            self.run("schema.index", identifiers={"name": name, "label": label, "columns": listed})
        self.run("schema.await_indexes")
        self.run("schema.mark", version=str(FORMAT), indexes=json.dumps(list(INDEXES)))

    def replace_states(self, states: pl.DataFrame, interval: str) -> None:
        staged = self.begin_states(interval)
        self.put_states(states, staged)
        self.end_states(states["run"][0] if states.height else "", staged)
        self.link_states(states["user"])
        self.put_note(INTERVAL, interval)

    def begin_states(self, interval: str) -> bool:
        """Whether the new States must be staged, as the stored ones are of another interval."""
        staged = bool(self.count("State")) and self.note(INTERVAL) != interval
        if not staged:
            self.put_note(INTERVAL, interval)
        return staged

    def put_states(self, states: pl.DataFrame, staged: bool) -> None:
        """Staged ones go where no query for State finds them. Repeats are harmless."""
        states = conform(states, NODES["State"])
        if staged:
            self.run("states.stage", states, {"properties": properties(states.columns)}, apart=True)
            return
        # To read a value costs far less than to write it, and most States keep all but their marginals.
        inputs = states.drop("run", *EMOTIONS, strict=False).columns
        stored = self.nodes("State", *inputs, ids=states["id"] if self.count("State") else [])
        kept = states.join(stored, on=inputs, how="semi", nulls_equal=True, maintain_order="left")
        self.update_nodes("State", kept.drop(set(inputs) - {"id"}))
        self.put_nodes("State", states.join(kept, on="id", how="anti", maintain_order="left"))

    def end_states(self, run: str, staged: bool) -> None:
        """Leave only the States that `run` put. It remains to link them, and to note their interval."""
        if staged:
            self._swap_states()
        else:
            self.remove_nodes("State", self.find("states.stale", "State", ["id"], run=run)["id"])

    def _swap_states(self) -> None:
        """Replace all States by the staged ones. Each user's are replaced in one transaction."""
        sizes = self.fetch("states.to_swap", {"user": TEXT, "total": COUNT})
        parts = sizes.with_columns(part=pl.col("total").cum_sum() // SWAP_STATES).partition_by("part")
        self.remove_nodes("Meta", [INTERVAL])
        for part in parts:
            self.run("states.swap", users=part["user"].to_list())
        self.remove_spare_states()

    def remove_spare_states(self) -> None:
        """Those that were staged for a swap, or swapped out."""
        while self.fetch("states.any_spare", {"found": COUNT}).height:
            self.run("states.remove_spare", size=REMOVED_NODES)

    def remove_nodes(self, label: str, ids: Ids | None = None) -> None:
        for few in keys(self.nodes(label, "id")["id"] if ids is None else ids).iter_slices(REMOVED_NODES):
            super().remove_nodes(label, few["key"])

    def link_states(self, users: Ids) -> None:
        # Few users at a time: each may have thousands of States.
        for few in keys(users).iter_slices(200):
            self.run("states.link", few)

    def put_scratch(self, name: str, data: bytes) -> None:
        """Keep bytes for the other writers under this lease."""
        for chunk, start in enumerate(range(0, len(data), SCRATCH_BYTES)):
            self.run("runs.put_scratch", id=f"{name}#{chunk:06}", data=data[start : start + SCRATCH_BYTES])

    def scratch(self, name: str) -> bytes:
        chunks = self.fetch("runs.scratch", {"id": TEXT, "data": pl.Binary()}, prefix=f"{name}#")
        if chunks.is_empty():
            raise StoreError("The run's working data is gone, as another job has taken over the graph.")
        return b"".join(chunks.sort("id")["data"])

    def remove_scratch(self, prefix: str = "") -> None:
        for few in self.fetch("runs.all_scratch", {"key": TEXT}, prefix=prefix).iter_slices(16):
            self.run("nodes.remove", few, {"label": "Scratch"})

    def checkpoint(self) -> None:
        """Every write is already committed."""

    def purge(self) -> None:
        """The server's files and transaction logs are its administrator's to purge."""
