"""Options that several commands share."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from graphsvc import DEFAULT_DB
from graphsvc.inference.methods import FACTORS, INFERENCES, METHODS


def db_with_default(folder: str) -> Callable[[Any], Any]:
    return click.option(
        "--db",
        envvar="GRAPHSVC_DB",
        default=folder,
        show_envvar=True,
        metavar="FOLDER|URL",
        help="A folder for the embedded store, or a bolt:// or neo4j:// URL.",
    )


db = db_with_default(DEFAULT_DB)
overwrite = click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
as_json = click.option("--json", "form", flag_value="json", help="Print JSON.")
as_csv = click.option("--csv", "form", flag_value="csv", help="Print CSV.")


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Combine option decorators into one."""

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


table_form = together(as_json, as_csv)


def pairs(ctx: click.Context, param: click.Parameter, values: Iterable[str]) -> dict[str, str]:
    """Callback for a repeatable KEY=VALUE option."""
    parsed = {}
    for value in values:
        key, equals, rest = value.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{value!r} is not KEY=VALUE")
        parsed[key] = rest
    return parsed


table = together(
    click.option(
        "--map",
        "mapping",
        multiple=True,
        callback=pairs,
        metavar="OURS=THEIRS",
        help="Name a table's column, as in --map text=Tweet. Repeatable.",
    ),
    click.option("--encoding", help="For a file that is not Unicode, as in cp1252."),
)

INGEST_NAMES = ("strict", "mapping", "date_order", "encoding")

files = click.argument("files", metavar="FILE...", nargs=-1, required=True)
ingest = together(
    click.option("--strict", is_flag=True, help="Load nothing if any row is bad."),
    table,
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date like 01/02/2024."
    ),
)

infer = together(
    click.option("--interval", help="Length of a State: hour, day, week, 30m, 6h, 3mo ...  [at first: 1d]"),
    click.option(
        "--time-zone", "--timezone", help="Where days begin, such as Europe/Berlin.  [at first: UTC]"
    ),
    click.option(
        "--text-model", help="default, fast, a folder, or a Hugging Face name.  [at first: default]"
    ),
    click.option("--method", type=click.Choice(METHODS), help="[at first: factor-graph]"),
    click.option(
        "--inference", type=click.Choice(INFERENCES), help="For a collective method.  [at first: relaxation]"
    ),
    click.option(
        "--type-weight",
        "type_weights",
        multiple=True,
        callback=lambda *arguments: pairs(*arguments) or None,
        metavar="TYPE=WEIGHT",
        help="For a collective method, as in mention=0.5. Repeatable.",
    ),
    click.option(
        "--without",
        multiple=True,
        type=click.Choice((*FACTORS, "none")),
        callback=lambda ctx, param, value: value or None,
        help="Switch off a part of the factor graph. Repeatable.",
    ),
    click.option(
        "--per-user/--shared", default=None, help="Weights of the factor graph.  [at first: shared]"
    ),
)

broker = click.option(
    "--broker",
    envvar="GRAPHSVC_BROKER",
    show_envvar=True,
    metavar="URL",
    help="The redis:// URL of the Celery workers' broker.",
)
check = click.option(
    "--check", is_flag=True, help="Start nothing, and fail unless one is alive on this host."
)
schedules = together(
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
