"""Who in a social network feels what, when, and whether it spreads."""

# Lets `inspect.signature` work, though some types are imported for mypy alone.
from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from graphsvc.errors import GraphsvcError

if TYPE_CHECKING:
    from graphsvc.graph import Graph

__all__ = ["GraphsvcError", "open"]

DEFAULT_DB = "graphsvc-data"

# Python started in a clone imports the clone, where cypher/ and workers/ lie beside this package.
if not Path(__file__).with_name("cypher").is_dir():
    __path__.append(str(Path(__file__).parents[1]))


def open(db: str | os.PathLike[str] | None = None, *, create: bool = True) -> Graph:
    """Open the graph in a folder or at a Neo4j URL. The default is GRAPHSVC_DB, or else ./graphsvc-data.

    Without `create`, a folder that does not exist is an error.
    """
    from graphsvc.graph import Graph
    from graphsvc.store import open_store

    return Graph(open_store(db or os.environ.get("GRAPHSVC_DB") or DEFAULT_DB, create))
