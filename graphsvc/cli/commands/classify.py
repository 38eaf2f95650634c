import json
from itertools import islice
from pathlib import Path

import click

from graphsvc.cli import options
from graphsvc.cli.terminal import print_text, warn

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
    import polars as pl

    from graphsvc import text
    from graphsvc.cli.output import print_table, progress_bars
    from graphsvc.plain import csv_text
    from graphsvc.readers import read_table
    from graphsvc.vocabulary import EMOTIONS

    model = text.load_model(text_model)
    others = [f"p_{label}" for label in model.card.thresholds if label not in EMOTIONS]
    done = foreign = empty = 0
    with progress_bars() as progress:
        tables = read_table(file, ["text"], ["id", "lang"], mapping, encoding)
        parts = (part for table in tables for part in table.iter_slices(CHUNK))
        for posts in parts:
            progress("scoring posts", done, None)
            if form is None:
                posts = pl.concat([posts, *islice(parts, SHOWN // len(posts))], how="diagonal")
                more, posts = len(posts) > SHOWN, posts.head(SHOWN)
            scores = text.score(posts["text"], model, posts.get_column("lang", default=None))
            numbers = pl.int_range(done + 1, done + 1 + len(posts), eager=True).cast(pl.String)
            ids = posts.get_column("id", default=numbers).alias("id")
            rows = scores.select(ids, *EMOTIONS, "labels", "polarity", "intensity", *others)
            rows = rows.with_columns(pl.col(pl.Float64).round(6))
            if form == "csv":
                print_text(csv_text(rows, header=not done))
            elif form == "json":
                listed = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows.iter_rows(named=True))
                click.echo((",\n" if done else "[\n") + listed, nl=False)
            done += len(rows)
            foreign += len(scores.filter(skipped="language"))
            empty += len(scores.filter(skipped="empty"))
            if form is None:
                print_table(rows.with_columns(posts["text"].str.head(40)))
                if more:
                    click.echo(f"\nThese are the first {SHOWN} rows. Add --csv or --json for all.")
                break
    if form == "json":
        click.echo("\n]")
    if advice := text.language_advice(foreign, done - empty, model):
        warn(advice)
    elif foreign or empty:
        warn(f"Posts not scored: {foreign:,} in another language, {empty:,} without text.")
