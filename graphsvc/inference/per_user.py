"""The paper's per-user weights, as each user's departure from the shared ones."""

import numpy as np

from graphsvc.inference.baselines import Totals
from graphsvc.inference.features import OWN_FEATURES, Features
from graphsvc.inference.learning import held_out
from graphsvc.inference.links import state_ids
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array
from graphsvc.inference.odds import add_up, logit, sigmoid
from graphsvc.inference.sample import draw_sample

# Prior standard deviations of a user's departure in the weights of: bias, text, label, social, temporal.
SPREADS = np.array([0.2, 0.15, 0.3, 0.3, 0.3])
STEPS = 6


def personal_log_odds(model: Model, features: Features, totals: Totals) -> Array:
    """What each user's own weights add to their states (n, k). Zero for a user without labels."""
    network = features.network
    added = np.zeros(network.known.shape)
    sample = draw_sample(features, totals, features.observed, everything=True)
    rows = np.searchsorted(state_ids(network.user, network.interval), sample.state)
    _, expected, heard = held_out(model, sample, sample.links(), np.ones(len(rows), bool))
    own = sample.own[:, :, [OWN_FEATURES.index("bias"), OWN_FEATURES.index("text")]]
    design = np.dstack([own, sample.text_excess @ model.across.T, heard])
    offset = logit(np.clip(expected, 1e-6, 1 - 1e-6))
    users, user = np.unique(network.user[rows], return_inverse=True)
    f = len(SPREADS)
    for label in range(len(model.overall)):
        taught = sample.lesson & (sample.known[:, label] >= 0)
        x, truth, whose = design[taught, label], sample.known[taught, label], user[taught]
        outer = (x[:, :, None] * x[:, None, :]).reshape(-1, f * f)
        weights = np.zeros((len(users), f))
        for _ in range(STEPS):
            fitted = sigmoid(offset[taught, label] + (x * weights[whose]).sum(axis=1))
            gradient = add_up(whose, x * (truth - fitted)[:, None], len(users)) - weights / SPREADS**2
            hessian = add_up(whose, outer * (fitted * (1 - fitted))[:, None], len(users)).reshape(-1, f, f)
            step = np.linalg.solve(hessian + np.diag(SPREADS**-2.0), gradient[:, :, None])[:, :, 0]
            weights += np.clip(step, -2 * SPREADS, 2 * SPREADS)
        added[rows, label] = (design[:, label] * weights[user]).sum(axis=1)
    return added
