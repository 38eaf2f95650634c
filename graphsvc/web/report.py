"""Writes the dashboard as one file that needs no server."""

import os
from pathlib import Path

from graphsvc.errors import BusyError
from graphsvc.pipeline.outputs import new_file
from graphsvc.pipeline.report_file import default_report, is_report
from graphsvc.pipeline.view_report import report_data
from graphsvc.progress import Progress, silent
from graphsvc.store import Store
from graphsvc.web.page import render


def write_report(
    store: Store,
    path: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Path:
    """Only the graph's own earlier report is replaced unasked."""
    target = default_report(store) if path is None else Path(path).expanduser()
    removals = _removals(store)
    with new_file(target, overwrite or (path is None and is_report(target))) as file:
        page, _ = render(report_data(store, progress))
        file.write(page.encode())
    # Checked last: a removal that comes later finds the file, and deletes it.
    if _removals(store) != removals:
        target.unlink(missing_ok=True)
        raise BusyError("Posts were removed while the report was being written. Write it again.")
    return target


def _removals(store: Store) -> int:
    with store.reading() as reader:
        return reader.count("Tombstone")
