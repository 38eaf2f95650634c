"""The regressions of a user's emotion on their ties', which the contagion verdict rests on."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphsvc.analysis.communities import find_communities, large_only, undirected
from graphsvc.analysis.exposure import tie_feeds, two_hop_feeds
from graphsvc.analysis.panel import Floats, Integers, Panel, ratio
from graphsvc.analysis.regression import NOISE, Estimate, Regression, Slope
from graphsvc.inference.network import Ties

# Smaller communities are pooled: a level of their own in each interval would absorb the exposure itself.
SMALLEST_COMMUNITY = 10


class Study:
    """The controlled regression, and the parts of it that the further analyses reuse."""

    def __init__(self, panel: Panel, ties: Ties, community: Integers | None = None) -> None:
        self.panel, self.ties = panel, ties
        community = find_communities(panel.users, ties) if community is None else community
        self.group = large_only(community, panel.states > 0, SMALLEST_COMMUNITY)
        self.graph = undirected(panel.users, ties)
        self.feeds = tie_feeds(panel, ties)
        self.regression = Regression(panel, self.group)
        self.raw_exposure = self.feeds.exposure(panel, lag=1)
        self.usable = ~np.isnan(self.raw_exposure[:, 0])
        self.exposure = self.regression.centred(self.raw_exposure)
        self.outcome = self.regression.centred(panel.shares)
        self.own_past = [self.regression.centred(past) for past in _own_past(panel)]

    def fit(self, *exposures: Floats) -> list[Slope]:
        """The joint slopes of own shares on centred exposures, with every control."""
        return self.regression.slopes(self.outcome, exposures, self.own_past)

    def exposure_at(self, lag: int) -> Floats:
        """Centred exposure in the same interval (0) or a later one, fit to be a regressor.

        Centring subtracts the community's mean exposure, which holds a little of the user's own share.
        One interval back that share is a control anyway. Here it would bias the slope downwards, so it
        is added back.
        """
        raw = self.feeds.exposure(self.panel, lag)
        exposure = self.regression.centred(raw)
        own = self.panel.earlier(lag)
        cell = self.regression.cell
        size = np.bincount(cell)[cell]
        echo = self.feeds.echo(self.panel, lag, self.group, cell) * ratio(size, size - 1, 0)
        weight = echo[own] * ((own >= 0) & ~np.isnan(raw[:, 0]))
        for column, outcome in zip(exposure.T, self.outcome.T, strict=True):
            if column.any():
                column += weight * outcome[own]
        return exposure

    @cached_property
    def slope(self) -> Slope:
        return self.fit(self.exposure)[0]

    def naive(self) -> Estimate:
        """Own share on earlier exposure, with no control at all."""
        rows = np.flatnonzero(self.usable)
        x, y = _less_mean(self.raw_exposure, rows), _less_mean(self.panel.shares, rows)
        return self.regression.slopes(y, [x], [])[0].estimate()

    def gates(self) -> tuple[Estimate, Estimate]:
        """Ties' slope less two-hop non-ties'; and ties' slope less their slope in the same interval."""
        non_ties = two_hop_feeds(self.panel, self.graph, like=self.feeds)
        # Only where ties were seen too, so that both slopes describe the same states.
        unseen = non_ties.exposure(self.panel, lag=1)
        unseen[~self.usable] = np.nan
        tied, untied = self.fit(self.exposure, self.regression.centred(unseen))
        (simultaneous,) = self.fit(self.exposure_at(lag=0))
        return (tied - untied).estimate(), (self.slope - simultaneous).estimate()

    def apart_from(self, k: int, others: list[int]) -> Estimate:
        """The effect of emotion k alone, with the other emotions held equal in the user and their ties."""
        arrays = self.outcome, self.exposure, *self.own_past
        controls = [past[:, [k]] for past in self.own_past] + [a[:, [j]] for a in arrays for j in others]
        return self.regression.slopes(self.outcome[:, [k]], [self.exposure[:, [k]]], controls)[0].estimate()

    def data(self) -> dict[str, int]:
        panel = self.panel
        return {
            "states": len(panel.user),
            "users": int(np.count_nonzero(panel.states)),
            "intervals": len(np.unique(panel.interval)),
            "usable_states": int(self.usable.sum()),
            "usable_users": int(np.count_nonzero(np.bincount(panel.user[self.usable]))),
            "usable_intervals": len(np.unique(panel.interval[self.usable])),
            "ties": int(self.feeds.starts.nnz),
            "communities": len(np.unique(self.group[self.group >= 0])),
        }


def _less_mean(values: NDArray[np.floating], rows: Integers) -> Floats:
    """These rows less their mean, and 0 in the others."""
    out = np.zeros(values.shape, order="F")
    for column, target in zip(values.take(rows, axis=0).T, out.T, strict=True):
        if len(rows) and np.ptp(column) > NOISE:
            target[rows] = column - column.mean()
    return out


def _own_past(panel: Panel) -> list[Floats]:
    """The user's shares one interval earlier, and in their last state before that; NaN if none."""
    previous = panel.earlier(1)
    before = np.where(previous >= 0, previous, np.arange(len(previous))) - 1
    before[panel.user[before] != panel.user] = -1
    return [
        np.where(rows[:, None] >= 0, panel.shares.take(rows, axis=0), np.nan) for rows in (previous, before)
    ]
