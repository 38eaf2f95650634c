"""What is shown beside a contagion verdict. None of it changes the verdict."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from graphsvc.analysis.contagion import LEAST, LEVEL
from graphsvc.analysis.exposure import tie_feeds
from graphsvc.analysis.hops import similarity_by_hops
from graphsvc.analysis.influence import influential, susceptible
from graphsvc.analysis.regression import holm
from graphsvc.analysis.study import Study
from graphsvc.progress import Progress, silent
from graphsvc.vocabulary import EDGE_TYPES, EMOTIONS

EACH = range(len(EMOTIONS))


def details(study: Study, progress: Progress = silent) -> list[dict[str, Any]]:
    """The further keys of each emotion's result."""
    parts: dict[str, Callable[[Study], list[Any]]] = {
        "placebos": placebos,
        "edge_types": edge_types,
        "followed_by": followed_by,
        "hops": lambda study: similarity_by_hops(study.panel, study.graph),
        "influential": influential,
        "susceptible": susceptible,
    }
    found = {}
    for done, (name, part) in enumerate(parts.items()):
        progress("contagion details", done, len(parts))
        found[name] = part(study)
    return [{name: rows[k] for name, rows in found.items()} for k in EACH]


def placebos(study: Study) -> list[dict[str, Any]]:
    """The effect of the ties' next interval, and of their shares shuffled over their own states."""
    panel = study.panel
    order = np.argsort(panel.user + np.random.default_rng(0).random(len(panel.user)), kind="stable")
    dealt = study.feeds.exposure(dataclasses.replace(panel, shares=panel.shares.take(order, axis=0)), lag=1)
    shuffled = study.fit(study.regression.centred(dealt))[0].estimate()
    future = study.fit(study.exposure_at(lag=-1))[0].estimate()
    return [{"future": future.row(k), "shuffled": shuffled.row(k)} for k in EACH]


def edge_types(study: Study) -> list[list[dict[str, Any]]]:
    """The effect through each type of tie, with the other types held equal."""
    kinds = np.unique(study.ties.type).tolist()
    if len(kinds) == 1 and (states := int(study.usable.sum())) >= LEAST["states"]:
        only = study.slope.estimate()
        return [[{"type": EDGE_TYPES[kinds[0]], "states": states} | only.row(k)] for k in EACH]
    names, exposures = [], []
    for kind in kinds:
        exposure = tie_feeds(study.panel, study.ties, kind).exposure(study.panel, lag=1)
        states = int(np.count_nonzero(~np.isnan(exposure[:, 0])))
        if states >= LEAST["states"]:
            names.append({"type": EDGE_TYPES[kind], "states": states})
            exposures.append(study.regression.centred(exposure))
    estimates = [slope.estimate() for slope in study.fit(*exposures)]
    return [[name | found.row(k) for name, found in zip(names, estimates, strict=True)] for k in EACH]


def followed_by(study: Study) -> list[list[dict[str, Any]]]:
    """For each emotion among ties, its effect on each of the user's own, given their past of both."""
    estimates = []
    past = np.empty_like(study.outcome)
    for k in EACH:
        exposure = np.broadcast_to(study.exposure[:, k, None], past.shape)
        past[:] = study.own_past[0][:, k, None]
        past[:, k] = 0  # for emotion k itself, this is a control already
        (slope,) = study.regression.slopes(study.outcome, [exposure], [*study.own_past, past])
        estimates.append(slope.estimate())
    clear = holm(np.stack([estimate.p for estimate in estimates])) < LEVEL
    return [
        [{"emotion": EMOTIONS[j], **estimates[k].row(j), "clear": bool(clear[k, j])} for j in EACH]
        for k in EACH
    ]
