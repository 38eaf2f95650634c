import click

import graphsvc
from graphsvc.cli import options


@click.command("export")
@click.argument("what", type=click.Choice(["states", "posts", "edges", "users", "network"]))
@click.argument("file")
@click.option(
    "--pseudonymise", "--pseudonymize", is_flag=True, help="Hash the ids; leave out text and handles."
)
@options.overwrite
@options.db
def command(what: str, file: str, pseudonymise: bool, overwrite: bool, db: str) -> None:
    """Write a table, or the user network, to FILE.

    FILE's ending gives the format: .csv, .parquet or .jsonl for a table, and .gexf (over time) or .graphml
    for the network.
    """
    with graphsvc.open(db, create=False) as graph:
        count = graph.export(what, file, pseudonymise=pseudonymise, overwrite=overwrite)
    click.echo(f"Wrote {count:,} {'users' if what == 'network' else what} to {file}.")
