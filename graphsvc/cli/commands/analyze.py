from typing import Any

import click

import graphsvc
from graphsvc.cli import options


@click.command("analyze")
@options.files
@options.ingest
@options.infer
@options.db
@options.as_json
def command(files: tuple[str, ...], db: str, form: str | None, **settings: Any) -> None:
    """Load files, infer emotions, print the findings, and write the report.

    The same as `ingest`, `infer` and `report`, with a summary. See their help for the files and settings.
    """
    from graphsvc.cli.overview import analyze

    reading = {name: settings.pop(name) for name in options.INGEST_NAMES}
    with graphsvc.open(db) as graph:
        analyze(graph, files, reading, settings, form)
