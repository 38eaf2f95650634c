"""Decides which of the posts that were read are new, changed or known, and writes them."""

from dataclasses import dataclass

import polars as pl

from graphsvc.pipeline import changes
from graphsvc.pipeline.spool import Tables
from graphsvc.progress import Progress
from graphsvc.store import Reader, Writer

CHUNK_ROWS = 300_000
# How much is written at once. Each write costs time for the posts before it, so they grow with the round.
WRITE_BYTES, WRITE_BYTES_A_POST = 50_000_000, 120
SAME_ID = "id belongs to another post"
OTHER_LABELS = "labels differ from those given before"

# All that is needed of a post to compare its versions, without its text.
HEAD = (
    *("id", "user", "time", "kind", "reply_to", "edited", "labels"),
    pl.col("text").str.len_bytes().fill_null(0).alias("length"),
    pl.col("text").hash().alias("digest"),
)


@dataclass(frozen=True)
class PostPlan:
    """Heads of posts. `row` is the spool's row with the best text, or -1 for the stored text."""

    new: pl.DataFrame
    changed: pl.DataFrame
    refused: pl.DataFrame  # row, reason, fault


def read_heads(spool: Tables) -> pl.DataFrame:
    return pl.concat(piece.select(*HEAD, "file", "row") for piece in spool.pieces("posts"))


def plan_posts(reader: Reader, heads: pl.DataFrame) -> PostPlan:
    stored = _stored_heads(reader, heads["id"].unique() if reader.count("Post") else heads["id"].clear())
    alone = heads["id"].is_unique() & ~heads["id"].is_in(stored["id"].implode())
    versions = pl.concat([stored, heads.filter(~alone)]).sort("row")

    def differs(column: str) -> pl.Expr:
        return (pl.col(column) != pl.col(column).drop_nulls().first().over("id")).fill_null(False)

    unedited = pl.col("edited").is_null().all().over("id")
    clash = differs("user") | (differs("time") & differs("digest") & unedited)
    clashing, versions = versions.filter(clash), versions.filter(~clash)
    versions = versions.with_columns(label_set=pl.col("labels").list.sort().list.join(";"))
    refused = pl.concat(
        [
            clashing.select("row", reason=pl.lit(SAME_ID), fault=True),
            versions.filter(differs("label_set")).select("row", reason=pl.lit(OTHER_LABELS), fault=True),
        ]
    )
    best = _best_versions(versions).select(*heads.columns, "stored", "newly_labelled")
    return PostPlan(
        new=pl.concat([heads.filter(alone), best.filter(~pl.col("stored")).select(heads.columns)]),
        changed=best.filter("stored", (pl.col("row") >= 0) | pl.col("newly_labelled")),
        refused=refused,
    )


def _stored_heads(reader: Reader, ids: pl.Series) -> pl.DataFrame:
    columns = "id", "user", "time", "kind", "reply_to", "edited", "labels", "text"
    chunks = (ids[start : start + CHUNK_ROWS] for start in range(0, len(ids) + 1, CHUNK_ROWS))
    heads = pl.concat(reader.nodes("Post", *columns, ids=chunk).select(HEAD) for chunk in chunks)
    return heads.with_columns(file=pl.lit(-1, pl.Int32), row=pl.lit(-1, pl.Int64))


def _best_versions(versions: pl.DataFrame) -> pl.DataFrame:
    """The latest edit, then the fullest text, with the first labels that any version gave."""
    kept = pl.col("user", "time")
    labelled = (
        versions.drop_nulls("labels").unique("id", keep="first").select("id", "labels", label_row="row")
    )
    return (
        versions.with_columns(stored=pl.col("row").min().over("id") < 0)
        # A stored post keeps its author and time.
        .with_columns(pl.when("stored").then(kept.first().over("id")).otherwise(kept))
        .sort("edited", "length", "row", descending=[True, True, False], nulls_last=True)
        .unique("id", keep="first")
        .drop("labels")
        .join(labelled, on="id", how="left")
        .with_columns(newly_labelled=(pl.col("label_row") >= 0).fill_null(False))
    )


def write_posts(writer: Writer, spool: Tables, plan: PostPlan, progress: Progress) -> None:
    changes.log(writer, "post", pl.concat(part.select("user", "time") for part in (plan.new, plan.changed)))
    if plan.changed.height:
        writer.remove_results()
    writer.update_nodes("Post", plan.changed.select("id", "labels"))
    new, rewritten = plan.new.select("row", "labels"), plan.changed.select("row")
    waiting: list[pl.DataFrame] = []
    done, write_bytes = 0, max(WRITE_BYTES, WRITE_BYTES_A_POST * new.height)
    for piece in filter(len, spool.pieces("posts")):
        edits = piece.join(rewritten, on="row", how="semi").select("id", "text", "lang", "edited")
        writer.update_nodes("Post", edits.with_columns(model=pl.lit(None, pl.String)))
        span = pl.col("row").is_between(piece["row"].min(), piece["row"].max())
        waiting.append(piece.drop("labels").join(new.filter(span), on="row", maintain_order="left"))
        done += piece.height
        if done == spool.rows["posts"] or sum(part.estimated_size() for part in waiting) > write_bytes:
            writer.add_nodes("Post", pl.concat(waiting))
            waiting.clear()
            progress("writing posts", done, spool.rows["posts"])


def remove_posts(writer: Writer, ids: pl.Series) -> int:
    """Returns how many of them were stored."""
    found = writer.nodes("Post", "id", "user", "time", ids=ids)
    changes.log(writer, "post", found)
    if found.height:
        writer.remove_results()
    writer.remove_nodes("Post", found["id"])
    return found.height
