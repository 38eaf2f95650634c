"""What lists for people share: a limit on their length, and users' names."""

import polars as pl

from graphsvc.errors import InputError
from graphsvc.store import Reader
from graphsvc.store.reader import Ids


def checked_limit(limit: int) -> int:
    if type(limit) is not int or not 1 <= limit <= 10**9:
        raise InputError("The limit must be a whole number from 1 to 1,000,000,000.")
    return limit


def first(rows: pl.DataFrame, limit: int | None) -> pl.DataFrame:
    return rows if limit is None else rows.head(checked_limit(limit))


def handles(reader: Reader, ids: Ids) -> dict[str, str]:
    """What to call each of these users: their handle, or else their id."""
    found = reader.nodes("User", "id", "handle", ids=ids)
    return dict(found.select("id", pl.coalesce("handle", "id").alias("name")).iter_rows())
