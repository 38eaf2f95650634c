"""Runs statements on one LadybugDB file."""

import math
import os
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import ladybug
import polars as pl
import psutil

from graphsvc.errors import QueryError, StoreError
from graphsvc.store.lookup import Lookup, Rows
from graphsvc.store.schema import COUNT, FLAG, LINKS, NODES, NUMBER, OWNED_BY, TEXT, TIME, WORDS, Columns
from graphsvc.store.session import Answer, Session, answer_from_rows
from graphsvc.store.statements import statement

TYPES = {TEXT: "STRING", NUMBER: "DOUBLE", COUNT: "INT64", FLAG: "BOOL", TIME: "TIMESTAMP", WORDS: "STRING[]"}
# LadybugDB keeps every page that it has touched, so a writer reopens the file after growing this much,
# or by this share of the file, as it must then read the key indexes again.
REOPEN_BYTES, REOPEN_SHARE = 200_000_000, 0.5
# The memory that a bulk write needs grows with its rows and its threads.
COPY_ROWS = 2_500_000
WRITER_THREADS = min(4, os.cpu_count() or 1)
# Following edges from a frame of keys scans whole tables, so a few keys are quicker one at a time.
FEW_KEYS, KEYED = 40, "{id: key}"
# Address space that each open database reserves; the default of 8 TB allows only a few at once.
LARGEST_FILE = 1 << 38


def open_database(file: Path | None, read_only: bool = False, memory: int | None = None) -> ladybug.Database:
    """No file means a new database in memory."""
    try:
        return ladybug.Database(
            file,
            read_only=read_only,
            buffer_pool_size=memory or 0,
            max_num_threads=0 if read_only else WRITER_THREADS,
            max_db_size=LARGEST_FILE,
        )
    except RuntimeError as error:
        raise StoreError(f"Cannot open {file}: {error}") from error


class EmbeddedSession(Session):
    dialect, scans_links = "ladybug", True

    def __init__(self, database: ladybug.Database) -> None:
        self.database = database
        self.changed = False
        self._least = math.inf
        self._connection = ladybug.Connection(database)

    def close(self) -> None:
        self._connection.close()

    def _reconnect(self) -> None:
        """A connection holds the memory of every frame that it was given until it closes."""
        self._connection.close()
        if self.changed:
            self._least = min(self._least, resident := _resident())
            file = Path(self.database.database_path)
            if resident - self._least > max(REOPEN_BYTES, REOPEN_SHARE * file.stat().st_size):
                self.database.close()
                self.database = open_database(file)
                self._least = _resident()
        self._connection = ladybug.Connection(self.database)

    def create_table(self, label: str) -> None:
        """A node table comes with the table that links it to its owner."""
        if label in NODES:
            self._define("schema.node_table", NODES[label], label=label)
            if label in OWNED_BY:
                self._define("schema.link_table", {}, label=OWNED_BY[label], source="User", target=label)
        else:
            source, target, properties = LINKS[label]
            self._define("schema.link_table", properties, label=label, source=source, target=target)

    def create_tables(self) -> None:
        for label in (*NODES, *LINKS):
            self.create_table(label)

    def _define(self, name: str, columns: Columns, **identifiers: str) -> None:
        listed = "".join(f"{column} {TYPES[dtype]}, " for column, dtype in columns.items())
        self.run(statement(name, self.dialect, columns=listed, **identifiers), None, {})

    def _execute(self, text: str, rows: pl.DataFrame | None, params: dict[str, Any], prefix: str) -> Any:
        if rows is not None:
            self._reconnect()
            text, params = (
                prefix + text,
                {**params, "rows": rows.to_arrow(compat_level=pl.CompatLevel.oldest())},
            )
        try:
            return self._connection.execute(text, params)
        except RuntimeError as error:
            raise StoreError(f"The embedded store failed: {error}") from error

    def fetch(
        self, text: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        if rows is not None and rows.columns == ["key"] and rows.height <= FEW_KEYS and KEYED in text:
            keyed = text.replace(KEYED, "{id: $key}")
            return pl.concat(self.fetch(keyed, columns, None, {**params, "key": key}) for key in rows["key"])
        with self._execute(text, rows, params, "LOAD FROM $rows ") as result:
            frame: pl.DataFrame = result.get_as_pl()
        return frame.select(pl.col(name).cast(dtype) for name, dtype in columns.items())

    def fetch_nodes(
        self, match: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        listed = ", ".join(f"n.{column} AS {column}" for column in columns)
        return self.fetch(f"{match} RETURN {listed}", columns, rows, params)

    def fetch_links(self, match: str, columns: Columns, rows: pl.DataFrame | None) -> pl.DataFrame:
        special = {"source": "a.id", "target": "b.id", "type": "label(e)"}
        listed = ", ".join(f"{special.get(column, f'e.{column}')} AS {column}" for column in columns)
        return self.fetch(f"{match} RETURN {listed}", columns, rows, {})

    def run(self, text: str, rows: pl.DataFrame | None, params: dict[str, Any], apart: bool = False) -> None:
        self.changed = True
        self._execute(text, rows, params, "LOAD FROM $rows ").close()

    def insert_nodes(self, label: str, rows: pl.DataFrame) -> None:
        self._copy(label, rows.columns, rows)
        if label in OWNED_BY:
            self._copy(OWNED_BY[label], [], rows.select("user", "id").drop_nulls())

    def insert_links(self, relationship: str, rows: pl.DataFrame) -> None:
        self._copy(relationship, rows.columns[2:], rows)

    def _copy(self, label: str, columns: list[str], rows: pl.DataFrame) -> None:
        self.changed = True
        listed = f"({', '.join(columns)})" if columns else ""
        text = statement("nodes.insert", self.dialect, label=label, columns=listed)
        for part in rows.iter_slices(COPY_ROWS):
            self._execute(text, part, {}, "").close()

    def answer(
        self, text: str, params: dict[str, Any], max_rows: int | None, timeout: float | None
    ) -> Answer:
        self._connection.set_query_timeout(max(1, round(timeout * 1000)) if timeout else 0)
        try:
            result: Any = self._connection.execute(text, params)
            with result:
                return _answer(result, max_rows)
        except (RuntimeError, OverflowError, ValueError) as error:
            if str(error).startswith("Interrupted"):
                raise QueryError(f"The query took longer than {timeout} s.") from error
            raise QueryError(f"The query failed: {error}") from error
        finally:
            self._connection.set_query_timeout(0)


class EmbeddedLookup(Lookup):
    """Keeps its connections, as LadybugDB keeps a statement's plan with the connection."""

    def __init__(self, published: Callable[[], ladybug.Database], cypher: str) -> None:
        self._published, self._cypher = published, cypher
        self.release()

    def release(self) -> None:
        self._kept: tuple[Any, deque[Any]] = None, deque()

    def rows(self, **params: Any) -> Rows:
        database, (known, idle) = self._published(), self._kept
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


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)


def _answer(result: ladybug.QueryResult, max_rows: int | None) -> Answer:
    names, total = result.get_column_names(), result.get_num_tuples()
    types = result.get_column_data_types()
    if len(set(names)) < len(names):
        raise ValueError("two columns have the same name")
    if max_rows is None and total > 1000 and set(types) <= set(TYPES.values()):
        return Answer(result.get_as_pl().with_columns(pl.col(pl.Datetime).cast(TIME)), False)
    if dated := [place for place, name in enumerate(types) if "TIMESTAMP" in name or "DATE" in name]:
        # A year that Python cannot hold crashes `get_n`. Arrow raises an OverflowError.
        result.get_as_arrow().select(dated).slice(0, None if max_rows is None else max_rows + 1).to_pylist()
        result.reset_iterator()
    rows = result.get_n(total if max_rows is None else max_rows + 1)
    return answer_from_rows(names, ([_value(cell) for cell in row] for row in rows), max_rows)


def _value(value: Any) -> Any:
    """The same Python value as Neo4j gives: an entity is its properties, and a path its entities."""
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, list):
        return [_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        return {"nodes": _value(value["_NODES"]), "relationships": _value(value["_RELS"])}
    if "_LABEL" in value:
        return {
            key: _value(item) for key, item in sorted(value.items()) if item is not None and key[0] != "_"
        }
    return {key: _value(item) for key, item in value.items()}
