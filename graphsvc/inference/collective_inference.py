"""Null inference, iterative classification and relaxation labelling, for any relational classifier."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from graphsvc.errors import InputError
from graphsvc.inference.collective_classifiers import BY_NAME, EPSILON, WeightedVote
from graphsvc.inference.collective_kernels import Floats, Indexes, advance, colour, scatter
from graphsvc.inference.collective_names import INFERENCES, SIMILARITY
from graphsvc.inference.collective_problem import Problem, one_hot
from graphsvc.inference.collective_similarity import bin_cuts, histograms, similarities

BLOCK = 16384  # nodes that one thread takes at a time
DECAY = 0.99


@dataclass(frozen=True)
class Outcome:
    """Arrays are (classes, unlabelled nodes)."""

    beliefs: Floats
    converged: bool
    sweeps: int


def check_choices(method: str, methods: tuple[str, ...], inference: str) -> None:
    for kind, choice, choices in ("method", method, methods), ("inference", inference, INFERENCES):
        if choice not in choices:
            raise InputError(f"Unknown {kind} {choice!r}. Choose from: {', '.join(choices)}.")


def infer(problem: Problem, classifier: str, inference: str, max_sweeps: int, tol: float) -> Outcome:
    """The inference method settles what every node tells its neighbours; a last sweep scores them all."""
    if classifier in SIMILARITY:
        assert problem.similarity is not None
        values = similarities(classifier, problem.links, problem.similarity)
        problem = replace(problem, observed=histograms(classifier, problem.links, values, bin_cuts(values)))
    model = BY_NAME[classifier](problem.examples(problem.labelled))
    messages = problem.messages(model.labelled_message(problem.truth))
    rows = problem.unlabelled
    if inference == "iterative":
        converged, sweeps = _iterate(problem, model, messages, max_sweeps - 1)
    else:
        scatter(model.message(problem.prior(rows)), rows, messages)
        converged, sweeps = True, 0
        if inference == "relaxation":
            converged, sweeps = _relax(problem, model, messages, max_sweeps - 1, tol)
    return Outcome(Scorer(problem, model, rows)(messages), converged, sweeps + 1)


def clear_best(beliefs: Floats) -> Indexes:
    """Each node's best class, or -1 where the best tie."""
    clear = (beliefs >= beliefs.max(axis=0) - EPSILON).sum(axis=0) == 1
    return np.where(clear, beliefs.argmax(axis=0), -1)


class Scorer:
    """The class probabilities of some rows, from everyone's messages."""

    def __init__(self, problem: Problem, model: WeightedVote, rows: Indexes) -> None:
        self.problem, self.model, self.rows = problem, model, rows
        self.links, self.priors = problem.links_of(rows), problem.prior(rows)
        self.isolated = np.flatnonzero(np.diff(self.links.indptr) == 0)
        self.evidence = model.evidence(problem.observations(rows))

    def relational(self, messages: Floats) -> Floats:
        """What the neighbours say, before the node's own prior."""
        totals = self.problem.totals(self.links, messages)
        return self.model.predict(totals if self.evidence is None else totals + self.evidence)

    def __call__(self, messages: Floats) -> Floats:
        relational = self.relational(messages)
        beliefs = relational if self.problem.priors is None else self.model.join(relational, self.priors)
        beliefs[:, self.isolated] = self.priors[:, self.isolated]
        return beliefs


def _relax(
    problem: Problem, model: WeightedVote, messages: Floats, max_sweeps: int, tol: float
) -> tuple[bool, int]:
    """Move every belief at once towards its new score, by a step that shrinks from sweep to sweep."""
    rows, degree = problem.unlabelled, np.diff(problem.links.indptr)
    # In order of degree, the processor can predict where each node's links end.
    blocks = [
        part[np.argsort(degree[part], kind="stable")] for part in np.array_split(rows, len(rows) // BLOCK + 1)
    ]
    scorers = [Scorer(problem, model, rows) for rows in blocks]
    beliefs = [problem.prior(rows) for rows in blocks]

    def move(step: float, block: int) -> int:
        return advance(beliefs[block], scorers[block](messages), np.float32(step), np.float32(tol))

    def publish(block: int) -> None:
        scatter(model.message(beliefs[block]), blocks[block], messages)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        each: Any = pool.map if len(blocks) > 1 else map
        for sweep in range(max_sweeps):
            unsettled = sum(each(partial(move, DECAY**sweep), range(len(blocks))))
            list(each(publish, range(len(blocks))))
            if not unsettled:
                return True, sweep + 1
    return False, max_sweeps


def _iterate(problem: Problem, model: WeightedVote, messages: Floats, max_sweeps: int) -> tuple[bool, int]:
    """Commit each node to its best class, one after another, until none changes.

    Nodes of one colour share no link, so updating them together is the same as visiting them in turn.
    A node waits while it has no evidence or its best classes tie, and then keeps its class through ties.
    """
    colours, taken = np.zeros((2, len(problem.labels) + 2), np.int64)
    colour(problem.links.indptr, problem.links.indices, problem.unlabelled, colours, taken)
    order = problem.unlabelled[np.argsort(colours[problem.unlabelled], kind="stable")]
    groups = np.split(order, np.flatnonzero(np.diff(colours[order])) + 1)
    scorers = [Scorer(problem, model, rows) for rows in groups]
    labels = problem.labels.copy()
    informed = np.zeros(len(labels), bool)

    def inform_neighbours(rows: Indexes) -> None:
        informed[problem.links[rows].indices] = True

    inform_neighbours(problem.labelled)
    local = np.abs(problem.prior(np.arange(len(labels))) - problem.frequency).max(axis=0) > EPSILON
    for sweep in range(max_sweeps):
        settled = True
        for rows, score in zip(groups, scorers, strict=True):
            best = clear_best(score(messages))
            changed = informed[rows] & (best >= 0) & (best != labels[rows])
            if changed.any():
                settled = False
                inform_neighbours(rows[changed & (labels[rows] < 0)])
                labels[rows[changed]] = best[changed]
                scatter(model.message(one_hot(best[changed], problem.classes)), rows[changed], messages)
        if settled:
            if informed[local].all():
                return True, sweep + 1
            informed |= local  # where no label reaches, local priors start things off
    return False, max_sweeps
