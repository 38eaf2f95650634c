"""The interface of a graph store."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path

from graphsvc.errors import BusyError, StoreError
from graphsvc.store.lookup import Lookup
from graphsvc.store.reader import Reader
from graphsvc.store.schema import FORMAT, Columns
from graphsvc.store.writer import Writer

# How long a job waits for another to finish writing before it gives up.
WAIT_SECONDS = 5.0


class Store(ABC):
    """Safe to share between threads. Readers never wait for the writer."""

    kind: str  # "embedded" or "neo4j"
    location: str  # for messages: never holds a password
    folder: Path  # for files that belong to the graph, such as skipped rows; may not exist yet

    @abstractmethod
    def reading(self) -> AbstractContextManager[Reader]:
        """A reader for one thread. On the embedded store it sees one published version throughout."""

    @abstractmethod
    def writing(self, wait: float = WAIT_SECONDS) -> AbstractContextManager[Writer]:
        """Become the only writer, or raise BusyError. A writer that dies leaves no lock behind."""

    @abstractmethod
    def lookup(self, cypher: str, columns: Columns) -> Lookup:
        """Prepare a small reading statement, with these columns, that will run very often."""

    def snapshot(self) -> AbstractContextManager[Reader]:
        """A reader under which the graph does not change. It may keep writers out."""
        return self.writing()

    @abstractmethod
    def close(self) -> None: ...

    def _check_format(self, version: int) -> None:
        if version > FORMAT:
            raise StoreError(
                f"{self.location} holds a graph in format {version}, and this graphsvc reads up to {FORMAT}. "
                "Upgrade graphsvc."
            )

    def _busy(self) -> BusyError:
        return BusyError(f"Another job is writing to {self.location}. Try again when it has finished.")
