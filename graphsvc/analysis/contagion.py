"""Does an emotion among a user's ties predict the user's own, one interval later?

An emotion "spreads" only if three tests agree. The effect is above zero, given the user's own past, the
user's level, and the level of their community in each interval. Ties predict more than two-hop non-ties,
who share the user's circle but are not seen. And earlier exposure predicts more than simultaneous
exposure: a mood that two users merely share, however long it lasts, makes them most alike at the same time.
"""

from typing import Any

import numpy as np

from graphsvc.analysis.panel import Floats
from graphsvc.analysis.regression import Estimate, holm
from graphsvc.analysis.study import Study
from graphsvc.vocabulary import EMOTIONS

LEVEL = 0.05
# No verdict on fewer states, users or intervals with an earlier exposure.
LEAST = {"states": 200, "users": 10, "intervals": 5}
# A failed test whose 95% interval reaches further than this to either side had no fair chance.
WIDEST_MARGIN = 0.15
VERDICTS = {True: "spreads", False: "no evidence", None: "cannot tell"}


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
