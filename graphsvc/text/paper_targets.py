"""What the papers' models learn from labelled posts: votes, sides and levels of intensity."""

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.model import POLARITY
from graphsvc.text.targets import HIGHEST_RATING, LEVELS, learnable, numbers, rating_columns
from graphsvc.vocabulary import EMOTIONS, NEUTRAL

# Russell's model of affect. Shame and guilt count as kinds of sadness, and surprise takes no side of its own.
SIDES = {
    **dict.fromkeys(("anger", "disgust", "fear", "sadness", "shame", "guilt"), -1),
    **{"joy": 1, "surprise": 0},
    **{name: int(np.sign(level)) for name, level in LEVELS.items()},
}
STRONG = 2


def votes(posts: pl.DataFrame) -> pl.DataFrame:
    """A column per label that has any: the counts in a post's emotion columns, or else 1 for each label."""
    counts = pl.DataFrame({emotion: numbers(posts, emotion) for emotion in EMOTIONS}).fill_null(0)
    if (counts.min_horizontal() < 0).any():
        raise InputError("Votes for an emotion cannot be negative.")
    counted = counts.sum_horizontal() > 0
    table = posts.select(
        pl.when(counted)
        .then(counts.get_column(name, default=0.0))
        .otherwise(pl.col("labels").list.contains(name).fill_null(False))
        .alias(name)
        for name in sorted({*EMOTIONS, NEUTRAL, *learnable(posts)})
    )
    return table.select(column for column in table if column.sum() > 0)


def sides(posts: pl.DataFrame) -> pl.Series:
    """-1, 0 or 1 for each post, from its labels or else its rating; null if it has neither.

    Where labels fall on both sides, the emotion with the most votes decides, if there are votes.
    """
    each = _coded_labels(SIDES)
    low, high = each.list.min(), each.list.max()
    negative = pl.max_horizontal(numbers(posts, name) for name in EMOTIONS if SIDES[name] < 0)
    lead = (pl.lit(numbers(posts, "joy")) - negative).sign()
    labelled = pl.when(low * high >= 0).then((low + high).sign()).when(lead != 0).then(lead)
    return posts.select(side=pl.coalesce(labelled, _ratings(posts).sign()).cast(pl.Int8)).to_series()


def levels(posts: pl.DataFrame) -> pl.Series:
    """-2 (strongly negative) to 2 for each post, from its rating or a label such as `strongly_positive`."""
    ratings = _ratings(posts)
    if (ratings.abs() > HIGHEST_RATING).any():
        raise InputError(
            f"Ratings must lie within ±{HIGHEST_RATING}, since {STRONG} or more counts as strong."
        )
    named = _coded_labels(LEVELS).list.max()
    rated = pl.when(ratings.abs() >= STRONG).then(2).otherwise(1) * ratings.sign()
    level = pl.when(named == 0).then(0).otherwise(pl.coalesce(rated, named))
    return posts.select(level=level.cast(pl.Int8)).to_series()


def within_levels(
    predicted: np.ndarray, lowest: np.ndarray, highest: np.ndarray, cuts: list[float]
) -> np.ndarray:
    """Another model's prediction, with its polarity moved just enough to lie within these levels."""
    moved, edges = predicted.astype(float), np.array([-1, *cuts, 1])
    moved[:, POLARITY] = moved[:, POLARITY].clip(edges[lowest + 2] + 1e-3, edges[highest + 3] - 1e-3)
    return moved


def _coded_labels(codes: dict[str, int]) -> pl.Expr:
    return pl.col("labels").list.eval(pl.element().replace_strict(codes, default=None))


def _ratings(posts: pl.DataFrame) -> pl.Series:
    found = rating_columns(posts)
    columns = [found[name] for name in ("valence", "score", "polarity") if name in found]
    return posts.with_columns(rating=pl.coalesce(*columns, pl.lit(None, pl.Float64)))["rating"]
