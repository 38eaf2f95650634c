from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from graphsvc.cli import options
from graphsvc.cli.terminal import print_text, warn
from graphsvc.vocabulary import EMOTIONS

if TYPE_CHECKING:
    import polars as pl

    from graphsvc.text.model import TextModel

Counts = Counter[str | None]  # posts by why they were not scored

CHUNK = 20_000  # rows scored between writes
SHOWN = 50


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--text-model",
    default="default",
    metavar="NAME",
    help='"default", "fast", a folder, or a Hugging Face name.',
)
@options.table
@options.table_form
def command(
    file: Path, text_model: str, mapping: dict[str, str], encoding: str | None, form: str | None
) -> None:
    """Score the `text` column of a table, without a graph.

    With --csv or --json, prints a row for each row of FILE: its id (or else its number), six emotion
    probabilities, labels, polarity and intensity. These are empty for a post that has no text or is in a
    language that the model does not know. Without either, shows the first 50 rows.
    """
    from graphsvc import text
    from graphsvc.readers import read_table

    model = text.load_model(text_model)
    tables = read_table(file, ["text"], ["id", "lang"], mapping, encoding)
    parts = (part for table in tables for part in table.iter_slices(CHUNK))
    counts = _print_all(parts, model, form) if form else _print_first(parts, model)
    foreign, empty = counts["language"], counts["empty"]
    if advice := text.language_advice(foreign, counts.total() - empty, model):
        warn(advice)
    elif foreign or empty:
        warn(f"Posts not scored: {foreign:,} in another language, {empty:,} without text.")


def _print_all(parts: Iterator[pl.DataFrame], model: TextModel, form: str) -> Counts:
    from graphsvc.cli.output import progress_bars
    from graphsvc.plain import csv_text

    counts: Counts = Counter()
    with progress_bars() as progress:
        for posts in parts:
            done = counts.total()
            progress("scoring posts", done, None)
            rows = _scored(posts, model, counts)
            if form == "csv":
                print_text(csv_text(rows, header=not done))
            else:
                print_text((",\n" if done else "[\n") + rows.write_ndjson().rstrip().replace("\n", ",\n"))
    if form == "json":
        click.echo("\n]")
    return counts


def _print_first(parts: Iterator[pl.DataFrame], model: TextModel) -> Counts:
    import polars as pl

    from graphsvc.cli.output import print_table

    posts = next(parts)
    while posts.height <= SHOWN and (part := next(parts, None)) is not None:
        posts = pl.concat([posts, part], how="diagonal")
    shown = posts.head(SHOWN)
    counts: Counts = Counter()
    print_table(_scored(shown, model, counts).with_columns(shown["text"].str.head(40)))
    if posts.height > SHOWN:
        click.echo(f"\nThese are the first {SHOWN} rows. Add --csv or --json for all.")
    return counts


def _scored(posts: pl.DataFrame, model: TextModel, counts: Counts) -> pl.DataFrame:
    """The rows to print. They are numbered on from those in `counts`, and added to it."""
    import polars as pl

    from graphsvc import text

    scores = text.score(posts["text"], model, posts.get_column("lang", default=None))
    numbers = pl.int_range(posts.height, eager=True) + counts.total() + 1
    counts.update(dict(scores["skipped"].value_counts().rows()))
    ids = posts.get_column("id", default=numbers.cast(pl.String)).alias("id")
    others = [f"p_{label}" for label in model.card.thresholds if label not in EMOTIONS]
    rows = scores.select(ids, *EMOTIONS, "labels", "polarity", "intensity", *others)
    return rows.with_columns(pl.col(pl.Float64).round(6))
