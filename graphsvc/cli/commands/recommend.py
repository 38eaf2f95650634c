import click

import graphsvc
from graphsvc.cli import options


@click.command("recommend")
@click.option("--add", "file", metavar="FILE", help="A table of items: title, link, and lyrics or emotions.")
@click.option("--remove", "unwanted", multiple=True, metavar="ID", help="Remove an item. Repeatable.")
@click.option("--emotion", help="Match this emotion.")
@click.option("--text", help="Match the emotions of this text.")
@click.option("--user", help="Match the latest state of the user with this id or handle.")
@click.option("--limit", type=click.IntRange(1), default=10, help="The most items to recommend.")
@click.option("--text-model", metavar="NAME", help="By default, the one that scored the graph's posts.")
@options.table
@options.db
@options.table_form
def command(
    file: str | None,
    unwanted: tuple[str, ...],
    emotion: str | None,
    text: str | None,
    user: str | None,
    limit: int,
    text_model: str | None,
    mapping: dict[str, str],
    encoding: str | None,
    db: str,
    form: str | None,
) -> None:
    """Recommend songs or other items that match an emotion, a text or a user's state.

    \b
      graphsvc recommend --add songs.csv
      graphsvc recommend --emotion joy
      graphsvc recommend --user alice

    With nothing to match, lists the stored items.
    """
    from graphsvc.cli import output

    wishes = sum(value is not None for value in (emotion, text, user))
    if wishes > 1:
        raise click.UsageError("Give only one of --emotion, --text and --user.")
    with graphsvc.open(db, create=file is not None) as graph:
        if file is not None:
            added = graph.add_items(file, text_model, mapping=mapping, encoding=encoding)
            click.echo(f"Items added or updated: {added.height:,}", err=True)
        if unwanted:
            graph.remove_items(*unwanted)
        if wishes:
            rows = graph.recommend(emotion, text, user, limit, text_model)
        else:
            rows = graph.items() if file is None else added
    if rows.is_empty():
        click.echo("No item matches. Add items with --add FILE.", err=True)
    output.print_table(rows, form)
