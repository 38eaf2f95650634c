"""Users whose emotion is echoed most, and users who echo most.

Each user's slope is shrunk towards the overall effect by empirical Bayes, so a user with a few lucky
intervals stays near it.
"""

from typing import Any

import numpy as np

from graphsvc.analysis.panel import Floats, Integers, group_sums, ratio
from graphsvc.analysis.study import Study

TOP = 10
LEAST_STATES = 5
# Users are taken to differ at least this much in slope, so that they can always be ranked.
LEAST_SPREAD = 0.02

Ranking = list[list[dict[str, Any]]]


def susceptible(study: Study) -> Ranking:
    """By the change in a user's own share per unit of their ties' mean share."""
    panel, x = study.panel, study.exposure
    states = np.bincount(panel.user[study.usable], minlength=panel.users)
    return _ranked(study, x * study.slope.residuals, x**2, states, np.ones(panel.users))


def influential(study: Study) -> Ranking:
    """By the summed change in their readers' shares per unit of a user's own share.

    That is the user's slope times their reach: the part of each reader's feed that they fill, summed.
    """
    panel, residuals = study.panel, study.slope.residuals
    response = np.zeros(residuals.shape)
    reach, squares = np.zeros((2, len(panel.user)))
    for rows, seen, links in study.feeds.in_blocks(panel, lag=1):
        part = ratio(np.ones(len(rows)), np.diff(links.indptr), 0)
        response[seen] = links.T @ (residuals[rows] * part[:, None])
        reach[seen], squares[seen] = links.T @ part, links.T @ part**2
    states = np.bincount(panel.user[reach > 0], minlength=panel.users)
    mean_reach = ratio(np.bincount(panel.user, reach, panel.users), panel.states, 0)
    own = study.outcome
    return _ranked(study, own * response, own**2 * squares[:, None], states, mean_reach)


def _ranked(study: Study, scores: Floats, information: Floats, states: Integers, scale: Floats) -> Ranking:
    """Per state, `scores` are a regressor times the residual, and `information` is its square."""
    panel, overall = study.panel, study.slope.estimate()
    users = np.flatnonzero(states >= LEAST_STATES)
    total, squares, held = (
        group_sums(panel.user, a, panel.users)[users] for a in (scores, scores**2, information)
    )
    ranking: Ranking = []
    for k, effect in enumerate(overall.value):
        ranking.append([])
        kept = held[:, k] > 0
        if not (np.isfinite(effect) and kept.any()):
            continue
        who, weight = users[kept], held[kept, k]
        gap = total[kept, k] / weight
        # A user's own residuals may be small by luck, so their error is never taken below the usual one.
        usual = squares[kept, k].sum() / weight.sum()
        variance = np.maximum(squares[kept, k], usual * weight) / weight**2
        spread = max(
            np.average(gap**2 - variance, weights=1 / (variance + np.median(variance)) ** 2), LEAST_SPREAD**2
        )
        # A normal prior would hide a lone exception, so a gap beyond any chance one is mostly kept.
        exceptional = 1 - ratio(2 * np.log(len(who) + 100) * variance, gap**2, 1)
        trust = np.maximum(spread / (spread + variance), exceptional)
        value = (effect + trust * gap) * scale[who]
        margin = 1.96 * np.sqrt(trust * variance + overall.error[k] ** 2) * scale[who]
        for i in np.argsort(-value, kind="stable")[:TOP]:
            bounds = {"low": float(value[i] - margin[i]), "high": float(value[i] + margin[i])}
            ranking[k].append(
                {"user": int(who[i]), "effect": float(value[i]), **bounds, "states": int(states[who[i]])}
            )
    return ranking
