"""The log of what has changed since the States were inferred, so that a run can redo only that."""

from datetime import datetime

import polars as pl

from graphsvc.store import Reader, Writer
from graphsvc.store.schema import TEXT, TIME
from graphsvc.store.writer import INTERVAL

# Past this many entries a full run is no dearer, and one entry of the kind `all` stands for them.
MOST = 200_000
EVERYTHING = "all"


def log(writer: Writer, kind: str, changed: pl.DataFrame) -> None:
    """Call before the write itself. `changed` has `user` and `time`.

    Kind `post`: one of the user's posts at that time came, changed or went. Kind `tie`: so did an edge.
    """
    if changed.is_empty() or writer.note(INTERVAL) is None or is_everything(writer):
        return
    # Only authors' posts alter a State's inputs. For the rest, it is enough to know that a run is due.
    named = changed.clear() if kind == "tie" else changed.drop_nulls("user")
    if named.height < changed.height:
        _mark(writer, "other")
    entries = named.select("user", pl.col("time").dt.truncate("1m")).unique()
    if entries.height + writer.count("Change") > MOST:
        log_everything(writer)
        return
    name = pl.format("{}:{}", pl.col("time").dt.epoch("s"), "user")
    writer.put_nodes("Change", entries.with_columns(id=name, kind=pl.lit(kind)))


def log_everything(writer: Writer) -> None:
    _mark(writer, EVERYTHING)


def _mark(writer: Writer, kind: str) -> None:
    writer.put_nodes("Change", pl.DataFrame({"id": [kind], "kind": [kind]}))


def is_everything(reader: Reader) -> bool:
    return not reader.nodes("Change", "id", ids=[EVERYTHING]).is_empty()


def changed_posts(reader: Reader, start: datetime, end: datetime) -> pl.DataFrame:
    """`user` and `time`, to the minute."""
    return reader.fetch("runs.changes_within", {"user": TEXT, "time": TIME}, since=start, until=end)


def clear(writer: Writer) -> None:
    writer.remove_nodes("Change")
