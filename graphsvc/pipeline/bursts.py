"""The bursts job: when an emotion left its baseline, and the words and posts behind that."""

from typing import Any

import numpy as np
import polars as pl

from graphsvc.analysis.bursts import Burst, find_bursts
from graphsvc.errors import InputError
from graphsvc.pipeline.communities import leaders
from graphsvc.pipeline.listing import handles
from graphsvc.pipeline.panel import StoredPanel, load_panel
from graphsvc.pipeline.shares import with_shares
from graphsvc.pipeline.states import own_posts
from graphsvc.store import Reader, Store
from graphsvc.text import tokens

LIMIT = 20
WORDS, POSTS = 8, 5
SAMPLE = 10_000  # posts whose words are counted, in a burst and in the background
LEAST_USERS = 3  # who used a word, so that one busy account cannot name a burst
LEAST_LIFT = 2


def bursts(store: Store, limit: int = LIMIT) -> dict[str, Any]:
    """The `limit` strongest bursts, and how many were `found`. It only reads the graph."""
    if limit < 0:
        raise InputError(f"The limit of bursts cannot be negative, but is {limit}.")
    with store.reading() as reader:
        return bursts_in(reader, load_panel(reader), limit)


def bursts_in(reader: Reader, stored: StoredPanel, limit: int = LIMIT) -> dict[str, Any]:
    found = find_bursts(stored.panel, stored.community)
    rows: dict[Burst, dict[str, Any]] = {}
    for scope in {burst.community for burst in found[:limit]}:
        members, names = stored.panel.states > 0, []
        if scope is not None:
            members &= stored.community == scope
            names = leaders(reader, stored, [scope])[scope]
        usual = _background(reader, stored, members)
        for burst in found[:limit]:
            if burst.community == scope:
                behind = _behind(reader, stored, burst, members, usual)
                rows[burst] = {**_describe(burst, stored), "leaders": names, **behind}
    return {"found": len(found), "bursts": [rows[burst] for burst in found[:limit]]}


def _describe(burst: Burst, stored: StoredPanel) -> dict[str, Any]:
    times = {"start": burst.first, "end": burst.last + 1, "peak": burst.peak}
    return {
        **{key: value for key, value in vars(burst).items() if key not in ("first", "last")},
        **{key: stored.clock.start_of(interval) for key, interval in times.items()},
    }


def _with_words(posts: pl.DataFrame) -> pl.DataFrame:
    """A sample of the posts, each with its distinct words."""
    posts = posts.drop_nulls("text").sort("id")
    posts = posts.sample(min(SAMPLE, posts.height), seed=0)
    words = tokens.words(tokens.clean(posts["text"]), stop="en").list.unique()
    telling = pl.element().str.contains(r"\p{L}") | pl.element().str.contains(tokens.EMOJI)
    return posts.with_columns(word=words.list.filter(telling))


def _background(reader: Reader, stored: StoredPanel, members: np.ndarray) -> pl.DataFrame:
    """The posts, at any time, of enough of the members to fill a sample."""
    panel = stored.panel
    order = np.random.default_rng(0).permutation(np.flatnonzero(members))
    posts = np.bincount(panel.user, panel.posts, panel.users)[order]
    chosen = stored.users.gather(order[np.cumsum(posts) - posts < SAMPLE])
    return _with_words(own_posts(reader.posts("id", "user", "time", "kind", "text", users=chosen)))


def _behind(
    reader: Reader, stored: StoredPanel, burst: Burst, members: np.ndarray, background: pl.DataFrame
) -> dict[str, Any]:
    """Words that carry the emotion at the peak and are rarer at other times, and posts that use them."""
    start, end = (stored.clock.start_of(burst.peak + step) for step in (0, 1))
    posts = reader.posts("id", "user", "time", "kind", "text", "labels", burst.emotion, start=start, end=end)
    posts = with_shares(posts, [burst.emotion]).rename({burst.emotion: "score"})
    posts = _with_words(posts.filter(pl.col("user").is_in(stored.users.filter(members).implode())))
    posts = posts.with_columns(weight=pl.col("score") if burst.direction == "up" else 1 - pl.col("score"))
    span = stored.clock.start_of(burst.first), stored.clock.start_of(burst.last + 1)
    words = _distinctive(posts, background.filter(~pl.col("time").is_between(*span, closed="left")))

    matches = pl.col("word").list.eval(pl.element().is_in(words)).list.sum()
    best = (
        posts.filter(pl.col("weight") > 0)
        .sort(pl.col("weight") * (1 + matches).sqrt(), "id", descending=[True, False])
        .unique("text", keep="first", maintain_order=True)
        .unique("user", keep="first", maintain_order=True)
        .head(POSTS)
    )
    handle = pl.col("user").replace(handles(reader, best["user"])).alias("handle")
    return {"words": words, "posts": best.select("id", "user", handle, "time", "text", "score").to_dicts()}


def _distinctive(posts: pl.DataFrame, background: pl.DataFrame) -> list[str]:
    """Ranked by what each adds to the divergence of the weighted posts from the background."""
    usual = background.select("word").explode("word").group_by("word").len("usual")
    lift = (pl.col("weight") / posts["weight"].sum()) / (
        (pl.col("usual").fill_null(0) + 1) / (background.height + 1)
    )
    return (
        posts.explode("word")
        .drop_nulls("word")
        .group_by("word")
        .agg(pl.col("weight").sum().round(6), pl.col("user").n_unique())
        .join(usual, on="word", how="left")
        .filter(pl.col("user") >= LEAST_USERS, lift >= LEAST_LIFT)
        .sort(pl.col("weight") * lift.log(), "word", descending=[True, False])["word"]
        .head(WORDS)
        .to_list()
    )
