from typing import Any

import click

import graphsvc
from graphsvc.cli import options
from graphsvc.cli.terminal import printable

COLUMNS = ("emotion", "community", "direction", "start", "end", "share", "baseline", "z", "users", "words")


@click.command("bursts")
@options.db
@options.table_form
@click.option("--limit", type=click.IntRange(1), default=20, help="How many of the strongest to show.")
def command(db: str, form: str | None, limit: int) -> None:
    """Find when an emotion left its baseline, and the words and posts behind that."""
    import polars as pl

    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph:
        result = graph.bursts(limit=limit)
    if form == "json":
        output.print_json(result)
    elif form == "csv":
        rows = {column: [burst[column] for burst in result["bursts"]] for column in COLUMNS}
        output.print_table(pl.DataFrame(rows), form)
    else:
        print_bursts(result)


def print_bursts(result: dict[str, Any], posts: int = 2) -> None:
    """A bursts result for people, with so many posts for each."""
    from graphsvc.plain import jsonable

    shown, found = len(result["bursts"]), result["found"]
    click.echo(f"Bursts, strongest first ({shown} of {found}):" if found else "No burst stands out.")
    for burst in result["bursts"]:
        where = "the network"
        if burst["community"] is not None:
            where = f"community {burst['community']} ({', '.join(burst['leaders'])})"
        start, end = (jsonable(burst[key])[:16].removesuffix("T00:00") for key in ("start", "end"))
        lines = [
            f"{burst['emotion'].capitalize()} {'rose' if burst['direction'] == 'up' else 'fell'} from "
            f"{burst['baseline']:.1%} to {burst['share']:.1%} in {where}, between {start} and {end} UTC.",
            *([f"  Words: {', '.join(burst['words'])}"] if burst["words"] else []),
            *(f"  {post['handle']}: {post['text'][:200]}" for post in burst["posts"][:posts]),
        ]
        click.echo("\n" + "\n".join(map(printable, lines)))
