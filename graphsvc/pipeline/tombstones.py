"""What must stay out of the graph whatever is loaded later: deleted posts and forgotten people."""

from hashlib import sha256

import polars as pl

from graphsvc.store import Reader, Writer

# Marks the alias of someone who was forgotten when only their handle was known.
HANDLE_ONLY = "handle only:"


def bury_posts(writer: Writer, ids: pl.Series) -> None:
    writer.put_nodes("Tombstone", _post_stones(ids).to_frame("id"))


def bury_people(writer: Writer, names: pl.Series) -> None:
    """`names` are user ids and aliases. Only their hashes are kept."""
    writer.put_nodes("Tombstone", _person_stones(names).to_frame("id"))


def buried_posts(reader: Reader, ids: pl.Series) -> pl.Series:
    """Those of `ids` that were deleted."""
    if not reader.count("Tombstone"):
        return ids.clear()
    return reader.nodes("Tombstone", ids=_post_stones(ids))["id"].str.strip_prefix("post:")


def buried_people(reader: Reader, names: pl.Series) -> pl.Series:
    """Those of `names` that were forgotten."""
    if not reader.count("Tombstone"):
        return names.clear()
    names = names.drop_nulls().unique()
    stones = _person_stones(names)
    return names.filter(stones.is_in(reader.nodes("Tombstone", ids=stones)["id"].implode()))


def _post_stones(ids: pl.Series) -> pl.Series:
    return "post:" + ids


def _person_stones(names: pl.Series) -> pl.Series:
    return pl.Series([f"user:{sha256(name.encode()).hexdigest()}" for name in names], dtype=pl.String)
