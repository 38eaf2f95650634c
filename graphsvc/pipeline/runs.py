"""The record of each inference run."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import polars as pl

from graphsvc.errors import NotFoundError
from graphsvc.pipeline.settings import Settings
from graphsvc.plain import jsonable
from graphsvc.store import Reader, Writer
from graphsvc.store.schema import NODES, TEXT

UNFINISHED, COMPLETED, FAILED = "unfinished", "completed", "failed"
JSON_FIELDS = ("settings", "versions", "timings", "counts", "parameters")


def now() -> datetime:
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


@dataclass
class Run:
    """A run stays `unfinished` while it works, and if its process is killed, until the next run."""

    id: str
    method: str
    settings: Settings
    started: datetime
    status: str = UNFINISHED
    finished: datetime | None = None
    converged: bool | None = None
    sweeps: int | None = None
    error: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)  # seconds by stage
    counts: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)  # what inference learned

    @classmethod
    def begin(cls, settings: Settings, text_model: str) -> Run:
        started = now()
        versions = {"graphsvc": version("graphsvc"), "text_model": text_model}
        return cls(
            f"{started:%Y%m%dT%H%M%S}-{secrets.token_hex(3)}",
            settings.method,
            settings,
            started,
            versions=versions,
        )

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[stage] = round(self.timings.get(stage, 0) + time.perf_counter() - start, 3)

    def save(self, writer: Writer) -> None:
        row = {part.name: getattr(self, part.name) for part in fields(self)}
        row |= {name: json.dumps(jsonable(row[name])) for name in JSON_FIELDS}
        writer.put_nodes("Run", pl.DataFrame([row], NODES["Run"]))

    def end(self, writer: Writer, error: str | None = None) -> None:
        self.status, self.error, self.finished = FAILED if error else COMPLETED, error, now()
        self.save(writer)


def find_run(reader: Reader, run_id: str) -> Run:
    for row in reader.nodes("Run", ids=[run_id]).iter_rows(named=True):
        row |= {name: json.loads(row[name]) for name in JSON_FIELDS}
        settings = row.pop("settings")
        return Run(**row, settings=Settings(**settings | {"without": tuple(settings["without"])}))
    raise NotFoundError(f"There is no run {run_id!r}.")


def last_run(reader: Reader, status: str = "") -> Run | None:
    """The latest run, or the latest with this status."""
    found = reader.fetch("runs.last", {"id": TEXT}, status=status)
    return find_run(reader, found.item()) if found.height else None


def fail_abandoned_runs(writer: Writer) -> None:
    """Only the graph's one writer can have a run at work, so any other unfinished one is dead."""
    for run_id in writer.fetch("runs.unfinished", {"id": TEXT}, status=UNFINISHED)["id"]:
        find_run(writer, run_id).end(writer, "Its process ended, or lost the graph, before it had finished.")


def next_settings(reader: Reader, **given: Any) -> Settings:
    last = last_run(reader, COMPLETED)
    return (last.settings if last else Settings()).changed(**given)
