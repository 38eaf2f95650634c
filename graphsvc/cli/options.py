"""Options that several commands share."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from graphsvc import DEFAULT_DB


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
