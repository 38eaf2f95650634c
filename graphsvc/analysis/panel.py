"""Who showed which emotions when: the input of every analysis of shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Panel:
    """n states, sorted by user and then interval. An interval in which a user was silent has no row."""

    users: int  # every user index is below this; some users have ties and no state
    user: Integers  # (n,)
    interval: Integers  # (n,), consecutive intervals differ by one
    posts: Integers  # (n,), at least one
    shares: NDArray[np.floating]  # (n, k), without NaN

    @cached_property
    def states(self) -> Integers:
        """How many states each user has."""
        return np.bincount(self.user, minlength=self.users)

    @cached_property
    def time_order(self) -> Integers:
        """The rows, sorted by interval."""
        return np.argsort(self.interval, kind="stable")

    def earlier(self, lag: int) -> Integers:
        """For each state, the row of the same user's state `lag` intervals before, or -1."""
        key = (self.user.astype(np.int64) << 33) + self.interval
        rows = np.minimum(np.searchsorted(key, key - lag), len(key) - 1)
        return np.where(key[rows] == key - lag, rows, -1)


def group_sums(group: Integers, values: NDArray[np.floating], groups: int = 0) -> Floats:
    """Sum the rows of (n, k) values into (groups, k)."""
    return np.column_stack([np.bincount(group, column, groups) for column in values.T])


def ratio(above: NDArray[np.number], below: NDArray[np.number], otherwise: float = np.nan) -> Floats:
    """Divide where the divisor is positive."""
    out = np.full(np.broadcast_shapes(np.shape(above), np.shape(below)), otherwise, np.float64)
    return np.divide(above, below, out=out, where=below > 0)
