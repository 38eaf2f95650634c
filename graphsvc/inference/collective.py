"""Collective classification: the classes of a graph's unlabelled nodes, from the labelled ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graphsvc.errors import InputError
from graphsvc.inference.collective_inference import check_choices, infer
from graphsvc.inference.collective_kernels import Floats, Indexes
from graphsvc.inference.collective_local import local_probabilities, scaled
from graphsvc.inference.collective_names import CLASSIFIERS, SIMILARITY
from graphsvc.inference.collective_problem import Problem, as_links, as_matrix
from graphsvc.inference.collective_similarity import link_cosines
from graphsvc.inference.selection import TERMS, most_informative

MOST_CLASSES = 1000


@dataclass(frozen=True)
class Classification:
    marginals: Floats  # (n, classes); one-hot for a labelled node
    methods: dict[str, float]  # what was used, and with what weight
    converged: bool
    sweeps: int

    @property
    def labels(self) -> Indexes:
        """Each node's most probable class."""
        return self.marginals.argmax(axis=1)


def classify_nodes(
    adjacency: Any,
    labels: ArrayLike,
    features: Any = None,
    method: str = "auto",
    inference: str = "relaxation",
    *,
    priors: ArrayLike | None = None,
    type_weights: Mapping[str, float] | None = None,
    select: int | None = TERMS,
    max_sweeps: int = 99,
    tol: float = 1e-4,
    seed: int = 0,
) -> Classification:
    """Class probabilities for every node.

    Args:
        adjacency: (n, n) edge weights, sparse or dense, or a mapping from edge types to such matrices.
            Links are undirected, so an edge may be given in one direction or both.
        labels: (n,) classes from 0, and -1 for unknown.
        features: (n, terms) term counts, or other numbers that describe each node.
        method: a name in CLASSIFIERS, or "auto" to choose by cross-validation on the labelled nodes.
        inference: "null", "iterative" or "relaxation".
        priors: (n, classes) local probabilities. The default is a model fitted on `features`.
        type_weights: a factor for each edge type's weights; 1 where left out.
        select: how many features a named classifier keeps, by information gain; None keeps all.
        tol: relaxation stops once no probability is this far from its new score.

    >>> path = np.eye(4, k=1)
    >>> classify_nodes(path, [0, -1, -1, 1], method="wvrn").marginals[1].round(2)
    array([0.67, 0.33], dtype=float32)
    """
    check_choices(method, ("auto", *CLASSIFIERS), inference)
    if max_sweeps < 1 or (select is not None and select < 1):
        raise InputError("max_sweeps and select must be at least 1.")
    given = _as_labels(labels)
    present = np.unique(given[given >= 0])
    compact = np.where(given >= 0, np.searchsorted(present, given), -1)
    problem = Problem(as_links(adjacency, len(given), type_weights), compact, len(present))
    if priors is not None:
        problem = replace(problem, priors=_as_priors(priors, len(given), len(present)))
    if features is not None:
        features = as_matrix(features, "features")
        if features.shape[0] != len(given) or not features.shape[1]:
            raise InputError(f"features needs a row for each of the {len(given)} nodes, and a column.")
    elif method in SIMILARITY:
        raise InputError(f"{method} compares the features of neighbours: pass features.")

    marginals = np.zeros((len(given), present[-1] + 1), np.float32)
    marginals[problem.labelled, given[problem.labelled]] = 1
    if len(present) == 1 or not len(problem.unlabelled):
        marginals[problem.unlabelled, present[0]] = 1
        return Classification(marginals, {}, converged=True, sweeps=0)

    if features is not None and method != "auto":
        features = most_informative(features, compact, select)
        if priors is None:
            problem = replace(problem, priors=local_probabilities(problem, scaled(features)))
    if features is not None and method in ("auto", *SIMILARITY):
        problem = replace(problem, similarity=link_cosines(problem.links, features))
    run = partial(infer, inference=inference, max_sweeps=max_sweeps, tol=tol)
    if method == "auto":
        from graphsvc.inference.collective_auto import pool

        outcome, methods = pool(problem, features, run, seed)
    else:
        outcome, methods = run(problem, method), {method: 1.0}
    marginals[np.ix_(problem.unlabelled, present)] = outcome.beliefs.T
    return Classification(marginals, methods, outcome.converged, outcome.sweeps)


def _as_labels(labels: ArrayLike) -> Indexes:
    values = np.asarray(labels)
    if (
        values.ndim != 1
        or values.dtype.kind not in "biuf"
        or not np.isin(values, range(-1, MOST_CLASSES)).all()
    ):
        raise InputError(
            f"labels must be one whole number per node: 0 to {MOST_CLASSES - 1}, or -1 for unknown."
        )
    if not (values >= 0).any():
        raise InputError("No node is labelled. Collective classification needs at least one label to spread.")
    return values.astype(np.int64)


def _as_priors(priors: ArrayLike, nodes: int, classes: int) -> Floats:
    values = as_matrix(priors, "priors").toarray()
    if values.shape != (nodes, classes):
        raise InputError(
            f"priors must be {nodes} by {classes}: a column for each class that has a labelled node."
        )
    if (values < 0).any() or not values.any(axis=1).all():
        raise InputError("Each row of priors must hold probabilities, not all zero.")
    return np.ascontiguousarray(values.T / values.sum(axis=1))
