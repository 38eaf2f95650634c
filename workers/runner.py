"""Runs a graph's waiting jobs, one at a time and in order, in whichever worker claims them."""

import logging
import time
from contextlib import suppress
from functools import partial

from redis import RedisError

from graphsvc.errors import BusyError, GraphsvcError, StoreError
from graphsvc.pipeline.job_kinds import SCHEDULED, is_due, run_job
from graphsvc.pipeline.job_record import Cancelled, Job, Status
from graphsvc.pipeline.runs import now
from graphsvc.store.neo4j_store import Neo4jStore

from .claims import claim
from .client import Board
from .stages import ATTEMPTS, describe, share

SAVE_SECONDS = 0.25
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


def tick(board: Board, store: Neo4jStore, kind: str) -> None:
    """A scheduled time has come."""
    if any(job.kind == kind for job in board.waiting()):
        return
    with suppress(StoreError):  # if the graph cannot be asked, the job will try again or show the cause
        if not is_due(store, kind):
            return
    board.submit(kind, SCHEDULED[kind])


def run_jobs(board: Board, store: Neo4jStore) -> None:
    """One attempt at the oldest job. Each is a task of its own, so that a worker can stop between them."""
    with claim(board.redis, board.key("leader")) as mine:
        go_on = mine and (waiting := board.waiting()) and _attempt(board, store, waiting[0])
    if go_on and board.waiting():
        board.send("run_jobs")


def _attempt(board: Board, store: Neo4jStore, job: Job) -> bool:
    """False if the graph is busy. The job then waits, and the workers' watch brings it up again."""
    reported = 0.0

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal reported
        if board.redis.exists(board.key("cancel", job.id)):
            raise Cancelled
        if stage != job.stage or time.monotonic() - reported > SAVE_SECONDS:
            job.stage, job.done, job.total, reported = stage, done, total, time.monotonic()
            board.save(job)

    def end(status: Status, error: str | None) -> None:
        job.status, job.error, job.finished = status, error, now()
        log.info("Job %s (%s) %s. %s", job.id, job.kind, status, error or "")

    if job.attempts >= ATTEMPTS:
        cause = job.error or "Its worker died, perhaps for lack of memory."
        end("failed", f"Gave up after {job.attempts} attempts. {cause}")
        board.save(job)
        return True
    job.status, job.started, job.attempts, job.error = "running", job.started or now(), job.attempts + 1, None
    shared = {"workers": partial(share, board, store)} if job.kind == "infer" else {}
    try:
        progress("starting", 0, None)
        job.result = run_job(store, job.kind, job.params | shared, progress)
        end("completed", None)
    except Cancelled as error:
        end("cancelled", str(error))
    except BusyError:
        job.status, job.stage, job.attempts = "queued", "waiting for another writer", job.attempts - 1
        board.save(job)
        return False
    except (StoreError, RedisError) as error:
        log.warning("Job %s, attempt %s: %s", job.id, job.attempts, error)
        job.error = describe(error)
        time.sleep(RETRY_SECONDS)
    except Exception as error:
        if not isinstance(error, GraphsvcError):
            log.exception("Job %s failed", job.id)
        end("failed", describe(error))
    board.save(job)
    return True
