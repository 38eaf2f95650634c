import click

import graphsvc
from graphsvc.cli import options


@click.command("pages")
@click.argument("sources", nargs=-1, metavar="[URL|FILE]...")
@click.option("--emotion", help="List only the pages that show this emotion, the strongest first.")
@click.option("--limit", type=click.IntRange(1), default=50, help="The most pages to list.")
@click.option("--remove", "unwanted", multiple=True, metavar="ID", help="Remove a stored page. Repeatable.")
@click.option("--text-model", metavar="NAME", help="By default, the one that scored the graph's posts.")
@options.db
@options.table_form
def command(
    sources: tuple[str, ...],
    emotion: str | None,
    limit: int,
    unwanted: tuple[str, ...],
    text_model: str | None,
    db: str,
    form: str | None,
) -> None:
    """Classify and store web pages, or browse the stored ones by emotion.

    \b
      graphsvc pages https://example.org/story saved.html
      graphsvc pages --emotion fear
    """
    import polars as pl

    from graphsvc.cli import output
    from graphsvc.vocabulary import EMOTIONS

    if sources and (emotion or unwanted):
        raise click.UsageError("Add pages, browse them and remove them in separate commands.")
    with graphsvc.open(db, create=bool(sources)) as graph:
        if unwanted:
            graph.remove_pages(*unwanted)
        rows = graph.add_pages(*sources, text_model=text_model) if sources else graph.pages(emotion, limit)
    brief = rows.select(pl.col("title").str.slice(0, 50), "dominant", *EMOTIONS, "id")
    output.print_table(rows if form else brief, form)
