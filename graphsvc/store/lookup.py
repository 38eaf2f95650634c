"""One small reading statement that runs very often.

Planning it, guarding it and building a frame would each cost more than running it.
"""

from collections import deque
from typing import Any

from graphsvc.errors import StoreError
from graphsvc.store.base import Store

Rows = list[dict[str, Any]]


class Lookup:
    """For the project's own Cypher, which returns scalars and times. Safe to share between threads."""

    def __init__(self, store: Store, cypher: str) -> None:
        self._store: Any = store
        self._cypher = cypher
        self.release()

    def release(self) -> None:
        """Let go of the database version that was last read."""
        self._kept: tuple[Any, deque[Any]] = None, deque()

    def rows(self, **params: Any) -> Rows:
        """Times go in with the zone UTC. They come out in UTC, with or without it."""
        return self._from_embedded(params) if self._store.kind == "embedded" else self._from_neo4j(params)

    def _from_embedded(self, params: dict[str, Any]) -> Rows:
        """LadybugDB keeps a statement's plan with the connection."""
        import ladybug

        database, (known, idle) = self._store._database(), self._kept
        if database is not known:
            _, idle = self._kept = database, deque()
        try:
            connection = idle.pop()
        except IndexError:
            connection = ladybug.Connection(database, num_threads=1)
        try:
            with connection.execute(self._cypher, params) as result:
                rows: Rows = result.rows_as_dict().get_all()
        except RuntimeError as error:
            raise StoreError(f"The embedded store failed: {error}") from error
        idle.append(connection)
        return rows

    def _from_neo4j(self, params: dict[str, Any]) -> Rows:
        from neo4j import READ_ACCESS
        from neo4j.time import DateTime

        with self._store._session(READ_ACCESS) as session:
            result = session.run(self._cypher, params)
            names = result.keys()
            return [
                {
                    name: cell.to_native() if type(cell) is DateTime else cell
                    for name, cell in zip(names, row, strict=True)
                }
                for row in result
            ]
