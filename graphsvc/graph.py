"""The Python API. Each method imports its job when called, so that opening a graph stays quick."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from graphsvc.errors import InputError
from graphsvc.pipeline import queries
from graphsvc.progress import Progress, silent
from graphsvc.store import Store

if TYPE_CHECKING:
    from graphsvc.pipeline.ingest import Ingested
    from graphsvc.pipeline.runs import Run


class Graph:
    """A graph of users, posts and emotional states. Get one from `graphsvc.open`."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def ingest(
        self,
        *sources: Any,
        strict: bool = False,
        mapping: dict[str, str] | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        progress: Progress = silent,
    ) -> "Ingested":
        """Add files, folders, or Polars or pandas frames to the graph.

        Bad rows are skipped and saved, or with `strict` refuse the whole input. `mapping` takes our column
        names to the table's. `date_order` is "dmy" or "mdy". `encoding` names a legacy code page.
        """
        from graphsvc.pipeline.ingest import ingest

        return ingest(
            self.store,
            sources,
            strict=strict,
            mapping=mapping,
            date_order=date_order,
            encoding=encoding,
            progress=progress,
        )

    def infer(
        self,
        interval: str | None = None,
        *,
        time_zone: str | None = None,
        text_model: str | None = None,
        method: str | None = None,
        inference: str | None = None,
        type_weights: dict[str, float] | None = None,
        without: Sequence[str] | None = None,
        per_user: bool | None = None,
        progress: Progress = silent,
    ) -> "Run":
        """Score new posts and infer every State. A setting left out keeps its value from the last run."""
        from graphsvc.pipeline.infer import infer

        return infer(
            self.store,
            interval=interval,
            time_zone=time_zone,
            text_model=text_model,
            method=method,
            inference=inference,
            type_weights=type_weights,
            without=without,
            per_user=per_user,
            progress=progress,
        )

    def query(
        self,
        cypher: str | None = None,
        params: dict[str, Any] | None = None,
        *,
        name: str | None = None,
        **more: Any,
    ) -> pl.DataFrame:
        """Run reading Cypher, or the named query `name`. Parameters come as a dict or as keywords."""
        values = {**(params or {}), **more}
        with self.store.reading() as reader:
            if cypher is not None:
                return reader.query(cypher, values if name is None else {**values, "name": name}).rows
            if name is None:
                raise InputError("Give a Cypher query, or the name of one.")
            return queries.run_named(reader, name, values).rows

    def status(self) -> dict[str, Any]:
        """What the graph holds, and how its last run went."""
        from graphsvc.pipeline.status import status

        return status(self.store)
