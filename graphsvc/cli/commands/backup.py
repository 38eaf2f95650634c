import click

import graphsvc
from graphsvc.cli import options, summaries


@click.command("backup")
@click.argument("file")
@options.overwrite
@options.db
@options.as_json
def command(file: str, overwrite: bool, db: str, form: str | None) -> None:
    """Save the whole graph to FILE, a zip that either store can restore."""
    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph, output.progress_bars() as progress:
        rows = graph.backup(file, overwrite=overwrite, progress=progress)
    output.print_result(rows, form, f"Saved {summaries.describe_tables(rows)} to {file}.")
