"""Turns posts into one state per user and interval, and marginals into State rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphsvc.pipeline.intervals import Clock
from graphsvc.vocabulary import EMOTIONS, NEUTRAL, SHARES, STRONG_SHARES, TEXT_EVIDENCE

POST_COLUMNS = ("id", "user", "time", "kind", "labels", "polarity", "intensity", *EMOTIONS)
# A state whose largest share is below this has no dominant emotion.
DOMINANT_SHARE = 0.2
DIGITS = 6


def own_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """A repost is not the reposter's own emotion, and a deleted account is nobody."""
    return posts.filter(pl.col("kind") != "repost", pl.col("user").is_not_null())


def is_labelled(labels: Sequence[str] = EMOTIONS) -> pl.Expr:
    """Labels of another kind, such as `positive`, say nothing about these."""
    return pl.col("labels").list.eval(pl.element().is_in([*labels, NEUTRAL])).list.any().fill_null(False)


def summarise(posts: pl.DataFrame, clock: Clock, labels: Sequence[str] = EMOTIONS) -> pl.DataFrame:
    """A row per user and interval with a scored or labelled post, sorted by both.

    `posts` has `id`, `user`, `time`, `kind` and `labels`, and may have `polarity`, `intensity` and a score
    per label. The result has `user`, `interval`, `posts`, `evidence`, `polarity`, the strong shares, and for
    each label `<label>_share`, `<label>_text` (null without text) and `<label>_known` (1, 0, or -1: unknown).
    """
    absent = [
        pl.lit(None, pl.Float64).alias(name) for name in ("polarity", *labels) if name not in posts.columns
    ]
    intensity = pl.col("intensity") if "intensity" in posts.columns else pl.lit(None, pl.String)
    usable = (
        own_posts(posts)
        .with_columns(*absent, labelled=is_labelled(labels), interval=clock.index(pl.col("time")))
        .filter(pl.col("labelled") | pl.col(labels[0]).is_not_null())
        .sort("id")  # so that sums do not depend on the order that the store returned
    )
    terms = usable.select(
        "user",
        "interval",
        "labelled",
        "polarity",
        *((intensity == name).fill_null(False).alias(share) for name, share in STRONG_SHARES.items()),
        scored=pl.col(labels[0]).is_not_null(),
        **{f"{part}{k}": term for k, label in enumerate(labels) for part, term in _terms(label).items()},
    )
    sums = terms.group_by("user", "interval").agg(
        pl.exclude("polarity").sum(), pl.col("polarity").mean(), posts=pl.len()
    )
    complete = pl.col("labelled") == pl.col("posts")
    return sums.select(
        "user",
        "interval",
        "posts",
        pl.when(complete).then(pl.lit("label")).otherwise(pl.lit("text")).alias("evidence"),
        pl.col("polarity").round(DIGITS),
        (pl.col(STRONG_SHARES.values()) / pl.col("posts")).round(DIGITS),
        *(column for k, label in enumerate(labels) for column in _columns(k, label, complete)),
    ).sort("user", "interval")


def _terms(label: str) -> dict[str, pl.Expr]:
    """What one post adds to its state's sums."""
    labelled, score = pl.col("labelled"), pl.col(label).cast(pl.Float64)
    given = labelled & pl.col("labels").list.contains(label).fill_null(False)
    absence = (-score.clip(0, 1 - 1e-9)).log1p()
    return {
        "given": given,
        "share": pl.when(labelled).then(given).otherwise(score),
        "absence": absence,
        "unlabelled_absence": pl.when(~labelled).then(absence),
    }


def _columns(k: int, label: str, complete: pl.Expr) -> list[pl.Expr]:
    known = pl.when(pl.col(f"given{k}") > 0).then(1).when(complete).then(0).otherwise(-1)
    # Where the label is open, posts that are labelled without it cannot supply it.
    absence = pl.when(known < 0).then(f"unlabelled_absence{k}").otherwise(f"absence{k}")
    return [
        (pl.col(f"share{k}") / pl.col("posts")).round(DIGITS).alias(f"{label}_share"),
        pl.when(pl.col("scored") > 0).then(1 - absence.exp()).round(DIGITS).alias(f"{label}_text"),
        known.cast(pl.Int8).alias(f"{label}_known"),
    ]


def dominant(columns: Sequence[str] = SHARES) -> pl.Expr:
    """The emotion with the largest of these six columns, or neutral where all are small."""
    top = pl.max_horizontal(columns)
    names = (
        pl.when(pl.col(column) == top).then(pl.lit(e)) for e, column in zip(EMOTIONS, columns, strict=True)
    )
    return pl.when(top >= DOMINANT_SHARE).then(pl.coalesce(names)).otherwise(pl.lit(NEUTRAL))


def state_id(clock: Clock) -> pl.Expr:
    return pl.format("{}@{}/{}", "user", pl.lit(clock.length), "interval")


def state_rows(
    summary: pl.DataFrame, marginals: NDArray[np.floating], clock: Clock, run: str
) -> pl.DataFrame:
    """States as they are stored."""
    given = pl.sum_horizontal(
        (pl.col(f"{e}_known") >= 0).cast(pl.Int64) * 2**k for k, e in enumerate(EMOTIONS)
    )
    return summary.select(
        state_id(clock).alias("id"),
        "user",
        clock.start(pl.col("interval")).alias("start"),
        pl.repeat(run, pl.len()).alias("run"),
        "posts",
        "evidence",
        dominant().alias("dominant"),
        "polarity",
        *SHARES,
        *TEXT_EVIDENCE,
        *STRONG_SHARES.values(),
        given.alias("given"),
    ).hstack(pl.DataFrame(marginals.astype(np.float64).round(DIGITS), EMOTIONS, orient="row"))


def summary_of(states: pl.DataFrame, clock: Clock) -> pl.DataFrame:
    """Stored States with the columns and order of `summarise` added back."""
    known = (
        pl.when(pl.col("given") & 2**k > 0)
        .then(pl.col(e).round())
        .otherwise(-1)
        .cast(pl.Int8)
        .alias(f"{e}_known")
        for k, e in enumerate(EMOTIONS)
    )
    return states.with_columns(*known, interval=clock.index(pl.col("start"))).sort("user", "interval")
