"""Networks of states with a known truth."""

from dataclasses import replace

import numpy as np

from graphsvc.inference.links import state_ids
from graphsvc.inference.network import ALWAYS, StateNetwork, Ties
from graphsvc.inference.odds import add_up, sigmoid


def make_ties(pairs, since=ALWAYS):
    pairs = np.array(pairs, np.int32).reshape(-1, 2)
    m = len(pairs)
    since = np.broadcast_to(since, m).astype(np.int32)
    return Ties(pairs[:, 0], pairs[:, 1], np.zeros(m, np.int8), np.ones(m, np.float32), since)


def make_network(user, interval, text, known=None, pairs=(), since=ALWAYS, users=None):
    text = np.array(text, np.float32)
    return StateNetwork(
        users or max([*user, *np.ravel(pairs), -1]) + 1,
        np.array(user, np.int32),
        np.array(interval, np.int32),
        (~np.isnan(text).any(axis=1)).astype(np.int32),
        text,
        np.full(text.shape, -1, np.int8) if known is None else np.array(known, np.int8),
        make_ties(pairs, since),
    )


def planted(users=300, intervals=20, k=3, ties=600, social=0.0, temporal=0.0, habit=0.0, active=0.7, seed=0):
    """A network with hubs and calibrated text, and its true labels. The effects are standard deviations."""
    random = np.random.default_rng(seed)
    pairs = np.column_stack(
        [random.integers(users, size=ties), (users * random.random(ties) ** 2).astype(int)]
    )
    pairs = np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)
    degree = np.maximum(np.bincount(pairs.ravel(), minlength=users), 1)[:, None]
    mood, lasting = np.zeros((users, intervals, k)), random.normal(size=(users, k))
    for interval in range(intervals):
        lasting = 0.8 * lasting + 0.6 * random.normal(size=(users, k))
        shared = np.repeat(random.normal(size=(len(pairs), k)), 2, axis=0)
        mood[:, interval] = temporal * lasting + social * add_up(pairs.ravel(), shared, users) / np.sqrt(
            degree
        )
    mood += habit * random.normal(size=(users, 1, k))
    user, interval = np.nonzero(random.random((users, intervals)) < active)
    truth = random.random((len(user), k)) < sigmoid(mood[user, interval] - 1)
    rate = truth.mean()
    text = sigmoid(np.log(rate / (1 - rate)) + 1.3 * random.normal(1.3 * (truth - 0.5)))
    return make_network(user, interval, text, pairs=pairs, users=users), truth.astype(np.int8)


def with_labels(network, truth, share, seed=0):
    """The network with a share of its states labelled, and the mask of the others."""
    hidden = np.random.default_rng(seed).random(len(truth)) >= share
    return replace(network, known=np.where(hidden[:, None], -1, truth).astype(np.int8)), hidden


def with_states(network, user, interval):
    """The network with an empty state for each user and interval that lacks one, and their rows."""
    n, k = network.known.shape
    user, interval = np.append(network.user, user), np.append(network.interval, interval)
    _, first, position = np.unique(state_ids(user, interval), return_index=True, return_inverse=True)
    source = np.minimum(first, n)
    extended = replace(
        network,
        user=user[first].astype(np.int32),
        interval=interval[first].astype(np.int32),
        posts=np.append(network.posts, np.int32(0))[source],
        text=np.vstack([network.text, np.full(k, np.nan, np.float32)])[source],
        known=np.vstack([network.known, np.full(k, -1, np.int8)])[source],
    )
    return extended, position[n:]


def log_loss(truth, probabilities):
    return -np.log(np.where(truth == 1, probabilities, 1 - probabilities)).mean()
