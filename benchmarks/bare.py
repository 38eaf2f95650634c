"""The stores without graphsvc: plain statements through LadybugDB and the Neo4j driver."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import ladybug
import neo4j
import polars as pl
import pyarrow.parquet as pq

from benchmarks.sites import INFERRED, Site
from graphsvc.store.embedded_folder import Folder
from graphsvc.store.schema import COUNT, FLAG, LINKS, NODES, NUMBER, OWNED_BY, TEXT, TIME, WORDS, Columns

TYPES = {TEXT: "STRING", NUMBER: "DOUBLE", COUNT: "INT64", FLAG: "BOOL", TIME: "TIMESTAMP", WORDS: "STRING[]"}
OWNERS: dict[str, tuple[str, str, Columns]] = {link: ("User", label, {}) for label, link in OWNED_BY.items()}
LABELS = [label for label in NODES if label not in ("Meta", "Change")]  # those two are graphsvc's notes
RELATIONSHIPS = OWNERS | LINKS
BATCH_ROWS = 10_000
BUFFER_BYTES = 8 << 30

Ask = Callable[[str, dict[str, Any]], Any]


@contextmanager
def connected(file: Path, read_only: bool = False) -> Iterator[Any]:
    database = ladybug.Database(file, read_only=read_only, buffer_pool_size=BUFFER_BYTES, max_db_size=1 << 38)
    with closing(database), closing(ladybug.Connection(database)) as connection:
        yield connection


def published(site: Site) -> Path:
    files = Folder(site.home)
    return files.file(files.published()[1])


@contextmanager
def asking(site: Site, columnar: bool = False) -> Iterator[Ask]:
    """Gives a function from Cypher and parameters to all rows, on one connection."""
    if site.store == "embedded":
        with connected(published(site), read_only=True) as connection:
            fetch = ladybug.QueryResult.get_as_pl if columnar else ladybug.QueryResult.get_all
            yield lambda cypher, params: fetch(connection.execute(cypher, params))
    else:
        with site.driver.session(database="neo4j", fetch_size=BATCH_ROWS) as session:
            yield lambda cypher, params: list(session.run(cypher, params))


def whole(table: str) -> str:
    """Cypher for all rows of a table."""
    if table in NODES:
        return f"MATCH (n:{table}) RETURN {', '.join(f'n.{name} AS {name}' for name in NODES[table])}"
    source, target, columns = RELATIONSHIPS[table]
    listed = "".join(f", e.{name} AS {name}" for name in columns)
    return f"MATCH (a:{source})-[e:{table}]->(b:{target}) RETURN a.id AS source, b.id AS target{listed}"


def tables(site: Site) -> Path:
    """A folder with the finished graph as Parquet. The stores hold the same rows, so both load these."""
    inputs = site.inputs
    done = inputs.folder / f"tables-{hashlib.sha256(repr((NODES, LINKS)).encode()).hexdigest()[:8]}"
    if not done.exists():
        draft = done.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        embedded = Site(inputs.folder / "embedded", "embedded", inputs)
        embedded.reach(INFERRED)
        with connected(published(embedded), read_only=True) as connection:
            for table in (*LABELS, *RELATIONSHIPS):
                connection.execute(f"COPY ({whole(table)}) TO '{draft / table}.parquet'")
        draft.rename(done)
    return done


def load(site: Site, folder: Path) -> None:
    """Into an empty site. On Neo4j, its constraints and indexes are in place."""
    files = {table: folder / f"{table}.parquet" for table in (*LABELS, *RELATIONSHIPS)}
    files = {table: file for table, file in files.items() if pq.read_metadata(file).num_rows}
    if site.store == "embedded":
        _copy(site.out / "bare.lbug", files)
    else:
        with site.driver.session(database="neo4j") as session:
            for table, file in files.items():
                if table not in OWNERS:  # these are written with their nodes
                    _unwind(session, table, file)


def _copy(database: Path, files: dict[str, Path]) -> None:
    def defined(columns: Columns) -> str:
        return "".join(f"{name} {TYPES[dtype]}, " for name, dtype in columns.items())

    with connected(database) as connection:
        for table, file in files.items():
            if table in NODES:
                connection.execute(f"CREATE NODE TABLE {table}({defined(NODES[table])}PRIMARY KEY (id))")
            else:
                source, target, columns = RELATIONSHIPS[table]
                ends = f"FROM {source} TO {target}"
                connection.execute(f"CREATE REL TABLE {table}({ends}, {defined(columns)}MANY_MANY)")
            connection.execute(f"COPY {table} FROM '{file}'")
        connection.execute("CHECKPOINT")


def _unwind(session: neo4j.Session, table: str, file: Path) -> None:
    """Rows travel as lists, without empty columns, and times as numbers: the driver packs those fastest."""
    for batch in pq.ParquetFile(file).iter_batches(BATCH_ROWS):
        rows = pl.DataFrame([column for column in pl.DataFrame(batch) if column.count()])
        cells = {name: f"row[{at}]" for at, name in enumerate(rows.columns)}
        for name in rows.select(pl.col(pl.Datetime)).columns:
            cells[name] = (
                f"CASE WHEN {cells[name]} IS NOT NULL THEN datetime({{epochMillis: {cells[name]}}}) END"
            )
        values = rows.with_columns(pl.col(pl.Datetime).dt.epoch("ms")).rows()
        session.run(f"UNWIND $rows AS row {_create(table, cells)}", rows=values).consume()


def _create(table: str, cells: dict[str, str]) -> str:
    columns = NODES[table] if table in NODES else LINKS[table][2]
    properties = "{" + ", ".join(f"{name}: {cells[name]}" for name in columns if name in cells) + "}"
    if table in OWNED_BY:
        return (
            f"MATCH (a:User {{id: {cells['user']}}}) CREATE (a)-[:{OWNED_BY[table]}]->(:{table} {properties})"
        )
    if table in NODES:
        return f"CREATE (:{table} {properties})"
    source, target, _ = LINKS[table]
    ends = f"MATCH (a:{source} {{id: row[0]}}) MATCH (b:{target} {{id: row[1]}})"
    return f"{ends} CREATE (a)-[:{table} {properties}]->(b)"
