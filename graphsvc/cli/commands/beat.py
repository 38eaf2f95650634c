import click

from graphsvc.cli import options


@click.command("beat")
@options.schedules
@options.check
@options.broker
@options.db
def command(db: str, broker: str | None, check: bool, **texts: str | None) -> None:
    """Start jobs on the Celery workers by a schedule."""
    from graphsvc.pipeline.schedule import schedules
    from graphsvc.workers import launch

    if check:
        launch.check(db, broker, "beat")
    elif wanted := schedules(**texts):
        launch.beat(db, broker, wanted)
    else:
        raise click.UsageError("Give --schedule or --contagion-schedule.")
