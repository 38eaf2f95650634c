from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain

from graphsvc.analysis import baselines
from graphsvc.analysis.evaluation_plan import BASELINES
from tests.analysis.test_metrics import score


def problem(n=400):
    random = np.random.default_rng(0)
    features = random.normal(size=(n, 3))
    return features, (features + 0.4 * random.normal(size=(n, 1)) > 0.3).astype(np.int8)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", BASELINES)
def test_each_baseline_learns(name, form):
    features, labels = problem()
    found = baselines.BY_NAME[name](form(features[:300]), labels[:300], form(features[300:]), 0)
    scores = score(labels[300:], *found)
    assert scores["auc"] > 0.85 and scores["accuracy"] > 0.65


@pytest.mark.parametrize("labels", [np.zeros((8, 2), np.int8), np.arange(8)[:, None] % 2])
@pytest.mark.parametrize("name", BASELINES)
def test_constant_and_single_labels(name, labels):
    features = problem(8)[0]
    probabilities, sets = baselines.BY_NAME[name](features, labels, features[:3], 0)
    assert probabilities.shape == sets.shape == (3, labels.shape[1])
    assert np.isfinite(probabilities).all() and (labels.any() or not sets.any())


def test_chains_sum_over_every_path_of_scikit_learns_chain():
    features, labels = problem()
    links = ClassifierChain(LogisticRegression()).fit(features, labels).estimators_
    paths = np.array(list(product([0, 1], repeat=3)))
    chances = np.ones((len(features), len(paths)))
    for (p, path), (i, link) in product(enumerate(paths), enumerate(links)):
        chances[:, p] *= link.predict_proba(np.hstack([features, np.tile(path[:i], (400, 1))]))[:, path[i]]
    probabilities, sets = baselines.classifier_chains(features, labels, features, 0)
    np.testing.assert_allclose(probabilities, chances @ paths, atol=1e-6)
    np.testing.assert_array_equal(sets, paths[chances.argmax(axis=1)])


def test_ml_knn_matches_its_definition():
    features, labels = problem(61)
    train, yes = features[:60], labels[:60, 0]
    counts = [yes[np.argsort(np.linalg.norm(train - row, axis=1))[1:11]].sum() for row in train]
    count = yes[np.argsort(np.linalg.norm(train - features[60], axis=1))[:10]].sum()
    joint = [
        (1 + (yes == v).sum()) / 62 * (1 + ((yes == v) & (counts == count)).sum()) / (11 + (yes == v).sum())
        for v in (0, 1)
    ]
    assert baselines.ml_knn(train, labels[:60], features[60:], 0)[0][0, 0] == pytest.approx(
        joint[1] / sum(joint)
    )
