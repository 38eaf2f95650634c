"""Turns a relational classifier's scores into probabilities, for one yes-or-no label.

A score is not a probability: wvrn says 1 for a state with one angry neighbour. So it is tried on held-out
states, and moves the text's log-odds only as far as it helped there.
"""

from dataclasses import dataclass

import numpy as np

from graphsvc.inference.network import Array
from graphsvc.inference.odds import logit, sigmoid

SURE = 1e-5


@dataclass(frozen=True)
class Scored:
    """Some states, with a value for each in every array."""

    pull: Array  # how far above the usual the neighbours put the state
    log_posts: Array
    prior: Array
    written: Array  # true where the prior comes from text

    @property
    def design(self) -> Array:
        """The last column is for states with text only."""
        return np.column_stack([self.pull, np.ones(len(self.pull)), self.log_posts, logit(self.prior)])


@dataclass(frozen=True)
class Calibration:
    """Weights of `Scored.design`, for states without text and with it."""

    blind: Array
    sighted: Array

    @classmethod
    def fit(cls, held: Scored, target: Array, base: float, seeded: bool) -> Calibration:
        """`base` is the label's usual rate. If `seeded`, the targets are mostly the text itself."""
        design, written = held.design, held.written
        blind = _correction(design[:, :3], target, logit(np.array(base)))
        if not seeded:
            return cls(blind, _correction(design[written], target[written], design[written, 3]))
        # Nothing says how good the text is, so it stands, and the pull is taken net of its usual size.
        usual = np.linalg.lstsq(design[:, 1:3], held.pull)[0]
        return cls(blind, blind[0] * np.array([1, *-usual, 0]))

    def marginals(self, states: Scored) -> Array:
        design = states.design
        shift = np.where(states.written, design @ self.sighted, design[:, :3] @ self.blind)
        return sigmoid(design[:, 3] + shift).clip(SURE, 1 - SURE)


def _correction(design: Array, target: Array, offset: Array) -> Array:
    """Ridge logistic regression on top of `offset`, shrunk to nothing unless it fits better than chance."""

    def loss(weights: Array) -> float:
        log_odds = offset + design @ weights
        return float((np.logaddexp(0, log_odds) - target * log_odds).sum() + weights @ weights / 2)

    weights = np.zeros(design.shape[1])
    untouched = current = loss(weights)
    for _ in range(20):
        fitted = sigmoid(offset + design @ weights)
        curvature = design.T * (fitted * (1 - fitted)) @ design + np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (fitted - target) + weights)
        while (trial := loss(weights - step)) > current:  # Newton overshoots where the text is badly wrong
            step /= 2
        weights, gain, current = weights - step, current - trial, trial
        if gain < 1e-3:
            break
    # Probabilities as targets vary less than yes and no do, so chance fits less of them.
    noise = ((target - fitted) ** 2).sum() / max((fitted * (1 - fitted)).sum(), SURE)
    chance = max(len(weights) * min(noise, 1), SURE)
    return weights * (1 - chance / max(untouched - current, chance))
