import json
import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import click

import graphsvc
from graphsvc.cli import options


@click.command("query")
@click.argument("cypher", required=False)
@click.option("--name", help="Run a named query.")
@click.option("--list", "listing", is_flag=True, help="List the named queries and their parameters.")
@click.option(
    "--param", "params", multiple=True, callback=options.pairs, metavar="KEY=VALUE", help="Repeatable."
)
@options.db
@options.table_form
def command(
    cypher: str | None, name: str | None, listing: bool, params: dict[str, str], db: str, form: str | None
) -> None:
    """Read the graph with Cypher, or with a named query.

    \b
      graphsvc query --name top_users --param emotion=joy
      graphsvc query 'MATCH (s:State) WHERE s.anger > $p RETURN count(s)' --param p=0.9

    In your own Cypher a parameter is a number, a time or JSON if it reads as one, and else text. Quotes make
    it text: --param 'id="42"'.
    """
    from graphsvc.cli import output

    if (cypher is not None) + (name is not None) + listing != 1:
        raise click.UsageError("Give one of CYPHER, --name and --list.")
    if listing:
        _list_queries(form)
        return
    with graphsvc.open(db, create=False) as graph:
        if cypher is None:
            rows = graph.query(name=name, params=params)
        else:
            rows = graph.query(cypher, {key: _typed(cypher, key, value) for key, value in params.items()})
    output.print_table(rows, form)


def _typed(cypher: str, key: str, value: str) -> Any:
    """Ids are strings even when they are all digits, so a value that is compared with one stays text."""
    is_id = re.search(rf"\b(id|user|handle|post_id|reply_to)\s*(:|=|<>)\s*\${re.escape(key)}\b", cypher)
    if is_id and not value.startswith('"'):
        return value
    with suppress(ValueError, RecursionError):
        return datetime.fromisoformat(value) if re.match(r"\d{4}-\d\d-\d\d", value) else json.loads(value)
    return value


def _list_queries(form: str | None) -> None:
    import polars as pl

    from graphsvc.cli import output
    from graphsvc.pipeline.queries import named_queries

    rows = [
        (
            q.name,
            q.description,
            [p.name if p.default is None else f"{p.name}={p.default}" for p in q.parameters],
        )
        for q in named_queries().values()
    ]
    if form:
        output.print_table(pl.DataFrame(rows, ["name", "description", "parameters"], orient="row"), form)
        return
    for name, description, parameters in rows:
        click.echo(f"{click.style(name, bold=True)}  {' '.join(parameters)}")
        click.echo(click.wrap_text(description, initial_indent="    ", subsequent_indent="    "))
