from typing import Any

import click

import graphsvc
from graphsvc.cli import jobs, options


@click.command("infer")
@jobs.infer_options
@options.db
@options.as_json
def command(db: str, form: str | None, **settings: Any) -> None:
    """Score new posts, and infer each user's emotions per interval.

    Replaces the graph's States. A setting left out keeps its value from the last run.
    """
    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph, output.progress_bars() as progress:
        run = graph.infer(progress=progress, **settings)
    jobs.warn_of_run(run)
    if form:
        output.print_json(run)
    else:
        click.echo(jobs.describe_run(run))
