"""Results to stdout; progress and warnings to stderr."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import polars as pl
from tabulate import tabulate
from tqdm import tqdm

from graphsvc.plain import csv_text, flat, jsonable
from graphsvc.progress import Progress

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Users' text must not drive the terminal."""
    return CONTROL.sub(" ", text)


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
    if form == "json":
        print_json(frame)
    elif form == "csv":
        click.echo(csv_text(frame), nl=False)
    else:
        rows = [[_cell(cell) for cell in row] for row in flat(frame).iter_rows()]
        align = ["right" if dtype.is_numeric() else "left" for dtype in frame.dtypes] if rows else None
        click.echo(tabulate(rows, headers=frame.columns, disable_numparse=True, colalign=align))


def _cell(value: Any) -> str:
    plain = jsonable(value)
    if isinstance(plain, float):
        return f"{plain:.3f}" if plain == 0 or abs(plain) >= 0.0005 else f"{plain:.1e}"
    return "" if plain is None else printable(str(plain))


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar at a time, shown only on a terminal."""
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
