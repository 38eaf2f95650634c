"""A network as the factor graph sees it: features for each state, and scaled links between states."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphsvc.inference.baselines import Tally, Totals, knot_weights, observations, without_disabled
from graphsvc.inference.links import link_states, undirected
from graphsvc.inference.network import Array, StateNetwork, Ties
from graphsvc.inference.odds import add_up, logit

REACH = 2  # states further apart than this many intervals are not linked
TEXT_FLOOR = 5e-4  # no text is trusted beyond this, and rounding in the last bit cannot matter

# How many average states are added to a group's own. Learning mixes the user's two to suit the data.
USER_DOUBT, STEADY_USER_DOUBT, INTERVAL_DOUBT = 4.0, 32.0, 32.0

LINK_KINDS = ("social", "temporal")
BASELINES = ("user", "steady_user", "interval")
# The factor that each feature belongs to, where their names differ.
FACTOR_OF = {"steady_user": "user", "rate": "posts", "circle": "social"}
OWN_FEATURES = ("bias", "text", "posts", "rate", *BASELINES)
NETWORK_FEATURES = ("bias", "circle", *BASELINES, *LINK_KINDS)


@dataclass(frozen=True)
class Links:
    pairs: Array  # (m, 2), rows of states
    kind: Array  # (m,), index into LINK_KINDS
    scale: Array  # (m,), the share of its kind's coupling that a link carries

    def __getitem__(self, rows: Array) -> Links:
        return Links(self.pairs[rows], self.kind[rows], self.scale[rows])

    def both_ways(self) -> Links:
        """Each link twice, as receiver and sender."""
        pairs = np.vstack([self.pairs, self.pairs[:, ::-1]])
        return Links(pairs, np.tile(self.kind, 2), np.tile(self.scale, 2))

    def towards(self, receives: Array) -> Links:
        """As receiver and sender, for the receivers in a mask."""
        touching = self[receives[self.pairs[:, 0]] | receives[self.pairs[:, 1]]].both_ways()
        return touching[receives[touching.pairs[:, 0]]]

    def gather(self, sent: Array, n: int) -> Array:
        """The scaled sum (n, k, kinds) of the values (m, k) that each receiver is sent."""
        kinds = len(LINK_KINDS)
        sums = add_up(self.pairs[:, 0] * kinds + self.kind, self.scale[:, None] * sent, n * kinds)
        return sums.reshape(n, kinds, sent.shape[1]).transpose(0, 2, 1)


class Features:
    """Features are computed on request for chosen rows, so that a large network never holds them all."""

    def __init__(
        self, network: StateNetwork, totals: Totals, rates: Array, overall: Array, factors: Collection[str]
    ) -> None:
        self.network = network = without_disabled(network, factors)
        self.overall, self.factors = overall, factors
        self.values, self.observed = observations(network)
        self.users = Tally.of(totals.users, rates)
        ids, self.interval_row = np.unique(network.interval, return_inverse=True)
        self.intervals = Tally.of(totals.of_intervals(ids), rates)

        # What the number of posts alone predicts. A state without any is taken to be of the usual size.
        self.prior = knot_weights(network.posts) @ rates
        empty = ~self.observed & (network.posts == 0)
        self.prior[empty] = self.users.usual(overall, 1.0)[network.user[empty]]

        self.ties = undirected(network.ties if "social" in factors else _no_ties(network.ties), network.users)
        self.tied = link_states(replace(network, ties=self.ties)).social
        # The observed states tied to each. A caller that holds only some ties can put the true counts here.
        self.degree = np.bincount(
            self.tied.ravel(), self.observed[self.tied[:, ::-1]].ravel(), len(self.values)
        )

    @cached_property
    def links(self) -> Links:
        """The pair factors. They join observed states only: the others have nothing to tell.

        Dividing by both degrees bounds what a hub or a clique can add, however many ties it has.
        """
        tied = self.tied[self.observed[self.tied[:, 0]] & self.observed[self.tied[:, 1]]]
        scale = 1 / np.sqrt(self.degree[tied[:, 0]] * self.degree[tied[:, 1]])
        return self._with_history(tied, scale, np.flatnonzero(self.observed), sides=(1,))

    def sources(self, rows: Array) -> Links:
        """The observed states that inform these rows when their own text is missing: receiver, sender."""
        wanted = np.zeros(len(self.values), bool)
        wanted[rows] = True
        tied = np.vstack(
            [p[wanted[p[:, 0]] & self.observed[p[:, 1]]] for p in (self.tied, self.tied[:, ::-1])]
        )
        return self._with_history(tied, 2 / (1 + self.degree[tied[:, 0]]), rows, sides=(-1, 1))

    def _with_history(self, tied: Array, scale: Array, rows: Array, sides: tuple[int, ...]) -> Links:
        """Add links from `rows` to the user's nearest observed state, before (-1) or after (1)."""
        user, interval, observed = self.network.user, self.network.interval, np.flatnonzero(self.observed)
        pairs, scales = [tied], [scale]
        for side in sides if "temporal" in self.factors and len(observed) else ():
            place = np.searchsorted(observed, rows, "right" if side > 0 else "left") - (side < 0)
            other = observed[np.clip(place, 0, len(observed) - 1)]
            gap = side * (interval[other].astype(np.int64) - interval[rows])
            near = (user[other] == user[rows]) & (gap > 0) & (gap <= REACH)
            pairs.append(np.column_stack([rows[near], other[near]]))
            scales.append(1 / gap[near])
        joined = np.vstack(pairs, dtype=np.int32)
        kind = (np.arange(len(joined)) >= len(tied)).astype(np.int8)
        return Links(joined, kind, np.concatenate(scales, dtype=np.float32))

    def text_shift(self, rows: Array) -> Array:
        """The log-odds by which text departs from the prior; zero without text."""
        text = (self.network.text[rows].astype(float) + TEXT_FLOOR) / (1 + 2 * TEXT_FLOOR)
        return np.nan_to_num(logit(text) - logit(self.prior[rows]))

    def text_excess(self, rows: Array) -> Array:
        """The same departure as a probability, which is what a label shows to the others."""
        return np.nan_to_num(self.network.text[rows] - self.prior[rows])

    def own(self, rows: Array) -> Array:
        """OWN_FEATURES, (rows, k, features)."""
        posts = np.log(np.maximum(self.network.posts[rows], 1))[:, None]
        rate = logit(self.prior[rows]) - logit(self.overall)
        return _stack(1.0, self.text_shift(rows), posts, rate, *self._baselines(rows))

    def from_network(self, rows: Array) -> Array:
        """NETWORK_FEATURES, (rows, k, features). None of them depends on the state's own text or labels."""
        sources = self.sources(rows)
        sender = sources.pairs[:, 1]
        heard = sources.gather(self.values[sender] - self.prior[sender], len(self.values))[rows]
        return _stack(1.0, self._circle(rows), *self._baselines(rows), *heard.transpose(2, 0, 1))

    def _baselines(self, rows: Array) -> list[Array]:
        counted = self.observed[rows, None]
        own = Tally(counted, np.where(counted, self.values[rows], 0), counted * self.prior[rows])
        user = self.users.others(self.network.user[rows], own)
        interval = self.intervals.others(self.interval_row[rows], own)
        return [
            user.excess(self.overall, USER_DOUBT),
            user.excess(self.overall, STEADY_USER_DOUBT),
            interval.excess(self.overall, INTERVAL_DOUBT),
        ]

    def _circle(self, rows: Array) -> Array:
        """The mean baseline of the users tied to each state's user, among those who have written."""
        wanted = np.zeros(self.network.users, bool)
        wanted[self.network.user[rows]] = True
        user, other = (
            np.append(self.ties.source, self.ties.target),
            np.append(self.ties.target, self.ties.source),
        )
        keep = wanted[user] & (self.users.count[other, 0] > 0.5)
        sums = add_up(user[keep], self.users.excess(self.overall, USER_DOUBT)[other[keep]], len(wanted))
        return (sums / (1 + np.bincount(user[keep], minlength=len(wanted)))[:, None])[self.network.user[rows]]


def _stack(*columns: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*columns), axis=2, dtype=np.float32)


def _no_ties(ties: Ties) -> Ties:
    return Ties(ties.source[:0], ties.target[:0], ties.type[:0], ties.weight[:0], ties.since[:0])
