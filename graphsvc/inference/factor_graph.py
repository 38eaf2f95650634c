"""Fit the factor graph to a network and solve it, whole or a part at a time.

A part is some states, the mask `own`, inside a network that also holds what they are linked to. Ranges of
intervals make the best parts: they need only the states within REACH intervals on either side.
"""

from collections.abc import Collection, Sequence

import numpy as np

from graphsvc.inference.baselines import Totals, count_totals, fit_rates
from graphsvc.inference.features import Features
from graphsvc.inference.learning import clamp, fit_model
from graphsvc.inference.methods import FACTORS
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array, Estimate, StateNetwork
from graphsvc.inference.odds import add_up, influence, logit, sigmoid
from graphsvc.inference.per_user import Lessons, Personal
from graphsvc.inference.propagation import CHUNK, propagate
from graphsvc.inference.sample import Sample, draw_sample, merge_samples


def infer_factor_graph(
    network: StateNetwork, factors: Collection[str] = FACTORS, per_user: bool = False
) -> Estimate:
    totals = count_totals(network, factors)
    features = Features(network, totals, *fit_rates(totals), factors)
    everything = np.ones(len(network.user), bool)
    model = fit([draw_sample(features, totals, everything)], totals, factors, per_user)
    field = local_field(model, features)
    if per_user:
        personal = Personal.fit([Lessons.of(model, features, field, everything)])
        field += personal.log_odds(model, features, field, everything)
    part = Part(model, features, field, everything)
    del features, field  # solving needs their memory
    return part.solve()


def sample_part(
    network: StateNetwork, own: Array, totals: Totals, factors: Collection[str] = FACTORS
) -> Sample:
    """A part's share of the training sample. `totals` are the whole graph's."""
    return draw_sample(Features(network, totals, *fit_rates(totals), factors), totals, own)


def part_lessons(model: Model, network: StateNetwork, own: Array, totals: Totals) -> Lessons:
    """What a part's labels teach the per-user weights."""
    features = model.features(network, totals)
    return Lessons.of(model, features, local_field(model, features), own)


def fit(
    samples: Sequence[Sample], totals: Totals, factors: Collection[str] = FACTORS, per_user: bool = False
) -> Model:
    """The shared weights, from the samples of parts that cover the graph."""
    return fit_model(merge_samples(samples), *fit_rates(totals), factors, per_user)


def local_field(model: Model, features: Features) -> Array:
    """Each label's log-odds (n, k) before belief propagation."""
    field = logit(features.prior)
    for start in range(0, len(field), CHUNK):
        rows = start + np.flatnonzero(features.observed[start : start + CHUNK])
        field[rows] += np.einsum("nkf,kf->nk", features.own(rows), model.own)
        field[rows] += features.text_excess(rows) @ model.across.T
    silent = np.flatnonzero(~features.observed)
    if len(silent):
        field[silent] += np.einsum("nkf,kf->nk", features.from_network(silent), model.network)
    return field


class Part:
    """States that are solved together while the marginals of all others are held still."""

    def __init__(self, model: Model, features: Features, field: Array, own: Array) -> None:
        self.model, self.own, self.prior = model, own, features.prior
        self.tree = model.tree, model.tree_coupling, sigmoid(field[own]).astype(np.float32)
        self.field = clamp(field, features.network.known)
        links = features.links
        first, second = own[links.pairs[:, 0]], own[links.pairs[:, 1]]
        self.inner, self.crossing = links[first & second], links[first != second].towards(own)
        self.position = (np.cumsum(own) - 1).astype(np.int32)

    @classmethod
    def of(
        cls, model: Model, network: StateNetwork, own: Array, totals: Totals, personal: Personal | None = None
    ) -> Part:
        """`totals` are the whole graph's."""
        features = model.features(network, totals)
        field = local_field(model, features)
        if personal:
            field += personal.log_odds(model, features, field, own)
        return cls(model, features, field, own)

    def solve(self, marginals: Array | None = None) -> Estimate:
        """The marginals of the own states, in order, given the latest of the network's (n, k; NaN if none).

        Solving all parts in turn or at once, until nothing moves, reaches the whole graph's fixed point.
        """
        own = slice(None) if self.own.all() else self.own  # so as not to copy
        field = self.field[own]
        if len(self.crossing.pairs):
            alone = sigmoid(self.field)
            latest = alone if marginals is None else np.where(np.isnan(marginals), alone, marginals)
            receiver, sender = self.crossing.pairs.T
            heard = influence(latest, self.prior, receiver, sender, self.model.couplings(self.crossing))
            field = field + add_up(self.position[receiver], heard, len(field))
        pairs, couplings = self.position[self.inner.pairs], self.model.couplings(self.inner)
        beliefs = propagate(field, pairs, couplings, centre=self.prior[own], tree=self.tree)
        return Estimate(beliefs.marginals, beliefs.converged, beliefs.sweeps, self.model.parameters())
