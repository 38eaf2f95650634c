"""Why a state has its marginals, and estimates for users and intervals that have no state.

Both need only a neighbourhood: the user's states, those of the tied users, who else is tied to those
in the interval, and the totals of these users and this interval.
"""

from dataclasses import dataclass

import numpy as np

from graphsvc.inference.features import FACTOR_OF, LINK_KINDS, NETWORK_FEATURES, OWN_FEATURES, Features
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array
from graphsvc.inference.odds import influence, logit, sigmoid


@dataclass(frozen=True)
class Explanation:
    """Log-odds that add up to those of a state's marginals, wherever the label was not given."""

    own: dict[str, Array]  # (k,) each: base, posts, text, user, interval, circle
    labels: Array  # (k, k): row j is what label j adds to each of the others
    states: Array  # (m,), the rows of the states that it is linked to
    linked: Array  # (m, k), what each of them adds

    @property
    def log_odds(self) -> Array:
        return sum(self.own.values()) + self.labels.sum(axis=0) + self.linked.sum(axis=0)


def explain_state(model: Model, features: Features, marginals: Array, row: int) -> Explanation:
    """`marginals` (n, k) are read for this state and those linked to it. Per-user weights are left out."""
    rows = np.array([row])
    base = logit(model.overall)
    own = {"base": base, "posts": logit(features.prior[row]) - base}
    names: tuple[str, ...]
    if features.observed[row]:
        names, terms = OWN_FEATURES, features.own(rows)[0] * model.own
        labels = (features.text_excess(rows) * model.across).T
        links = features.links.towards(np.arange(len(marginals)) == row)
        receiver, sender = links.pairs.T
        linked = influence(marginals.astype(float), features.prior, receiver, sender, model.couplings(links))
        field = logit(features.prior[row]) + terms.sum(axis=1) + labels.sum(axis=0)
    else:
        names, terms = NETWORK_FEATURES, features.from_network(rows)[0] * model.network
        labels = np.zeros_like(model.across)
        links = features.sources(rows)
        sender = links.pairs[:, 1]
        weights = model.network[:, -len(LINK_KINDS) :].T[links.kind] * links.scale[:, None]
        linked = weights * (features.values[sender] - features.prior[sender])
        field = logit(features.prior[row]) + terms.sum(axis=1)

    for name, term in zip(names, terms.T, strict=True):
        if name not in LINK_KINDS:
            part = {**FACTOR_OF, "bias": "base", "circle": "circle"}.get(name, name)
            own[part] = own.get(part, 0.0) + term
    for to, other in (model.tree.T, model.tree.T[::-1]):
        labels[other, to] += influence(
            marginals[row].astype(float), sigmoid(field), to, other, model.tree_coupling
        )
    return Explanation(own, labels, sender, linked)
