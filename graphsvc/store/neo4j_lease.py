"""The right to write to a Neo4j graph: a lease, which several processes can write under.

The holder keeps a transaction open, which the server ends as soon as the process dies, and renews the lease,
which stops if its machine hangs or is cut off. Once either sign of life is gone, another may take over.
Every write checks the lease inside its own transaction, so a former holder and its workers write no more.
"""

import secrets
import threading
import time
from contextlib import ExitStack, closing, suppress
from typing import Any

import neo4j

from graphsvc.errors import StoreError
from graphsvc.store.neo4j_session import Connect, Neo4jSession
from graphsvc.store.statements import statement

RENEW_SECONDS, LAPSE_SECONDS = 5.0, 60.0
POLL_SECONDS = 0.2


def _ask(runner: Any, name: str, **params: Any) -> Any:
    """The first value that a statement returns, in a session or a transaction."""
    values = runner.run(statement(f"schema.{name}", "neo4j"), params).value()
    return values[0] if values else None


class Lease:
    def __init__(self, connect: Connect) -> None:
        self.token = secrets.token_hex(8)
        self._connect = connect
        self._presence = ExitStack()
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def take(self, wait: float) -> bool:
        """False if a living writer holds on for `wait` seconds."""
        deadline = time.monotonic() + wait
        self._appear()
        with self._connect() as session:
            while not self._try(session):
                if time.monotonic() >= deadline:
                    return False
                time.sleep(POLL_SECONDS)
        self._heart.start()
        return True

    def close(self) -> None:
        self._released.set()
        if self._heart.is_alive():
            self._heart.join()
            with suppress(StoreError), self._connect() as session:
                _ask(session, "release", token=self.token)
        self._disappear()

    def _try(self, session: neo4j.Session) -> bool:
        holder, silence = _ask(session, "holder")
        if holder and silence < LAPSE_SECONDS * 1000 and _ask(session, "present", token=holder):
            return False
        return bool(session.execute_write(_ask, "take", token=self.token, previous=holder))

    def _appear(self) -> None:
        session = self._presence.enter_context(self._connect())
        opened = session.begin_transaction(metadata={"graphsvc_lease": self.token}, timeout=0)
        _ask(self._presence.enter_context(closing(opened)), "ping")

    def _disappear(self) -> None:
        with suppress(StoreError):
            self._presence.close()

    def _beat(self) -> None:
        """Outlives a restart of the server, which ends the open transaction."""
        while not self._released.wait(RENEW_SECONDS):
            with suppress(StoreError), self._connect() as session:
                _ask(session, "renew", token=self.token)
                if not _ask(session, "present", token=self.token):
                    self._disappear()
                    self._appear()


class FencedSession(Neo4jSession):
    """Commits only while the lease `token` stands."""

    def __init__(self, connect: Connect, token: str) -> None:
        super().__init__(connect)
        self.token = token

    def _write(self, transaction: neo4j.ManagedTransaction, query: str, values: dict[str, Any]) -> None:
        super()._write(transaction, query, values)
        # Last, as it locks the lease until the commit, and other workers need it too.
        if not _ask(transaction, "hold", token=self.token):
            raise StoreError("This job lost its lease on the graph, so it stopped writing.")
