"""Least squares on a panel, for every emotion at once, with errors clustered by user and by interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import within
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import sparse, special

from graphsvc.analysis.panel import Floats, Integers, Panel, ratio

TOLERANCE = 1e-6
# A regressor is unidentified when the others leave less than this part of its variance.
COLLINEAR = 1e-6
# Shares vary by more than this; what is left below it is the solver's error.
NOISE = 1e-4


@dataclass(frozen=True)
class Contrast:
    """A slope, or a difference of slopes, per emotion: `value` (k,), NaN where the data do not identify it.

    The value is the sum over states of `weights` (n, k) times the outcome. `scores` (n, k) are the
    weights times the residuals, and their sums by cluster give the error.
    """

    value: Floats
    weights: Floats
    scores: Floats
    clusters: Sequence[sparse.csc_array]  # which states belong to each user, and to each interval

    def __sub__(self, other: Contrast) -> Contrast:
        return Contrast(
            self.value - other.value, self.weights - other.weights, self.scores - other.scores, self.clusters
        )

    def estimate(self) -> Estimate:
        user_sums, interval_sums = self._by_cluster(self.scores.T)
        by_user = (user_sums**2).sum(0)
        by_interval = np.maximum((interval_sums**2).sum(0), _newey_west(interval_sums))
        # A few hubs or busy intervals may hold most of the information: count clusters by what they hold.
        information = self._by_cluster(column**2 for column in self.weights.T)
        users, intervals = (ratio(part.sum(0) ** 2, (part**2).sum(0), 0) for part in information)
        by_user *= ratio(users, users - 1)
        by_interval *= ratio(intervals, intervals - 1)
        two_way = by_user + by_interval - np.einsum("nk,nk->k", self.scores, self.scores)
        error = np.sqrt(np.maximum.reduce([two_way, by_user, by_interval]))
        freedom = np.minimum(users, intervals) - 1
        known = np.isfinite(self.value) & (freedom >= 1) & (error > 0)
        return Estimate(*(np.where(known, part, np.nan) for part in (self.value, error, freedom)))

    def _by_cluster(self, columns: Iterable[Floats]) -> list[Floats]:
        """(clusters, k) sums of each kind. A column at a time, as SciPy would copy the whole array."""
        sums = [[member @ column for member in self.clusters] for column in columns]
        return [np.stack(kind).T for kind in zip(*sums, strict=True)]


@dataclass(frozen=True)
class Slope(Contrast):
    residuals: Floats  # (n, k)


@dataclass(frozen=True)
class Estimate:
    """Arrays (k,), NaN where nothing can be estimated."""

    value: Floats
    error: Floats
    freedom: Floats

    @cached_property
    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return special.stdtrit(self.freedom, 0.975) * self.error

    @property
    def p_above_zero(self) -> Floats:
        """One-sided; 1 where there is no estimate."""
        return np.nan_to_num(special.stdtr(self.freedom, -self.value / self.error), nan=1)

    @property
    def p(self) -> Floats:
        """Two-sided; 1 where there is no estimate."""
        return np.nan_to_num(2 * special.stdtr(self.freedom, -np.abs(self.value) / self.error), nan=1)

    def row(self, k: int) -> dict[str, Any]:
        value, margin = float(self.value[k]), float(self.margin[k])
        numbers = {"effect": value, "low": value - margin, "high": value + margin}
        return numbers if np.isfinite(value) else dict.fromkeys(numbers)


class Regression:
    """Regressions that allow for a level per user, and one per group and interval."""

    def __init__(self, panel: Panel, group: Integers) -> None:
        n = len(panel.user)
        intervals, interval = np.unique(panel.interval, return_inverse=True)
        _, cell = np.unique(
            group[panel.user].astype(np.int64) * len(intervals) + interval, return_inverse=True
        )
        self.cell = cell  # (n,), the same for the states of one group in one interval
        self.levels = np.stack([panel.user, cell]).astype(np.uint32)
        self.clusters = [
            sparse.csc_array((np.ones(n), label, np.arange(n + 1)), shape=(count, n))
            for label, count in ((panel.user, panel.users), (interval, len(intervals)))
        ]

    def centred(self, values: NDArray[np.floating]) -> Floats:
        """Take the levels out of (n, k) values. A row of NaN becomes 0: what the levels alone predict."""
        rows = np.flatnonzero(~np.isnan(values[:, 0]))
        out = np.zeros(values.shape, order="F")
        if len(rows):
            seen = np.asfortranarray(values.take(rows, axis=0), dtype=np.float64)
            seen -= seen.mean(0)
            options = within.LsmrOptions(tol=TOLERANCE)
            left = within.solve_batch(self.levels.take(rows, axis=1).T, seen, options=options).demeaned
            for column, target in zip(left.T, out.T, strict=True):
                if np.ptp(column) > NOISE:
                    target[rows] = column
        return out

    def slopes(
        self, outcome: Floats, regressors: Sequence[Floats], controls: Sequence[Floats]
    ) -> list[Slope]:
        """Fit column j of the outcome on column j of every other array, all of them centred already."""
        n, k = outcome.shape
        values = np.full((len(regressors), k), np.nan)
        weights, scores = np.zeros((2, len(regressors), k, n))
        residuals = np.empty((n, k), order="F")
        x = np.empty((len(regressors) + len(controls), n))
        for j in range(k):
            np.stack([column[:, j] for column in (*regressors, *controls)], out=x)
            gram = x @ x.T
            scale = ratio(np.ones(len(x)), np.sqrt(gram.diagonal()), 0)
            # The slight ridge makes the inverse exist, and leaves a large diagonal where it would not.
            inverse = np.linalg.inv(gram * np.outer(scale, scale) + COLLINEAR**2 * np.eye(len(x)))
            identified = inverse.diagonal() < 1 / COLLINEAR
            inverse *= np.outer(scale, scale)
            beta = inverse @ (x @ outcome[:, j])
            np.subtract(outcome[:, j], beta @ x, out=residuals[:, j])
            for r in np.flatnonzero(identified[: len(regressors)]):
                values[r, j] = beta[r]
                np.matmul(inverse[r], x, out=weights[r, j])
                np.multiply(weights[r, j], residuals[:, j], out=scores[r, j])
        return [
            Slope(v, w.T, s.T, self.clusters, residuals)
            for v, w, s in zip(values, weights, scores, strict=True)
        ]


def _newey_west(sums: Floats) -> Floats:
    """The variance of a total whose consecutive parts are correlated, as under a lasting shock."""
    width = round(len(sums) ** (1 / 3)) + 1
    windows = sliding_window_view(np.pad(sums, ((width, width), (0, 0))), width, axis=0)
    return (windows.sum(2) ** 2).sum(0) / width


def holm(p: Floats) -> Floats:
    """Holm's correction: rejecting where the result is below a level keeps any false alarm that rare."""
    order = np.argsort(p, axis=None)
    stepped = np.maximum.accumulate(p.ravel()[order] * np.arange(p.size, 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].reshape(p.shape)
