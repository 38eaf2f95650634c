from typing import TYPE_CHECKING

import click

import graphsvc
from graphsvc.cli import options
from graphsvc.cli.terminal import printable

if TYPE_CHECKING:
    import polars as pl


@click.command("topics")
@click.option("--emotion", help="List the topics by this emotion.")
@click.option("--topic", metavar="ID", help="Show this topic's posts.")
@click.option("--limit", type=click.IntRange(1), help="The most rows to show.")
@click.option("--count", type=int, help="How many topics to look for; 0 to go by the number of posts.")
@click.option("--method", type=click.Choice(["emotion-topic", "published", "lda"]), help="The topic model.")
@click.option("--seed", type=int, help="Another seed gives somewhat different topics.")
@options.db
@options.table_form
def command(
    emotion: str | None,
    topic: str | None,
    limit: int | None,
    count: int | None,
    method: str | None,
    seed: int | None,
    db: str,
    form: str | None,
) -> None:
    """Say what people are angry, afraid or glad about.

    Topics are stored in the graph, and found again when its posts or these settings change. A setting left
    out keeps its last value.
    """
    import polars as pl

    from graphsvc.cli import output
    from graphsvc.text.lexicon import emotion_named

    emotion = None if emotion is None else emotion_named(emotion)
    if topic is not None and (count, method, seed) != (None, None, None):
        raise click.UsageError("--topic shows a stored topic, so it takes no --count, --method or --seed.")
    with graphsvc.open(db, create=False) as graph:
        if topic is not None:
            posts = graph.topic_posts(topic, emotion, limit or 10)
            brief = ["time", "user", emotion, "text"] if emotion else ["time", "user", "text"]
            output.print_table(posts if form else posts.select(brief), form)
            return
        with output.progress_bars() as progress:
            found = graph.find_topics(count, method, seed, progress)
        rows = graph.topics(emotion, limit)
    if form:
        output.print_table(rows, form)
    elif emotion:
        output.print_table(rows.select("id", emotion, "posts", pl.col("words").list.join(", ")))
    else:
        _overview(found, limit or 5)


def _overview(found: pl.DataFrame, limit: int) -> None:
    from graphsvc.pipeline.topics import standing_out

    click.echo(f"{found.height} topics, with {found['posts'].sum():,} posts.")
    if found.is_empty():
        return
    usual, above = standing_out(found, limit)
    sections = [
        (f"{emotion.capitalize()} (all topics: {usual[emotion]:.0%})", emotion, rows)
        for emotion, rows in above.items()
        if rows.height
    ]
    for title, column, rows in [*sections, ("Largest", None, found)]:
        click.secho(f"\n{title}", bold=True)
        for row in rows.head(limit).iter_rows(named=True):
            share = "" if column is None else f"{row[column]:.0%}"
            words = printable(", ".join(row["words"][:6]))
            click.echo(f"  {row['id']:<4} {share:>4} {row['posts']:>7,} posts  {words}")
    click.echo("\nRead a topic's posts with --topic ID, or list every topic with --emotion NAME or --csv.")
