"""One label's yes-or-no problem on some states, and its sweeps.

A sweep reads only the beliefs of the sweep before, and every random choice is a hash of the state's user
and interval. So the result does not depend on how the states are cut into parts.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from graphsvc.inference.collective_calibration import SURE
from graphsvc.inference.collective_classifiers import WeightedVote
from graphsvc.inference.collective_inference import DECAY, Scorer, clear_best
from graphsvc.inference.collective_kernels import advance, scatter
from graphsvc.inference.collective_problem import Problem, one_hot
from graphsvc.inference.network import Array

CONFIDENT = 0.8
FOLDS = 5
SAMPLE = 100_000  # states with a target that classifiers are fitted on, and that are held out
TOLERANCE = 0.01


def targets(text: Array, known: Array, seeded: bool) -> tuple[Array, Array]:
    """What there is to learn from, or NaN, and the class of the states that act as labelled, or -1."""
    target = np.where(known >= 0, known, text if seeded else np.nan)
    return target, np.select([target >= CONFIDENT, target <= 1 - CONFIDENT], [1, 0], -1).astype(np.int8)


def priors(text: Array, base: Array | float) -> Array:
    """The text's probability, or else the usual rate."""
    return np.where(np.isnan(text), base, text.astype(float)).clip(SURE, 1 - SURE)


@dataclass(frozen=True)
class Label:
    """Arrays have a value for each state."""

    base: float  # the usual rate
    target: Array
    classes: Array
    written: Array
    prior: Array
    fold: Array  # -1 outside the sample
    bits: Array  # random
    observed: Array | None = None  # as in Problem

    @classmethod
    def of(cls, text: Array, known: Array, draw: Array, seeded: bool, base: float, count: int) -> Label:
        """`base` and `count` are the mean and the number of the whole graph's targets."""
        target, classes = targets(text, known, seeded)
        bits = (draw * 2.0**53).astype(np.int64)  # the low ones say nothing of the draw's size
        fold = np.where(np.isfinite(target) & (draw * count < SAMPLE), bits % FOLDS, -1)
        return cls(base, target, classes, ~np.isnan(text), priors(text, base), fold, bits)

    def without(self, fold: int) -> Label:
        """Held-out states lose their text too, or it would come back to them through their neighbours."""
        held = self.fold == fold
        return replace(
            self,
            classes=np.where(held, -1, self.classes),
            written=self.written & ~held,
            prior=np.where(held, self.base, self.prior),
        )

    def problem(self, links: sparse.csr_array) -> Problem:
        both = np.stack([1 - self.prior, self.prior], dtype=np.float32)
        return Problem(links, self.classes, 2, both, observed=self.observed)


class Trial:
    """Infers the unlabelled states in the mask `own`. Beliefs are (2, states), and zero while undecided."""

    def __init__(
        self, label: Label, links: sparse.csr_array, own: Array, model: WeightedVote, inference: str
    ) -> None:
        self.problem = problem = label.problem(links)
        self.model, self.inference, self.written = model, inference, label.written
        self.rows = problem.unlabelled[own[problem.unlabelled]]
        self.scorer, self.turns = Scorer(problem, model, self.rows), label.bits[self.rows]
        self.messages = problem.messages(model.labelled_message(problem.truth))

    def start(self) -> Array:
        """Each state at its prior. If iterative, one with text is committed to its likelier class."""
        beliefs = self.problem.prior(np.arange(len(self.written)))
        if self.inference == "iterative":
            return one_hot(np.where(self.written, clear_best(beliefs), -1), 2)
        return beliefs

    def sweep(self, beliefs: Array, number: int) -> tuple[Array, float]:
        """The next beliefs of `rows`, and how many of them had not settled."""
        scores, before = self.scorer(self._hear(beliefs)), beliefs.take(self.rows, 1)
        if self.inference == "relaxation":
            unsettled = advance(before, scores, np.float32(DECAY**number), np.float32(TOLERANCE))
            return before, unsettled / 2
        best, current = clear_best(scores), clear_best(before)
        informed = self.scorer.links @ (beliefs.any(axis=0) | (self.problem.labels >= 0)) > 0
        wishes = informed & (best >= 0) & (best != current)
        # Neighbours that changed their minds together could swap classes for ever, so each tosses a coin.
        allowed = (current < 0) | (self.turns >> number & 1 == 1)
        return one_hot(np.where(wishes & allowed, best, current), 2), int(wishes.sum())

    def pulls(self, beliefs: Array) -> Array:
        """How far above the usual the neighbours put each state; less for few, and zero outside `rows`."""
        pulls, degree = np.zeros(beliefs.shape[1]), self.scorer.links.sum(axis=1)
        excess = self.scorer.relational(self._hear(beliefs))[1] - self.model.frequency[1]
        pulls[self.rows] = excess * degree / (degree + 1)
        return pulls

    def _hear(self, beliefs: Array) -> Array:
        speakers = self.problem.unlabelled
        if self.inference == "iterative":
            speakers = speakers[beliefs.take(speakers, 1).any(axis=0)]
        scatter(self.model.message(beliefs.take(speakers, 1)), speakers, self.messages)
        return self.messages
