"""The export job: the graph's tables, or its user network, as a file."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import IO

import polars as pl

from graphsvc.errors import InputError
from graphsvc.pipeline.outputs import new_file
from graphsvc.pipeline.pseudonyms import Pseudonyms
from graphsvc.plain import TIME_FORMAT, csv_text
from graphsvc.store import Reader, Store
from graphsvc.store.reader import PAGE_ROWS

# Each table, and the columns that it is sorted by.
ORDERS = {
    "states": ["start", "user"],
    "posts": ["time", "id"],
    "users": ["id"],
    "edges": ["source", "target", "type", "time", "weight", "post_id"],
}
TABLE_FORMATS, NETWORK_FORMATS = ("csv", "parquet", "jsonl"), ("gexf", "graphml")
FORMATS = {**dict.fromkeys(ORDERS, TABLE_FORMATS), "network": NETWORK_FORMATS}
BOOKKEEPING = ("given", "seen", "derived")
FIRST, LAST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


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
        return _write_table(_shown(_pages(reader, what), what, pseudonyms), file, form)


def _pages(reader: Reader, what: str) -> Iterator[pl.DataFrame]:
    """At least one. Posts and States come period by period, so that they need not fit in memory."""
    if what == "edges":
        yield reader.edges()
    elif what == "users":
        yield reader.nodes("User")
    else:
        read = reader.posts if what == "posts" else reader.states
        times = read(ORDERS[what][0]).to_series().sort()
        cuts = times.gather_every(PAGE_ROWS)[1:].unique(maintain_order=True)
        for start, end in pairwise([FIRST, *cuts, LAST]):
            yield read(start=start, end=end)


def _shown(pages: Iterator[pl.DataFrame], what: str, pseudonyms: Pseudonyms | None) -> Iterator[pl.DataFrame]:
    """Sorted after the ids are hidden, as their order would give them away."""
    for page in pages:
        rows = page.drop(BOOKKEEPING, strict=False)
        yield (pseudonyms.apply(rows, what.removesuffix("s")) if pseudonyms else rows).sort(ORDERS[what])


def _write_table(pages: Iterator[pl.DataFrame], file: IO[bytes], form: str) -> int:
    rows, parquet = 0, None
    for number, page in enumerate(pages):
        rows += page.height
        if form == "csv":
            file.write(csv_text(page, header=number == 0).encode())
        elif form == "jsonl":
            page.with_columns(pl.col(pl.Datetime).dt.strftime(TIME_FORMAT)).write_ndjson(file)
        else:
            import pyarrow.parquet

            table = page.to_arrow(compat_level=pl.CompatLevel.oldest())
            parquet = parquet or pyarrow.parquet.ParquetWriter(file, table.schema, compression="zstd")
            parquet.write_table(table)
    if parquet:
        parquet.close()
    return rows
