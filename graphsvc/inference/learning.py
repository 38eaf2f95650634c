"""L2-regularised maximum likelihood for the factor graph's weights.

The likelihood is that of each state's labels given all the evidence outside them. Its gradient is the
labels less their expectation under belief propagation. The paper's joint likelihood counts a shared
cause once for every tie of a clique; this one rewards a coupling only as far as it predicts.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from graphsvc.inference.features import (
    BASELINES,
    FACTOR_OF,
    LINK_KINDS,
    NETWORK_FEATURES,
    OWN_FEATURES,
    Links,
)
from graphsvc.inference.label_tree import build_tree, fit_couplings
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array
from graphsvc.inference.odds import add_up, influence, logit, message, sigmoid
from graphsvc.inference.propagation import propagate
from graphsvc.inference.sample import Sample

# Prior standard deviations of a weight: its part common to all labels, and each label's own part.
SPREADS = {"bias": (0.3, 0.5), "text": (0.3, 0.1), "social": (0.4, 0.1), "temporal": (0.4, 0.1)}
USUAL_SPREAD = (0.3, 0.15)
ACROSS_SPREAD = 0.5

# Text's errors are alike within a user, an interval or a conversation, and without labels that cannot be
# told from real likeness. So only this share of what the text shows is believed.
TRUST = {"user": 0.25, "steady_user": 0.25, "interval": 0.5, "social": 0.75, "temporal": 0.75}

STRONGEST = 3.0  # the largest coupling of a link
MOST_STEPS = 30
SMALLEST_STEP = 1e-5


@dataclass(frozen=True)
class Penalty:
    """A Gaussian prior on weights (k, f), in which labels share strength."""

    mean: Array  # (k, f)
    common: Array  # (f,), standard deviation
    separate: Array  # (f,)
    free: Array  # (k, f), false where a weight stays at its mean

    @classmethod
    def on(cls, names: tuple[str, ...], k: int, factors: Collection[str]) -> Penalty:
        common, separate = np.array([SPREADS.get(name, USUAL_SPREAD) for name in names]).T
        free = [name == "bias" or FACTOR_OF.get(name, name) in factors for name in names]
        return cls(np.zeros((k, len(names))), common, separate, np.tile(free, (k, 1)))

    def step(self, design: Array, residual: Array, variance: Array, weights: Array) -> Array:
        """Newton's step for design (k, n, f) and residual and variance (k, n), shortened if it is long."""
        hessian = design.transpose(0, 2, 1) @ (design * variance[:, :, None])
        hessian *= self.free[:, :, None] & self.free[:, None, :]
        gradient = (residual[:, None, :] @ design)[:, 0] * self.free
        precision = np.diag(self.separate**-2.0)
        inverse = np.linalg.inv(hessian + precision)
        alone = _times(inverse, gradient + _times(hessian, weights - self.mean))
        pooled = np.diag(self.common**-2.0) + (precision - precision @ inverse @ precision).sum(axis=0)
        common = np.linalg.solve(pooled, precision @ alone.sum(axis=0))
        step = (self.mean + alone + inverse @ precision @ common - weights) * self.free
        moved = np.square(_times(design, step)).sum(axis=1) / max(design.shape[1], 1)
        return step / max(1.0, np.sqrt(moved.max()))

    def fit(self, features: Array, labels: Array, offset: Array) -> Array:
        """Logistic regression of labels (n, k), which may be probabilities, on features (n, k, f)."""
        design, weights = _design(features), self.mean.copy()
        for _ in range(MOST_STEPS):
            expected = sigmoid(offset.T + _times(design, weights))
            step = self.step(design, labels.T - expected, expected * (1 - expected), weights)
            weights += step
            if np.abs(step).max() < SMALLEST_STEP:
                break
        return weights


def fit_model(
    sample: Sample, rates: Array, overall: Array, factors: Collection[str], per_user: bool
) -> Model:
    """Learn from what the text shows, and then from given labels, with the first result as their prior."""
    k, offset = len(overall), logit(sample.chosen_prior)
    network = Penalty.on(NETWORK_FEATURES, k, factors).fit(sample.from_network, sample.values, offset)

    names = ("bias", *BASELINES, *LINK_KINDS)
    columns = [NETWORK_FEATURES.index(name) for name in names[: -len(LINK_KINDS)]]
    features = np.dstack([sample.from_network[:, :, columns], sample.heard])
    shown = Penalty.on(names, k, factors).fit(features, sample.values, offset)
    tree = build_tree(sample.values) if "label" in factors else np.empty((0, 2), np.int32)
    expected = sigmoid(offset + np.einsum("nkf,kf->nk", features, shown))
    tree_coupling = fit_couplings(tree, sample.values, expected, np.zeros(len(tree)))

    trusted = {name: TRUST.get(name, 0.0) * column for name, column in zip(names, shown.T, strict=True)}
    own = np.column_stack([trusted.get(name, np.full(k, float(name == "text"))) for name in OWN_FEATURES])
    coupling = _coupling(np.column_stack([trusted[kind] for kind in LINK_KINDS]))
    across = np.zeros((k, k))
    model = Model(
        tuple(factors), per_user, rates, overall, own, across, coupling, tree, tree_coupling, network
    )
    if "text" in factors and sample.lesson.any():
        model = _fit_labels(model, sample)
    return Model.from_parameters(model.parameters())


def _fit_labels(start: Model, sample: Sample) -> Model:
    k, links = len(start.own), sample.links()
    named = Penalty.on(OWN_FEATURES + LINK_KINDS, k, start.factors)
    penalty = Penalty(
        np.hstack([start.own, 2 * start.coupling, start.across]),
        np.append(named.common, np.full(k, 1e-3)),
        np.append(named.separate, np.full(k, ACROSS_SPREAD)),
        np.hstack([named.free, ~np.eye(k, dtype=bool) & ("label" in start.factors)]),
    )
    cuts = np.cumsum([len(OWN_FEATURES), len(LINK_KINDS)])
    rows = np.flatnonzero(sample.lesson)
    labels = np.where(sample.known[rows] >= 0, sample.known[rows], np.nan)
    others = np.broadcast_to(sample.text_excess[rows, None, :], (len(rows), k, k))
    design = _design(np.dstack([sample.own[rows], np.zeros((len(rows), k, len(LINK_KINDS))), others]))
    model, weights = start, penalty.mean.copy()
    for _ in range(MOST_STEPS):
        local, expected, heard = held_out(model, sample, links, sample.lesson)
        design[:, :, cuts[0] : cuts[1]] = heard.transpose(1, 0, 2)
        variance = np.where(np.isnan(labels), 0, expected * (1 - expected))
        step = penalty.step(design, np.nan_to_num(labels - expected).T, variance.T, weights)
        weights += step
        own, link_weights, across = np.split(weights.copy(), cuts, axis=1)
        tree_coupling = fit_couplings(model.tree, labels, local, start.tree_coupling)
        model = replace(
            model, own=own, across=across, coupling=_coupling(link_weights), tree_coupling=tree_coupling
        )
        if np.abs(step).max() < SMALLEST_STEP:
            break
    return model


def held_out(model: Model, sample: Sample, links: Links, wanted: Array) -> tuple[Array, Array, Array]:
    """For each state in a mask, with its own labels hidden: its probabilities before and after hearing
    its neighbours (rows, k), and how far those lie above their priors (rows, k, kinds).

    Neighbours speak without their baselines and label trees, through which a state would hear itself.
    """
    prior, own, split = sample.prior.astype(np.float32), model.own.astype(np.float32), -len(BASELINES)
    plain = logit(prior) + sample.text_excess @ model.across.T
    plain += np.einsum("nkf,kf->nk", sample.own[:, :, :split], own[:, :split])
    field = plain[wanted] + np.einsum("nkf,kf->nk", sample.own[wanted, :, split:], own[:, split:])
    marginals = propagate(
        clamp(plain, sample.known), links.pairs, model.couplings(links), centre=prior
    ).marginals

    incoming = links.towards(wanted)
    receiver, sender = incoming.pairs.T
    coupling = model.couplings(incoming)
    sent = influence(marginals, prior, receiver, sender, coupling)
    informed = field + add_up(receiver, sent, len(prior))[wanted]
    tree = model.tree, model.tree_coupling, sigmoid(field)
    expected = propagate(informed, links.pairs[:0], coupling[:0], tree=tree).marginals

    # Each neighbour's belief without the message that the state itself sent.
    belief = marginals[sender]
    cavity = belief / (belief + message(belief, marginals[receiver], np.exp(coupling)) * (1 - belief))
    return tree[2], expected.astype(float), incoming.gather(cavity - prior[sender], len(prior))[wanted]


def clamp(field: Array, known: Array) -> Array:
    return np.where(known < 0, field, np.where(known > 0, np.inf, -np.inf))


def _coupling(weights: Array) -> Array:
    """A neighbour who goes from no to yes moves the log-odds by twice the coupling."""
    return np.clip(weights / 2, -STRONGEST, STRONGEST)


def _design(features: Array) -> Array:
    return np.ascontiguousarray(features.transpose(1, 0, 2), float)


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[:, :, None])[:, :, 0]
