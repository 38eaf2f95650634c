"""One entry point for every method of inferring states."""

from collections.abc import Collection
from typing import Any

from graphsvc.errors import InputError
from graphsvc.inference.methods import FACTOR_GRAPH, FACTORS, METHODS
from graphsvc.inference.network import Estimate, StateNetwork


def infer_states(
    network: StateNetwork,
    method: str = FACTOR_GRAPH,
    inference: str | None = None,
    *,
    factors: Collection[str] = FACTORS,
    per_user: bool = False,
    **collective: Any,
) -> Estimate:
    """The marginal of every label of every state.

    `factors` and `per_user` apply to the factor graph. `inference`, and `words` and `type_weights` if
    given, apply to the collective methods.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}")
    if unknown := sorted(set(factors) - set(FACTORS)):
        raise InputError(f"There is no factor {unknown[0]!r}. Choose from: {', '.join(FACTORS)}")
    if method == FACTOR_GRAPH:
        from graphsvc.inference.factor_graph import infer_factor_graph

        return infer_factor_graph(network, [factor for factor in FACTORS if factor in factors], per_user)
    from graphsvc.inference.collective_states import infer_collective

    return infer_collective(network, method, inference, **collective)
