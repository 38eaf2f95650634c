"""Users' pages: the timeline, neighbours and posts of one user, or of a few hundred at once."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from graphsvc.pipeline.listing import handles
from graphsvc.pipeline.network import stored_clock
from graphsvc.pipeline.shares import mean_shares, with_shares
from graphsvc.pipeline.states import dominant
from graphsvc.pipeline.view_posts import COLUMNS, quoted
from graphsvc.pipeline.view_steps import as_rows, step_times, step_width
from graphsvc.store import Reader
from graphsvc.vocabulary import EMOTIONS, SHARES


def user_pages(
    reader: Reader, users: Sequence[str], points: int, neighbours: int, posts: int
) -> dict[str, dict[str, Any]]:
    """A page for each of these ids.

    A row of `timeline` has a step's start in Unix seconds, the seconds to its first State, posts and shares.
    """
    closest, counts = _neighbours(reader, users, neighbours)
    states = reader.states("user", "start", "posts", *SHARES, users=[*users, *closest["user"]])
    states = states.rename(dict(zip(SHARES, EMOTIONS, strict=True)))
    means = states.group_by("user").agg(mean_shares("posts").round(3), written=pl.sum("posts"))

    clock = stored_clock(reader)
    own = states.filter(pl.col("user").is_in(users)).with_columns(interval=clock.index(pl.col("start")))
    width = step_width(own["interval"], points)
    timelines = (
        own.group_by("user", step=pl.col("interval") // width)
        .agg(mean_shares("posts"), pl.sum("posts"), first=pl.min("start"))
        .with_columns(**step_times(clock, width))
        .with_columns(pl.col("start", "first").dt.epoch("s"))
        .sort("start")
        .group_by("user")
        .agg(timeline=as_rows("start", pl.col("first") - pl.col("start"), "posts"))
    )
    strongest = {"emotion": dominant(EMOTIONS), "score": pl.max_horizontal(EMOTIONS).round(3)}
    tied = (
        closest.join(means.select("user", **strongest), on="user", how="left", maintain_order="left")
        .with_columns(handle=pl.col("user").replace(handles(reader, closest["user"])))
        .group_by(user="owner")
        .agg(neighbours=pl.struct("user", "handle", "out", "in", *strongest))
    )
    latest = with_shares(reader.posts(*COLUMNS, users=users)).sort("time", "id", descending=True)
    latest = latest.group_by("user").head(posts).select("id", "user", "time", **strongest)
    quotes = quoted(reader, latest).group_by("user").agg(posts=pl.struct("time", "text", *strongest))

    pages = reader.nodes("User", "id", "handle", "community", ids=users).select(
        "community", user="id", handle=pl.coalesce("handle", "id"), width=width
    )
    for part in (means, counts, timelines, tied, quotes):
        pages = pages.join(part, on="user", how="left")
    pages = pages.with_columns(
        pl.col("timeline", "neighbours", "posts").fill_null([]), pl.col("written", "tied").fill_null(0)
    )
    return {page["user"]: page for page in pages.iter_rows(named=True)}


def _neighbours(reader: Reader, users: Sequence[str], most: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each `owner`'s closest, with the weight of the ties `out` to them and `in`; and how many there are."""
    ties = pl.concat(
        [
            reader.ties(sources=users).select(owner="source", user="target", out="weight"),
            reader.ties(targets=users).select(owner="target", user="source", **{"in": "weight"}),
        ],
        how="diagonal",
    )
    summed = ties.group_by("owner", "user").agg(pl.col("out", "in").sum().round(2))
    closest = summed.sort(-pl.col("out") - pl.col("in"), "user").group_by("owner").head(most)
    return closest, summed.group_by(user="owner").len("tied")
