"""Three descriptions of a network's emotions, after Zhang et al., "Emotion Detection in Online Social
Networks: A Multilabel Learning Approach", section IV-D. They control for nothing."""

from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from graphsvc.analysis.panel import Integers, Panel, ratio
from graphsvc.vocabulary import EMOTIONS

LAGS = range(1, 12)
PAIRS = 5000
JOINED_STATES = 2_000_000  # fewer pairs where users have many states


def observations(panel: Panel, graph: sparse.csr_array) -> dict[str, Any]:
    # An emotion is present if it adds up to half a post: with given labels, if any post has it.
    present = panel.shares * panel.posts[:, None] >= 0.5
    bits = present @ (1 << np.arange(len(EMOTIONS)))
    counts = np.bincount(present.sum(1), minlength=len(EMOTIONS) + 1)
    return {
        "label_counts": ratio(counts, counts.sum(keepdims=True), 0).tolist(),
        "co_occurrence": _co_occurrence(present),
        **_friends_and_strangers(panel, graph, bits),
        "lags": _lags(panel, bits),
    }


def _co_occurrence(present: np.ndarray) -> list[dict[str, Any]]:
    """The part of the states that hold both emotions, and how many times more that is than by chance."""
    held = present.astype(np.float64)
    both = held.T @ held / max(len(held), 1)
    chance = np.outer(both.diagonal(), both.diagonal())
    return [
        {
            "first": EMOTIONS[a],
            "second": EMOTIONS[b],
            "share": float(both[a, b]),
            "lift": float(both[a, b] / chance[a, b]) if chance[a, b] else None,
        }
        for a, b in combinations(range(len(EMOTIONS)), 2)
    ]


def _friends_and_strangers(panel: Panel, graph: sparse.csr_array, bits: Integers) -> dict[str, Any]:
    """Strangers are the sampled friends paired anew, so both kinds of pair are equally active."""
    rng = np.random.default_rng(0)
    first, second = graph.nonzero()
    posting = np.flatnonzero((first < second) & (panel.states[first] > 0) & (panel.states[second] > 0))
    count = min(PAIRS, JOINED_STATES // panel.states.max(initial=1) + 1)
    chosen = rng.permutation(posting)[:count]
    first, second = first[chosen], second[chosen]
    other = rng.permutation(second)
    untied = (first != other) & (graph[first, other] == 0) if len(first) else []
    states = pl.DataFrame({"user": panel.user.astype(np.int64), "interval": panel.interval, "bits": bits})
    return {
        "friends": _agreement(states, first, second),
        "strangers": _agreement(states, first[untied], other[untied]),
    }


def _agreement(states: pl.DataFrame, first: Integers, second: Integers) -> dict[str, Any]:
    """Over the intervals in which both of a pair posted, the part in which they have an emotion in common."""
    parts = (
        pl.DataFrame({"user": first.astype(np.int64), "other": second.astype(np.int64)})
        .unique()
        .join(states, on="user")
        .join(states, left_on=["other", "interval"], right_on=["user", "interval"])
        .group_by("user", "other")
        .agg(part=((pl.col("bits") & pl.col("bits_right")) > 0).mean())["part"]
        .sort()
        .to_numpy()
    )
    if not len(parts):
        return {"pairs": 0, "mean": None, "cdf": []}
    cdf = np.searchsorted(parts, np.arange(11) / 10, side="right") / len(parts)
    return {"pairs": len(parts), "mean": float(parts.mean()), "cdf": cdf.tolist()}


def _lags(panel: Panel, bits: Integers) -> list[dict[str, Any]]:
    """Jaccard similarity of a user's emotions with their own earlier ones, unless both sets are empty."""
    found = []
    for lag in LAGS:
        rows = panel.earlier(lag)
        now, then = bits[rows >= 0], bits[rows[rows >= 0]]
        either, both = np.bitwise_count(now | then), np.bitwise_count(now & then)
        similarity = both[either > 0] / either[either > 0]
        if len(similarity):
            mean, sd = float(similarity.mean()), float(similarity.std())
            found.append({"lag": lag, "pairs": len(similarity), "mean": mean, "sd": sd})
    return found
