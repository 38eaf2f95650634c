"""Collective classification over states, each label its own yes-or-no problem.

A relational classifier's score is not a probability: wvrn says 1 for a state with one angry neighbour.
So each score is tried on held-out states, and moves the text's log-odds only as far as it helped there.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphsvc.errors import InputError
from graphsvc.inference.collective_inference import Outcome, check_choices, infer
from graphsvc.inference.collective_names import CLASSIFIERS, SIMILARITY
from graphsvc.inference.collective_problem import Problem, as_links, as_matrix, link_cosines
from graphsvc.inference.links import link_states
from graphsvc.inference.network import Estimate, StateNetwork
from graphsvc.inference.odds import logit, sigmoid
from graphsvc.inference.selection import TERMS, most_informative
from graphsvc.vocabulary import EDGE_TYPES

NEXT = "next"  # the type of the link from a state to the same user's next one
CONFIDENT = 0.8
FEWEST_LABELS = 10  # of yes and of no; with fewer, confident text joins them as seeds
FOLDS, ENOUGH = 5, 20_000
SWEEPS, TOLERANCE = 50, 0.01
SURE = 1e-5


def infer_collective(
    network: StateNetwork,
    method: str,
    inference: str | None = None,
    words: Any = None,
    type_weights: Mapping[str, float] | None = None,
) -> Estimate:
    """The probability of every label of every state.

    `words` is (states, terms) counts, which the classifiers in SIMILARITY need. `type_weights` scales the
    links of a type in EDGE_TYPES, or of NEXT.
    """
    inference = inference or "relaxation"
    check_choices(method, CLASSIFIERS, inference)
    if method not in SIMILARITY:
        words = None
    elif words is None or words.shape[0] != len(network.user):
        raise InputError(f"{method} compares the words of neighbours: pass a row of term counts per state.")
    else:
        words = as_matrix(words, "words")
    links = state_graph(network, type_weights)
    run = partial(infer, classifier=method, inference=inference, max_sweeps=SWEEPS, tol=TOLERANCE)
    # Centred, so that a state without posts is taken to be of the usual size.
    log_posts, posted = np.log(np.maximum(network.posts, 1)), network.posts > 0
    log_posts[posted] -= log_posts.sum() / max(posted.sum(), 1)
    solve = partial(_solve, links, words, log_posts, run)
    solved = [solve(text, known) for text, known in zip(network.text.T, network.known.T, strict=True)]
    return Estimate(
        np.column_stack([marginals for marginals, _ in solved]).astype(np.float32),
        all(learned.get("converged", True) for _, learned in solved),
        max(learned.get("sweeps", 0) for _, learned in solved),
        {"method": method, "inference": inference, "labels": [learned for _, learned in solved]},
    )


def state_graph(network: StateNetwork, type_weights: Mapping[str, float] | None = None) -> sparse.csr_array:
    """States linked by ties and by time. A tie weighs log2(1 + its weight), so no pair drowns the rest."""
    links, n = link_states(network), len(network.user)

    def both_ways(pairs: NDArray[Any], weights: NDArray[Any]) -> sparse.csr_array:
        return sparse.csr_array((weights.repeat(2), (pairs.ravel(), pairs[:, ::-1].ravel())), (n, n))

    types, weights = network.ties.type[links.tie], np.log2(1 + network.ties.weight[links.tie])
    typed = {
        name: both_ways(links.social[types == i], weights[types == i]) for i, name in enumerate(EDGE_TYPES)
    }
    typed[NEXT] = both_ways(links.temporal, np.ones(len(links.temporal), np.float32))
    return as_links(typed, n, type_weights)


def _solve(
    links: sparse.csr_array,
    words: sparse.csr_array | None,
    log_posts: NDArray[Any],
    run: Callable[[Problem], Outcome],
    text: NDArray[Any],
    known: NDArray[Any],
) -> tuple[NDArray[Any], dict[str, Any]]:
    """One label's marginals, and what was learned."""
    written, given = ~np.isnan(text), known >= 0
    seeded = min((known == 0).sum(), (known == 1).sum()) < FEWEST_LABELS
    target = np.where(given, known, text if seeded else np.nan)
    base = (np.nansum(target) + 0.5) / (np.isfinite(target).sum() + 1)
    prior = np.where(written, text, base).clip(SURE, 1 - SURE)
    labels = np.select([target >= CONFIDENT, target <= 1 - CONFIDENT], [1, 0], -1)
    learned: dict[str, Any] = {"seeds": int(((labels >= 0) & ~given).sum()), "network": 0.0}
    if not ((labels == 0).any() and (labels == 1).any()) or (labels >= 0).all():
        return np.where(given, known, prior), learned

    problem = Problem(links, labels, 2, np.stack([1 - prior, prior]).astype(np.float32))
    if words is not None:
        problem = replace(problem, similarity=link_cosines(links, most_informative(words, labels, TERMS)))
    degree = links.sum(axis=1)

    def pull(problem: Problem) -> NDArray[Any]:
        """How far above the usual the neighbours put each unlabelled state; less for few neighbours."""
        pulls, outcome = np.zeros(len(labels)), run(problem)
        learned.update(converged=outcome.converged, sweeps=outcome.sweeps)  # the last run is the real one
        pulls[problem.unlabelled] = outcome.relational[1] - problem.frequency[1]
        return pulls * degree / (degree + 1)

    # Held-out states lose their text too, or it would come back to them through their neighbours.
    tried = np.full(len(labels), np.nan)
    targeted = replace(problem, labels=np.where(np.isfinite(target) & (labels < 0), 2, labels))
    for part in targeted.folds(FOLDS, ENOUGH, seed=0):
        assert problem.priors is not None
        priors = problem.priors.copy()
        priors[:, part] = [[1 - base], [base]]
        tried[part] = pull(replace(problem.without(part), priors=priors))[part]
    held = np.isfinite(tried)
    if not held.any():
        return np.where(given, known, prior), learned

    def design(pulls: NDArray[Any]) -> NDArray[Any]:
        return np.column_stack([pulls, np.ones(len(pulls)), log_posts, logit(prior)])

    past, now = design(tried), design(pull(problem))
    blind = _correction(past[held, :3], target[held], logit(base))
    if seeded:  # nothing says how good the text is, so it stands, and the pull is taken net of its usual size
        usual = np.linalg.lstsq(past[held, 1:3], tried[held])[0]
        sighted = blind[0] * np.array([1, *-usual, 0])
    else:
        sighted = _correction(past[held & written], target[held & written], logit(prior[held & written]))
    marginals = sigmoid(logit(prior) + np.where(written, now @ sighted, now[:, :3] @ blind))
    learned |= {"network": float(sighted[0]), "network_without_text": float(blind[0])}
    return np.select([given, labels >= 0], [known, prior], marginals.clip(SURE, 1 - SURE)), learned


def _correction(design: NDArray[Any], target: NDArray[Any], offset: Any) -> NDArray[Any]:
    """Ridge logistic regression on top of `offset`, shrunk to nothing unless it fits better than chance."""

    def loss(weights: NDArray[Any]) -> float:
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
