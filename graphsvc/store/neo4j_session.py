"""Runs statements on a Neo4j server."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import chain, islice, product
from typing import Any

import neo4j
import polars as pl
from neo4j import exceptions, graph, time

from graphsvc.errors import QueryError, StoreError
from graphsvc.store.lookup import Lookup, Rows
from graphsvc.store.schema import COUNT, LINKS, OWNED_BY, TIME, Columns
from graphsvc.store.session import Answer, Session, answer_from_rows
from graphsvc.store.statements import statement

Connect = Callable[[], AbstractContextManager[neo4j.Session]]

BATCH_ROWS = 10_000
# Values in one write. Until it commits, each can take 2 kB of the transaction's memory.
BATCH_VALUES = 50_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LANES = 2  # transactions at once
REFUSED_OPERATORS = ("LoadCSV", "ProcedureCall", "Show", "Terminate")


@contextmanager
def explained(location: str) -> Iterator[None]:
    """Turn the driver's errors into ones that name the setting at fault."""
    try:
        yield
    except exceptions.AuthError as error:
        raise StoreError(f"{location} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD.") from error
    except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
        raise StoreError(f"Cannot reach Neo4j at {location}. Check --db, and that it is running.") from error
    except exceptions.Neo4jError as error:
        raise StoreError(f"Neo4j at {location} failed: {error.message}") from error
    except exceptions.DriverError as error:
        raise StoreError(f"Neo4j at {location} failed: {error}") from error


class Neo4jSession(Session):
    """Times travel as epoch milliseconds and rows as columns, which the driver packs much faster."""

    dialect, scans_links = "neo4j", False

    def __init__(self, connect: Connect) -> None:
        self._connect = connect

    def fetch(
        self, text: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        return self._read(text, "records.rows", {}, columns, rows, params)

    def fetch_nodes(
        self, match: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        return self._read(
            match, "records.nodes", {name: f"n.{name}" for name in columns}, columns, rows, params
        )

    def fetch_links(self, match: str, columns: Columns, rows: pl.DataFrame | None) -> pl.DataFrame:
        special = {"source": "startNode(e).id", "target": "endNode(e).id", "type": "type(e)"}
        values = {name: special.get(name, f"e.{name}") for name in columns}
        return self._read(match, "records.links", values, columns, rows, {})

    def _read(
        self,
        text: str,
        wrapper: str,
        values: dict[str, str],
        columns: Columns,
        rows: pl.DataFrame | None,
        params: dict[str, Any],
    ) -> pl.DataFrame:
        """The statement `wrapper` makes each record a list of rows, from the expressions in `values`."""
        listed = _on_wire(columns, values)
        wire = {name: COUNT if dtype == TIME else dtype for name, dtype in columns.items()}

        def read(transaction: neo4j.ManagedTransaction, batch: pl.DataFrame | None) -> pl.DataFrame:
            inner, bound = for_each_row(text, batch, params)
            records = transaction.run(statement(wrapper, self.dialect, inner=inner, columns=listed), bound)
            found = chain.from_iterable(record[0] for record in records)
            pages = iter(lambda: list(islice(found, BATCH_ROWS)), [])
            return pl.concat(
                [pl.DataFrame(schema=wire), *(pl.DataFrame(p, wire, orient="row") for p in pages)]
            )

        frame = pl.concat(
            self._in_batches(
                lambda session, batch: session.execute_read(read, batch), rows, BATCH_ROWS, LANES
            )
        )
        times = [name for name, dtype in columns.items() if dtype == TIME]
        return frame.with_columns((pl.col(times) * 1000).cast(TIME))

    def run(self, text: str, rows: pl.DataFrame | None, params: dict[str, Any], apart: bool = False) -> None:
        def write(session: neo4j.Session, batch: pl.DataFrame | None) -> None:
            session.execute_write(self._write, *for_each_row(text, batch, params))

        size = BATCH_ROWS if rows is None else min(BATCH_ROWS, BATCH_VALUES // rows.width)
        self._in_batches(write, rows, size, LANES if apart else 1)

    def _write(self, transaction: neo4j.ManagedTransaction, query: str, values: dict[str, Any]) -> None:
        transaction.run(query, values).consume()

    def _in_batches[T](
        self,
        work: Callable[[neo4j.Session, pl.DataFrame | None], T],
        rows: pl.DataFrame | None,
        size: int,
        lanes: int,
    ) -> list[T]:
        """Each lane goes through its own stretch of the rows, so the server works while the driver does."""
        batches = [None] if rows is None else list(rows.iter_slices(size))

        def do(place: int) -> T:
            with self._connect() as session:
                return work(session, batches[place])

        if min(lanes, len(batches)) < 2:
            return [do(place) for place in range(len(batches))]
        stretch = -(-len(batches) // lanes)
        order = sorted(range(len(batches)), key=lambda place: place % stretch)
        with ThreadPoolExecutor(lanes) as pool:
            done = dict(zip(order, pool.map(do, order), strict=True))
        return [done[place] for place in range(len(batches))]

    def insert_nodes(self, label: str, rows: pl.DataFrame) -> None:
        name = "nodes.insert"
        if label in OWNED_BY:
            name, rows = "nodes.insert_owned", rows.sort("user", maintain_order=True)
        names = {"label": label, "link": OWNED_BY.get(label, ""), "properties": properties(rows.columns)}
        self.run(statement(name, self.dialect, **names), rows, {}, apart=True)

    def insert_links(self, relationship: str, rows: pl.DataFrame) -> None:
        source, target, _ = LINKS[relationship]
        names = {"label": relationship, "source": source, "target": target}
        self.run(
            statement("links.insert", self.dialect, properties=properties(rows.columns[2:]), **names),
            rows,
            {},
        )

    def answer(
        self, text: str, params: dict[str, Any], max_rows: int | None, timeout: float | None
    ) -> Answer:
        with self._connect() as session, closing(session.begin_transaction(timeout=timeout)) as transaction:
            try:
                plan = transaction.run(f"EXPLAIN {text}", params).consume()
                if plan.query_type != "r" or _reaches_outside(plan.plan or {}):
                    raise QueryError("Queries only read the graph: no writes, files or procedures.")
                result = transaction.run(text, params)
                records = islice(result, None if max_rows is None else max_rows + 1)
                rows = ([_value(cell) for cell in record.values()] for record in records)
                return answer_from_rows(list(result.keys()), rows, max_rows)
            except exceptions.Neo4jError as error:
                if "TransactionTimedOut" in (error.code or ""):
                    raise QueryError(f"The query took longer than {timeout} s.") from error
                raise QueryError(
                    f"The query failed: {(error.message or '').replace('EXPLAIN ', '')}"
                ) from error
            except (OverflowError, ValueError, TypeError) as error:
                raise QueryError(f"The query failed: {error}") from error


class Neo4jLookup(Lookup):
    def __init__(self, connect: Connect, cypher: str, columns: Columns) -> None:
        self._connect, self._names = connect, list(columns)
        self._times = [name for name, dtype in columns.items() if dtype == TIME]
        self._cypher = statement("records.few", "neo4j", inner=cypher, columns=_on_wire(columns))

    def release(self) -> None:
        """The server has one version."""

    def rows(self, **params: Any) -> Rows:
        with self._connect() as session:
            [found] = session.run(self._cypher, params).value()
        rows = [dict(zip(self._names, row, strict=True)) for row in found]
        for row, name in product(rows, self._times):
            row[name] = EPOCH + timedelta(milliseconds=row[name])
        return rows


def _on_wire(columns: Columns, values: dict[str, str] | None = None) -> str:
    """The columns' expressions, by default their names, with times as numbers."""
    return ", ".join(
        (values or {}).get(name, name) + ".epochMillis" * (dtype == TIME) for name, dtype in columns.items()
    )


def properties(columns: list[str]) -> str:
    return ", ".join(f"{column}: {column}" for column in columns)


def for_each_row(text: str, rows: pl.DataFrame | None, params: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The statement with the rows' columns as its variables, and its parameters."""
    if rows is None:
        return text, params
    cells = [f"{_cell(name, dtype)} AS {name}" for name, dtype in rows.schema.items()]
    query = f"UNWIND range(0, size($rows_{rows.columns[0]}) - 1) AS row WITH {', '.join(cells)} {text}"
    columns = rows.with_columns(pl.col(pl.Datetime).dt.epoch("ms"))
    return query, {**params, **{f"rows_{column.name}": column.to_list() for column in columns}}


def _cell(name: str, dtype: pl.DataType) -> str:
    value = f"$rows_{name}[row]"
    return (
        f"CASE WHEN {value} IS NOT NULL THEN datetime({{epochMillis: {value}}}) END"
        if dtype == TIME
        else value
    )


def _reaches_outside(plan: dict[str, Any]) -> bool:
    refused = plan.get("operatorType", "").startswith(REFUSED_OPERATORS)
    return refused or any(_reaches_outside(child) for child in plan.get("children", []))


def _value(value: Any) -> Any:
    if isinstance(value, time.DateTime):
        native = value.to_native()
        return native.astimezone(UTC) if native.tzinfo else native.replace(tzinfo=UTC)
    if isinstance(value, time.Date | time.Time):
        return value.to_native()
    if isinstance(value, time.Duration):
        return value.iso_format()
    if isinstance(value, graph.Path):
        return {"nodes": _value(value.nodes), "relationships": _value(value.relationships)}
    if isinstance(value, graph.Entity | dict):
        return {key: _value(value[key]) for key in sorted(value)}
    return [_value(item) for item in value] if isinstance(value, list | tuple) else value
