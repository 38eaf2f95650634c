"""Reads the inputs of the states in a range of intervals, and writes back those that have changed.

An incremental run summarises posts again only where the log of changes says so, and takes every other state's
inputs from the stored State. It then solves as a full run does, which is cheap, so no error builds up.
"""

from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphsvc.pipeline import changes, states
from graphsvc.pipeline.intervals import Clock
from graphsvc.store import Reader, Writer
from graphsvc.store.reader import EARLIEST, LATEST
from graphsvc.vocabulary import EMOTIONS, TEXT_EVIDENCE

# A State whose inputs stand is written again once one of its marginals is off by more than this.
TOLERANCE = 0.005
READ_POSTS = 1_500_000
CELL = ["user", "interval"]
STORED_COLUMNS = ("user", "start", "posts", "given", *TEXT_EVIDENCE, *EMOTIONS)


@dataclass(frozen=True)
class Span:
    """The intervals from `low` up to `high`. None leaves that end open."""

    clock: Clock
    low: int | None = None
    high: int | None = None

    def holds(self, interval: pl.Expr) -> pl.Expr:
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return interval.is_between(low, high, closed="left")

    def posts(self, reader: Reader, *columns: str) -> pl.DataFrame:
        found = reader.posts(*columns, **self._times())
        return found.filter(self.holds(self.clock.index(pl.col("time"))))

    def summary(self, reader: Reader, incremental: bool) -> pl.DataFrame:
        """As `states.summarise`. If incremental, unchanged states have only inputs, and their marginals."""
        if not incremental:
            return states.summarise(self.posts(reader, *states.POST_COLUMNS), self.clock)
        cells = self.changed_cells(reader)
        stored = states.summary_of(reader.states(*STORED_COLUMNS, **self._times()), self.clock)
        kept = stored.filter(self.holds(pl.col("interval"))).join(cells, on=CELL, how="anti")
        fresh = states.summarise(self._posts_in(reader, cells), self.clock).join(cells, on=CELL, how="semi")
        return pl.concat([fresh, kept.drop("start", "given")], how="diagonal_relaxed").sort(CELL)

    def changed_cells(self, reader: Reader) -> pl.DataFrame:
        """Each `user` and `interval` in which a post came, changed or went."""
        cells = changes.changed_posts(reader, **self._times()).select(
            "user", interval=self.clock.index(pl.col("time"))
        )
        return cells.filter(self.holds(pl.col("interval"))).unique()

    def write_changes(
        self, writer: Writer, summary: pl.DataFrame, marginals: NDArray[np.floating], run: str
    ) -> int:
        """Bring the stored States up to an incremental summary, except for NEXT. Returns how many changed."""
        stored = summary.select(EMOTIONS).to_numpy()
        fresh = np.isnan(stored[:, 0])
        moved = np.abs(marginals - stored).max(axis=1) > TOLERANCE
        gone = self.changed_cells(writer).join(summary, on=CELL, how="anti")
        writer.remove_nodes("State", gone.select(states.state_id(self.clock)).to_series())

        def rows(mask: NDArray[np.bool_]) -> pl.DataFrame:
            return states.state_rows(summary.filter(mask), marginals[mask], self.clock, run)

        writer.put_nodes("State", rows(fresh))
        writer.update_nodes("State", rows(moved).select("id", "run", *EMOTIONS))
        return int(fresh.sum() + moved.sum())

    @property
    def _slack(self) -> timedelta:
        """When the clocks go back, an interval that follows them can resume after the next has begun."""
        return timedelta(hours=2 if self.clock.zone != "UTC" and self.clock.minutes > 60 else 0)

    def _times(self) -> dict[str, Any]:
        return {
            "start": EARLIEST if self.low is None else self.clock.start_of(self.low),
            "end": LATEST if self.high is None else self.clock.start_of(self.high) + self._slack,
        }

    def _posts_in(self, reader: Reader, cells: pl.DataFrame) -> pl.DataFrame:
        """One range of time for each run of a user's consecutive intervals."""
        interval = pl.col("interval")
        streak = interval - pl.int_range(pl.len())
        ranges = (
            cells.sort(CELL)
            .group_by("user", streak.alias("streak"))
            .agg(low=interval.min(), high=interval.max() + 1)
            .select(
                author="user",
                since=self.clock.start(pl.col("low")),
                until=self.clock.start(pl.col("high")) + self._slack,
            )
        )
        return reader.find("runs.posts_within", "Post", states.POST_COLUMNS, ranges).unique("id")


def spans_between(clock: Clock, cuts: list[int]) -> list[Span]:
    return [Span(clock, low, high) for low, high in pairwise([None, *cuts, None])]


def whole_summary(reader: Reader, clock: Clock, incremental: bool) -> pl.DataFrame:
    """`Span.summary` of all time. It reads a span at a time, as posts take more memory than their states."""
    if reader.count("Post") <= READ_POSTS:
        return Span(clock).summary(reader, incremental)
    firsts = reader.posts("time").sort("time").gather_every(READ_POSTS, READ_POSTS)
    cuts = sorted({clock.index_of(time) for time in firsts["time"]})
    return pl.concat(span.summary(reader, incremental) for span in spans_between(clock, cuts)).sort(CELL)
