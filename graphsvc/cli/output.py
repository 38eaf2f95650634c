"""Results to stdout; progress and warnings to stderr."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import MAXYEAR, MINYEAR
from typing import Any

import click
import polars as pl

from graphsvc.cli.terminal import print_text, printable
from graphsvc.errors import QueryError
from graphsvc.plain import csv_text, flat, jsonable
from graphsvc.progress import Progress


def print_json(value: Any) -> None:
    click.echo(json.dumps(jsonable(value), ensure_ascii=False, indent=2))


def print_result(value: Any, form: str | None, summary: str) -> None:
    """The value as JSON if that was asked for, and else the summary."""
    if form:
        print_json(value)
    else:
        click.echo(summary)


def print_table(frame: pl.DataFrame, form: str | None = None) -> None:
    """`form` is "json", "csv", or None for people."""
    years = (column.dt.year() for column in frame.select(pl.col(pl.Datetime)))
    if not all(year.is_between(MINYEAR, MAXYEAR).all() for year in years):
        raise QueryError(f"The result holds a time outside the years {MINYEAR} to {MAXYEAR}.")
    if form == "json":
        print_json(frame)
    elif form == "csv":
        print_text(csv_text(frame))
    else:
        from tabulate import tabulate

        rows = [[_cell(cell) for cell in row] for row in flat(frame).iter_rows()]
        align = ["right" if dtype.is_numeric() else "left" for dtype in frame.dtypes] if rows else None
        headers = [printable(name) for name in frame.columns]
        click.echo(tabulate(rows, headers=headers, disable_numparse=True, colalign=align))


def _cell(value: Any) -> str:
    plain = jsonable(value)
    if isinstance(plain, float):
        return f"{plain:.3f}" if plain == 0 or abs(plain) >= 0.0005 else f"{plain:.1e}"
    return "" if plain is None else printable(str(plain))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar at a time, shown only on a terminal."""
    from tqdm import tqdm

    with tqdm(disable=None, leave=False, unit="", unit_scale=True) as bar:

        def show(stage: str, done: int, total: int | None) -> None:
            if bar.disable:
                return
            if bar.desc != stage:
                bar.set_description_str(stage, refresh=False)
                bar.total = total
                bar.reset()
            bar.update(done - bar.n)

        yield show
