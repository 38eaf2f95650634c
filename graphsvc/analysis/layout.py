"""Places groups of users on a plane, as discs that do not overlap."""

import numpy as np

from graphsvc.analysis.panel import Floats

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
CANDIDATES = 3000
WIDE = 1.5  # as a screen is


def spiral(count: int) -> Floats:
    """(count, 2) points that fill a disc of radius sqrt(count) evenly, from its centre outwards."""
    index = np.arange(count)
    angle = index * GOLDEN_ANGLE
    return np.sqrt(index + 0.5 * (count > 1))[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def pack(radius: Floats, ties: Floats) -> Floats:
    """The centres (n, 2) of discs. Each in turn takes the free place nearest to those it is tied to."""
    centres = np.zeros((len(radius), 2))
    # Discs of twice the radius, laid side by side, could not cover these, so one is always free.
    reach = 1.2 * np.sqrt(((radius + radius.max(initial=0)) ** 2).sum())
    places = spiral(CANDIDATES) * reach / np.sqrt(CANDIDATES)
    off_centre = np.hypot(places[:, 0] / WIDE, places[:, 1] * WIDE)
    distances = np.zeros((CANDIDATES, len(radius)))
    for disc in range(len(radius)):
        before, pull = distances[:, :disc], ties[disc, :disc]
        cost = off_centre + before @ pull / max(pull.sum(), 1)
        free = (before >= radius[:disc] + radius[disc]).all(axis=1)
        centres[disc] = places[np.where(free, cost, np.inf).argmin()]
        distances[:, disc] = np.linalg.norm(places - centres[disc], axis=1)
    return centres
