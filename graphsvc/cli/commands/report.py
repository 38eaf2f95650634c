import click

import graphsvc
from graphsvc.cli import options


@click.command("report")
@click.argument("file", required=False)
@options.overwrite
@options.db
@options.as_json
def command(file: str | None, overwrite: bool, db: str, form: str | None) -> None:
    """Write the dashboard as one HTML file that works offline.

    FILE is by default report.html in the graph's folder. The report quotes posts and names users.
    """
    from graphsvc.cli import output

    with graphsvc.open(db, create=False) as graph, output.progress_bars() as progress:
        path = graph.report(file, overwrite=overwrite, progress=progress)
    output.print_result({"report": path}, form, f"Wrote the report to {path}")
