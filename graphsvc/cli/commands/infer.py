from typing import Any

import click

import graphsvc
from graphsvc.cli import options, summaries


@click.command("infer")
@options.infer
@click.option(
    "--incremental", is_flag=True, help="Do nothing if nothing is new, and write only the States that change."
)
@options.db
@options.as_json
def command(incremental: bool, db: str, form: str | None, **settings: Any) -> None:
    """Score new posts, and infer each user's emotions per interval.

    Replaces the graph's States. A setting left out keeps its value from the last run.
    """
    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph, output.progress_bars() as progress:
        run = (graph.refresh if incremental else graph.infer)(progress=progress, **settings)
    if run is None:
        output.print_result({"skipped": "nothing new"}, form, "Nothing is new.")
        return
    summaries.warn_of_run(run)
    output.print_result(run, form, summaries.describe_run(run))
