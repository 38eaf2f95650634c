from typing import Any

import click

import graphsvc
from graphsvc.cli import options, summaries


@click.command("ingest")
@options.files
@options.ingest
@options.db
@options.as_json
def command(files: tuple[str, ...], db: str, form: str | None, **settings: Any) -> None:
    """Load posts and edges into the graph.

    A FILE is a platform's export, a folder, - for standard input, or a plain table:

    \b
      posts: id, user, time, text   (optional: reply_to, labels, lang)
      edges: source, target         (optional: type, time, weight, post_id)

    Loading a file twice changes nothing. Bad rows are skipped, counted and saved with their line numbers.
    """
    from graphsvc.cli import output

    with graphsvc.open(db) as graph, output.progress_bars() as progress:
        result = graph.ingest(*files, progress=progress, **settings)
    summaries.warn_of_skipped(result)
    output.print_result(result, form, summaries.describe_ingest(result))
