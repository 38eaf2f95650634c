"""A labelled network, its splits over whole states, and what a method may see of each split."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from graphsvc.analysis.baselines import log_odds_model
from graphsvc.analysis.metrics import SURE
from graphsvc.analysis.panel import Array
from graphsvc.errors import InputError
from graphsvc.inference.collective_problem import unit_rows
from graphsvc.inference.network import StateNetwork
from graphsvc.inference.odds import add_up, logit
from graphsvc.inference.selection import best, relieff

FEWEST_STATES = 10
TEXT_FOLDS = 5
TEXT_STRENGTH = 3


@dataclass(frozen=True)
class LabelledNetwork:
    """`network.known` is the truth, for the states in which every post is labelled."""

    network: StateNetwork
    labels: tuple[str, ...]
    post_state: Array  # (posts,), each post's row in the network
    post_labels: Array  # (posts, k): 1, 0, or -1 for an unlabelled post
    post_words: sparse.csr_array  # (posts, terms) counts
    post_scores: Array | None = None  # (posts, k) from a ready text model, NaN where it gave none

    @cached_property
    def labelled(self) -> Array:
        return np.flatnonzero((self.network.known >= 0).all(axis=1))

    @cached_property
    def words(self) -> sparse.csr_array:
        """(states, terms) counts."""
        posts = len(self.post_state)
        shape = len(self.network.user), posts
        owners = sparse.csr_array((np.ones(posts, np.float32), (self.post_state, np.arange(posts))), shape)
        return owners @ self.post_words


@dataclass(frozen=True)
class Split:
    """Rows of the network."""

    train: Array
    test: Array


def splits(
    data: LabelledNetwork, kind: str = "random", train_share: float = 0.7, folds: int = 5, seed: int = 0
) -> list[Split]:
    """Which states are labelled decides the splits. What their labels are does not."""
    rows = np.random.default_rng(seed).permutation(data.labelled)
    if len(rows) < max(FEWEST_STATES, folds * (kind == "kfold")):
        raise InputError(
            f"Only {len(rows)} states have a label on every post, too few to split. "
            "Label more posts, or use a shorter --interval."
        )
    cut = min(round(train_share * len(rows)), len(rows) - 1)
    if kind == "kfold":
        tests = np.array_split(rows, folds)
    elif kind == "time":
        intervals = data.network.interval[rows]
        distinct, earlier = np.unique(np.sort(intervals), return_index=True)
        if len(distinct) < 2:
            raise InputError("All labelled states lie in one interval. To split by time, shorten --interval.")
        skip = int(cut > 0)  # some training needs at least the first interval
        tests = [rows[intervals >= distinct[skip + np.abs(earlier[skip:] - cut).argmin()]]]
    else:
        tests = [rows[cut:]]
    return [Split(np.setdiff1d(rows, test), np.sort(test)) for test in tests]


def prepare(
    data: LabelledNetwork, split: Split, hide_text: bool = False, features: int | None = None, seed: int = 0
) -> StateNetwork:
    """The network with only the training labels known, and text scores from a model that saw only those.

    With `hide_text`, the test states look like users who wrote nothing.
    """
    known = np.full_like(data.network.known, -1)
    known[split.train] = data.network.known[split.train]
    if data.post_scores is None:
        text = _fitted_text(data, split.train, features, seed)
    else:
        text = _any_post(data, data.post_scores)
    posts = data.network.posts.copy()
    if hide_text:
        text[split.test], posts[split.test] = np.nan, 0
    return replace(data.network, known=known, text=text.astype(np.float32), posts=posts)


def chosen_terms(data: LabelledNetwork, train: Array, features: int | None, seed: int) -> Array:
    """The training states' terms: all, or those with the highest ReliefF weights summed over labels."""
    words = data.words[train]
    terms = np.flatnonzero(words.sum(axis=0))
    if features is None or features >= len(terms):
        return terms
    weights = relieff(words[:, terms], data.network.known[train], seed=seed)
    return np.sort(terms[best(weights.sum(axis=0), features)])


def tf_idf(counts: sparse.csr_array, train: Array) -> sparse.csr_array:
    """Every row, weighted by how rare each term is in the training rows."""
    rarity = (
        np.log((1 + len(train)) / (1 + np.bincount(counts[train].indices, minlength=counts.shape[1]))) + 1
    )
    weighted = sparse.csr_array(
        ((1 + np.log(counts.data)) * rarity[counts.indices], counts.indices, counts.indptr), counts.shape
    )
    weighted.indices, weighted.indptr = sparse.safely_cast_index_arrays(weighted)  # as scikit-learn needs
    return unit_rows(weighted)


def _fitted_text(data: LabelledNetwork, train: Array, features: int | None, seed: int) -> Array:
    """TF-IDF and logistic regression on posts, joined into states and calibrated.

    Training states are scored by a model that was fitted without them, ReliefF included. Otherwise their
    text would look perfect, and whatever learns from it would trust it too far.
    """
    if len(train) < TEXT_FOLDS:
        raise InputError(
            f"{len(train)} states cannot fit a text model. Raise --train-share, or give --text-model."
        )
    scores = np.empty(data.post_labels.shape)
    folds = np.array_split(np.random.default_rng(seed).permutation(train), TEXT_FOLDS)
    for held in [np.setdiff1d(np.arange(len(data.network.user)), train), *folds]:
        states = np.setdiff1d(train, held)
        fitted, scored = (np.flatnonzero(np.isin(data.post_state, rows)) for rows in (states, held))
        vectors = tf_idf(data.post_words[:, chosen_terms(data, states, features, seed)], fitted)
        seen, unseen = vectors[fitted], vectors[scored]
        for label, yes in enumerate(data.post_labels[fitted].T):
            weights, intercept = log_odds_model(seen, yes, TEXT_STRENGTH)
            scores[scored, label] = expit(unseen @ weights + intercept)
    text = logit(_any_post(data, scores))
    for label, yes in enumerate(data.network.known[train].T):
        (slope,), intercept = log_odds_model(text[train, label, None], yes, 10)
        # On a few states, out-of-fold scores run against the labels. That is no reason to invert them.
        if slope > 0:
            text[:, label] = slope * text[:, label] + intercept
    return expit(text).clip(SURE, 1 - SURE)


def _any_post(data: LabelledNetwork, scores: Array) -> Array:
    """The chance that at least one of a state's posts has the label; NaN where none has a score."""
    states = len(data.network.user)
    absence = add_up(data.post_state, np.log1p(-np.nan_to_num(scores).clip(0, 1 - SURE)), states)
    scored = add_up(data.post_state, ~np.isnan(scores), states) > 0
    return np.where(scored, (1 - np.exp(absence)).clip(SURE, 1 - SURE), np.nan)
