from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import graphsvc
from graphsvc.cli import options, summaries
from graphsvc.cli.terminal import printable, warn


@click.command("status")
@options.db
@options.as_json
def command(db: str, form: str | None) -> None:
    """Show what the graph holds, and how its last run went."""
    from graphsvc.cli import output

    status = _status(db)
    if form:
        output.print_json(status)
        return
    for name, text in _lines(status).items():
        click.echo(f"{name:<9}{printable(text)}")


def _status(db: str) -> dict[str, Any]:
    """A folder that does not exist is an empty graph, for scripts that ask before their first ingest."""
    if "://" in db or Path(db).expanduser().exists():
        with graphsvc.open(db) as graph:
            return graph.status()
    warn(f"There is no graph at {db}. Load one with `graphsvc ingest`, or set --db.")
    with TemporaryDirectory() as empty, graphsvc.open(empty) as graph:
        return graph.status() | {"location": db}


def _lines(status: dict[str, Any]) -> dict[str, str]:
    lines = {"graph": f"{status['location']} ({status['store']})", "users": f"{status['users']:,}"}
    lines["posts"] = f"{status['posts']:,}"
    if status["posts"]:
        lines["posts"] += f", from {status['first_post']:%Y-%m-%d} to {status['last_post']:%Y-%m-%d}"
        lines["scored"] = f"{status['scored']:,}"
    if status["unscored"]:
        lines["unscored"] = summaries.by_reason(status["unscored"])
    lines["edges"] = summaries.by_reason(status["edges"])
    stale = status["posts"] and not status["up_to_date"]
    lines["states"] = f"{status['states']:,}" + (" (out of date: run `graphsvc infer`)" if stale else "")
    if run := status["last_run"]:
        settings = run["settings"]
        outcome = {
            "completed": "converged" if run["converged"] else "did not converge",
            "unfinished": "still running, or stopped",
        }.get(run["status"], run["error"])
        lines["last run"] = f"{run['id']} {run['status']}: {outcome}"
        lines["settings"] = (
            f"{run['method']}, {settings.interval} ({settings.time_zone}), {settings.text_model} model"
        )
    return lines
