from typing import Any

import click

import graphsvc
from graphsvc.cli import jobs, options


@click.command("infer")
@jobs.infer_options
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
    jobs.warn_of_run(run)
    output.print_result(run, form, jobs.describe_run(run))
