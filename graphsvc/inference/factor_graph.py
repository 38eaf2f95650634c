"""Fit the factor graph to a network and solve it, whole or a part at a time."""

from collections.abc import Collection

import numpy as np

from graphsvc.inference.baselines import count_totals, fit_rates
from graphsvc.inference.features import Features
from graphsvc.inference.learning import clamp, fit_model
from graphsvc.inference.methods import FACTORS
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array, Estimate, StateNetwork
from graphsvc.inference.odds import logit, sigmoid
from graphsvc.inference.propagation import CHUNK, propagate
from graphsvc.inference.sample import draw_sample, merge_samples


def infer_factor_graph(
    network: StateNetwork, factors: Collection[str] = FACTORS, per_user: bool = False
) -> Estimate:
    totals = count_totals(network, factors)
    rates, overall = fit_rates(totals)
    features = Features(network, totals, rates, overall, factors)
    sample = merge_samples([draw_sample(features, totals, np.ones(len(network.user), bool))])
    model = fit_model(sample, rates, overall, factors, per_user)
    field = local_field(model, features)
    links = features.links()
    tree = model.tree, model.tree_coupling, sigmoid(field)
    beliefs = propagate(
        clamp(field, network.known), links.pairs, model.couplings(links), centre=features.prior, tree=tree
    )
    return Estimate(beliefs.marginals, beliefs.converged, beliefs.sweeps, model.parameters())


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
