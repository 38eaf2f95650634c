"""What labelled posts say should be predicted."""

import zlib

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.vocabulary import NEUTRAL

RATINGS = ("polarity", "valence", "score")  # columns that may rate a post from negative to positive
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


def polarity(posts: pl.DataFrame) -> np.ndarray | None:
    """From -1 to 1: a column of ratings, else positive and negative labels, else None."""
    signs = _summed(posts, SIGNS)
    for name in RATINGS:
        if name in posts.columns:
            ratings = posts[name].cast(pl.Float64, strict=False).to_numpy()
            # Reddit's `score` counts votes. A rating has both signs and agrees with the labels.
            if np.isfinite(ratings).all() and ratings.min() < 0 < ratings.max():
                said = signs + implied_polarity(posts)
                if name != "score" or (said.std() > 0 and np.corrcoef(ratings, said)[0, 1] > 0.5):
                    scaled: np.ndarray = ratings / np.abs(ratings).max()
                    return scaled
    return signs if signs.any() else None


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
