"""The server's jobs and their uploaded files, on disk. Whatever `add` has returned survives a crash."""

import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any, get_args

import orjson

from graphsvc.errors import NotFoundError, StoreError
from graphsvc.pipeline.job_record import OPEN, Job, Status
from graphsvc.pipeline.runs import now
from graphsvc.store import Store

ATTEMPTS = 3  # of a job whose process dies, or whose store fails
KEPT = 1_000  # finished jobs
ABANDONED_SECONDS = 600  # without a write, after which files that belong to no job are deleted
COLUMNS = [field.name for field in fields(Job)]
JSON_COLUMNS, TIME_COLUMNS = ("params", "result"), ("created", "started", "finished")

Upload = tuple[str, IO[bytes]]  # a safe file name, and the content


def book_folder(store: Store) -> Path:
    """Neo4j graphs share one folder, and an upload for one must never reach another."""
    if store.kind == "embedded":
        return store.folder / "jobs"
    database = f"{store.location}/{os.environ.get('NEO4J_DATABASE', 'neo4j')}"
    return store.folder / f"jobs-{blake2b(database.encode(), digest_size=4).hexdigest()}"


class JobBook:
    """Safe to share between threads and processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file, self._uploads = folder / "jobs.sqlite", folder / "uploads"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._uploads.mkdir(exist_ok=True)
        self._run(
            f"CREATE TABLE IF NOT EXISTS jobs ({', '.join(COLUMNS)}, cancel DEFAULT 0, PRIMARY KEY (id))"
        )

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=30, isolation_level=None)) as db:
                db.execute("PRAGMA synchronous = EXTRA")
                db.execute("PRAGMA secure_delete = ON")
                yield db
        except sqlite3.Error as error:
            raise StoreError(f"The list of jobs, {self._file}, cannot be used: {error}") from error

    def _read(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with self._open() as db:
            return db.execute(sql, values).fetchall()

    def _run(self, sql: str, *values: Any) -> bool:
        """Whether any row changed."""
        with self._open() as db:
            return db.execute(sql, values).rowcount > 0

    def _select(self, condition: str, *values: Any) -> list[Job]:
        rows = self._read(f"SELECT {', '.join(COLUMNS)} FROM jobs WHERE {condition}", *values)
        return [Job(*map(_decode, COLUMNS, row, strict=True)) for row in rows]

    def add(self, kind: str, params: dict[str, Any], uploads: Iterable[Upload] = ()) -> Job:
        job = Job(secrets.token_hex(8), kind, params, now())
        try:
            if files := [self._save(job.id, number, *upload) for number, upload in enumerate(uploads)]:
                job.params = {**params, "files": files}
            values = [_encode(name, getattr(job, name)) for name in COLUMNS]
            self._run(f"INSERT INTO jobs VALUES ({'?, ' * len(COLUMNS)} 0)", *values)
        except BaseException:
            self.drop_files(job.id)
            raise
        return job

    def _save(self, job: str, number: int, name: str, content: IO[bytes]) -> str:
        path = self._uploads / job / str(number) / name
        path.parent.mkdir(parents=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        if os.name == "posix":
            for folder in path.parents[:3]:
                handle = os.open(folder, os.O_RDONLY)
                os.fsync(handle)
                os.close(handle)
        return name

    def files(self, job: Job) -> list[Path]:
        names = job.params.get("files", [])
        return [self._uploads / job.id / str(number) / name for number, name in enumerate(names)]

    def arguments(self, job: Job) -> dict[str, Any]:
        """The job's parameters as `run_job` takes them."""
        params = {name: value for name, value in job.params.items() if name != "infer"}
        if files := self.files(job):
            params["files"] = list(map(str, files))
        return params

    def drop_files(self, job: str) -> None:
        shutil.rmtree(self._uploads / job, ignore_errors=True)

    def get(self, job: str) -> Job:
        for found in self._select("id = ?", job):
            return found
        raise NotFoundError(f"There is no job {job!r}.")

    def recent(self) -> list[Job]:
        """Newest first."""
        return self._select("1 ORDER BY rowid DESC")

    def unfinished(self) -> list[Job]:
        """Oldest first."""
        return self._select("status IN (?, ?) ORDER BY rowid", *OPEN)

    def update(self, job: str, only_from: Collection[str] = get_args(Status), **values: Any) -> bool:
        """False if the job's status is not among `only_from`."""
        assignments = ", ".join(f"{name} = ?" for name in values)
        sql = f"UPDATE jobs SET {assignments} WHERE id = ? AND status IN ({', '.join('?' * len(only_from))})"
        return self._run(sql, *map(_encode, values, values.values(), strict=True), job, *only_from)

    def finish(self, job: str, status: Status, only_from: Collection[str] = OPEN, **outcome: Any) -> bool:
        return self.update(job, only_from, status=status, stage=None, finished=now(), **outcome)

    def is_cancelled(self, job: str) -> bool:
        return bool(self._read("SELECT 1 FROM jobs WHERE id = ? AND cancel", job))

    def remove(self, job: str) -> bool:
        """Remove a finished job with its files. False if it is unfinished."""
        removed = self._run("DELETE FROM jobs WHERE id = ? AND status NOT IN (?, ?)", job, *OPEN)
        if removed:
            self.drop_files(job)
        return removed

    def tidy(self) -> None:
        """Forget old jobs, and delete files that are no longer needed.

        An upload that failed through no fault of its own is needed until it is retried or removed.
        """
        needed = f"status IN (?, ?) OR (status = 'failed' AND kind = 'ingest' AND attempts >= {ATTEMPTS})"
        newest = f"SELECT rowid FROM jobs ORDER BY rowid DESC LIMIT {KEPT}"
        self._run(f"DELETE FROM jobs WHERE NOT ({needed}) AND rowid NOT IN ({newest})", *OPEN)
        is_needed = dict(self._read(f"SELECT id, {needed} FROM jobs", *OPEN))
        for folder in self._uploads.iterdir():
            if not (is_needed[folder.name] if folder.name in is_needed else _is_recent(folder)):
                self.drop_files(folder.name)


def _is_recent(folder: Path) -> bool:
    try:
        return (
            time.time() - max(path.stat().st_mtime for path in (folder, *folder.rglob("*")))
            < ABANDONED_SECONDS
        )
    except FileNotFoundError:
        return False


def _encode(column: str, value: Any) -> Any:
    if column in JSON_COLUMNS:
        return orjson.dumps(value).decode()
    return value.isoformat() if isinstance(value, datetime) else value


def _decode(column: str, value: Any) -> Any:
    if column in JSON_COLUMNS:
        return orjson.loads(value)
    return datetime.fromisoformat(value) if value and column in TIME_COLUMNS else value
