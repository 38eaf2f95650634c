"""The graph store: one interface, with an embedded and a Neo4j adapter."""

import os
from pathlib import Path

from graphsvc.store.base import Store
from graphsvc.store.reader import Reader
from graphsvc.store.writer import Writer

__all__ = ["Reader", "Store", "Writer", "open_store"]


def open_store(db: str | os.PathLike[str], create: bool = True) -> Store:
    """`db` is a folder or a Neo4j URL. Without `create`, a folder that does not exist is an error."""
    if "://" in os.fspath(db):
        from graphsvc.store.neo4j_store import Neo4jStore

        return Neo4jStore(os.fspath(db))
    from graphsvc.store.embedded_store import EmbeddedStore

    return EmbeddedStore(Path(db), create)
