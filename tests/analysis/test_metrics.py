from itertools import product

import numpy as np
import pytest
from sklearn import metrics as reference

from graphsvc.analysis.metrics import METRICS, bounds, closest_sets, resampled


def score(*arrays):
    return dict(zip(METRICS, resampled(*arrays, draws=0)[0], strict=True))


def intervals(*arrays):
    return dict(zip(METRICS, bounds(resampled(*arrays)).T, strict=True))


def sample(seed, n=300):
    random = np.random.default_rng(seed)
    probabilities = random.integers(1, 20, (n, 4)) / 20
    return (random.random((n, 4)) < probabilities).astype(int), probabilities


def test_metrics_match_scikit_learn():
    truth, probabilities = sample(0)
    scores, predicted = score(truth, probabilities), probabilities > 0.5
    jaccard = reference.jaccard_score(truth, predicted, average="samples", zero_division=1)
    assert scores["accuracy"] == pytest.approx(jaccard)
    assert scores["auc"] == pytest.approx(reference.roc_auc_score(truth, probabilities))
    assert scores["log_loss"] == pytest.approx(reference.log_loss(truth.ravel(), probabilities.ravel()))


def test_a_worked_example():
    truth = np.array([[1, 1], [0, 0], [1, 0], [0, 0]])
    scores = score(truth, np.array([[0.8, 0.2], [0.2, 0.2], [0.2, 0.2], [0.8, 0.2]]))
    assert (scores["precision"], scores["recall"]) == (2 / 4, 1.5 / 4)
    assert scores["f1"] == pytest.approx(3 / 7)
    assert scores["calibration"] == pytest.approx((0.3 + 0.05) / 2)


def test_auc_is_undefined_when_no_label_varies():
    assert np.isnan(score(np.ones((3, 2)), np.full((3, 2), 0.5))["auc"])


def test_intervals_usually_hold_the_population_value():
    population = score(*sample(0, 100_000))
    found = [intervals(*sample(seed, 100)) for seed in range(1, 41)]
    for metric in "accuracy", "f1", "log_loss", "auc":
        assert sum(low < population[metric] < high for low, high in (row[metric] for row in found)) >= 34
        assert max(high - low for low, high in (row[metric] for row in found)) < 0.2


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    truth, probabilities = sample(0)
    better = probabilities + 0.01 * (2 * truth - 1)
    assert intervals(truth, better)["log_loss"][1] > intervals(truth, probabilities)["log_loss"][0]
    assert bounds(resampled(truth, better) - resampled(truth, probabilities))[1, 4] < 0


def test_closest_sets_match_trying_every_set():
    probabilities = np.random.default_rng(0).random((200, 4)) ** 3
    sets = np.array(list(product([0, 1], repeat=4)))
    chances = np.where(sets, probabilities[:, None], 1 - probabilities[:, None]).prod(axis=2)
    jaccard = np.array([[(a & b).sum() / (a | b).sum() if (a | b).any() else 1 for a in sets] for b in sets])
    np.testing.assert_array_equal(closest_sets(probabilities), sets[(chances @ jaccard).argmax(axis=1)])
