"""The factor graph's learned parameters, and their form as JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphsvc.inference.baselines import Totals
from graphsvc.inference.features import LINK_KINDS, NETWORK_FEATURES, OWN_FEATURES, Features, Links
from graphsvc.inference.label_tree import best_sets
from graphsvc.inference.network import Array, StateNetwork


@dataclass(frozen=True)
class Model:
    factors: tuple[str, ...]
    per_user: bool
    rates: Array  # (knots, k), each label's rate by number of posts
    overall: Array  # (k,)
    own: Array  # (k, OWN_FEATURES), for a state with text
    across: Array  # (k, k), the weight in each label of each other label's text
    coupling: Array  # (k, LINK_KINDS)
    tree: Array  # (t, 2), joined labels
    tree_coupling: Array  # (t,)
    network: Array  # (k, NETWORK_FEATURES), for a state without text

    def features(self, network: StateNetwork, totals: Totals) -> Features:
        return Features(network, totals, self.rates, self.overall, self.factors)

    def couplings(self, links: Links) -> Array:
        """(m, k), the coupling of each link."""
        couplings = self.coupling.T.astype(np.float32).take(links.kind, axis=0)
        couplings *= links.scale[:, None]
        return couplings

    def most_probable(self, marginals: Array) -> Array:
        """The likeliest set of labels (n, k) of states with these marginals, given how labels go together."""
        return best_sets(marginals, self.tree, self.tree_coupling)

    def parameters(self) -> dict[str, Any]:
        def plain(values: Array) -> list[Any]:
            return (np.round(values, 7) + 0.0).tolist()

        def named(names: tuple[str, ...], weights: Array) -> dict[str, list[float]]:
            return dict(zip(names, plain(weights.T), strict=True))

        return {
            "factors": list(self.factors),
            "per_user": self.per_user,
            "rates": plain(self.rates),
            "overall": plain(self.overall),
            "own": named(OWN_FEATURES, self.own),
            "across": plain(self.across),
            "coupling": named(LINK_KINDS, self.coupling),
            "tree": self.tree.tolist(),
            "tree_coupling": plain(self.tree_coupling),
            "network": named(NETWORK_FEATURES, self.network),
        }

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> Model:
        def weights(part: str, names: tuple[str, ...]) -> Array:
            return np.column_stack([parameters[part][name] for name in names])

        return cls(
            tuple(parameters["factors"]),
            parameters["per_user"],
            np.array(parameters["rates"]),
            np.array(parameters["overall"]),
            weights("own", OWN_FEATURES),
            np.array(parameters["across"]),
            weights("coupling", LINK_KINDS),
            np.array(parameters["tree"], np.int32).reshape(-1, 2),
            np.array(parameters["tree_coupling"]),
            weights("network", NETWORK_FEATURES),
        )
