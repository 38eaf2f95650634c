"""Backup and restore: the whole graph as a zip of Parquet tables, the same for every store."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import polars as pl

from graphsvc.errors import InputError
from graphsvc.pipeline.forget import forget_again
from graphsvc.pipeline.outputs import new_file
from graphsvc.pipeline.report_file import remove_report
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store
from graphsvc.store.reader import PAGE_ROWS
from graphsvc.store.schema import ENDS, FORMAT, LINKS, NODES
from graphsvc.store.writer import OWN_NOTES

MANIFEST = "graphsvc-backup.json"
LARGEST_PART = 4 << 30
# Nodes before the links between them. Notes last: one of them says that the States are complete.
TABLES = {
    **{label: columns for label, columns in NODES.items() if label != "Meta"},
    **{name: {**ENDS, **properties} for name, (_, _, properties) in LINKS.items()},
    "Meta": NODES["Meta"],
}


def backup(
    store: Store, path: str | os.PathLike[str], *, overwrite: bool = False, progress: Progress = silent
) -> dict[str, int]:
    """Returns the rows saved, by table."""
    rows = dict.fromkeys(TABLES, 0)
    with new_file(path, overwrite) as file, zipfile.ZipFile(file, "w") as archive, store.snapshot() as reader:
        for done, table in enumerate(TABLES):
            progress("saving tables", done, len(TABLES))
            for number, part in enumerate(_stored_parts(reader, table)):
                packed = io.BytesIO()
                part.write_parquet(packed)
                archive.writestr(f"{table}/{number:05}.parquet", packed.getvalue())
                rows[table] += part.height
        archive.writestr(
            MANIFEST, json.dumps({"format": FORMAT, "graphsvc": version("graphsvc"), "rows": rows})
        )
    return rows


def _stored_parts(reader: Reader, table: str) -> Iterator[pl.DataFrame]:
    if table in LINKS:
        return reader.links(table).iter_slices(PAGE_ROWS)
    if table == "Meta":
        return iter([reader.nodes(table).filter(~pl.col("id").str.starts_with(OWN_NOTES))])
    return reader.pages(table)


def restore(
    store: Store, path: str | os.PathLike[str], *, replace: bool = False, progress: Progress = silent
) -> dict[str, int]:
    """The archive is read through once before anything is removed. Returns the rows restored, by table."""
    path = Path(path).expanduser()
    with _opened(path) as archive:
        rows = _checked(archive, path)
    with store.writing() as writer, zipfile.ZipFile(path) as archive:
        if not replace and any(writer.count(label) for label in NODES if label not in ("Meta", "Tombstone")):
            raise InputError(f"{store.location} already holds a graph. Restore elsewhere, or give --replace.")
        stones = writer.nodes("Tombstone").filter(pl.col("id").str.starts_with("user:"))
        remove_report(store)
        writer.clear()
        writer.add_nodes("Tombstone", stones)
        for done, table in enumerate(TABLES):
            progress("restoring tables", done, len(TABLES))
            add = (
                writer.add_links
                if table in LINKS
                else writer.put_nodes
                if table == "Tombstone"
                else writer.add_nodes
            )
            for part in _saved_parts(archive, table):
                add(table, part)
        if stones.height:
            forget_again(writer)
    return rows


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is damaged, or is not a graphsvc backup: {error}") from error


def _checked(archive: zipfile.ZipFile, path: Path) -> dict[str, int]:
    if any(member.file_size > LARGEST_PART for member in archive.infolist()):
        raise ValueError("a part is larger than 4 GB")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise InputError(f"{path} is in format {manifest['format']}, and this graphsvc reads up to {FORMAT}.")
    rows = {table: sum(part.height for part in _saved_parts(archive, table)) for table in TABLES}
    if rows != manifest["rows"]:
        raise ValueError("rows are missing")
    return rows


def _saved_parts(archive: zipfile.ZipFile, table: str) -> Iterator[pl.DataFrame]:
    for name in sorted(archive.namelist()):
        if name.startswith(f"{table}/") and name.endswith(".parquet"):
            yield pl.read_parquet(archive.read(name), schema=TABLES[table])
