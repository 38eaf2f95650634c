"""Runs the book's jobs in order, in a process of low priority, so that the server keeps answering."""

import logging
import os
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import filelock

import graphsvc
from graphsvc.errors import BusyError, GraphsvcError, StoreError
from graphsvc.pipeline.child import Child
from graphsvc.pipeline.job_book import ATTEMPTS, JobBook
from graphsvc.pipeline.job_kinds import SCHEDULED, run_job
from graphsvc.pipeline.job_record import OPEN, Cancelled, Job, Status
from graphsvc.pipeline.runs import now
from graphsvc.store import Store

TICK_SECONDS = 0.25
RETRY_SECONDS = 2.0
CANCEL_SECONDS = 3.0  # that a cancelled job gets to stop by itself
IDLE_SECONDS = 20.0  # after which the process ends, to give its memory back
LOCK_SECONDS = 60.0  # that a job waits for another writer before it is queued again

log = logging.getLogger(__name__)


class Runner(threading.Thread):
    """Of several runners on one book, one works and the others stand by."""

    def __init__(self, store: Store, book: JobBook, submit: Callable[[str, dict[str, Any]], Job]) -> None:
        super().__init__(name="jobs", daemon=True)
        self._store, self._book, self._submit = store, book, submit
        self._stopping, self._woken = threading.Event(), threading.Event()
        self._child: Child | None = None
        self._last_used = 0.0

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """A job that is under way starts again with the next runner."""
        self._stopping.set()
        self.wake()
        self.join()

    def run(self) -> None:
        lock = filelock.FileLock(self._book.folder / "runner.lock", blocking=False)
        while not self._stopping.is_set():
            try:
                with lock:
                    self._work()
            except filelock.Timeout:
                pass
            except Exception:
                log.exception("Jobs cannot be run. Trying again.")
            finally:
                self._end_child()
            self._stopping.wait(RETRY_SECONDS)

    def _work(self) -> None:
        self._book.tidy()
        while not self._stopping.is_set():
            self._woken.clear()
            if waiting := self._book.unfinished():
                self._attempt(waiting[0])
                self._book.tidy()
                self._last_used = time.monotonic()
            elif not self._woken.wait(1) and time.monotonic() > self._last_used + IDLE_SECONDS:
                self._end_child()

    def _end_child(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def _attempt(self, job: Job) -> None:
        if self._book.is_cancelled(job.id):
            return self._finish(job, "cancelled")
        if not is_reachable(self._store):
            return self._postpone(job, "waiting for the store")
        begun = {"status": "running", "stage": None, "started": now(), "attempts": job.attempts + 1}
        if not self._book.update(job.id, only_from=[job.status], **begun):
            return
        outcome, detail = self._watch(job)
        if outcome == "completed":
            return self._finish(job, "completed", result=detail | self._follow_up(job))
        self._end_child()
        if self._book.is_cancelled(job.id):
            self._finish(job, "cancelled")
        elif outcome == "postponed":
            self._postpone(job, detail)
        elif outcome == "broken" and job.attempts + 1 < ATTEMPTS:
            self._postpone(job, f"trying again after: {detail}", spent=1)
        else:
            for path in self._book.files(job):
                detail = detail.replace(f"{path.parent}{os.sep}", "")
            self._finish(job, "failed", error=detail)

    def _watch(self, job: Job) -> tuple[str, Any]:
        """Have the process do the job, and pass on its progress. Returns its last message."""
        if not (self._child and self._child.is_alive()):
            self._child = Child(_do_jobs, address(self._store), background=True)
        pipe, deadline = self._child.pipe, float("inf")
        try:
            pipe.send((job.kind, self._book.arguments(job)))
            while not self._stopping.is_set() and time.monotonic() < deadline:
                if pipe.poll(TICK_SECONDS):
                    outcome, detail = pipe.recv()
                    if outcome != "progress":
                        return outcome, detail
                    self._book.update(job.id, OPEN, **detail)
                if deadline == float("inf") and self._book.is_cancelled(job.id):
                    pipe.send(None)
                    deadline = time.monotonic() + CANCEL_SECONDS
        except Child.GONE:
            return "broken", "The job's process was killed, perhaps for lack of memory."
        return "postponed", "waiting for the server to start"

    def _follow_up(self, job: Job) -> dict[str, Any]:
        if not job.params.get("infer"):
            return {}
        try:
            return {"next_job": self._submit("infer", SCHEDULED["infer"]).id}
        except GraphsvcError as error:
            return {"next_job": None, "warning": f"Inference could not be started. {error}"}

    def _postpone(self, job: Job, reason: str, spent: int = 0) -> None:
        back: dict[str, Any] = {"status": "queued", "stage": reason, "done": 0, "total": None}
        self._book.update(job.id, OPEN, **back, attempts=job.attempts + spent)
        self._stopping.wait(RETRY_SECONDS)

    def _finish(self, job: Job, status: Status, **outcome: Any) -> None:
        self._book.finish(job.id, status, **outcome)
        log.info("Job %s (%s) %s.", job.id, job.kind, status)


def address(store: Store) -> str:
    """What another process opens the store by."""
    return str(store.folder) if store.kind == "embedded" else store.location


def is_reachable(store: Store) -> bool:
    try:
        with store.reading() as reader:
            reader.query("RETURN 1 AS one", {})
    except GraphsvcError:
        return False
    return True


def _do_jobs(pipe: Connection, db: str) -> None:
    """The child's loop. A message that arrives during a job cancels it."""
    shown = "", 0.0

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal shown
        if pipe.poll():
            raise Cancelled
        if stage != shown[0] or time.monotonic() > shown[1] + TICK_SECONDS:
            pipe.send(("progress", {"stage": stage, "done": int(done), "total": total and int(total)}))
            shown = stage, time.monotonic()

    while True:
        if (job := pipe.recv()) is None:
            continue  # a cancellation that came too late
        kind, params = job
        message: tuple[str, Any]
        try:
            with graphsvc.open(db) as graph:
                message = "completed", run_job(graph.store, kind, params, progress, LOCK_SECONDS)
        except BusyError:
            message = "postponed", "waiting for another writer"
        except (StoreError, OSError) as error:
            message = "broken", str(error)
        except GraphsvcError as error:
            message = "failed", str(error)
        except Exception as error:
            log.exception("A job failed.")
            message = "broken", f"{type(error).__name__}: {error}"
        pipe.send(message)
