"""The log of what has changed since the States were inferred, so that a run can redo only that."""

import polars as pl

from graphsvc.store import Reader, Writer
from graphsvc.store.writer import INTERVAL

# Past this many entries a full run is no dearer, and one entry of the kind `all` stands for them.
MOST = 200_000
EVERYTHING = "all"


def log(writer: Writer, kind: str, changed: pl.DataFrame) -> None:
    """Call before the write itself. `changed` has `user` and `time`.

    Kind `post`: one of the user's posts at that time came, changed or went. Kind `tie`: so did an edge from
    the user; a null time means undated.
    """
    if changed.is_empty() or writer.note(INTERVAL) is None or writer.nodes("Change", ids=[EVERYTHING]).height:
        return
    entries = changed.select("user", pl.col("time").dt.truncate("1m")).drop_nulls("user").unique()
    if entries.height + writer.count("Change") > MOST:
        log_everything(writer)
        return
    name = pl.format("{}:{}:{}", pl.lit(kind), pl.col("time").dt.epoch("s").fill_null(0), "user")
    writer.put_nodes("Change", entries.with_columns(id=name, kind=pl.lit(kind)))


def log_everything(writer: Writer) -> None:
    writer.put_nodes("Change", pl.DataFrame({"id": [EVERYTHING], "kind": [EVERYTHING]}))


def pending(reader: Reader) -> pl.DataFrame:
    """The entries: `id`, `kind`, `user` and `time`."""
    return reader.nodes("Change")


def clear(writer: Writer) -> None:
    writer.remove_nodes("Change")
