import sys

import click

import graphsvc
from graphsvc.cli import options
from graphsvc.cli.terminal import printable


@click.command("forget")
@click.argument("user")
@click.option("--yes", "-y", is_flag=True, help="Do not ask, even on a terminal.")
@options.db
@options.as_json
def command(user: str, yes: bool, db: str, form: str | None) -> None:
    """Remove a person for good, and keep them out.

    USER is an id or a handle. Their posts, edges and states go, and so do reposts of their posts. No later
    ingest brings them back. Uploads that wait for a server are loaded first.
    """
    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph:
        if not yes and sys.stdin.isatty():
            click.confirm(f"Remove {user} from {db} for good?", abort=True, err=True)
        gone = graph.forget(user)
    summary = (
        f"Forgot {printable(gone.user)}: {gone.posts:,} posts, {gone.reposts:,} reposts by others, "
        f"{gone.states:,} states and {gone.edges:,} edges. Run `graphsvc infer` to update their neighbours."
    )
    output.print_result(gone, form, summary)
