"""The Python API. Each method imports its job when called, so that opening a graph stays quick."""

# Lets `inspect.signature` work, though some types are imported for mypy alone.
from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from graphsvc.errors import InputError
from graphsvc.pipeline import queries
from graphsvc.progress import Progress, silent
from graphsvc.store import Store

if TYPE_CHECKING:
    from graphsvc.analysis.evaluation import Evaluation
    from graphsvc.pipeline.explain import UserExplanation
    from graphsvc.pipeline.forget import Forgotten
    from graphsvc.pipeline.ingest import Ingested
    from graphsvc.pipeline.runs import Run

File = str | os.PathLike[str]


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
    ) -> Ingested:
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
    ) -> Run:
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

    def refresh(self, *, progress: Progress = silent, **settings: Any) -> Run | None:
        """Like `infer`, but writes only the States that change. None means that nothing was new."""
        from graphsvc.pipeline.infer import refresh

        return refresh(self.store, progress=progress, **settings)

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

    def explain(self, user: str, time: date | str | None = None, *, neighbours: int = 10) -> UserExplanation:
        """Why a user has their emotions in the interval that holds `time`, by default their latest.

        Where they wrote nothing, the emotions are estimated from the network.
        """
        from graphsvc.pipeline.explain import explain

        with self.store.reading() as reader:
            return explain(reader, user, time, neighbours)

    def evaluate(self, interval: str | None = None, **settings: Any) -> Evaluation:
        """Compare methods on the labelled States of this graph."""
        from graphsvc.pipeline.evaluate import evaluate_store

        return evaluate_store(self.store, interval, **settings)

    def contagion(self, details: bool = True, progress: Progress = silent) -> dict[str, Any]:
        """Whether each emotion spreads along ties. `details` adds placebos, hops and influential users."""
        from graphsvc.pipeline.contagion import contagion

        return contagion(self.store, details, progress)

    def bursts(self, limit: int = 20) -> dict[str, Any]:
        """Intervals in which an emotion left its baseline, with the words and posts behind them."""
        from graphsvc.pipeline.bursts import bursts

        return bursts(self.store, limit)

    def communities(self) -> dict[str, Any]:
        """Find communities, and write each User's `community`."""
        from graphsvc.pipeline.communities import communities

        return communities(self.store)

    def findings(self, progress: Progress = silent) -> dict[str, Any]:
        """Contagion, bursts and communities together, kept in the graph for the dashboard."""
        from graphsvc.pipeline.findings import refresh_findings

        return refresh_findings(self.store, progress)

    def find_topics(
        self,
        count: int | None = None,
        method: str | None = None,
        seed: int | None = None,
        progress: Progress = silent,
    ) -> pl.DataFrame:
        """Find what people feel things about, and replace the graph's Topics."""
        from graphsvc.pipeline.topics import find_topics

        return find_topics(self.store, count, method, seed, progress)

    def topics(self, emotion: str | None = None, limit: int | None = None) -> pl.DataFrame:
        """The stored Topics: largest first, or strongest in `emotion`."""
        from graphsvc.pipeline.topics import topics

        return topics(self.store, emotion, limit)

    def topic_posts(self, topic: str, emotion: str | None = None, limit: int = 5) -> pl.DataFrame:
        """The most typical posts of a Topic."""
        from graphsvc.pipeline.topics import topic_posts

        return topic_posts(self.store, topic, emotion, limit)

    def add_pages(self, *sources: File, text_model: str | None = None) -> pl.DataFrame:
        """Classify and store the main text of web pages, given as URLs or saved files."""
        from graphsvc.pipeline.pages import add_pages

        return add_pages(self.store, sources, text_model)

    def pages(self, emotion: str | None = None, limit: int | None = 50) -> pl.DataFrame:
        """The stored Pages, with the strongest in `emotion` first."""
        from graphsvc.pipeline.pages import pages

        return pages(self.store, emotion, limit)

    def remove_pages(self, *ids: str) -> None:
        """Remove Pages by id."""
        from graphsvc.pipeline.pages import remove

        remove(self.store, "Page", ids)

    def add_items(self, items: Any, text_model: str | None = None, **reading: Any) -> pl.DataFrame:
        """Store songs or the like: a file, frame or list of `title`, `link`, and `lyrics` or `emotions`."""
        from graphsvc.pipeline.items import add_items

        return add_items(self.store, items, text_model, **reading)

    def items(self) -> pl.DataFrame:
        """The stored Items."""
        from graphsvc.pipeline.items import items

        return items(self.store)

    def remove_items(self, *ids: str) -> None:
        """Remove Items by id."""
        from graphsvc.pipeline.pages import remove

        remove(self.store, "Item", ids)

    def recommend(
        self,
        emotion: str | None = None,
        text: str | None = None,
        user: str | None = None,
        limit: int = 10,
        text_model: str | None = None,
    ) -> pl.DataFrame:
        """The Items that best match an emotion, a text, or a user's latest State."""
        from graphsvc.pipeline.items import recommend

        return recommend(self.store, emotion, text, user, limit, text_model)

    def report(
        self, path: File | None = None, *, overwrite: bool = False, progress: Progress = silent
    ) -> Path:
        """Write the dashboard as one offline HTML file, by default report.html in the graph's folder."""
        from graphsvc.web.report import write_report

        return write_report(self.store, path, overwrite, progress)

    def export(self, what: str, path: File, *, pseudonymise: bool = False, overwrite: bool = False) -> int:
        """Write "states", "posts", "edges", "users" or "network" in the format of the file's ending."""
        from graphsvc.pipeline.export import export

        return export(self.store, what, path, pseudonymise=pseudonymise, overwrite=overwrite)

    def backup(self, path: File, *, overwrite: bool = False, progress: Progress = silent) -> dict[str, int]:
        """Save the whole graph as one archive, which either store can restore."""
        from graphsvc.pipeline.backup import backup

        return backup(self.store, path, overwrite=overwrite, progress=progress)

    def restore(self, path: File, *, replace: bool = False, progress: Progress = silent) -> dict[str, int]:
        """Load a backup. The graph must be empty, unless it is to be replaced."""
        from graphsvc.pipeline.backup import restore

        return restore(self.store, path, replace=replace, progress=progress)

    def forget(self, user: str) -> Forgotten:
        """Remove a person with their posts, edges and states, and keep them out of later ingests."""
        from graphsvc.pipeline.forget import forget

        return forget(self.store, user)
