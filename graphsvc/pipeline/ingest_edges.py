"""Merges the edges that were read with the stored ones.

Whether an edge belongs in the graph depends only on other edges of its source. So the sources are taken a
part at a time: work out the edges that they should have, then add and remove the difference.
"""

import polars as pl

from graphsvc.pipeline import changes, ingest_users
from graphsvc.pipeline.spool import Tables
from graphsvc.pipeline.tombstones import buried_posts
from graphsvc.progress import Progress
from graphsvc.store import Reader, Writer
from graphsvc.store.reader import keys
from graphsvc.store.schema import EDGES, TEXT
from graphsvc.vocabulary import RELATIONSHIPS

PART_ROWS = 1_000_000
COLUMNS = list(EDGES)
PAIR = ["source", "target", "type"]

# One interaction is told from another by its post or else its time. A follow is not repeated by a new date.
MOMENT = pl.when(pl.col("post_id").is_null() & (pl.col("type") != "follow")).then("time").alias("moment")
IDENTITY = [*PAIR, "post_id", MOMENT]


def write_edges(
    writer: Writer,
    spool: Tables,
    posts: pl.DataFrame,
    given: pl.DataFrame,
    forgotten: pl.Series,
    progress: Progress,
) -> tuple[int, int]:
    """`posts` are the new posts, not yet written, and `given` is from `types_given_by_files`.

    Returns how many edges and placeholder users are new.
    """
    claimed = ingest_users.claimed_placeholders(writer, spool)
    moved = writer.edges(targets=claimed)
    replies = _from_reply_to(writer, posts)
    had_edges = any(writer.count(kind) for kind in RELATIONSHIPS.values())
    undated = writer.fetch("edges.awaiting_post", {"source": TEXT}, keys(posts["user"] if had_edges else []))
    deleted = writer.edge_makers(spool.distinct("deleted", "id")["id"])
    revisit = pl.concat([moved["source"], deleted, undated["source"]]).unique()

    parts = writer.parts_for(spool.rows["edges"] + replies.height, PART_ROWS)
    edges = users = 0
    for part in range(parts):
        progress("writing edges", part, parts)
        ours = pl.col("source").hash() % parts == part
        read = pl.concat(
            [*(piece.filter(ours).drop("row") for piece in spool.pieces("edges")), replies.filter(ours)]
        )
        read = _without_needless_derived(read, posts, given)
        read = read.filter(~pl.any_horizontal(pl.col("source", "target").is_in(forgotten.implode())))
        sources = pl.concat([read["source"], revisit.to_frame("source").filter(ours)["source"]])
        stored = writer.edges(sources=sources if had_edges else [])
        candidates = stored.with_columns(by_alias=pl.col("target").is_in(claimed.implode()))
        wanted = _merge(
            writer, pl.concat([candidates, _count_repeats(read).select(candidates.columns)]), posts
        )

        added = wanted.join(stored, on=COLUMNS, how="anti", nulls_equal=True).sort(COLUMNS)
        removed = stored.join(wanted, on=COLUMNS, how="anti", nulls_equal=True)
        changes.log(writer, "tie", pl.concat([added, removed]).select(user="source", time="time"))
        users += ingest_users.add_placeholders(writer, added["target"])
        writer.add_edges(added)
        writer.remove_edges(removed)
        ingest_users.remove_unused_placeholders(writer, removed["target"])
        edges += max(0, added.height - removed.height)
    ingest_users.remove_unused_placeholders(writer, claimed)
    return edges, users


def _from_reply_to(reader: Reader, posts: pl.DataFrame) -> pl.DataFrame:
    """An edge for each reply or repost whose parent is now known, whichever of the two came first."""
    columns = "id", "user", "time", "kind", "reply_to"
    waiting = reader.answers_to(posts["id"] if reader.count("Post") else [], *columns)
    children = pl.concat([posts.select(*columns, "file"), waiting.with_columns(file=pl.lit(-1, pl.Int32))])
    children = children.drop_nulls(["user", "reply_to"])
    elsewhere = children.join(posts, left_on="reply_to", right_on="id", how="anti")["reply_to"]
    parents = pl.concat([posts.select("id", "user"), reader.nodes("Post", "id", "user", ids=elsewhere)])
    return (
        children.join(parents.rename({"id": "reply_to", "user": "target"}), on="reply_to")
        .filter(pl.col("user") != pl.col("target"))
        .select(
            source="user",
            target="target",
            by_alias=False,
            type=pl.when(pl.col("kind") == "repost").then(pl.lit("retweet")).otherwise(pl.lit("reply")),
            time="time",
            weight=1.0,
            post_id="id",
            derived=True,
            file="file",
        )
    )


def types_given_by_files(spool: Tables) -> pl.DataFrame:
    """`file` and `type`, where an edge file in this input gives that type for that file's authors."""
    edge_file = ~pl.col("file").is_in(spool.distinct("posts", "file")["file"].implode())
    sources = spool.distinct("edges", pl.col("source", "type").filter(edge_file))
    found = (
        piece.join(sources, left_on="user", right_on="source")
        for piece in spool.pieces("posts", "user", "file")
    )
    return pl.concat(pairs.select("file", "type").unique() for pairs in found).unique()


def _without_needless_derived(edges: pl.DataFrame, posts: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """Edges are derived from a post when it is first loaded, and only of types that no edge file gives."""
    derived = edges.filter("derived").join(given, on=["file", "type"], how="anti")
    fresh = derived.join(posts, left_on=["post_id", "source"], right_on=["id", "user"], how="semi")
    return pl.concat([edges.filter(~pl.col("derived")), fresh, derived.filter(pl.col("file") < 0)])


def _count_repeats(edges: pl.DataFrame) -> pl.DataFrame:
    """Rows of one file that nothing tells apart are so many interactions: their weights add up."""
    edges = edges.with_columns(pl.col("weight").fill_null(1.0))
    countable = pl.col("post_id").is_null() & (pl.col("type") != "follow")
    summed = edges.filter(countable).group_by(pl.exclude("weight")).agg(pl.col("weight").sum().round(9))
    return pl.concat([edges.filter(~countable), summed.select(edges.columns)])


def _merge(reader: Reader, edges: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    people = ingest_users.resolve(reader, edges.filter("by_alias")["target"])
    person = pl.col("target").replace(people["alias"], people["user"])
    edges = edges.with_columns(target=pl.when("by_alias").then(person).otherwise("target"))
    edges = edges.filter(~(pl.col("by_alias") & (pl.col("source") == pl.col("target"))))
    edges = edges.filter(
        ~pl.col("post_id").is_in(buried_posts(reader, edges["post_id"]).implode()).fill_null(False)
    )

    given = edges.filter(~pl.col("derived"))
    derived = (
        edges.filter("derived")
        .join(given, on=["post_id", "type"], how="anti")
        .join(given.filter(pl.col("post_id").is_null()), on=PAIR, how="anti")
    )
    merged = (
        pl.concat([given, derived])
        .group_by(IDENTITY)
        .agg(pl.min("time"), pl.max("weight"), pl.min("derived"))
    )
    return _dated(reader, merged, posts).select(COLUMNS)


def _dated(reader: Reader, edges: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """An undated edge happened when its post did."""
    undated = edges.filter(pl.col("time").is_null())["post_id"]
    times = pl.concat([posts.select("id", "time"), reader.nodes("Post", "id", "time", ids=undated)])
    found = edges.join(times, left_on="post_id", right_on="id", how="left")
    return found.with_columns(time=pl.coalesce("time", "time_right"))
