"""The multi-label baselines of Zhang et al. (2020). None of them sees the graph.

Each takes training features, their labels (rows, k), test features and a seed. It returns the test rows'
probabilities and their predicted label sets.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from graphsvc.analysis.panel import Array

LEAF = 20
NEIGHBOURS = 10
PATHS = 64  # every path of a chain of six labels; the likeliest, beyond that

Prediction = tuple[Array, Array]


def log_odds_model(features: Any, yes: Array, strength: float = 1) -> tuple[Array, float]:
    """The weights and intercept of a logistic regression; a smoothed constant where `yes` never varies."""
    if yes.all() or not yes.any() or not features.shape[1]:
        return np.zeros(features.shape[1]), float(np.log((yes.sum() + 0.5) / (len(yes) - yes.sum() + 0.5)))
    model = LogisticRegression(alpha=1 / strength, max_iter=1000).fit(features, yes)
    return model.coef_[0], float(model.intercept_[0])


def binary_relevance(train: Any, labels: Array, test: Any, seed: int) -> Prediction:
    """A decision tree per label, with Laplace's correction in each leaf."""
    columns = []
    for yes in labels.T:
        tree = DecisionTreeClassifier(min_samples_leaf=LEAF, random_state=seed).fit(train, yes)
        leaves = tree.apply(train)
        columns.append(((np.bincount(leaves, yes) + 1) / (np.bincount(leaves) + 2))[tree.apply(test)])
    return _thresholded(np.column_stack(columns))


def label_combination(train: Any, labels: Array, test: Any, seed: int) -> Prediction:
    """One multinomial logistic regression, in which each set of labels seen in training is a class."""
    sets, classes = np.unique(labels, axis=0, return_inverse=True)
    chances = np.ones((test.shape[0], 1))
    if len(sets) > 1:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # many classes are expected
            chances = LogisticRegression(max_iter=1000).fit(train, classes).predict_proba(test)
    return chances @ sets, sets[chances.argmax(axis=1)]


def neural_network(train: Any, labels: Array, test: Any, seed: int) -> Prediction:
    """One hidden layer, and an output per label."""
    # scikit-learn reads a single column as a class, so a copy of the first label keeps it multi-label.
    outputs = np.column_stack([labels, labels[:, 0]]) if labels.shape[1] == 1 else labels
    network = MLPClassifier(32, alpha=0.1, learning_rate_init=0.01, tol=1e-3, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _thresholded(network.fit(train, outputs).predict_proba(test)[:, : labels.shape[1]])


def classifier_chains(train: Any, labels: Array, test: Any, seed: int) -> Prediction:
    """Probabilistic classifier chains. scikit-learn's chain follows one path, so it is not used."""
    join = sparse.hstack if sparse.issparse(train) else np.hstack
    paths, chances = np.zeros((test.shape[0], 1, 0), bool), np.ones((test.shape[0], 1))
    for label, yes in enumerate(labels.T):
        weights, intercept = log_odds_model(join([train, labels[:, :label]]), yes)
        own, earlier = np.split(weights, [train.shape[1]])
        next_yes = expit((test @ own + intercept)[:, None] + paths @ earlier)
        paths = np.hstack([np.insert(paths, label, value, axis=2) for value in (False, True)])
        chances = np.hstack([chances * (1 - next_yes), chances * next_yes])
        order = np.argsort(-chances, axis=1)[:, :PATHS]
        paths, chances = np.take_along_axis(paths, order[..., None], 1), np.take_along_axis(chances, order, 1)
    return np.einsum("np,npk->nk", chances / chances.sum(axis=1, keepdims=True), paths), paths[:, 0]


def ml_knn(train: Any, labels: Array, test: Any, seed: int) -> Prediction:
    """Zhang and Zhou (2007): Bayes' rule on how many of a row's nearest neighbours have the label."""
    k = min(NEIGHBOURS, len(labels) - 1)
    index = NearestNeighbors(n_neighbors=k).fit(train)
    seen, found = (labels[index.kneighbors(rows, return_distance=False)].sum(axis=1) for rows in (None, test))
    columns = []
    for label, yes in enumerate(labels.T):
        no_odds, yes_odds = (
            (side.sum() + 1) * (np.bincount(seen[side, label], minlength=k + 1) + 1) / (side.sum() + k + 1)
            for side in (yes == 0, yes == 1)
        )
        columns.append((yes_odds / (yes_odds + no_odds))[found[:, label]])
    return _thresholded(np.column_stack(columns))


def _thresholded(probabilities: Array) -> Prediction:
    return probabilities, probabilities > 0.5


BY_NAME: dict[str, Callable[[Any, Array, Any, int], Prediction]] = {
    "binary-relevance": binary_relevance,
    "label-combination": label_combination,
    "neural-network": neural_network,
    "classifier-chains": classifier_chains,
    "ml-knn": ml_knn,
}
