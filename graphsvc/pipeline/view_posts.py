"""The posts that the dashboard quotes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from graphsvc.pipeline.listing import handles
from graphsvc.pipeline.shares import with_shares
from graphsvc.store import Reader
from graphsvc.vocabulary import EMOTIONS

COLUMNS = ("id", "user", "time", "kind", "labels", *EMOTIONS)
CHARS = 400
LEAST_SCORE = 0.1


def shortened(column: str) -> pl.Expr:
    text = pl.col(column)
    return pl.when(text.str.len_chars() > CHARS).then(text.str.head(CHARS) + "…").otherwise(text)


def quoted(reader: Reader, posts: pl.DataFrame) -> pl.DataFrame:
    """Adds the `text`, and the `handle` to show, to rows that have an `id` and a `user`."""
    texts = reader.nodes("Post", "id", "text", ids=posts["id"]).with_columns(shortened("text"))
    named = posts.with_columns(handle=pl.col("user").replace(handles(reader, posts["user"])))
    return named.join(texts, on="id", maintain_order="left")


def strongest_posts(
    reader: Reader, starts: Sequence[datetime], end: datetime, each: int, emotions: Sequence[str] = EMOTIONS
) -> dict[str, list[list[dict[str, Any]]]]:
    """For each emotion and each period, which lasts until the next, the posts that show it most."""
    posts = with_shares(reader.posts(*COLUMNS, start=starts[0], end=end))
    posts = posts.with_columns(period=pl.Series(starts).search_sorted(posts["time"], "right") - 1)
    best = pl.concat(
        posts.select("period", "id", "user", "time", emotion=pl.lit(emotion), score=pl.col(emotion).round(3))
        .filter(pl.col("score") >= LEAST_SCORE)
        .sort("score", "id", descending=[True, False])
        .unique(["period", "user"], keep="first", maintain_order=True)
        .group_by("period", maintain_order=True)
        .head(each)
        for emotion in emotions
    )
    found: dict[str, list[list[dict[str, Any]]]] = {emotion: [[] for _ in starts] for emotion in emotions}
    for post in quoted(reader, best).drop("id").iter_rows(named=True):
        found[post.pop("emotion")][post.pop("period")].append(post)
    return found


def topic_quotes(reader: Reader, posts: pl.DataFrame) -> pl.DataFrame:
    """`posts` come from `topic_posts`."""
    return quoted(reader, posts.select("id", "user", "time")).drop("id")
