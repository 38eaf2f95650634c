"""What is usual: for a number of posts, for a user, and in an interval. All from sums that parts can add."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from graphsvc.inference.methods import FACTORS
from graphsvc.inference.network import Array, StateNetwork
from graphsvc.inference.odds import add_up, logit

KNOTS = 8  # a label's rate is piecewise linear in log2(posts), from 1 to 128 posts
SMOOTHING = 5.0  # in states: how hard neighbouring knots are drawn together
RAREST = 0.002


@dataclass(frozen=True)
class Totals:
    """Sums over observed states. A row is the states' weight on each knot, then their sum of each label.

    Totals of disjoint sets of states add up, and those of states that have changed can be subtracted.
    """

    users: Array  # (users, KNOTS + k)
    interval_ids: Array  # (t,), ascending
    intervals: Array  # (t, KNOTS + k)
    knots: Array  # (KNOTS, KNOTS + k)
    labelled: int  # states whose labels can be learned from

    @property
    def states(self) -> int:
        return round(self.knots[:, :KNOTS].sum())

    def __add__(self, other: Totals) -> Totals:
        ids, row = np.unique(np.append(self.interval_ids, other.interval_ids), return_inverse=True)
        intervals = add_up(row, np.vstack([self.intervals, other.intervals]), len(ids))
        users = np.zeros((max(len(self.users), len(other.users)), self.users.shape[1]))
        users[: len(self.users)] += self.users
        users[: len(other.users)] += other.users
        return Totals(users, ids, intervals, self.knots + other.knots, self.labelled + other.labelled)

    def of_intervals(self, ids: Array) -> Array:
        """Their rows; zeros for an interval without an observed state."""
        row = np.where(np.isin(ids, self.interval_ids), np.searchsorted(self.interval_ids, ids), -1)
        return np.vstack([self.intervals, np.zeros(self.intervals.shape[1])])[row]


def count_totals(
    network: StateNetwork, factors: Collection[str] = FACTORS, copies: Array | None = None
) -> Totals:
    """With `copies` (n,), each row stands for that many states, as when a store has grouped them."""
    network = without_disabled(network, factors)
    values, observed = observations(network)
    rows = np.hstack([knot_weights(network.posts[observed]), values[observed]], dtype=float)
    times = np.ones(len(rows)) if copies is None else copies[observed]
    knots, rows = rows[:, :KNOTS], rows * times[:, None]
    ids, position = np.unique(network.interval[observed], return_inverse=True)
    return Totals(
        add_up(network.user[observed], rows, network.users),
        ids,
        add_up(position, rows, len(ids)),
        knots.T @ rows,
        int(times[teaches(network.known)[observed]].sum()),
    )


def without_disabled(network: StateNetwork, factors: Collection[str]) -> StateNetwork:
    """The network less the inputs of the text and posts factors, where those are switched off."""
    return replace(
        network,
        text=network.text if "text" in factors else np.full_like(network.text, np.nan),
        posts=network.posts if "posts" in factors else np.ones_like(network.posts),
    )


def observations(network: StateNetwork) -> tuple[Array, Array]:
    """Each label as given or else as read from text (n, k), and which states have that for all (n,)."""
    values = np.where(network.known >= 0, network.known, network.text).astype(np.float32, copy=False)
    return values, np.isfinite(values.sum(axis=1))


def teaches(known: Array) -> Array:
    """States whose given labels are a fair sample. One that is partly labelled can only ever say yes."""
    return (known == 0).any(axis=1) | (known == 1).all(axis=1)


def knot_weights(posts: Array) -> Array:
    most = 2 ** (KNOTS - 1)
    table = np.maximum(0, 1 - np.abs(np.log2(np.arange(1, most + 1))[:, None] - np.arange(KNOTS)))
    return table[np.clip(posts, 1, most) - 1]


def fit_rates(totals: Totals) -> tuple[Array, Array]:
    """Each label's rate at each knot (KNOTS, k), by smoothed least squares, and overall (k,)."""
    gram, sums = totals.knots[:, :KNOTS], totals.knots[:, KNOTS:]
    overall = (sums.sum(axis=0) + 0.5) / (totals.states + 1)
    steps = np.diff(np.eye(KNOTS), axis=0)
    rates = np.linalg.solve(
        gram + SMOOTHING * steps.T @ steps + np.eye(KNOTS) / KNOTS, sums + overall / KNOTS
    )
    return np.clip(rates, RAREST, 1 - RAREST).round(7), np.clip(overall, RAREST, 1 - RAREST).round(7)


@dataclass(frozen=True)
class Tally:
    """For each of some groups of states: how many, their sum of each label, and the sum expected of them."""

    count: Array  # (rows, 1)
    found: Array  # (rows, k)
    expected: Array  # (rows, k)

    @classmethod
    def of(cls, rows: Array, rates: Array) -> Tally:
        return cls(rows[:, :KNOTS].sum(axis=1, keepdims=True), rows[:, KNOTS:], rows[:, :KNOTS] @ rates)

    def others(self, group: Array, own: Tally) -> Tally:
        """The tally of each state's group without that state, whose label must not predict itself."""
        return Tally(
            self.count[group] - own.count, self.found[group] - own.found, self.expected[group] - own.expected
        )

    def usual(self, overall: Array, doubt: float) -> Array:
        """The rate that the group's volume suggests, with `doubt` average states added."""
        return (self.expected + doubt * overall) / (self.count + doubt)

    def excess(self, overall: Array, doubt: float) -> Array:
        """How far the group lies above that rate, in log-odds."""
        found = (self.found + doubt * overall) / (self.count + doubt)
        return (logit(found) - logit(self.usual(overall, doubt))).astype(np.float32)
