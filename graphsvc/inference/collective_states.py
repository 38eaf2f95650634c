"""Collective classification over states, each label its own yes-or-no problem."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from graphsvc.errors import InputError
from graphsvc.inference.collective_inference import check_choices
from graphsvc.inference.collective_leader import CollectiveLeader
from graphsvc.inference.collective_names import CLASSIFIERS, NEXT, SIMILARITY
from graphsvc.inference.collective_part import CollectivePart, put_part
from graphsvc.inference.collective_problem import as_links, as_matrix
from graphsvc.inference.links import link_states
from graphsvc.inference.network import Array, Estimate, StateNetwork
from graphsvc.inference.shelf import LocalShelf
from graphsvc.vocabulary import EDGE_TYPES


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

    def solve(k: int) -> tuple[Array, dict[str, Any]]:
        """The whole graph as one part. A label at a time takes less memory."""
        shelf, label = LocalShelf(), replace(network, text=network.text[:, [k]], known=network.known[:, [k]])
        put_part(shelf, 0, label, np.zeros(len(network.user), np.int32), links, words)
        part = CollectivePart(shelf, 0)
        leader = CollectiveLeader(
            shelf, lambda step, *given: [getattr(part, step)(*given)], method, inference
        )
        (learned,) = leader.lead()
        return part.marginals(), learned

    marginals, learned = zip(*map(solve, range(network.known.shape[1])), strict=True)
    return Estimate(np.hstack(marginals), *report(method, inference, list(learned)))


def report(method: str, inference: str, learned: list[dict[str, Any]]) -> tuple[bool, int, dict[str, Any]]:
    """Whether every label converged, the most sweeps that one took, and the parameters."""
    return (
        all(label.get("converged", True) for label in learned),
        max(label.get("sweeps", 0) for label in learned),
        {"method": method, "inference": inference, "labels": learned},
    )


def state_graph(network: StateNetwork, type_weights: Mapping[str, float] | None = None) -> sparse.csr_array:
    """States linked by ties and by time. A tie weighs log2(1 + its weight), so no pair drowns the rest."""
    links, n = link_states(network), len(network.user)

    def both_ways(pairs: Array, weights: Array) -> sparse.csr_array:
        return sparse.csr_array((weights.repeat(2), (pairs.ravel(), pairs[:, ::-1].ravel())), (n, n))

    types, weights = network.ties.type[links.tie], np.log2(1 + network.ties.weight[links.tie])
    typed = {
        name: both_ways(links.social[types == i], weights[types == i]) for i, name in enumerate(EDGE_TYPES)
    }
    typed[NEXT] = both_ways(links.temporal, np.ones(len(links.temporal), np.float32))
    return as_links(typed, n, type_weights)
