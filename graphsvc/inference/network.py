"""The input and output that every method of state inference shares."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ALWAYS = np.iinfo(np.int32).min


@dataclass(frozen=True)
class Ties:
    """Directed ties between users, one per source, target and type, without self-loops."""

    source: NDArray[np.int32]
    target: NDArray[np.int32]
    type: NDArray[np.int8]  # index into EDGE_TYPES
    weight: NDArray[np.float32]  # summed over the interactions
    since: NDArray[np.int32]  # interval of the first interaction; ALWAYS when undated


@dataclass(frozen=True)
class StateNetwork:
    """n states with k yes-or-no labels each, sorted by user and then interval."""

    users: int  # every user index is below this; some users have ties and no state
    user: NDArray[np.int32]  # (n,)
    interval: NDArray[np.int32]  # (n,), consecutive intervals differ by one
    posts: NDArray[np.int32]  # (n,), own posts with a score or a label; 0 where there is none
    text: NDArray[np.float32]  # (n, k), probability from text alone that the label holds; NaN without text
    known: NDArray[np.int8]  # (n, k), given labels: 1 yes, 0 no, -1 unknown
    ties: Ties
    # (users,), a hash of each user's id. Keeps the training sample steady when new users shift indexes.
    keys: NDArray[np.uint64] | None = None

    def select(self, rows: Array) -> StateNetwork:
        """Some of the states, by a mask or ascending rows, with all users and ties."""
        names = "user", "interval", "posts", "text", "known"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})


@dataclass(frozen=True)
class Estimate:
    """Marginals of a StateNetwork. Known labels come back as exactly 0 or 1."""

    marginals: NDArray[np.float32]  # (n, k)
    converged: bool
    sweeps: int
    parameters: dict[str, Any]  # what was learned: small, and fit for JSON
