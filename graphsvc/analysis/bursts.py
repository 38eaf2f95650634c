"""Runs of intervals in which an emotion leaves its baseline, in the network or in one community."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from graphsvc.analysis.communities import large_only
from graphsvc.analysis.panel import Floats, Integers, Panel, group_sums, ratio
from graphsvc.vocabulary import EMOTIONS

LEVEL = 0.05  # for all emotions, intervals and communities together
WINDOW = 29  # intervals round each one whose median is its baseline
LEAST_INTERVALS = 7
LEAST_USERS = 5  # posting in an interval, for it to be judged
SMALLEST_COMMUNITY = 10
LEAST_CHANGE = 0.01  # in a large network even a change that nobody would notice is significant
LEAST_EXCESS = 2  # in users' whole shares: one user's outburst is no burst


@dataclass(frozen=True)
class Burst:
    """`first`, `last` and `peak` are intervals. The numbers after them describe the peak."""

    emotion: str
    community: int | None  # None: the whole network
    direction: str  # "up" or "down"
    first: int
    last: int
    peak: int
    share: float
    baseline: float
    z: float
    users: int


@dataclass(frozen=True)
class _Series:
    """The mean shares of some users in each interval, as (intervals, k) arrays."""

    community: int | None
    intervals: Integers
    users: Integers
    share: Floats
    baseline: Floats
    z: Floats


def find_bursts(panel: Panel, community: Integers) -> list[Burst]:
    """Strongest first. A community's burst is left out when the whole network bursts with it."""
    group = large_only(community, panel.states > 0, SMALLEST_COMMUNITY)[panel.user]
    order = np.argsort(group, kind="stable")
    names, starts = np.unique(group[order], return_index=True)
    members = zip(names.tolist(), np.split(order, starts)[1:], strict=True)
    scopes = {None: order} | {name: rows for name, rows in members if name >= 0}
    series = [found for name, rows in scopes.items() if (found := _series(name, panel, rows))]
    if not series:
        return []
    bar = -special.ndtri(LEVEL / 2 / sum(one.z.size for one in series))
    bursts = [burst for one in series for burst in _runs(one, bar)]
    wide = {
        (burst.emotion, burst.direction, interval): abs(burst.z)
        for burst in bursts
        if burst.community is None
        for interval in range(burst.first, burst.last + 1)
    }
    # A shock to one community also moves the network's mean, but stands out more where it happened.
    own = [
        burst
        for burst in bursts
        if burst.community is None or abs(burst.z) > wide.get((burst.emotion, burst.direction, burst.peak), 0)
    ]
    return sorted(own, key=lambda burst: -abs(burst.z))


def _series(community: int | None, panel: Panel, rows: Integers) -> _Series | None:
    intervals, index, users = np.unique(panel.interval[rows], return_inverse=True, return_counts=True)
    judged = users >= LEAST_USERS
    if judged.sum() < LEAST_INTERVALS:
        return None
    shares = np.asfortranarray(panel.shares.take(rows, axis=0), np.float64)
    share = (group_sums(index, shares) / users[:, None])[judged]
    n, mean = users[judged, None], shares.mean(0)
    windows = sliding_window_view(share, min(WINDOW, len(share)), axis=0)
    nearest = np.clip(np.arange(len(share)) - WINDOW // 2, 0, len(windows) - 1)
    baseline = np.median(windows, axis=2)[nearest]
    # The median of a rare emotion is often zero, against which one post would be a burst.
    expected = np.where(n * baseline < LEAST_EXCESS, np.maximum(baseline, mean), baseline)
    expected = expected.clip(1e-6, 1 - 1e-6)
    # The binomial deviance allows for the skew of small counts; shares vary less than yes-or-no answers.
    deviance = 2 * n * (special.rel_entr(share, expected) + special.rel_entr(1 - share, 1 - expected))
    z = np.sign(share - expected) * np.sqrt(ratio(deviance.clip(0) * mean * (1 - mean), shares.var(0), 0))
    # Ups and downs beyond sampling noise are usual too. Few intervals measure them poorly: err high.
    usual = np.median(np.abs(z), axis=0) / special.ndtri(0.75)
    z /= 1 + (usual - 1).clip(0) * (1 + 3 / np.sqrt(len(z)))
    change = np.abs(share - expected)
    z *= (change >= LEAST_CHANGE) & (change * n >= LEAST_EXCESS)
    return _Series(community, intervals[judged], users[judged], share, expected, z)


def _runs(series: _Series, bar: float) -> Iterator[Burst]:
    for k in np.flatnonzero((np.abs(series.z) > bar).any(axis=0)):
        for direction, z in (("up", series.z[:, k]), ("down", -series.z[:, k])):
            beyond = np.flatnonzero(z > bar)
            breaks = np.flatnonzero(np.diff(series.intervals[beyond]) > 1) + 1
            for run in filter(len, np.split(beyond, breaks)):
                peak = run[z[run].argmax()]
                yield Burst(
                    emotion=EMOTIONS[k],
                    community=series.community,
                    direction=direction,
                    first=int(series.intervals[run[0]]),
                    last=int(series.intervals[run[-1]]),
                    peak=int(series.intervals[peak]),
                    share=float(series.share[peak, k]),
                    baseline=float(series.baseline[peak, k]),
                    z=float(series.z[peak, k]),
                    users=int(series.users[peak]),
                )
