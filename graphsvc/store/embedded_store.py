"""The embedded store. A writer works on a copy of the database file, and publishes it by moving a pointer.

LadybugDB cannot be trusted to roll back, nor to serve readers beside a writer. This way it need do neither.
"""

import shutil
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

import filelock
import ladybug
import polars as pl

from graphsvc.errors import StoreError
from graphsvc.store.base import WAIT_SECONDS, Store
from graphsvc.store.embedded_folder import LOCK, Folder
from graphsvc.store.embedded_session import EmbeddedLookup, EmbeddedSession, open_database
from graphsvc.store.reader import Ids, Reader
from graphsvc.store.schema import ENDS, LINKS, NODES, Columns
from graphsvc.store.writer import INTERVAL, Writer

# Each bulk write rebuilds the tables of links that it adds to. So very many rows go in a few large parts.
MANY_ROWS, FEW_PARTS = 5_000_000, 4


class EmbeddedStore(Store):
    kind = "embedded"

    def __init__(self, path: Path, create: bool = True, memory: int | None = None) -> None:
        """`memory` caps the bytes that reading may use."""
        self.folder = path.expanduser().absolute()
        self.location = str(path)
        if not create and not self.folder.exists():
            raise StoreError(f"There is no graph at {path}. Load one with `graphsvc ingest`, or set --db.")
        self._files = Folder(self.folder)
        self._files.claim()
        self._memory = memory
        self._switch = threading.Lock()
        self._open: tuple[int, ladybug.Database] | None = None
        self._published()

    def _published(self) -> int:
        version, number = self._files.published()
        self._check_format(version)
        return number

    def _database(self) -> ladybug.Database:
        """The published database. A superseded one closes when its last reader lets go of it."""
        with self._switch:
            while True:
                number = self._published()
                if self._open and self._open[0] == number:
                    return self._open[1]
                try:
                    self._open = number, self._open_published(number)
                except StoreError, FileNotFoundError:
                    if self._published() == number:  # else a writer has just swept the file away
                        raise

    def _open_published(self, number: int) -> ladybug.Database:
        if number:
            return open_database(self._files.file(number), read_only=True, memory=self._memory)
        with closing(EmbeddedSession(open_database(None, memory=self._memory))) as empty:
            empty.create_tables()
            return empty.database

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with closing(EmbeddedSession(self._database())) as session:
            yield Reader(session)

    @contextmanager
    def writing(self, wait: float = WAIT_SECONDS) -> Iterator[Writer]:
        try:
            lock = filelock.FileLock(self.folder / LOCK).acquire(timeout=wait)
        except filelock.Timeout:
            raise self._busy() from None
        with lock:
            writer = EmbeddedWriter(self._files, self._published())
            try:
                yield writer
                writer.publish()
            finally:
                writer.discard()

    def lookup(self, cypher: str, columns: Columns) -> EmbeddedLookup:
        return EmbeddedLookup(self._database, cypher)

    def snapshot(self) -> AbstractContextManager[Reader]:
        return self.reading()

    def close(self) -> None:
        self._open = None


class EmbeddedWriter(Writer):
    _session: EmbeddedSession

    def __init__(self, files: Folder, published: int) -> None:
        self._files, self._number = files, published
        if not published:
            files.publish(0)
        self._begin()

    def _begin(self) -> None:
        published = self._number
        self._files.sweep(keep=published)
        self._number += 1
        if published:
            shutil.copyfile(self._files.file(published), self._files.file(self._number))
        super().__init__(EmbeddedSession(open_database(self._files.file(self._number))))
        if not published:
            self._session.create_tables()

    def publish(self) -> None:
        changed = self._session.changed
        if changed:
            self.run("schema.checkpoint")
        _close(self._session)
        if changed:
            self._files.publish(self._number)

    def discard(self) -> None:
        _close(self._session)
        self._files.sweep(keep=self._files.published()[1])

    def parts_for(self, rows: int, size: int) -> int:
        return super().parts_for(rows, size) if rows <= MANY_ROWS else FEW_PARTS

    def checkpoint(self) -> None:
        if self._session.changed:
            self.publish()
            self._begin()

    def clear(self) -> None:
        _close(self._start_afresh())

    def purge(self) -> None:
        """Removed rows stay in the file's free pages, so copy the live ones into a new file."""
        session = self._start_afresh()
        try:
            old = Reader(session)
            for label in NODES:
                for page in old.pages(label):
                    self.add_nodes(label, page)
            for relationship in LINKS:
                self.add_links(relationship, old.links(relationship))
        finally:
            _close(session)

    def _start_afresh(self) -> EmbeddedSession:
        """Go on in a new, empty file. Returns the session on the old one."""
        old = self._session
        self._number += 1
        self._session = EmbeddedSession(open_database(self._files.file(self._number)))
        self._session.create_tables()
        return old

    def replace_states(self, states: pl.DataFrame, interval: str) -> None:
        for label in ("NEXT", "HAS_STATE", "State"):
            self.run("schema.drop_table", identifiers={"label": label})
        self.run("schema.checkpoint")
        self._session.create_table("State")
        self._session.create_table("NEXT")
        self.add_nodes("State", states)
        self.add_links("NEXT", _chain(states))
        self.put_note(INTERVAL, interval)

    def link_states(self, users: Ids) -> None:
        states = self.states("id", "user", "start", users=users).sort("user", "start")
        wanted, stored = _chain(states), self.links("NEXT", states["id"])
        self.run("states.unlink", stored.join(wanted, on=list(ENDS), how="anti"))
        self.add_links("NEXT", wanted.join(stored, on=list(ENDS), how="anti"))


def _close(session: EmbeddedSession) -> None:
    session.close()
    session.database.close()


def _chain(states: pl.DataFrame) -> pl.DataFrame:
    same_user = pl.col("user") == pl.col("user").shift(-1)
    return states.select(source="id", target=pl.when(same_user).then(pl.col("id").shift(-1))).drop_nulls()
