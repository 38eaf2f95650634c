"""The server's jobs: run by itself or, with a broker, by the workers. Also its own schedule."""

import logging
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from graphsvc.errors import GraphsvcError, NotFoundError
from graphsvc.pipeline.job_book import ATTEMPTS, JobBook, Upload, book_folder
from graphsvc.pipeline.job_kinds import SCHEDULED, is_due
from graphsvc.pipeline.job_record import OPEN, Job
from graphsvc.pipeline.job_runner import Runner
from graphsvc.pipeline.runs import now
from graphsvc.store import Store

if TYPE_CHECKING:
    from graphsvc.pipeline.schedule import Schedule
    from graphsvc.workers.client import Jobs

MOST_WAITING = 1_000

log = logging.getLogger(__name__)


class QueueFull(GraphsvcError):
    """Too many jobs are waiting."""


class WrongStatus(GraphsvcError):
    """The job is not in a state that allows what was asked."""


class JobQueue:
    """Uploads are always ingested here, since their files are on this disk."""

    def __init__(
        self, store: Store, broker: Jobs | None = None, schedules: Mapping[str, Schedule] | None = None
    ) -> None:
        self._store, self.broker = store, broker
        self._book = JobBook(book_folder(store))
        self._submitting, self._stopping = threading.RLock(), threading.Event()
        self._runner = Runner(store, self._book, self.submit_once)
        self._runner.start()
        for kind, schedule in (schedules or {}).items():
            threading.Thread(target=self._keep, args=(kind, schedule), daemon=True).start()

    def close(self) -> None:
        self._stopping.set()
        self._runner.stop()
        if self.broker:
            self.broker.close()

    def submit(self, kind: str, params: dict[str, Any], uploads: Iterable[Upload] = ()) -> Job:
        if self.broker and kind != "ingest":
            return self.broker.submit(kind, params)
        if len(self._book.unfinished()) >= MOST_WAITING:
            raise QueueFull(f"{MOST_WAITING:,} jobs are waiting. Try again when some have finished.")
        job = self._book.add(kind, params, uploads)
        self._runner.wake()
        return job

    def submit_once(self, kind: str, params: dict[str, Any], like: tuple[str, ...] = ("queued",)) -> Job:
        """Submit a job, unless the same one already has a status in `like`."""
        with self._submitting:
            for job in self.recent():
                if (job.kind, job.params) == (kind, params) and job.status in like:
                    return job
            return self.submit(kind, params)

    def get(self, job: str) -> Job:
        try:
            return self._book.get(job)
        except NotFoundError:
            if self.broker:
                return self.broker.get(job)
            raise

    def recent(self) -> list[Job]:
        """Newest first."""
        jobs = self._book.recent() + (self.broker.recent() if self.broker else [])
        return sorted(jobs, key=lambda job: job.created, reverse=True)

    def cancel(self, job: str) -> Job:
        """A running job takes a few seconds to stop. A finished one stays as it is."""
        if not self._book.update(job, cancel=1) and self.broker:
            return self.broker.cancel(job)
        if self._book.finish(job, "cancelled", only_from=["queued"]):
            self._book.drop_files(job)
        return self._book.get(job)

    def retry(self, job: str) -> Job:
        found = self.get(job)
        if found.status != "failed":
            raise WrongStatus(f"Only a failed job can be tried again, and this one is {found.status}.")
        if found.kind != "ingest":
            return self.submit(found.kind, found.params)
        if found.attempts < ATTEMPTS:
            raise WrongStatus("This upload was refused, and its files were deleted. Send a mended one.")
        self._book.update(job, ["failed"], status="queued", attempts=0, cancel=0, error=None, finished=None)
        self._runner.wake()
        return self._book.get(job)

    def remove(self, job: str) -> None:
        if not self._book.remove(job):
            unfinished = self.get(job).status in OPEN
            raise WrongStatus(
                "Cancel the job first." if unfinished else "The workers' jobs expire by themselves."
            )

    def _keep(self, kind: str, schedule: Schedule) -> None:
        while True:
            due = schedule.next_after(now())
            while (seconds := (due - now()).total_seconds()) > 0:
                if self._stopping.wait(min(seconds, 60)):  # in steps, as the machine may sleep
                    return
            try:
                if is_due(self._store, kind):
                    self.submit_once(kind, SCHEDULED[kind], like=OPEN)
            except Exception as error:
                log.warning("The scheduled %s could not start: %s", kind, error)
