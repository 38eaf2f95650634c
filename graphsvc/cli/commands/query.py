import json
import re
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

import graphsvc
from graphsvc.cli import options
from graphsvc.cli.terminal import print_text
from graphsvc.errors import GraphsvcError, QueryError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection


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
    if (cypher is not None) + (name is not None) + listing != 1:
        raise click.UsageError("Give one of CYPHER, --name and --list.")
    if listing:
        _list_queries(form)
    elif cypher is None:
        print_text(_answer(db, form, name=name, params=params))
    else:
        typed = {key: _typed(cypher, key, value) for key, value in params.items()}
        print_text(_answer_apart(db, form, cypher, typed))


def _answer(db: str, form: str | None, **query: Any) -> str:
    from graphsvc.cli.output import table_text

    with graphsvc.open(db, create=False) as graph:
        return table_text(graph.query(**query), form)


def _answer_apart(db: str, form: str | None, cypher: str, params: dict[str, Any]) -> str:
    """In a process of its own, as a user's Cypher can crash the engine, or make it deaf to Ctrl-C.

    This process loads no library meanwhile, so little time is lost.
    """
    from graphsvc.pipeline.child import Child

    child = Child(_send_answer, db, form, cypher, params)
    try:
        reply: str | Exception = child.pipe.recv()
    except Child.GONE:
        raise QueryError(
            "The engine crashed on this query, as it does on a time beyond the year 9999, or without enough "
            "memory. The graph is unharmed."
        ) from None
    finally:
        child.kill()
    if isinstance(reply, Exception):
        raise reply
    return reply


def _send_answer(pipe: "Connection", db: str, form: str | None, cypher: str, params: dict[str, Any]) -> None:
    try:
        pipe.send(_answer(db, form, cypher=cypher, params=params))
    except (GraphsvcError, OSError) as error:
        pipe.send(error)
    except Exception as error:  # a value that the engine's library cannot convert
        pipe.send(QueryError(f"The query failed: {error.__cause__ or error}"))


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
