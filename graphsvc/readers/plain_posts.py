"""A plain table of posts, and the edges that their texts give."""

import polars as pl

from graphsvc.readers import cleaning, values
from graphsvc.readers.batch import EDGES, POSTS, TIME, USERS, Batch
from graphsvc.readers.columns import Piece
from graphsvc.readers.reasons import Reason
from graphsvc.readers.values import NOBODY, alias

KINDS = values.lookup(
    {"repost": "retweet retweeted rt reblog boost", "reply": "replied_to", "quote": "quoted"}
)

# Dots and a second @ are for the handles of Bluesky and Mastodon.
HANDLE = r"\w+(?:@[\w-]+(?:\.[\w-]+)+|(?:-\w+)*\.bsky\.social)?"
# Where the table's own users are called `jane.roe` or `ann-lee`, a mention of one is read whole.
JOINED_HANDLE = r"\w+(?:[.-]\w+)*(?:@[\w-]+(?:\.[\w-]+)+)?"


def _kind(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().replace_strict(KINDS, default=None)


def posts(name: str, piece: Piece) -> Batch:
    faults = {Reason.NO_ID: "id", Reason.NO_USER: "user", Reason.BAD_TIME: "when"}
    rows, skipped = cleaning.sift(
        piece,
        cleaning.with_checked_ids(name, piece),
        {reason: pl.col(column).is_null() for reason, column in faults.items()},
    )
    text, parent = pl.col("text"), values.present(pl.col("reply_to"))
    escaped = any("tweet" in cell.lower() for cell in piece.layout.header)
    rows = rows.with_columns(
        values.each_distinct(rows["labels"], values.parse_labels),
        values.each_distinct(rows["lang"], values.parse_languages),
        values.each_distinct(rows["kind"], _kind),
        text=text.str.replace_many(values.ESCAPES) if escaped else text,
        time="when",
        user=pl.when(pl.col("user") != NOBODY).then("user"),
        # twint fills a column of this name with a list of users.
        reply_to=pl.when(~parent.str.starts_with("[") & (parent != pl.col("id"))).then(parent),
        handle=pl.coalesce(values.present(pl.col("handle")), "user").str.strip_prefix("@"),
        edited=pl.lit(None, TIME),
        retweet=text.str.contains(r"^RT @\w"),
        leading=text.str.contains(r"^@\w"),
    )
    users = rows.drop_nulls("user").group_by("user", "handle", maintain_order=True).agg(seen=pl.max("time"))
    handle = JOINED_HANDLE if users["handle"].str.contains(r"^\w+([.-]\w+)+$").any() else HANDLE

    replying = pl.col("leading") | pl.col("reply_to").is_not_null()
    kind = pl.coalesce(
        pl.when("retweet").then(pl.lit("repost")),
        "kind",
        pl.when(replying).then(pl.lit("reply")),
        pl.lit("post"),
    )
    original = pl.when("retweet").then(text).str.replace(rf"^RT @{handle}:?\s*", "")
    return Batch(
        name,
        posts=rows.with_columns(kind=kind, text=pl.coalesce(original, text)).select(POSTS.names()),
        users=users.with_columns(id="user", alias=alias(pl.col("handle"))).select(USERS.names()),
        edges=_text_edges(rows, handle),
        skipped=skipped,
    )


def _text_edges(rows: pl.DataFrame, handle: str) -> pl.DataFrame:
    """`RT @x` is a retweet, a leading `@x` a reply, and any other `@x` a mention."""
    text, found = pl.col("text"), pl.col("found")
    named = (
        rows.filter(text.str.contains("@", literal=True), pl.col("user").is_not_null())
        .select(
            "time",
            "leading",
            source="user",
            post_id="id",
            own=alias(pl.col("handle")),
            found=text.str.extract_all(rf"(?:(?-u:\b)(?i-u:RT) ?|(?-u:\B))@{handle}"),
        )
        .with_row_index()
        .explode("found", empty_as_null=False)
    )
    kind = (
        pl.when(~found.str.starts_with("@"))
        .then(pl.lit("retweet"))
        .when(pl.col("leading") & pl.col("index").is_first_distinct())
        .then(pl.lit("reply"))
        .otherwise(pl.lit("mention"))
    )
    return (
        named.with_columns(target=alias(found.str.strip_chars_start("RTrt ")), type=kind)
        .unique(["index", "target"], keep="first", maintain_order=True)
        .filter(pl.col("target") != pl.col("own"))
        .with_columns(by_alias=True, weight=1.0, derived=True)
        .select(EDGES.names())
    )
