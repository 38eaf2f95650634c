"""Contagion, bursts and communities together, kept in the graph for the dashboard and the report."""

from typing import Any

from graphsvc.pipeline.runs import COMPLETED, last_run
from graphsvc.plain import jsonable
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store

NOTE = "result.findings"


def refresh_findings(store: Store, progress: Progress = silent) -> dict[str, Any]:
    """Run all three analyses, keep their results, and return them as `kept_findings` will."""
    # Imported here, so that reading the kept findings loads no SciPy.
    from graphsvc.pipeline.bursts import bursts_in
    from graphsvc.pipeline.communities import write_communities
    from graphsvc.pipeline.contagion import contagion_in
    from graphsvc.pipeline.panel import load_panel

    # The lock is held throughout, so that no post of a user who was forgotten meanwhile is kept.
    with store.writing() as writer:
        progress("reading states", 0, None)
        stored = load_panel(writer)
        found: dict[str, Any] = {
            "run": _run_id(writer),
            "contagion": contagion_in(writer, stored, True, progress),
        }
        progress("finding bursts", 0, None)
        found |= {"bursts": bursts_in(writer, stored), "communities": write_communities(writer, stored)}
        writer.put_note(NOTE, found)
    return jsonable(found)


def kept_findings(reader: Reader) -> dict[str, Any] | None:
    """The findings for the current States, in JSON's types, or None if they have yet to be made."""
    kept = reader.note(NOTE)
    return kept if kept and kept["run"] == _run_id(reader) else None


def _run_id(reader: Reader) -> str | None:
    run = last_run(reader, COMPLETED)
    return run.id if run else None
