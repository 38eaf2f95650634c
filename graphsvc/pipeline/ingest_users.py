"""Writes users, and joins handles to the people they belong to.

A mention of an unknown handle makes a placeholder User, whose id is the alias. When the person turns up, in
whichever file, the placeholder's edges move to them.
"""

import polars as pl

from graphsvc.pipeline.spool import PART_ROWS, Tables
from graphsvc.pipeline.tombstones import HANDLE_ONLY, buried_people, bury_people
from graphsvc.store import Reader, Writer
from graphsvc.store.schema import TIME


def forgotten_people(writer: Writer, spool: Tables) -> pl.Series:
    """The ids and aliases in the input that belong to someone who was forgotten."""
    if not writer.count("Tombstone"):
        return pl.Series(dtype=pl.String)
    users, ends = spool.distinct("users", "id", "alias"), spool.distinct("edges", "source", "target")
    authors = spool.distinct("posts", "user")["user"]
    names = buried_people(writer, pl.concat([users["id"], authors, ends["source"], ends["target"]]))
    handles = buried_people(writer, HANDLE_ONLY + users["alias"]).str.strip_prefix(HANDLE_ONLY)
    theirs = users.filter(pl.col("id").is_in(names.implode()) | pl.col("alias").is_in(handles.implode()))
    names = pl.concat([names, theirs["id"], theirs["alias"]]).drop_nulls().unique()
    bury_people(writer, names)
    return names


def write_users(writer: Writer, spool: Tables, forgotten: pl.Series) -> int:
    """Everyone whom the input names by id. Returns how many are new."""
    allowed = pl.col("id").is_not_null() & ~pl.col("id").is_in(forgotten.implode())
    new = 0
    for part in spool.parts("users", "id"):
        latest = _latest(part.filter(allowed, pl.col("handle").is_not_null()), "id")
        new += _put_users(writer, latest.select("id", "handle", "seen"))
    named = pl.concat(
        [
            spool.distinct("users", pl.col("id").filter(pl.col("handle").is_null())),
            spool.distinct("posts", pl.col("user").alias("id")),
            spool.distinct("edges", pl.col("source").alias("id")),
            spool.distinct("edges", pl.col("target").filter(~pl.col("by_alias")).alias("id")),
        ]
    )
    unknown = {"handle": pl.lit(None, pl.String), "seen": pl.lit(None, TIME)}
    for part in named.unique().filter(allowed).with_columns(**unknown).iter_slices(PART_ROWS):
        new += _put_users(writer, part)
    for part in spool.parts("users", "alias"):
        _write_aliases(writer, part.filter(allowed))
    return new


def _put_users(writer: Writer, users: pl.DataFrame) -> int:
    users = users.with_columns(placeholder=False)
    stored = writer.nodes("User", "id", "handle", "seen", "placeholder", ids=users["id"])
    new = users.join(stored, on="id", how="anti").sort("id")
    writer.add_nodes("User", new)
    compared = users.join(stored, on="id", suffix="_stored")
    renamed = pl.col("handle").is_not_null() & (pl.col("handle_stored").is_null() | _later())
    writer.update_nodes("User", compared.filter(renamed | pl.col("placeholder_stored")))
    return new.height


def _latest(frame: pl.DataFrame, *key: str) -> pl.DataFrame:
    return frame.sort("seen", "id", "handle", nulls_last=False).unique(key, keep="last")


def _later() -> pl.Expr:
    return pl.col("seen").is_not_null() & (pl.col("seen") > pl.col("seen_stored")).fill_null(True)


def _write_aliases(writer: Writer, users: pl.DataFrame) -> None:
    """A handle that several people have held means its latest holder."""
    aliases = _latest(users.filter(pl.col("alias") != pl.col("id")), "alias").select(
        id="alias", user="id", seen="seen"
    )
    compared = aliases.join(writer.nodes("Alias", ids=aliases["id"]), on="id", how="left", suffix="_stored")
    writer.put_nodes("Alias", compared.filter(pl.col("user_stored").is_null() | _later()))


def resolve(reader: Reader, aliases: pl.Series) -> pl.DataFrame:
    """`alias` and `user`, for those aliases that belong to a known person."""
    same = reader.nodes("User", "id", "placeholder", ids=aliases).filter(~pl.col("placeholder"))
    held = reader.nodes("Alias", "id", "user", ids=aliases).join(same, on="id", how="anti")
    return pl.concat([same.select(alias="id", user="id"), held.select(alias="id", user="user")])


def claimed_placeholders(reader: Reader, spool: Tables) -> pl.Series:
    """Placeholders whose person is in this input."""
    aliases = spool.distinct("users", pl.col("alias").filter(pl.col("alias") != pl.col("id")))["alias"]
    return reader.nodes("User", "id", "placeholder", ids=aliases).filter("placeholder")["id"]


def add_placeholders(writer: Writer, targets: pl.Series) -> int:
    """Returns how many of `targets` were no User yet."""
    wanted = targets.unique().sort().to_frame("id")
    new = wanted.join(writer.nodes("User", "id", ids=targets), on="id", how="anti", maintain_order="left")
    writer.add_nodes(
        "User", new.with_columns(handle=pl.col("id").str.replace(r"^.*:@", ""), placeholder=True)
    )
    return new.height


def remove_unused_placeholders(writer: Writer, ids: pl.Series) -> None:
    placeholders = writer.nodes("User", "id", "placeholder", ids=ids).filter("placeholder")
    unused = placeholders.join(
        writer.edges(targets=placeholders["id"]), left_on="id", right_on="target", how="anti"
    )
    writer.remove_nodes("User", unused["id"])
