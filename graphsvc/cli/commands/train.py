from pathlib import Path

import click
from click.core import ParameterSource

from graphsvc.cli import options
from graphsvc.cli.terminal import warn

KINDS = ("linear", "fed", "ensemble", "emotion-topic", "emotion-term")
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", nargs=-1, type=FILE, metavar="[FILE]...")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    default="graphsvc-model",
    metavar="FOLDER",
    help="Where to save the model.",
)
@click.option("--force", is_flag=True, help="Replace a model that is already there.")
@click.option("--kind", type=click.Choice(KINDS), default="linear", help="The method.")
@click.option("--test", multiple=True, type=FILE, help="Measure on this file, not on a fifth of the posts.")
@click.option(
    "--language",
    "languages",
    multiple=True,
    metavar="CODE",
    help="The posts' language, as tr. Detected if left out.",
)
@click.option(
    "--hashtags", is_flag=True, help="Take labels from emotion hashtags such as #angry, and remove these."
)
@click.option(
    "--hashtag",
    multiple=True,
    callback=options.pairs,
    metavar="TAG=LABEL",
    help="Likewise for a hashtag of your own.",
)
@click.option("--stem", is_flag=True, help="Reduce words to their stems.")
@click.option("--stop-words", is_flag=True, help="Leave out the language's commonest words.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    callback=options.pairs,
    metavar="KEY=VALUE",
    help="A setting of the kind.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides which posts are held out.")
@options.table
@options.db
@options.table_form
def command(
    files: tuple[Path, ...],
    output: Path,
    force: bool,
    kind: str,
    test: tuple[Path, ...],
    languages: tuple[str, ...],
    hashtags: bool,
    hashtag: dict[str, str],
    stem: bool,
    stop_words: bool,
    settings: dict[str, str],
    seed: int,
    mapping: dict[str, str],
    encoding: str | None,
    db: str,
    form: str | None,
) -> None:
    """Fit a text model to your own labelled posts, in any language.

    Each FILE is a table with the columns `text` and `labels` (several joined by `;`). Without a FILE, the
    labelled posts of the graph are used. Prints scores on held-out posts, and saves a model for --text-model.
    """
    import polars as pl

    from graphsvc.cli.output import print_json, print_table, progress_bars
    from graphsvc.pipeline import train as job
    from graphsvc.text.hashtags import EMOTION_TAGS
    from graphsvc.text.language import codes
    from graphsvc.text.model import Options
    from graphsvc.text.training import train

    if files and click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE:
        raise click.UsageError("Give either files or --db, not both.")
    job.check_folder(output, force)
    tags = (EMOTION_TAGS if hashtags else {}) | hashtag
    posts = job.read_labelled(files, mapping, tags, encoding) if files else job.read_graph(db, tags)
    held_out = job.read_labelled(test, mapping, tags, encoding) if test else None
    named = tuple(codes(pl.Series(languages, dtype=pl.String)).drop_nulls())
    with progress_bars() as progress:
        trained = train(
            posts, kind, Options(named, stem, stop_words, seed, settings=settings), held_out, progress
        )
    model = trained.model
    job.save(model, output)
    for message in trained.warnings:
        warn(message)
    if form == "json":
        facts = {name: getattr(trained, name) for name in ("posts", "held_out", "scores", "polarity_r")}
        print_json({"model": model.id, "folder": output, "languages": model.languages, **facts})
        return
    if form:
        print_table(trained.scores, form)
        return
    click.echo(
        f"Trained on {trained.posts:,} posts ({', '.join(model.languages) or 'any language'}). "
        f"Scores on {trained.held_out:,} held-out posts:\n"
    )
    print_table(trained.scores)
    if trained.polarity_r is not None:
        click.echo(f"\nPolarity: Pearson r = {trained.polarity_r:.3f}")
    click.echo(f"\nSaved. Use it with: --text-model {output}")
