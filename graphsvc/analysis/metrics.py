"""Multi-label metrics, with bootstrap intervals. Arrays are (rows, labels)."""

import numpy as np

from graphsvc.analysis.panel import Array

METRICS = ("accuracy", "precision", "recall", "f1", "log_loss", "auc", "calibration")
DRAWS = 200
BINS = 10
SURE = 1e-6


def bounds(samples: Array) -> Array:
    """(2, metrics): the 95% interval around the first row of `resampled`, or of a difference of two.

    It is symmetric, since resampling inflates the calibration error and would shift its percentiles.
    """
    return samples[0] + np.outer([-1.96, 1.96], samples[1:].std(axis=0, ddof=1))


def resampled(
    truth: Array, probabilities: Array, predicted: Array | None = None, draws: int = DRAWS
) -> Array:
    """(1 + draws, metrics): the metrics, then their Bayesian bootstrap over rows.

    `predicted` is the chosen label sets, by default those above one half. Accuracy (the Jaccard index),
    precision and recall are means over rows, and F1 is the harmonic mean of the last two. A row with nothing
    true and nothing predicted scores 1. Log-loss, AUC and the expected calibration error are means over
    labels. AUC leaves out labels that never vary, and is NaN if all do.

    Calls with equally many rows draw the same weights, so subtracting two results compares them in pairs.
    """
    truth, probabilities = truth == 1, probabilities.astype(np.float64)
    predicted = probabilities > 0.5 if predicted is None else predicted.astype(bool)
    hits, either = (truth & predicted).sum(axis=1), (truth | predicted).sum(axis=1)
    sizes = either, predicted.sum(axis=1), truth.sum(axis=1)
    per_row = [np.where(either > 0, hits / np.maximum(size, 1), 1) for size in sizes]
    per_row.append(-np.log(np.where(truth, probabilities, 1 - probabilities).clip(SURE)).mean(axis=1))
    rows = np.array(per_row)
    ranked = [
        (yes, np.unique(scores, return_inverse=True)[1])
        for yes, scores in zip(truth.T, probabilities.T, strict=True)
        if yes.any() and not yes.all()
    ]
    cells = (probabilities * BINS).astype(int).clip(0, BINS - 1) + BINS * np.arange(truth.shape[1])
    errors = probabilities - truth

    def measure(weights: Array) -> list[float]:
        weights = weights / weights.sum()
        accuracy, precision, recall, log_loss = rows @ weights
        f1 = 2 * precision * recall / max(precision + recall, SURE)
        auc = sum(_auc(yes, ranks, weights) for yes, ranks in ranked) / len(ranked) if ranked else np.nan
        gaps = np.bincount(cells.ravel(), (errors * weights[:, None]).ravel())
        return [accuracy, precision, recall, f1, log_loss, auc, np.abs(gaps).sum() / truth.shape[1]]

    random = np.random.default_rng(0)
    return np.array(
        [measure(random.exponential(size=len(truth)) if i else np.ones(len(truth))) for i in range(draws + 1)]
    )


def closest_sets(probabilities: Array) -> Array:
    """Each row's label set of highest expected Jaccard accuracy, if its labels are independent.

    That set is its m likeliest labels, and its union with the truth is m plus the true labels left out.
    """
    order = np.argsort(-probabilities, axis=1)
    ranked = np.take_along_axis(probabilities.astype(np.float64), order, 1)
    rows, k = ranked.shape
    expected, left_out = np.empty((2, rows, k + 1))
    left_out[:] = np.arange(k + 1) == 0  # the distribution of how many
    for m in range(k, 0, -1):
        expected[:, m] = ranked[:, :m].sum(axis=1) * (left_out @ (1 / (m + np.arange(k + 1))))
        left_out += ranked[:, m - 1, None] * (np.roll(left_out, 1, axis=1) - left_out)
    expected[:, 0] = left_out[:, 0]
    return order.argsort(axis=1) < expected.argmax(axis=1)[:, None]


def _auc(yes: Array, ranks: Array, weights: Array) -> float:
    positive, negative = np.bincount(ranks, weights * yes), np.bincount(ranks, weights * ~yes)
    return float(positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum()))
