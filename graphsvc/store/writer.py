"""Writes the graph, in domain terms and from tables."""

import json
from abc import ABC, abstractmethod
from typing import Any

import polars as pl

from graphsvc.plain import jsonable
from graphsvc.store.reader import Ids, Reader, keys
from graphsvc.store.schema import EDGE, ENDS, LINKS, NODES, conform
from graphsvc.store.statements import statement
from graphsvc.vocabulary import RELATIONSHIPS

# The note that names the interval of the stored States. It is absent while they are of mixed intervals.
INTERVAL = "interval"
# Notes with this prefix belong to the store, not to the graph in it.
OWN_NOTES = "graphsvc."


class Writer(Reader, ABC):
    """The one writer of a graph.

    After a failure the embedded store is as it was at the last checkpoint, while Neo4j keeps what was
    written. So a job orders its writes such that running it again completes them.
    """

    def run(
        self,
        name: str,
        rows: pl.DataFrame | None = None,
        identifiers: dict[str, str] | None = None,
        apart: bool = False,
        **params: Any,
    ) -> None:
        """Run the writing statement `name` from cypher/store/, once per row of `rows` if given."""
        if rows is None or rows.height:
            text = statement(name, self._session.dialect, **identifiers or {})
            self._session.run(text, rows, params, apart)

    def parts_for(self, rows: int, size: int) -> int:
        """In how many parts to write so many rows, where a part of `size` takes little memory."""
        return max(1, -(-rows // size))

    def add_nodes(self, label: str, rows: pl.DataFrame) -> None:
        """The ids must be new, and the users of posts and states must exist."""
        if rows.height:
            self._session.insert_nodes(label, conform(rows, NODES[label]))

    def update_nodes(self, label: str, rows: pl.DataFrame) -> None:
        """Set the frame's columns on the nodes with its ids."""
        rows = conform(rows, NODES[label])
        listed = ", ".join(f"n.{column} = {column}" for column in rows.columns if column != "id")
        if listed:
            self.run("nodes.update", rows, {"label": label, "assignments": listed}, apart=True)

    def put_nodes(self, label: str, rows: pl.DataFrame) -> None:
        """Update the nodes that exist, and add the rest."""
        rows = rows.unique("id", keep="last", maintain_order=True)
        known = self.nodes(label, "id", ids=rows["id"] if self.count(label) else [])
        self.update_nodes(label, rows.join(known, on="id", how="semi"))
        self.add_nodes(label, rows.join(known, on="id", how="anti", maintain_order="left"))

    def remove_nodes(self, label: str, ids: Ids | None = None) -> None:
        """Remove these nodes, or all of the label, with their relationships."""
        self.run(
            "nodes.remove", keys(self.nodes(label, "id")["id"] if ids is None else ids), {"label": label}
        )

    def clear(self) -> None:
        """Remove everything but the store's own marks."""
        for label in reversed(NODES):
            ids = self.nodes(label, "id")["id"]
            self.remove_nodes(label, ids.filter(~ids.str.starts_with(OWN_NOTES)) if label == "Meta" else ids)

    def add_links(self, relationship: str, rows: pl.DataFrame) -> None:
        """Both ends must exist. Repeats are not dropped."""
        if rows.height:
            self._session.insert_links(relationship, conform(rows, {**ENDS, **LINKS[relationship][2]}))

    def add_edges(self, edges: pl.DataFrame) -> None:
        for kind, relationship in RELATIONSHIPS.items():
            self.add_links(relationship, edges.filter(type=kind))

    def remove_edges(self, edges: pl.DataFrame) -> None:
        """Remove the edges that equal these rows in every column."""
        for kind, relationship in RELATIONSHIPS.items():
            self.run(
                "edges.remove", conform(edges.filter(type=kind), {**ENDS, **EDGE}), {"label": relationship}
            )

    def put_note(self, name: str, value: Any) -> None:
        """Keep a small JSON value in the graph."""
        self.put_nodes("Meta", pl.DataFrame({"id": [name], "value": [json.dumps(jsonable(value))]}))

    def remove_results(self) -> None:
        """Drop the notes named `result.*`, which may quote posts that are no longer in the graph."""
        names = self.nodes("Meta", "id")["id"]
        self.remove_nodes("Meta", names.filter(names.str.starts_with("result.")))

    @abstractmethod
    def replace_states(self, states: pl.DataFrame, interval: str) -> None:
        """Make these the only States. They are sorted by user and start, and share one `run`."""

    @abstractmethod
    def link_states(self, users: Ids) -> None:
        """Make NEXT join each State of these users to their following one, and nothing else."""

    @abstractmethod
    def checkpoint(self) -> None:
        """Make what was written so far visible, and safe from a crash."""

    @abstractmethod
    def purge(self) -> None:
        """Leave no trace of removed data in the files that graphsvc controls."""
