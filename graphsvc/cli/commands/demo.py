import click

import graphsvc
from graphsvc.cli import options
from graphsvc.errors import InputError

STORY = """\
This network is generated: nobody in it is real. It was made so that anger spreads along follows, joy only
looks as if it did (cheerful users follow each other), and fear jumps for everyone on one day.
"""


@click.command("demo")
@options.db_with_default("graphsvc-demo")
@options.as_json
def command(db: str, form: str | None) -> None:
    """Generate a sample network, analyse it, print the findings, and write the report."""
    from graphsvc.cli.overview import analyze
    from graphsvc.sample import generate

    with graphsvc.open(db) as graph:
        with graph.store.writing() as writer:
            if writer.count("User") and not writer.note("demo"):
                raise InputError(f"{db} holds a graph, which the demo would add to. Give --db a new folder.")
            writer.put_note("demo", True)
        click.echo(STORY, err=bool(form))
        analyze(graph, generate(), {}, {"text_model": "fast"}, form)
    if not form:
        click.echo(f"\nNext: graphsvc query --db {db} --name top_users --param emotion=anger")
