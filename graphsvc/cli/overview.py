"""What `analyze` and `demo` do: ingest, infer, print the main findings, and write the report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import polars as pl

from graphsvc.cli import output, summaries
from graphsvc.cli.commands.bursts import print_bursts
from graphsvc.cli.commands.contagion import print_verdicts
from graphsvc.cli.terminal import warn
from graphsvc.graph import Graph
from graphsvc.pipeline.report_file import default_report, is_report
from graphsvc.pipeline.view_network import kept_rankings
from graphsvc.vocabulary import EMOTIONS

SHOWN = 3


def analyze(
    graph: Graph, sources: Sequence[Any], reading: dict[str, Any], settings: dict[str, Any], form: str | None
) -> None:
    with output.progress_bars() as progress:
        ingested = graph.ingest(*sources, progress=progress, **reading)
    summaries.warn_of_skipped(ingested)
    click.echo(summaries.describe_ingest(ingested), err=bool(form))
    with output.progress_bars() as progress:
        run = graph.infer(progress=progress, **settings)
    summaries.warn_of_run(run)
    click.echo(summaries.describe_run(run), err=bool(form))
    result: dict[str, Any] = {"ingest": ingested, "infer": run}
    if run.counts["states"]:
        with output.progress_bars() as progress:
            findings = graph.findings(progress=progress)
        result |= {"emotions": _emotions(graph), **findings}
        if not form:
            _print_findings(result)
    result["report"] = _write_report(graph)
    if form:
        output.print_json(result)
    elif result["report"]:
        click.echo(f"\nOpen the report in a browser: {result['report']}")


def _write_report(graph: Graph) -> Path | None:
    """A file of the user's own in the report's place is no reason to fail a finished analysis."""
    path = default_report(graph.store)
    if path.exists() and not is_report(path):
        warn(f"{path} is not a graphsvc report, so it was left alone. Run `graphsvc report FILE`.")
        return None
    with output.progress_bars() as progress:
        return graph.report(progress=progress)


def _emotions(graph: Graph) -> pl.DataFrame:
    """Each emotion's usual share, when it peaked, and who shows it most."""
    with graph.store.reading() as reader:
        ranked = kept_rankings(reader)
    rows = []
    for emotion in EMOTIONS:
        peak = graph.query(name="peak_intervals", emotion=emotion, limit=1).row(0, named=True)
        top = ranked.get(emotion, [])[:SHOWN]
        names = [user["handle"] or user["user"] for user in top if user["share"] > 0]
        rows.append((emotion, peak["usual"], peak["start"], peak["share"], names))
    return pl.DataFrame(rows, ["emotion", "share", "peak", "peak_share", "top_users"], orient="row")


def _print_findings(result: dict[str, Any]) -> None:
    click.secho("\nWho feels what, and when", bold=True)
    readable = pl.col("peak").dt.strftime("%Y-%m-%d %H:%M").str.strip_suffix(" 00:00")
    output.print_table(result["emotions"].with_columns(readable, pl.col("top_users").list.join(", ")))
    click.echo()
    print_bursts({**result["bursts"], "bursts": result["bursts"]["bursts"][:SHOWN]}, posts=1)
    click.secho("\nDoes it spread?", bold=True)
    print_verdicts(result["contagion"])
