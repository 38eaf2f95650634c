"""The paper's per-user weights, as each user's departure from the shared ones.

A part of a graph gives the lessons of its states. Each user's weights then need only that user's lessons.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graphsvc.inference.baselines import teaches
from graphsvc.inference.features import BASELINES, LINK_KINDS, OWN_FEATURES, Features
from graphsvc.inference.learning import clamp
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array
from graphsvc.inference.odds import add_up, sigmoid

# Prior standard deviations of a user's departure in the weights of: bias, text, label, social, temporal.
SPREADS = np.array([0.2, 0.15, 0.3, 0.3, 0.3])
STEPS = 6


@dataclass(frozen=True)
class Lessons:
    """Labelled states."""

    user: Array  # (m,)
    known: Array  # (m, k)
    design: Array  # (m, k, SPREADS)
    offset: Array  # (m, k), the log-odds under the shared weights, with the state's labels hidden

    @classmethod
    def of(cls, model: Model, features: Features, field: Array, own: Array) -> Lessons:
        """Those in the mask `own`. `field` is the shared weights' `local_field`."""
        network = features.network
        taught = own & features.observed & teaches(network.known)
        design = _design(model, features, field, taught)
        heard = (design[:, :, -len(LINK_KINDS) :] * 2 * model.coupling).sum(axis=2)
        return cls(network.user[taught], network.known[taught], design, field[taught] + heard)


@dataclass(frozen=True)
class Personal:
    """The weights of the users who have a lesson."""

    user: Array  # (u,)
    weights: Array  # (u, k, SPREADS)

    @classmethod
    def fit(cls, parts: Iterable[Lessons], share: int = 0, shares: int = 1) -> Personal:
        """For one of so many shares of the users."""
        kept = ([column[part.user % shares == share] for column in vars(part).values()] for part in parts)
        lessons = Lessons(*map(np.concatenate, zip(*kept, strict=True)))
        users, user = np.unique(lessons.user, return_inverse=True)
        weights = [
            _fit(user, len(users), lessons.design[:, k], lessons.offset[:, k], known)
            for k, known in enumerate(lessons.known.T)
        ]
        return cls(users, np.stack(weights, axis=1))

    @classmethod
    def join(cls, shares: list[Personal]) -> Personal:
        return cls(np.concatenate([s.user for s in shares]), np.concatenate([s.weights for s in shares]))

    def log_odds(self, model: Model, features: Features, field: Array, own: Array) -> Array:
        """What the users' own weights add to `field` (n, k), for the states in the mask `own`."""
        place = np.full(features.network.users, -1)
        place[self.user] = np.arange(len(self.user))
        place = place[features.network.user]
        wanted, added = own & features.observed & (place >= 0), np.zeros_like(field)
        added[wanted] = (_design(model, features, field, wanted) * self.weights[place[wanted]]).sum(axis=2)
        return added


def _design(model: Model, features: Features, field: Array, wanted: Array) -> Array:
    """Neighbours speak from their own text and labels. In their baselines, a state would hear itself."""
    incoming, rows = features.links.towards(wanted), np.flatnonzero(wanted)
    senders, sender = np.unique(incoming.pairs[:, 1], return_inverse=True)
    baselines = (features.own(senders) * model.own)[:, :, -len(BASELINES) :].sum(axis=2)
    beliefs = sigmoid(clamp(field[senders] - baselines, features.network.known[senders]))
    heard = incoming.gather((beliefs - features.prior[senders])[sender], len(wanted))[rows]
    own = features.own(rows)[:, :, [OWN_FEATURES.index("bias"), OWN_FEATURES.index("text")]]
    return np.dstack([own, features.text_excess(rows) @ model.across.T, heard])


def _fit(user: Array, users: int, design: Array, offset: Array, known: Array) -> Array:
    """One label's weights (users, SPREADS): a ridge logistic regression for each user, by Newton's method."""
    f, design = len(SPREADS), design * (known >= 0)[:, None]
    outer = (design[:, :, None] * design[:, None, :]).reshape(-1, f * f)
    weights = np.zeros((users, f))
    for _ in range(STEPS):
        fitted = sigmoid(offset + (design * weights[user]).sum(axis=1))
        gradient = add_up(user, design * (known - fitted)[:, None], users) - weights / SPREADS**2
        hessian = add_up(user, outer * (fitted * (1 - fitted))[:, None], users).reshape(-1, f, f)
        step = np.linalg.solve(hessian + np.diag(SPREADS**-2.0), gradient[:, :, None])[:, :, 0]
        weights += np.clip(step, -2 * SPREADS, 2 * SPREADS)
    return weights
