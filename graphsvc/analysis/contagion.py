"""Does an emotion among a user's ties predict the user's own, one interval later?

An emotion "spreads" only if three tests agree. The effect is above zero, given the user's own past, the
user's level, and the level of their community in each interval. Ties predict more than two-hop non-ties,
who share the user's circle but are not seen. And earlier exposure predicts more than simultaneous
exposure: a mood that two users merely share, however long it lasts, makes them most alike at the same time.
"""

from functools import cached_property
from typing import Any

import numpy as np

from graphsvc.analysis.communities import find_communities, large_only, undirected
from graphsvc.analysis.exposure import tie_feeds, two_hop_feeds
from graphsvc.analysis.panel import Floats, Integers, Panel, ratio
from graphsvc.analysis.regression import NOISE, Estimate, Regression, Slope, holm
from graphsvc.inference.network import Ties
from graphsvc.vocabulary import EMOTIONS

LEVEL = 0.05
# Smaller communities are pooled: a level of their own in each interval would absorb the exposure itself.
SMALLEST_COMMUNITY = 10
# No verdict on fewer states, users or intervals with an earlier exposure.
LEAST = {"states": 200, "users": 10, "intervals": 5}
# A failed test whose 95% interval reaches further than this to either side had no fair chance.
WIDEST_MARGIN = 0.15
VERDICTS = {True: "spreads", False: "no evidence", None: "cannot tell"}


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
        self.outcome = self.regression.centred(panel.shares.astype(np.float64))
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
        cell = self.regression.levels[:, 1]
        size = np.bincount(cell)[cell]
        echo = self.feeds.echo(self.panel, lag, self.group, cell) * ratio(size, size - 1, 0)
        present = (own >= 0) & ~np.isnan(raw[:, 0])
        exposure += (echo[own] * present)[:, None] * self.outcome[own] * exposure.any(0)
        return exposure

    @cached_property
    def slope(self) -> Slope:
        return self.fit(self.exposure)[0]

    def naive(self) -> Estimate:
        """Own share on earlier exposure, with no control at all."""
        x, y = np.zeros_like(self.exposure), np.zeros_like(self.exposure)
        for out, values in ((x, self.raw_exposure), (y, self.panel.shares)) if self.usable.any() else ():
            for j, column in enumerate(values[self.usable].T):
                out[self.usable, j] = (column - column.mean()) * (np.ptp(column) > NOISE)
        return self.regression.slopes(y, [x], [])[0].estimate()

    def gates(self) -> tuple[Estimate, Estimate]:
        """Ties' slope less two-hop non-ties'; and ties' slope less their slope in the same interval."""
        non_ties = two_hop_feeds(self.panel, self.graph, like=self.feeds)
        # Only where ties were seen too, so that both slopes describe the same states.
        unseen = np.where(self.usable[:, None], non_ties.exposure(self.panel, lag=1), np.nan)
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
            "usable_users": len(np.unique(panel.user[self.usable])),
            "usable_intervals": len(np.unique(panel.interval[self.usable])),
            "ties": int(self.feeds.starts.nnz),
            "communities": len(np.unique(self.group[self.group >= 0])),
        }


def _own_past(panel: Panel) -> list[Floats]:
    """The user's shares one interval earlier, and in their last state before that; NaN if none."""
    previous = panel.earlier(1)
    before = np.where(previous >= 0, previous, np.arange(len(previous))) - 1
    before[panel.user[before] != panel.user] = -1
    return [np.where(rows[:, None] >= 0, panel.shares[rows], np.nan) for rows in (previous, before)]


def headline(study: Study) -> dict[str, Any]:
    """The effect, the tests and the verdict for each emotion."""
    data = study.data()
    effect, naive = study.slope.estimate(), study.naive()
    two_hops, timing = study.gates()
    # Two-sided for the effect, so that it never passes while its interval holds zero.
    tests = np.stack([2 * effect.p_above_zero, two_hops.p_above_zero, timing.p_above_zero])
    shortfall = _shortfall(data)
    p = np.ones(len(EMOTIONS)) if shortfall else holm(tests.max(0))
    bar = LEVEL / max(int((p >= LEVEL).sum()), 1)  # where Holm's steps stopped
    margins = np.stack([effect.margin, two_hops.margin, timing.margin])
    shadows = _shadows(study, effect, passed=p < LEVEL)
    emotions = []
    for k, emotion in enumerate(EMOTIONS):
        if shortfall:
            spreads, reason = None, shortfall
        elif np.ptp(study.panel.shares[:, k]) == 0:
            spreads, reason = None, f"The share of {emotion} never varies."
        elif k in shadows:
            spreads, reason = shadows[k]
        else:
            spreads, reason = _verdict(emotion, (tests[:, k] >= bar) & (p[k] >= LEVEL), margins[:, k])
        emotions.append(
            {
                "emotion": emotion,
                **effect.row(k),
                "spreads": spreads,
                "verdict": VERDICTS[spreads],
                "reason": reason,
                "p": float(p[k]),
                "naive": naive.row(k),
                "beyond_two_hops": two_hops.row(k),
                "beyond_same_time": timing.row(k),
            }
        )
    return {"summary": shortfall or _summary(emotions), "data": data, "emotions": emotions}


def _shadows(study: Study, effect: Estimate, passed: np.ndarray) -> dict[int, tuple[bool | None, str]]:
    """Verdicts for the emotions that pass only by going with a stronger one.

    A text model reads some anger as disgust, for one. An effect of an emotion's own stays whole when the
    stronger emotions are held equal, while a borrowed one mostly goes.
    """
    kept: list[int] = []
    shadows: dict[int, tuple[bool | None, str]] = {}
    for k in sorted(np.flatnonzero(passed).tolist(), key=lambda k: -effect.value[k] / effect.error[k]):
        own = study.apart_from(k, kept)
        # Without an estimate it is fixed by the others, so no one of them is more real than it is.
        if not kept or np.isnan(own.value[0]) or own.value[0] > max(own.margin[0], effect.value[k] / 2):
            kept.append(k)
            continue
        name, stronger = EMOTIONS[k], _listed([EMOTIONS[j] for j in kept])
        shadows[k] = (
            False if own.margin[0] <= WIDEST_MARGIN else None,
            f"{name.capitalize()} passes the three tests, but keeps no clear effect of its own once "
            f"{stronger} is allowed for. Their shares rise and fall with each other.",
        )
    return shadows


def _shortfall(data: dict[str, int]) -> str | None:
    if all(data[f"usable_{what}"] >= least for what, least in LEAST.items()):
        return None
    sizes = "{:,} states, {:,} users and {:,} intervals"
    return (
        "Too little data to tell whether emotions spread. Posts that follow a tie's post by one interval "
        f"cover {sizes.format(*(data[f'usable_{what}'] for what in LEAST))}; "
        f"the test needs at least {sizes.format(*LEAST.values())}."
    )


def _verdict(emotion: str, failed: np.ndarray, margins: Floats) -> tuple[bool | None, str]:
    """`failed` and `margins` are in the order: effect, two hops, timing."""
    predicts = f"{emotion.capitalize()} among ties is associated with more {emotion} one interval later"
    if not failed.any():
        return True, f"{predicts}, beyond the user's own past, shared news and shared circles."
    decisive = failed & (margins <= WIDEST_MARGIN)
    if decisive[0]:
        return False, (
            f"Once own past, homophily and shared news are allowed for, {emotion} among ties is not "
            f"clearly associated with more {emotion} one interval later."
        )
    if np.isnan(margins[0]):
        return (
            None,
            f"Exposure to {emotion} hardly varies within communities, so it cannot be told from news.",
        )
    if failed[0]:
        return None, f"Too little data: the effect of {emotion} among ties is too uncertain to judge."
    if decisive[1]:
        return False, f"{predicts}, but not clearly more than among two-hop non-ties, as in a shared circle."
    if decisive[2]:
        return False, (
            f"{predicts}, but not clearly more than in the same interval. That fits a shared mood, or "
            "spread that is faster than one interval."
        )
    return None, f"{predicts}, but there is too little data to tell that from a shared circle or mood."


def _summary(emotions: list[dict[str, Any]]) -> str:
    sentences = {
        True: "The pattern that contagion would leave shows for {} (an association, not proof of cause).",
        False: "There is no evidence of spread for {}.",
        None: "The data cannot tell for {}.",
    }
    said = []
    for spreads, sentence in sentences.items():
        if names := [row["emotion"] for row in emotions if row["spreads"] is spreads]:
            said.append(sentence.format(_listed(names)))
    return " ".join(said)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
