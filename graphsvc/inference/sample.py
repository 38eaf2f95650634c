"""The bounded sample that the model is learned from: chosen states, their neighbours, and their features.

A state is chosen by a hash of its user and interval. So parts of a graph choose the same states as the
whole does, and a few new posts change the sample only a little.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from graphsvc.inference.baselines import Totals, teaches
from graphsvc.inference.features import Features, Links
from graphsvc.inference.links import state_ids
from graphsvc.inference.network import Array, StateNetwork

SAMPLE_LABELS = 240_000  # states times labels, once for all states and once for labelled ones
USUAL_DEGREE = 8  # a labelled state brings its neighbours along, so one with more is chosen less often


@dataclass(frozen=True)
class Sample:
    """Plain arrays, which `numpy.savez(file, **vars(sample))` can carry between processes."""

    # States chosen from all that are observed.
    chosen: Array  # (c,), ids
    values: Array  # (c, k)
    chosen_prior: Array  # (c, k)
    from_network: Array  # (c, k, NETWORK_FEATURES)
    heard: Array  # (c, k, LINK_KINDS), how far the linked states lie above their priors

    # The subgraph of chosen labelled states and their neighbours.
    state: Array  # (n,), ids
    lesson: Array  # (n,), true for the chosen ones
    known: Array  # (n, k)
    prior: Array  # (n, k)
    own: Array  # (n, k, OWN_FEATURES)
    text_excess: Array  # (n, k)
    pairs: Array  # (m, 2), ids
    kind: Array  # (m,)
    scale: Array  # (m,)

    def links(self) -> Links:
        return Links(np.searchsorted(self.state, self.pairs), self.kind, self.scale)


def draw_sample(features: Features, totals: Totals, own: Array) -> Sample:
    """The share of the sample that falls in the mask `own`."""
    network, links = features.network, features.links
    size, draw = SAMPLE_LABELS / network.known.shape[1], state_draws(network)
    eligible = own & features.observed
    chosen = eligible & (draw * totals.states < size)
    incoming = links.towards(chosen)
    sender = incoming.pairs[:, 1]
    heard = incoming.gather(features.values[sender] - features.prior[sender], len(own))
    cost = np.maximum(1, features.degree / USUAL_DEGREE)
    lesson = eligible & teaches(network.known) & (draw * cost * totals.labelled < size)
    links = links[lesson[links.pairs[:, 0]] | lesson[links.pairs[:, 1]]]
    ids = state_ids(network.user, network.interval)
    included = lesson.copy()
    included[links.pairs] = True
    rows = np.flatnonzero(included)
    return Sample(
        ids[chosen],
        features.values[chosen],
        features.prior[chosen],
        features.from_network(np.flatnonzero(chosen)),
        heard[chosen],
        ids[rows],
        lesson[rows],
        network.known[rows],
        features.prior[rows],
        features.own(rows),
        features.text_excess(rows),
        ids[links.pairs],
        links.kind,
        links.scale,
    )


def merge_samples(samples: Sequence[Sample]) -> Sample:
    """The sample of a whole graph from those of its parts, in any order."""
    joined = {f.name: np.concatenate([getattr(part, f.name) for part in samples]) for f in fields(Sample)}
    state, pairs = joined["state"], joined["pairs"]
    joined["lesson"] = np.isin(state, state[joined["lesson"]])
    ids, state_rows = np.unique(state, return_index=True)
    ends = np.searchsorted(ids, pairs)
    firsts = {
        "chosen": np.argsort(joined["chosen"]),
        "state": state_rows,
        "pairs": np.unique(ends[:, 0] * len(ids) + ends[:, 1], return_index=True)[1],
    }
    rows = firsts["chosen"]
    for name, column in joined.items():
        rows = firsts.get(name, rows)
        joined[name] = column[rows]
    return Sample(**joined)


def state_draws(network: StateNetwork) -> Array:
    """A fixed number in [0, 1) for each state, by the SplitMix64 hash."""
    user = network.user.astype(np.uint64) if network.keys is None else network.keys[network.user]
    bits = user * np.uint64(0x9E3779B97F4A7C15) + network.interval.astype(np.uint64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(multiplier)
    return (bits >> np.uint64(11)) / 2.0**53
