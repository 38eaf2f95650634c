"""What a database engine must offer to the store."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from graphsvc.store.schema import Columns


@dataclass(frozen=True)
class Answer:
    """The result of a user's query."""

    rows: pl.DataFrame
    truncated: bool


class Session(ABC):
    """With `rows`, a statement runs once per row, and each column is a variable of that name."""

    dialect: str
    scans_links: bool  # whether one statement may find all the relationships of a large graph

    @abstractmethod
    def fetch(
        self, text: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        """Run a reading statement whose result has exactly `columns`."""

    @abstractmethod
    def fetch_nodes(
        self, match: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        """These properties of each node `n` that the clauses in `match` find."""

    @abstractmethod
    def fetch_links(self, match: str, columns: Columns, rows: pl.DataFrame | None) -> pl.DataFrame:
        """The `source`, `target`, `type` or properties of each (a)-[e]->(b) that `match` finds."""

    @abstractmethod
    def run(self, text: str, rows: pl.DataFrame | None, params: dict[str, Any], apart: bool = False) -> None:
        """Run a writing statement. It is atomic for each row, not for the whole frame.

        `apart` promises that rows far from each other touch different nodes, so they may run side by side.
        """

    @abstractmethod
    def insert_nodes(self, label: str, rows: pl.DataFrame) -> None:
        """Create nodes with new ids, each together with the link from its owner."""

    @abstractmethod
    def insert_links(self, relationship: str, rows: pl.DataFrame) -> None:
        """Create relationships from `source` to `target`; further columns are their properties."""

    @abstractmethod
    def answer(
        self, text: str, params: dict[str, Any], max_rows: int | None, timeout: float | None
    ) -> Answer:
        """Run a user's query that the guard has passed."""


def answer_from_rows(names: list[str], rows: Iterable[list[Any]], max_rows: int | None) -> Answer:
    """`rows` may hold one more than `max_rows`, to show that there were more."""
    taken = list(rows)
    kept = taken[:max_rows]
    columns = [_column(name, [row[index] for row in kept]) for index, name in enumerate(names)]
    return Answer(pl.DataFrame(columns), len(kept) < len(taken))


def _column(name: str, values: list[Any]) -> pl.Series:
    """Cypher may mix types in a column. Those stay Python objects, so that no value is altered."""
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {int, float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    try:
        column = pl.Series(name, values)
        if len(kinds) <= 1 and (not column.dtype.is_nested() or column.to_list() == values):
            return column
    except TypeError, ValueError, OverflowError, pl.exceptions.PolarsError:
        pass
    return pl.Series(name, values, pl.Object)
