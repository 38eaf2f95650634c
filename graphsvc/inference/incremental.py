"""Which states to solve again, with the stored model, after some have changed."""

from dataclasses import dataclass

import numpy as np

from graphsvc.inference.baselines import Tally, Totals
from graphsvc.inference.features import (
    BASELINES,
    INTERVAL_DOUBT,
    OWN_FEATURES,
    STEADY_USER_DOUBT,
    USER_DOUBT,
    Features,
)
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array

TOLERANCE = 0.02  # in log-odds, so a quarter of that in probability


@dataclass(frozen=True)
class Drift:
    """Users and intervals whose baselines have moved enough to matter to their states with text."""

    users: Array  # indexes
    intervals: Array  # ids


def drift(model: Model, before: Totals, after: Totals) -> Drift:
    """From the totals alone, so that a job can decide what to load."""
    before = after + (before - after)  # the same users and intervals as `after`
    user, steady, interval = (model.own[:, OWN_FEATURES.index(name)] for name in BASELINES)

    def moved(old: Array, new: Array, *terms: tuple[Array, float]) -> Array:
        was, now = Tally.of(old, model.rates), Tally.of(new, model.rates)
        shifts = [w * (now.excess(model.overall, d) - was.excess(model.overall, d)) for w, d in terms]
        return np.abs(np.sum(shifts, axis=0)).max(axis=1) > TOLERANCE

    ids = after.interval_ids
    users = moved(before.users, after.users, (user, USER_DOUBT), (steady, STEADY_USER_DOUBT))
    intervals = moved(before.of_intervals(ids), after.intervals, (interval, INTERVAL_DOUBT))
    return Drift(np.flatnonzero(users), ids[intervals])


def affected(features: Features, changed: Array, moved: Drift, hops: int = 2) -> Array:
    """The mask to solve again, given the mask of states that are new, altered or newly tied.

    It takes in every state without text, since those lean on baselines and cost no propagation.
    """
    near, (first, second) = changed.copy(), features.links.pairs.T
    for _ in range(hops):
        near[features.links.pairs[near[first] | near[second]]] = True
    network = features.network
    drifted = np.isin(network.user, moved.users) | np.isin(network.interval, moved.intervals)
    return near | drifted | ~features.observed
