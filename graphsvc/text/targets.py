"""What labelled posts say should be predicted."""

import zlib
from collections.abc import Mapping

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers.values import present
from graphsvc.vocabulary import INTENSITIES, NEUTRAL

RATINGS = ("polarity", "valence", "score")  # columns that may rate a post from negative to positive
LEVELS = dict(zip(INTENSITIES, range(-2, 3), strict=True))
HIGHEST_RATING = 5
FEWEST_EXAMPLES = 3
MOST_LABELS = 50
SIGNS = {"strongly_negative": -0.8, "negative": -0.4, "positive": 0.4, "strongly_positive": 0.8}
IMPLIED = {"anger": -0.4, "disgust": -0.4, "fear": -0.4, "joy": 0.4, "sadness": -0.4}


def label_counts(posts: pl.DataFrame) -> dict[str, int]:
    """Every label but `neutral`, in alphabetical order."""
    given = posts["labels"].explode().drop_nulls()
    return dict(sorted(given.filter(given != NEUTRAL).value_counts().rows()))


def learnable(posts: pl.DataFrame) -> list[str]:
    """The labels that enough posts have, and enough posts lack."""
    counts = label_counts(posts)
    if len(counts) > MOST_LABELS:
        raise InputError(
            f"The posts have {len(counts):,} different labels, and the limit is {MOST_LABELS}. "
            "Check that `labels` is the right column, with several labels joined by `;`."
        )
    return [label for label, count in counts.items() if min(count, len(posts) - count) >= FEWEST_EXAMPLES]


def indicators(posts: pl.DataFrame, labels: list[str]) -> np.ndarray:
    """(posts, labels) of 0 and 1."""
    columns = [posts["labels"].list.contains(label).fill_null(False).to_numpy() for label in labels]
    return np.array(columns, float).reshape(len(labels), len(posts)).T


def numbers(posts: pl.DataFrame, name: str) -> pl.Series:
    """A column of votes or marks. All null if the posts lack it."""
    if name not in posts.columns:
        return pl.repeat(None, posts.height, dtype=pl.Float64, eager=True).alias(name)
    parsed, unread = _parsed(posts[name], {"true": 1, "false": 0})
    if len(unread):
        raise InputError(f"The column {name!r} has {unread[0]!r}, which is not a number.")
    return parsed


def _parsed(column: pl.Series, words: Mapping[str, int]) -> tuple[pl.Series, pl.Series]:
    """The numbers, which may be written as these words, and the cells that are none."""
    text = present(pl.col(column.name).cast(pl.String))
    named = text.str.to_lowercase().str.replace(" ", "_").replace_strict(words, default=None)
    number = pl.coalesce(named, text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    both = column.to_frame().select(text=text, number=pl.when(number.is_finite()).then(number))
    return both["number"].alias(column.name), both.filter(pl.col("number").is_null())["text"].drop_nulls()


def rating_columns(posts: pl.DataFrame) -> dict[str, pl.Series]:
    """Those of RATINGS that rate posts from negative to positive, with 0 as neutral."""
    found = {}
    for name in (name for name in RATINGS if name in posts.columns):
        ratings, unread = _parsed(posts[name], LEVELS)
        # Without a value below zero, the neutral point is unknown: stars run from 1 to 5.
        if not (ratings < 0).any() or (name == "score" and not _agrees(ratings, posts)):
            continue
        if len(unread):
            raise InputError(f"The column {name!r} has {unread[0]!r}, which is not a number.")
        found[name] = ratings
    return found


def _agrees(scores: pl.Series, posts: pl.DataFrame) -> bool:
    """Reddit's `score` counts votes. A rating goes with the labels or, without any, has a short scale."""
    if not posts["labels"].count():
        return bool((scores.abs() <= HIGHEST_RATING).all())
    said = _summed(posts, SIGNS) + implied_polarity(posts)
    both = pl.DataFrame({"score": scores, "said": said}).drop_nulls()
    return bool(both.select(pl.corr("score", "said").fill_nan(0) > 0.5).item())


def polarity(posts: pl.DataFrame) -> np.ndarray | None:
    """From -1 to 1: ratings, else positive and negative labels, else None.

    Among rated posts, one without a rating goes by its labels.
    """
    signs = _summed(posts, SIGNS)
    scaled = [_scaled(ratings) for ratings in rating_columns(posts).values()]
    if not scaled:
        return signs if signs.any() else None
    labelled = pl.Series(np.where(signs != 0, signs, implied_polarity(posts)))
    return pl.select(pl.coalesce(*scaled, labelled)).to_series().to_numpy()


def _scaled(ratings: pl.Series) -> pl.Series:
    """Whole numbers up to 2 are levels, so that on a scale of -1, 0 and 1 not every post is strong."""
    if ratings.drop_nulls().is_in([float(level) for level in LEVELS.values()]).all():
        return ratings * SIGNS["positive"]
    return ratings / ratings.abs().max()


def implied_polarity(posts: pl.DataFrame) -> np.ndarray:
    return _summed(posts, IMPLIED)


def _summed(posts: pl.DataFrame, values: dict[str, float]) -> np.ndarray:
    total: np.ndarray = indicators(posts, list(values)) @ np.array(list(values.values()))
    return total.clip(-1, 1)


def folds(posts: pl.DataFrame, count: int, seed: int) -> np.ndarray:
    """A fold for each post, whatever their order. Copies of a text share one, or it would be its own test."""
    keys = [zlib.crc32(text.lower().encode()) for text in posts["text"]]
    distinct, inverse = np.unique(keys, return_inverse=True)
    return np.random.default_rng([seed, count]).permutation(len(distinct))[inverse] % count


def threshold(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Half the best F1: the best threshold for calibrated probabilities, and steadier than a search."""
    hits = np.cumsum(truth[np.argsort(-probabilities)])
    return float(np.max(hits / (np.arange(1, len(truth) + 1) + truth.sum())))


def cuts(truth: np.ndarray, predicted: np.ndarray) -> list[float]:
    """Cuts that give each intensity about the share that it has in the truth, with 0 kept neutral."""
    shares = [np.mean(truth < edge) for edge in (-0.5, -0.1, 0.1, 0.5)]
    found = np.quantile(predicted, shares)
    inner = min(found[1], -0.02), max(found[2], 0.02)
    outer = found[0] if shares[0] > 0 else -0.5, found[3] if shares[3] < 1 else 0.5
    return [float(cut) for cut in (min(outer[0], inner[0]), *inner, max(outer[1], inner[1]))]
