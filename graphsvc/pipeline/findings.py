"""Contagion, bursts and communities, worked out together and kept in the graph."""

from typing import Any

from graphsvc.pipeline.runs import COMPLETED, now
from graphsvc.plain import jsonable
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store
from graphsvc.store.base import WAIT_SECONDS
from graphsvc.store.schema import TEXT

NOTE = "result.findings"


def refresh_findings(store: Store, progress: Progress = silent, wait: float = WAIT_SECONDS) -> dict[str, Any]:
    """Run the three analyses, keep their results, and return them in JSON's types."""
    # Imported here, so that reading the kept findings loads no SciPy.
    from graphsvc.pipeline.bursts import bursts_in
    from graphsvc.pipeline.communities import write_communities
    from graphsvc.pipeline.contagion import contagion_in
    from graphsvc.pipeline.panel import load_panel
    from graphsvc.pipeline.view_network import keep_network

    # The lock is held throughout, so that nothing is kept of a user who was forgotten meanwhile.
    with store.writing(wait) as writer:
        progress("reading states", 0, None)
        stored = load_panel(writer)
        contagion = contagion_in(writer, stored, True, progress)
        progress("finding bursts", 0, None)
        bursts, communities = bursts_in(writer, stored), write_communities(writer, stored)
        found: dict[str, Any] = jsonable(
            {"contagion": contagion, "bursts": bursts, "communities": communities, "computed": now()}
        )
        keep_network(writer, stored)
        writer.put_note(NOTE, {"mark": _data_mark(writer), "found": found})
    return found


def kept_findings(reader: Reader) -> dict[str, Any] | None:
    """The last findings, and whether they are `stale`. None if there are none."""
    note = reader.note(NOTE)
    return note and {**note["found"], "stale": note["mark"] != _data_mark(reader)}


def _data_mark(reader: Reader) -> str:
    """Changes whenever a run completes, or someone is forgotten."""
    run = reader.fetch("runs.last", {"id": TEXT}, status=COMPLETED)["id"]
    return f"{run.first()!s} {reader.count('Tombstone')}"
