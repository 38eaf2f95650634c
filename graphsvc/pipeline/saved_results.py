"""Results of slow analyses, kept in the graph together with a mark of the data that they came from."""

from collections.abc import Callable
from typing import Any

from graphsvc.pipeline.runs import COMPLETED, now
from graphsvc.plain import jsonable
from graphsvc.store import Reader, Store
from graphsvc.store.base import WAIT_SECONDS
from graphsvc.store.schema import TEXT


def data_mark(reader: Reader) -> str:
    """Changes whenever a run completes, or someone is forgotten."""
    run = reader.fetch("runs.last", {"id": TEXT}, status=COMPLETED)["id"]
    return f"{run.first()} {reader.count('Tombstone')}"


def saved(store: Store, name: str) -> dict[str, Any] | None:
    """The last result, with when it was `computed`, and whether it is `stale`."""
    with store.reading() as reader:
        note = reader.note(f"result.{name}")
        return note and {**note["result"], "stale": note["mark"] != data_mark(reader)}


def save(
    store: Store, name: str, compute: Callable[[], dict[str, Any]], wait: float = WAIT_SECONDS
) -> dict[str, Any]:
    """Compute a result without holding up writers, and keep it."""
    while True:
        with store.reading() as reader:
            mark = data_mark(reader)
        result = jsonable({**compute(), "computed": now()})
        with store.writing(wait) as writer:
            if data_mark(writer) == mark:  # else it may name someone who has since been forgotten
                writer.put_note(f"result.{name}", {"mark": mark, "result": result})
                return result
