import click

from graphsvc.cli import options

broker_option = click.option(
    "--broker",
    envvar="GRAPHSVC_BROKER",
    show_envvar=True,
    metavar="URL",
    help="The redis:// URL of the Celery workers' broker.",
)
check_option = click.option(
    "--check", is_flag=True, help="Start nothing, and fail unless one is alive on this host."
)
schedule_options = options.together(
    click.option(
        "--schedule",
        envvar="GRAPHSVC_SCHEDULE",
        show_envvar=True,
        help="When to infer what is new: an interval such as 15m, or a cron line in UTC.",
    ),
    click.option(
        "--contagion-schedule",
        envvar="GRAPHSVC_CONTAGION_SCHEDULE",
        show_envvar=True,
        help="When to test for contagion again, in the same form.",
    ),
)


@click.command("beat")
@schedule_options
@check_option
@broker_option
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
