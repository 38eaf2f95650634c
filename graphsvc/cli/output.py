"""Results to stdout; progress and warnings to stderr."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
import polars as pl
from tabulate import tabulate
from tqdm import tqdm

from graphsvc.cli.terminal import print_text, printable
from graphsvc.plain import csv_text, flat, jsonable
from graphsvc.progress import Progress


def print_json(value: Any) -> None:
    click.echo(_json(value))


def _json(value: Any) -> str:
    return json.dumps(jsonable(value), ensure_ascii=False, indent=2)


def print_result(value: Any, form: str | None, summary: str) -> None:
    """The value as JSON if that was asked for, and else the summary."""
    if form:
        print_json(value)
    else:
        click.echo(summary)


def print_table(frame: pl.DataFrame, form: str | None = None) -> None:
    print_text(table_text(frame, form))


def table_text(frame: pl.DataFrame, form: str | None) -> str:
    """`form` is "json", "csv", or None for people."""
    if form == "json":
        return _json(frame) + "\n"
    if form == "csv":
        return csv_text(frame)
    rows = [[_cell(cell) for cell in row] for row in flat(frame).iter_rows()]
    align = ["right" if dtype.is_numeric() else "left" for dtype in frame.dtypes] if rows else None
    headers = [printable(name) for name in frame.columns]
    return tabulate(rows, headers=headers, disable_numparse=True, colalign=align) + "\n"


def _cell(value: Any) -> str:
    plain = jsonable(value)
    if isinstance(plain, float):
        return f"{plain:.3f}" if plain == 0 or abs(plain) >= 0.0005 else f"{plain:.1e}"
    return "" if plain is None else printable(str(plain))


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
