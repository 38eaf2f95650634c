"""Runs statements on a Neo4j server."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC
from itertools import islice
from typing import Any

import neo4j
import polars as pl
from neo4j import exceptions, graph, time

from graphsvc.errors import QueryError, StoreError
from graphsvc.store.lookup import Lookup, Rows
from graphsvc.store.schema import LINKS, OWNED_BY, TIME, Columns
from graphsvc.store.session import Answer, Session, answer_from_rows
from graphsvc.store.statements import statement

BATCH_ROWS = 10_000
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

    dialect = "neo4j"

    def __init__(self, session: neo4j.Session) -> None:
        self._session = session

    def fetch(
        self, text: str, columns: Columns, rows: pl.DataFrame | None, params: dict[str, Any]
    ) -> pl.DataFrame:
        listed = ", ".join(
            f"{name}.epochMillis" if dtype == TIME else name for name, dtype in columns.items()
        )
        wire = {name: pl.Int64() if dtype == TIME else dtype for name, dtype in columns.items()}

        def read(transaction: neo4j.ManagedTransaction, query: str, values: dict[str, Any]) -> pl.DataFrame:
            records = iter(transaction.run(f"CALL () {{ {query} }} RETURN {listed}", values))
            pages = iter(lambda: [tuple(record) for record in islice(records, BATCH_ROWS)], [])
            return pl.concat(
                [pl.DataFrame(schema=wire), *(pl.DataFrame(p, wire, orient="row") for p in pages)]
            )

        frame = pl.concat(self._session.execute_read(read, *batch) for batch in batches(text, rows, params))
        times = [name for name, dtype in columns.items() if dtype == TIME]
        return frame.with_columns((pl.col(times) * 1000).cast(TIME))

    def run(self, text: str, rows: pl.DataFrame | None, params: dict[str, Any]) -> None:
        def write(transaction: neo4j.ManagedTransaction, query: str, values: dict[str, Any]) -> None:
            transaction.run(query, values).consume()

        for batch in batches(text, rows, params):
            self._session.execute_write(write, *batch)

    def insert_nodes(self, label: str, rows: pl.DataFrame) -> None:
        name = "nodes.insert_owned" if label in OWNED_BY else "nodes.insert"
        names = {"label": label, "link": OWNED_BY.get(label, ""), "properties": properties(rows.columns)}
        self.run(statement(name, self.dialect, **names), rows, {})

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
        transaction = self._session.begin_transaction(timeout=timeout)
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
            raise QueryError(f"The query failed: {(error.message or '').replace('EXPLAIN ', '')}") from error
        except (OverflowError, ValueError, TypeError) as error:
            raise QueryError(f"The query failed: {error}") from error
        finally:
            transaction.close()


class Neo4jLookup(Lookup):
    def __init__(self, connect: Callable[[], AbstractContextManager[neo4j.Session]], cypher: str) -> None:
        self._connect, self._cypher = connect, cypher

    def release(self) -> None:
        """The server has one version."""

    def rows(self, **params: Any) -> Rows:
        with self._connect() as session:
            result = session.run(self._cypher, params)
            names = result.keys()
            cells = ([c.to_native() if type(c) is time.DateTime else c for c in row] for row in result)
            return [dict(zip(names, row, strict=True)) for row in cells]


def properties(columns: list[str]) -> str:
    return ", ".join(f"{column}: {column}" for column in columns)


def batches(
    text: str, rows: pl.DataFrame | None, params: dict[str, Any]
) -> Iterator[tuple[str, dict[str, Any]]]:
    if rows is None:
        yield text, params
        return
    cells = [f"{_cell(name, dtype)} AS {name}" for name, dtype in rows.schema.items()]
    query = f"UNWIND range(0, size($rows_{rows.columns[0]}) - 1) AS row WITH {', '.join(cells)} {text}"
    for batch in rows.with_columns(pl.col(pl.Datetime).dt.epoch("ms")).iter_slices(BATCH_ROWS):
        yield query, {**params, **{f"rows_{column.name}": column.to_list() for column in batch}}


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
