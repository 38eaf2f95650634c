import click

from graphsvc.cli import options


@click.command("worker")
@click.option(
    "--concurrency",
    type=click.IntRange(1, 1024),
    envvar="GRAPHSVC_CONCURRENCY",
    show_envvar=True,
    help="Processes, each of which uses one core.  [default: one per core]",
)
@options.check
@options.broker
@options.db
def command(db: str, broker: str | None, concurrency: int | None, check: bool) -> None:
    """Run a Celery worker. Needs Neo4j and Redis."""
    from graphsvc.workers import launch

    if check:
        launch.check(db, broker, "worker")
    else:
        launch.worker(db, broker, concurrency)
