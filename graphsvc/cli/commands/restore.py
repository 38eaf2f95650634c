import click

import graphsvc
from graphsvc.cli import options, summaries


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--replace", is_flag=True, help="Delete the graph that --db holds now.")
@options.db
@options.as_json
def command(file: str, replace: bool, db: str, form: str | None) -> None:
    """Load a backup into an empty graph."""
    from graphsvc.cli import output

    with graphsvc.open(db) as graph, output.progress_bars() as progress:
        rows = graph.restore(file, replace=replace, progress=progress)
    output.print_result(rows, form, f"Restored {summaries.describe_tables(rows)}.")
