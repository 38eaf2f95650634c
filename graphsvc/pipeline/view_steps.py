"""A chart has room for only so many points, so neighbouring intervals are merged into steps."""

import math

import polars as pl

from graphsvc.pipeline.intervals import Clock
from graphsvc.vocabulary import EMOTIONS


def step_width(intervals: pl.Series, most: int) -> int:
    """How many intervals make a step. Empty steps are not counted, so a stray date coarsens nothing."""
    distinct = intervals.unique()
    width = max(1, math.ceil(len(distinct) / most))
    while (distinct // width).n_unique() > most:
        width = math.ceil(width * 1.2)
    return width


def step_times(clock: Clock, width: int) -> dict[str, pl.Expr]:
    """The `start` and `end` of each `step`."""
    first = pl.col("step") * width
    return {"start": clock.start(first), "end": clock.start(first + width)}


def as_rows(*columns: str | pl.Expr) -> pl.Expr:
    """A compact row for JSON: these whole numbers, then the six shares in thousandths."""
    return pl.concat_list(*columns, (pl.col(EMOTIONS) * 1000).round().cast(pl.Int64))
