"""The kinds of background job. The server's own runner and the Celery tasks both run them from here.

Each is safe to repeat, takes and returns plain JSON, and imports its work when called.
"""

from collections.abc import Callable
from typing import Any

import polars as pl

from graphsvc.errors import InputError
from graphsvc.pipeline.findings import kept_findings, refresh_findings
from graphsvc.pipeline.forgotten_names import WITHHELD, names_forgotten
from graphsvc.pipeline.runs import COMPLETED, Run, last_run
from graphsvc.plain import jsonable
from graphsvc.progress import Progress, silent
from graphsvc.store import Store
from graphsvc.store.base import WAIT_SECONDS

Json = dict[str, Any]

# The parameters with which a schedule starts each kind.
SCHEDULED: dict[str, Json] = {"infer": {"incremental": True}, "contagion": {}}


def run_job(
    store: Store, kind: str, params: Json, progress: Progress = silent, wait: float = WAIT_SECONDS
) -> Json:
    """Raises BusyError if another writer keeps the graph for more than `wait` seconds."""
    if kind not in KINDS:
        raise InputError(f"There is no job of kind {kind!r}. The kinds are {', '.join(KINDS)}.")
    result: Json = jsonable(KINDS[kind](store, progress, wait, **params))
    return result


def is_due(store: Store, kind: str) -> bool:
    """Whether a scheduled job would find anything to do."""
    with store.reading() as reader:
        has_run = last_run(reader, COMPLETED) is not None
        if kind == "infer":
            return bool(reader.count("Change") if has_run else reader.count("Post"))
        kept = kept_findings(reader)
    return has_run and (kept is None or kept["stale"])


def run_result(run: Run | None) -> Json:
    if run is None:
        return {"skipped": "nothing new"}
    result: Json = jsonable({name: value for name, value in vars(run).items() if name != "parameters"})
    return result


def _ingest(store: Store, progress: Progress, wait: float, files: list[str], **options: Any) -> Any:
    from graphsvc.pipeline.ingest import ingest

    try:
        return ingest(store, files, progress=progress, wait=wait, **options)
    except InputError as error:  # the job keeps its message, which may quote a row
        with store.reading() as reader:
            if names_forgotten(reader, pl.Series([str(error)])).item():
                raise InputError(f"The upload cannot be read. The cause: {WITHHELD}") from None
        raise


def _infer(store: Store, progress: Progress, wait: float, incremental: bool = False, **settings: Any) -> Json:
    from graphsvc.pipeline import infer

    job = infer.refresh if incremental else infer.infer
    return run_result(job(store, progress=progress, wait=wait, **settings))


def _contagion(store: Store, progress: Progress, wait: float) -> Json:
    """Bursts and communities come with it. The graph keeps all three."""
    return {"summary": refresh_findings(store, progress, wait)["contagion"]["summary"]}


def _topics(store: Store, progress: Progress, wait: float, **settings: Any) -> Json:
    from graphsvc.pipeline.topics import find_topics

    return {"found": find_topics(store, progress=progress, wait=wait, **settings).height}


KINDS: dict[str, Callable[..., Any]] = {
    "ingest": _ingest,
    "infer": _infer,
    "contagion": _contagion,
    "topics": _topics,
}
