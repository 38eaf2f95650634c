"""JSON objects as the rows of a plain table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from graphsvc.readers import frames, limits
from graphsvc.readers.columns import Matcher, Piece
from graphsvc.readers.files import Unrecognised
from graphsvc.readers.jsonstream import Record
from graphsvc.readers.reasons import RAW_CHARS, Reason, Skip, skip, unusable

# Keys under which a document may hold its rows.
WRAPPERS = ("data", "posts", "tweets", "comments", "items", "records", "results", "rows", "edges", "links")


class _Table:
    """Rows may each have other keys. The header is all that have been seen."""

    def __init__(self) -> None:
        self.header: dict[str, Any] = {}
        self.rows: list[Record] = []

    def piece(self, name: str, matcher: Matcher, skipped: list[Skip]) -> Piece:
        header = list(self.header)
        if len(header) > limits.COLUMNS:
            raise Unrecognised(f"{name} has more than the limit of {limits.COLUMNS} different keys.")
        _, layout = matcher.find(name, [header])
        rows, self.rows = self.rows, []
        columns = {
            ours: frames.spelled([row.value.get(header[place]) for row in rows])
            for ours, place in layout.positions.items()
        }
        piece = frames.piece(layout, columns, [row.line for row in rows])
        if all(row.raw for row in rows):
            piece.rows.insert_column(0, pl.Series("raw", [row.raw[:RAW_CHARS] for row in rows], pl.String))
        return replace(piece, skipped=skipped)


def pieces(name: str, records: Iterable[Record], matcher: Matcher) -> Iterator[Piece]:
    tables: dict[str, _Table] = {}
    skipped: list[Skip] = []
    count = chars = 0

    def drain() -> Iterator[Piece]:
        if not tables:
            if any(reason != Reason.UNKNOWN for _, reason, _, _ in skipped):
                raise unusable(name, skipped[0])
            raise Unrecognised(f"{name} holds no JSON objects.")
        for table in tables.values():
            yield table.piece(name, matcher, skipped.copy())
            skipped.clear()

    for line, value, raw in records:
        for key, row in _rows(value):
            if isinstance(row, dict):
                table = tables.get(key) or tables.setdefault(key, _Table())
                row = _flat(row)
                table.header.update(row)
                table.rows.append(Record(line, row, "" if key else raw))
            else:
                skipped.append(skip(line, row if isinstance(row, Reason) else Reason.UNKNOWN, raw))
            count += 1
        chars += len(raw)
        if count >= limits.BATCH_ROWS or chars >= limits.BATCH_CHARS:
            yield from drain()
            count = chars = 0
    yield from drain()


def _rows(value: Any) -> list[tuple[str, Any]]:
    """Each row with the key of the list that it is in. A post may have a list of `links` of its own."""
    if isinstance(value, dict) and (rows := _from_columns(value)):
        return [("[]", row) for row in rows]
    if isinstance(value, dict) and "id" not in value and "text" not in value:
        lists = [key for key in WRAPPERS if isinstance(value.get(key), list)]
        if held := [(key, row) for key in lists for row in value[key] if isinstance(value[key][0], dict)]:
            return held
    return [("[]", row) for row in value] if isinstance(value, list) else [("", value)]


def _from_columns(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that is written column by column, as pandas does by default. Else none."""
    columns, kinds = list(value.values()), set(map(type, value.values()))
    if kinds == {dict} and all(key.isdecimal() for column in columns for key in column):
        return [{name: column.get(key) for name, column in value.items()} for key in columns[0]]
    if kinds == {list} and len(set(map(len, columns))) == 1 and value.keys().isdisjoint(WRAPPERS):
        rows = [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
        return rows if rows and all(map(_is_cell, rows[0].values())) else []
    return []


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    """`{"user": {"id": 1}}` has the column `user.id`. Deeper values are no cells."""
    if dict not in (kinds := set(map(type, row.values()))) and list not in kinds:
        return row
    flat = {key: cell for key, cell in row.items() if not isinstance(cell, dict)}
    for key, cell in row.items():
        if isinstance(cell, dict):
            flat.update({f"{key}.{inner}": value for inner, value in cell.items()})
    return {key: cell for key, cell in flat.items() if _is_cell(cell)}


def _is_cell(value: Any) -> bool:
    return not any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value]))
