from typing import Any

import click

from graphsvc.cli import options
from graphsvc.cli.terminal import warn


@click.command("submit")
@click.argument("kind", type=click.Choice(["infer", "contagion"]), default="infer")
@click.option("--incremental", is_flag=True, default=None, help="Infer only if, and what, is new.")
@options.infer
@click.option("--wait/--no-wait", default=True, help="Until the job has ended. Ctrl-C leaves it running.")
@options.broker
@options.db
def command(kind: str, wait: bool, db: str, broker: str | None, **settings: Any) -> None:
    """Run a job on the Celery workers, and print its record as JSON."""
    from graphsvc.cli import output
    from graphsvc.workers.launch import connected

    params = {name: value for name, value in settings.items() if value is not None}
    if params and kind != "infer":
        raise click.UsageError(f"{kind} takes no settings.")
    with connected(db, broker) as client, output.progress_bars() as progress:
        job = client.submit(kind, params)
        if not client.workers():
            warn("No worker is running on this graph. The job waits for `graphsvc worker`.")
        if wait:
            job = client.wait(job.id, progress)
    output.print_json(job)
    if job.error:
        raise click.ClickException(job.error)
