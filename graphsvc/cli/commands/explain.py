import click

import graphsvc
from graphsvc.cli import options
from graphsvc.cli.terminal import printable


@click.command("explain")
@click.argument("user")
@options.db
@options.table_form
@click.option(
    "--at", metavar="TIME", help="A time in the interval, as in 2024-05-17. Default: the user's latest."
)
@click.option("--neighbours", type=click.IntRange(0), default=10, help="How many to name.")
def command(user: str, db: str, form: str | None, at: str | None, neighbours: int) -> None:
    """Show why USER, an id or a handle, has their emotions in one interval.

    Each row is what one source of evidence adds to the log-odds of each emotion. For an interval in
    which the user wrote nothing, the emotions are estimated from the network.
    """
    import polars as pl

    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph:
        found = graph.explain(user, at, neighbours=neighbours)
    if form == "json":
        output.print_json(found)
        return
    if form == "csv":
        output.print_table(found.contributions, form)
        return
    basis = f"{found.posts} post{'s' * (found.posts != 1)}" if found.posts else "no posts"
    click.echo(printable(f"{found.user} from {found.start:%Y-%m-%d %H:%M} UTC, {basis}"))
    click.echo(
        f"Evidence: {found.evidence}. Most probable: {', '.join(found.most_probable) or 'no emotion'}."
    )
    if found.given:
        click.echo(f"Given by labels, whatever the rows add up to: {', '.join(found.given)}.")
    click.echo()
    total = pl.DataFrame([{"part": "= probability", **found.emotions}])
    rows = pl.concat([found.contributions, total], how="diagonal")
    numbers = pl.col(list(found.emotions))
    output.print_table(rows.with_columns(pl.when(numbers.abs() >= 0.0005).then(numbers)))
