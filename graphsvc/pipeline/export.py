"""The export job: the graph's tables, or its user network, as a file."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow.parquet

from graphsvc.errors import InputError
from graphsvc.pipeline.outputs import new_file
from graphsvc.pipeline.pseudonyms import Pseudonyms
from graphsvc.plain import TIME_FORMAT, csv_text
from graphsvc.store import Reader, Store
from graphsvc.store.reader import PAGE_ROWS

LABELS = {"states": "State", "posts": "Post", "users": "User"}
TABLE_FORMATS, NETWORK_FORMATS = ("csv", "parquet", "jsonl"), ("gexf", "graphml")
FORMATS = {**dict.fromkeys((*LABELS, "edges"), TABLE_FORMATS), "network": NETWORK_FORMATS}
BOOKKEEPING = ("given", "seen")


def export(
    store: Store,
    what: str,
    path: str | os.PathLike[str],
    *,
    pseudonymise: bool = False,
    overwrite: bool = False,
) -> int:
    """The file's ending gives its format. Returns how many rows, or users of the network, were written."""
    if what not in FORMATS:
        raise InputError(f"Cannot export {what!r}. Choose from: {', '.join(FORMATS)}.")
    form = Path(path).suffix.lower().lstrip(".").replace("ndjson", "jsonl")
    if form not in FORMATS[what]:
        raise InputError(f"{path}: for {what}, the name must end in .{', .'.join(FORMATS[what])}.")
    pseudonyms = Pseudonyms(store) if pseudonymise else None
    with new_file(path, overwrite) as file, store.snapshot() as reader:
        if what == "network":
            from graphsvc.pipeline.export_network import write_network

            return write_network(reader, file, form, pseudonyms)
        pages = _edges(reader, pseudonyms) if what == "edges" else _nodes(reader, LABELS[what], pseudonyms)
        return _write_table(pages, file, form)


def _nodes(reader: Reader, label: str, pseudonyms: Pseudonyms | None) -> Iterator[pl.DataFrame]:
    ids = reader.nodes(label, "id")["id"].sort()
    if pseudonyms:  # the order of the real ids would give them away
        ids = ids.gather(pseudonyms.of(ids, label.lower()).arg_sort())
    for page in reader.pages(label, ids):
        shown = page.drop(BOOKKEEPING, strict=False)
        yield pseudonyms.apply(shown, label.lower()) if pseudonyms else shown


def _edges(reader: Reader, pseudonyms: Pseudonyms | None) -> Iterator[pl.DataFrame]:
    edges = reader.edges().drop("derived")
    edges = (pseudonyms.apply(edges, "edge") if pseudonyms else edges).sort(pl.all())
    yield from edges.iter_slices(PAGE_ROWS) if edges.height else [edges]


def _write_table(pages: Iterator[pl.DataFrame], file: IO[bytes], form: str) -> int:
    rows, parquet = 0, None
    for number, page in enumerate(pages):
        rows += page.height
        if form == "csv":
            file.write(csv_text(page, header=number == 0).encode())
        elif form == "jsonl":
            file.write(
                page.with_columns(pl.col(pl.Datetime).dt.strftime(TIME_FORMAT)).write_ndjson().encode()
            )
        else:
            table = page.to_arrow(compat_level=pl.CompatLevel.oldest())
            parquet = parquet or pyarrow.parquet.ParquetWriter(file, table.schema, compression="zstd")
            parquet.write_table(table)
    if parquet:
        parquet.close()
    return rows
