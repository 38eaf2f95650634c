"""`method="auto"`: cross-validate every candidate on the labelled nodes, and pool those that help."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import log_softmax

from graphsvc.inference.collective_classifiers import normalise, softmax
from graphsvc.inference.collective_inference import Outcome
from graphsvc.inference.collective_kernels import Floats, Indexes
from graphsvc.inference.collective_local import local_probabilities, scaled
from graphsvc.inference.collective_names import CLASSIFIERS, SIMILARITY
from graphsvc.inference.collective_problem import Problem

FOLDS = 10
ENOUGH = 2000  # held-out nodes after which more folds are not worth their time
DIMENSIONS = 256
POSITION_CELLS = 3_000_000  # large graphs get fewer coordinates
FLOOR = 1e-3  # no candidate can veto a class outright
TRUSTED = ("spreading", "smoothed-features", "priors")  # these share the weight when labels are too few
PULL = 2.0  # how strongly the weights are drawn towards that

Run = Callable[[Problem, str], Outcome]


def pool(
    problem: Problem, features: sparse.csr_array | None, run: Run, seed: int
) -> tuple[Outcome, dict[str, float]]:
    """The product of the candidates' probabilities, each raised to its cross-validated weight."""
    candidates = _Candidates(problem, features, run, seed)
    held = problem.folds(FOLDS, ENOUGH, seed)
    trusted = np.isin(candidates.names, TRUSTED)
    weights = np.append(trusted / trusted.sum(), 0)
    if held:
        trials = [candidates.logs(problem.without(part), part, candidates.names)[0] for part in held]
        weights = _fit(np.concatenate(trials, axis=2), problem.labels[np.concatenate(held)], weights)
    chosen = {
        name: float(weight) for name, weight in zip(candidates.names, weights, strict=False) if weight > 0
    }
    logs, outcomes = candidates.logs(problem, problem.unlabelled, list(chosen))
    beliefs = softmax(np.tensordot([*chosen.values(), weights[-1]], logs, 1)).astype(np.float32)
    converged, sweeps = all(o.converged for o in outcomes), max((o.sweeps for o in outcomes), default=0)
    return Outcome(beliefs, converged, sweeps), chosen


def _fit(logs: Floats, truth: Indexes, start: NDArray[Any]) -> NDArray[Any]:
    """Maximum likelihood. The last weight, on the class frequency, may be negative: all the rest hold it."""
    observed = logs[:, truth, np.arange(len(truth))].sum(axis=1, dtype=float)

    def loss(weights: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        pooled = log_softmax(np.tensordot(weights, logs, 1), axis=0)
        away = weights - start
        value = PULL * away @ away - pooled[truth, np.arange(len(truth))].sum()
        return value, 2 * PULL * away + np.tensordot(logs, np.exp(pooled)) - observed

    bounds = [(0, None)] * (len(start) - 1) + [(None, None)]
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


class _Candidates:
    """The relational classifiers, label spreading, and regressions on features and on position.

    Whatever is prepared here is shared by the folds, so it must not depend on the labels.
    """

    def __init__(self, problem: Problem, features: sparse.csr_array | None, run: Run, seed: int) -> None:
        self.run = run
        self.component = connected_components(problem.links, directed=False)[1]
        self.walk = _normalised(problem.links)
        self.names = [name for name in CLASSIFIERS if features is not None or name not in SIMILARITY]
        self.names += ["spreading"] + ["priors"] * (problem.priors is not None)
        self.lazy_walk = _normalised(problem.links + sparse.eye_array(len(problem.labels), dtype=np.float32))
        self.inputs = {"position": _rescaled(_positions(self.lazy_walk, seed))}
        if features is not None:
            self.inputs["features"] = self.inputs["smoothed-predictions"] = own = scaled(features)
            self.inputs["smoothed-features"] = _rescaled(_diffuse(self.lazy_walk, _reduced(own, seed), 10))
        self.names += self.inputs

    def logs(self, problem: Problem, rows: Indexes, names: list[str]) -> tuple[Floats, list[Outcome]]:
        """(names + 1, classes, rows): log probabilities at unlabelled rows, then the class frequency's."""
        outcomes = {name: self.run(problem, name) for name in names if name in CLASSIFIERS}
        at = np.searchsorted(problem.unlabelled, rows)
        scores = [
            outcomes[name].beliefs[:, at] if name in outcomes else self._score(problem, name)[:, rows]
            for name in names
        ]
        scores.append(problem.frequency.repeat(len(rows), 1))
        return np.log(np.stack(scores) + FLOOR), list(outcomes.values())

    def _score(self, problem: Problem, name: str) -> Floats:
        if name == "priors":
            return problem.prior(np.arange(len(problem.labels)))
        if name == "spreading":
            seeds = problem.messages(problem.truth)[:, : problem.classes]
            return normalise(_diffuse(self.walk, seeds, 30).T, problem.frequency)
        scores = local_probabilities(problem, self.inputs[name])
        if name == "position":  # coordinates mean nothing in a component without a label
            scores[:, ~np.isin(self.component, self.component[problem.labelled])] = problem.frequency
        if name == "smoothed-predictions":
            scores[:, problem.labelled] = problem.truth
            return normalise(_diffuse(self.lazy_walk, scores.T, 10).T)
        return scores


def _normalised(links: sparse.csr_array) -> sparse.csr_array:
    scale = sparse.diags_array(np.maximum(links.sum(axis=1), 1e-30) ** -0.5)
    return (scale @ links @ scale).tocsr()


def _diffuse(walk: sparse.csr_array, start: Floats, hops: int) -> Floats:
    """Personalised PageRank of every column, restarting one step in ten."""
    spread, restart = start, np.ascontiguousarray(start) / 10
    for _ in range(hops):
        spread = walk @ spread
        spread *= 0.9
        spread += restart
    return spread


def _positions(walk: sparse.csr_array, seed: int) -> Floats:
    """Coordinates that vary slowly over the graph, so that a community's members lie close together."""
    nodes = walk.shape[0]
    dimensions = min(nodes // 4 + 1, DIMENSIONS, max(POSITION_CELLS // nodes, 16))
    basis = np.random.default_rng(seed).standard_normal((nodes, dimensions), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(_diffuse(walk, basis, 10))[0]
    return _diffuse(walk, basis, 10)


def _reduced(features: Any, seed: int) -> Floats:
    """Smoothing makes features dense, so a large vocabulary is first cut to its main directions."""
    from sklearn.utils.extmath import randomized_svd

    if min(features.shape) <= DIMENSIONS:
        return features.toarray() if sparse.issparse(features) else features
    left, values, _ = randomized_svd(features, DIMENSIONS, n_iter=3, random_state=seed)
    return np.ascontiguousarray(left * values)


def _rescaled(features: Floats) -> Floats:
    """Undo the degree's effect on a row's length, then centre and rescale for the regression."""
    if features.shape[1] > 10:  # a few measurements carry their meaning in their size
        features = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)
    centred = features - features.mean(axis=0)
    return centred / max(np.linalg.norm(centred) / len(centred) ** 0.5, 1e-12)
