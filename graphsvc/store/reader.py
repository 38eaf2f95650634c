"""Reads the graph, in domain terms and as tables."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import polars as pl

from graphsvc.errors import NotFoundError
from graphsvc.store import guard
from graphsvc.store.schema import COUNT, EDGES, ENDS, LINKS, NODES, NUMBER, TEXT, TIES, TIME, Columns
from graphsvc.store.session import Answer, Session
from graphsvc.store.statements import statement
from graphsvc.vocabulary import RELATIONSHIPS

Ids = pl.Series | Iterable[str]

# A table of up to SCANNED_ROWS is read in one scan, which is several times as fast as finding its rows by id.
PAGE_ROWS, SCANNED_ROWS = 300_000, 1_200_000
EARLIEST = datetime(1, 1, 2, tzinfo=UTC)
LATEST = datetime(9999, 1, 1, tzinfo=UTC)


def keys(ids: Ids) -> pl.DataFrame:
    """The distinct ids, as the rows of a statement that calls each `key`."""
    series = ids if isinstance(ids, pl.Series) else pl.Series(list(ids), dtype=pl.String)
    return series.drop_nulls().unique(maintain_order=True).alias("key").to_frame()


def _in_utc(params: dict[str, Any]) -> dict[str, Any]:
    return {name: guard.in_utc(value) for name, value in params.items()}


class Reader:
    """Rows come in no particular order unless a method says so."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def fetch(
        self,
        name: str,
        columns: Columns,
        rows: pl.DataFrame | None = None,
        identifiers: dict[str, str] | None = None,
        **params: Any,
    ) -> pl.DataFrame:
        """Run the statement `name` from cypher/store/, once per row of `rows` if given."""
        if rows is not None and rows.is_empty():
            return pl.DataFrame(schema=columns)
        text = statement(name, self._session.dialect, **identifiers or {})
        return self._session.fetch(text, columns, rows, _in_utc(params))

    def query(
        self, text: str, params: dict[str, Any], max_rows: int | None = None, timeout: float | None = None
    ) -> Answer:
        """Run a user's Cypher, strictly for reading."""
        return self._session.answer(*guard.check(text, params), max_rows, timeout)

    def nodes(self, label: str, *columns: str, ids: Ids | None = None) -> pl.DataFrame:
        """All nodes of a label, or those of `ids` that exist. No `columns` means all of them."""
        if ids is None:
            return self.find("nodes.all", label, columns)
        return self.find("nodes.by_id", label, columns, keys(ids))

    def find(
        self, name: str, label: str, columns: Iterable[str], rows: pl.DataFrame | None = None, **params: Any
    ) -> pl.DataFrame:
        """Like `fetch`, for a statement that matches nodes `n` and has no RETURN."""
        schema = {column: NODES[label][column] for column in columns} or NODES[label]
        if rows is not None and rows.is_empty():
            return pl.DataFrame(schema=schema)
        match = statement(name, self._session.dialect, label=label)
        return self._session.fetch_nodes(match, schema, rows, _in_utc(params))

    def pages(self, label: str) -> Iterator[pl.DataFrame]:
        """Whole nodes, a bounded number at a time."""
        if self.count(label) <= SCANNED_ROWS:
            yield from self.nodes(label).iter_slices(PAGE_ROWS)
            return
        for ids in self.nodes(label, "id").iter_slices(PAGE_ROWS):
            yield self.nodes(label, ids=ids["id"])

    def count(self, label: str) -> int:
        """How many nodes have this label, or relationships this type."""
        name = "nodes.count" if label in NODES else "links.count"
        return int(self.fetch(name, {"total": COUNT}, identifiers={"label": label}).item())

    def posts(
        self, *columns: str, users: Ids | None = None, start: datetime = EARLIEST, end: datetime = LATEST
    ) -> pl.DataFrame:
        """Posts from `start` up to `end`, of everyone or of `users`."""
        return self._owned("Post", "posts", columns, users, start, end)

    def states(
        self, *columns: str, users: Ids | None = None, start: datetime = EARLIEST, end: datetime = LATEST
    ) -> pl.DataFrame:
        """States that begin from `start` up to `end`, of everyone or of `users`."""
        return self._owned("State", "states", columns, users, start, end)

    def _owned(
        self, label: str, file: str, columns: Iterable[str], users: Ids | None, start: datetime, end: datetime
    ) -> pl.DataFrame:
        if users is not None:
            return self.find(f"{file}.of_users", label, columns, keys(users), since=start, until=end)
        if (start, end) == (EARLIEST, LATEST):
            return self.nodes(label, *columns)
        return self.find(f"{file}.between", label, columns, since=start, until=end)

    def answers_to(self, posts: Ids, *columns: str) -> pl.DataFrame:
        """Replies to, and reposts of, these posts."""
        # Ids first, as the search holds its columns in memory for every stored post.
        return self.nodes(
            "Post", *columns, ids=self.find("posts.answers_to", "Post", ["id"], keys(posts))["id"]
        )

    def unscored_posts(self, model: str) -> pl.Series:
        """Ids of the posts that this model has not seen."""
        return self.find("posts.unscored", "Post", ["id"], model=model)["id"]

    def post_summary(self) -> pl.DataFrame:
        """How many posts, and their first and last time, by `kind`, `model` and `unscored`."""
        groups: Columns = dict.fromkeys(("kind", "model", "unscored"), TEXT)
        return self.fetch("posts.summary", {**groups, "posts": COUNT, "earliest": TIME, "latest": TIME})

    def edges(self, *, sources: Ids | None = None, targets: Ids | None = None) -> pl.DataFrame:
        """Follows and interactions: all, those from `sources`, or those to `targets`."""
        return self._between_users(EDGES, sources, targets)

    def edge_makers(self, posts: Ids) -> pl.Series:
        """The users with an edge that one of these posts made."""
        return self.fetch("edges.made_by", {"source": TEXT}, keys(posts))["source"]

    def ties(self, *, sources: Ids | None = None, targets: Ids | None = None) -> pl.DataFrame:
        """Edges summed by source, target and type, without self-loops. `since` is null if any is undated."""
        edges = self._between_users({**ENDS, "type": TEXT, "weight": NUMBER, "time": TIME}, sources, targets)
        sums = (
            edges.filter(pl.col("source") != pl.col("target"))
            .group_by("source", "target", "type")
            .agg(pl.sum("weight"), pl.min("time"), undated=pl.col("time").null_count())
        )
        return sums.with_columns(since=pl.when(pl.col("undated") == 0).then("time")).select(list(TIES))

    def _between_users(self, columns: Columns, sources: Ids | None, targets: Ids | None) -> pl.DataFrame:
        if targets is None:
            found = self._links("edges", columns, sources, source="User")
        else:
            found = self._links_of("edges.to", columns, targets)
        return found.with_columns(pl.col("type").replace({v: k for k, v in RELATIONSHIPS.items()}))

    def links(self, relationship: str, sources: Ids | None = None) -> pl.DataFrame:
        """Relationships of one type: `source`, `target` and their properties."""
        source, target, properties = LINKS[relationship]
        ids = [] if sources is None and not self.count(relationship) else sources
        return self._links(
            "links", {**ENDS, **properties}, ids, label=relationship, source=source, target=target
        )

    def _links(self, file: str, columns: Columns, sources: Ids | None, **names: str) -> pl.DataFrame:
        if sources is None and self._session.scans_links:
            return self._session.fetch_links(
                statement(f"{file}.all", self._session.dialect, **names), columns, None
            )
        ids = self.nodes(names["source"], "id")["id"] if sources is None else sources
        return self._links_of(f"{file}.from", columns, ids, **names)

    def _links_of(self, name: str, columns: Columns, ids: Ids, **names: str) -> pl.DataFrame:
        if (rows := keys(ids)).is_empty():
            return pl.DataFrame(schema=columns)
        return self._session.fetch_links(statement(name, self._session.dialect, **names), columns, rows)

    def find_user(self, name: str) -> str:
        """The id of the user with this id or, failing that, this handle."""
        if self.nodes("User", "id", ids=[name]).height:
            return name
        found = self.fetch("users.by_handle", {"id": TEXT}, handle=name.removeprefix("@").lower())[
            "id"
        ].sort()
        if found.is_empty():
            raise NotFoundError(f"No user has the id or handle {name!r}.")
        if len(found) > 1:
            raise NotFoundError(
                f"Several users have the handle {name!r}. Give an id: {', '.join(found[:5])}."
            )
        return str(found[0])

    def note(self, name: str) -> Any:
        """The JSON value that `Writer.put_note` kept under this name, or None."""
        found = self.nodes("Meta", "value", ids=[name])
        return json.loads(found.item()) if found.height else None
