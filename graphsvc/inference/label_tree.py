"""The tree that joins a state's labels: its shape, its couplings, and the most probable label set."""

import numpy as np

from graphsvc.inference.network import Array
from graphsvc.inference.odds import logit, message

SPREAD = 0.5  # prior standard deviation of a coupling
STRONGEST = 2.5


def build_tree(labels: Array) -> Array:
    """Label pairs (t, 2), the commonest first, each bringing in a new label (Zhang et al., Algorithm 1).

    The second label of a pair is always the new one, so the result is a forest listed from its roots.
    """
    together = np.round(labels.T.astype(float) @ labels, 2)
    first, second = np.triu_indices(labels.shape[1], 1)
    pairs, placed = [], set[int]()
    for pair in np.argsort(-together[first, second], kind="stable"):
        a, b = int(first[pair]), int(second[pair])
        if not {a, b} <= placed:
            pairs.append((b, a) if b in placed else (a, b))
            placed |= {a, b}
    return np.array(pairs, np.int32).reshape(-1, 2)


def both_hold(first: Array, second: Array, coupling: Array) -> Array:
    """Belief propagation's probability that two joined labels with these marginals both hold."""
    weight = np.exp(coupling)
    odds = weight * second / message(second, first, weight)
    return first * odds / (odds + 1 - second)


def fit_couplings(pairs: Array, labels: Array, marginals: Array, mean: Array) -> Array:
    """Newton's method on the paper's gradient: pairs seen together, less pairs expected, less the L2 term.

    `labels` (n, k) are NaN where unknown. `marginals` are the model's, which the tree leaves unchanged.
    """
    first, second = np.clip(marginals, 1e-4, 1 - 1e-4).T[pairs.T]
    together = (labels.T[pairs[:, 0]] - first) * (labels.T[pairs[:, 1]] - second) + first * second
    counted = ~np.isnan(together)
    coupling = mean.astype(float)
    for _ in range(30):
        both = both_hold(first, second, coupling[:, None])
        cells = both, first - both, second - both, 1 - first - second + both
        curvature = 4 * np.sum(1 / sum(1 / np.maximum(cell, 1e-12) for cell in cells), axis=1, where=counted)
        gradient = 2 * np.sum(together - both, axis=1, where=counted) - (coupling - mean) / SPREAD**2
        step = np.clip(gradient / (curvature + 1 / SPREAD**2), -0.5, 0.5)
        previous, coupling = coupling, np.clip(coupling + step, -STRONGEST, STRONGEST)
        if np.allclose(previous, coupling, rtol=0, atol=1e-5):
            break
    return coupling


def best_sets(marginals: Array, pairs: Array, coupling: Array) -> Array:
    """The most probable label set (n, k) of each state, by max-product along its tree."""
    marginals = np.clip(marginals.astype(float), 1e-15, 1 - 1e-15)
    score = logit(marginals)
    for (a, b), weight in zip(pairs, np.exp(coupling), strict=True):
        score[:, [a, b]] -= np.log(message(marginals[:, [a, b]], marginals[:, [b, a]], weight))
    for (parent, child), strength in zip(pairs[::-1], coupling[::-1], strict=True):
        score[:, parent] += np.sign(strength) * np.clip(score[:, child], -abs(strength), abs(strength))
    chosen = score > 0
    for (parent, child), strength in zip(pairs, coupling, strict=True):
        chosen[:, child] = score[:, child] + np.where(chosen[:, parent], strength, -strength) > 0
    return chosen
