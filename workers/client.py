"""Submits, watches and cancels the workers' jobs. Their records are kept in Redis, in order."""

import json
import os
import re
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from graphsvc.errors import BusyError, InputError, NotFoundError, StoreError, import_extra
from graphsvc.pipeline.job_kinds import KINDS
from graphsvc.pipeline.job_record import OPEN, Cancelled, Job
from graphsvc.pipeline.runs import now
from graphsvc.plain import jsonable
from graphsvc.progress import Progress, silent
from graphsvc.store import Store

NEEDS_NEO4J = (
    "Celery workers need Neo4j, and {} is an embedded folder, to which only one process can write. "
    "Give --db a bolt:// URL. Or use `graphsvc serve` without a broker: it runs the same jobs and schedule."
)
MOST_OPEN = MOST_KEPT = 1000
KEEP_SECONDS = 30 * 86_400
# How often workers and beat report, and how long a silence means that one is gone.
REPORT_SECONDS, SILENT_SECONDS = 3, 20


class Board:
    """The jobs of the graph whose Celery queue is `queue`. Each call waits `patience` seconds for Redis."""

    def __init__(self, broker: str, queue: str, patience: int = 0) -> None:
        redis = import_extra("redis", "workers")
        self.broker, self.queue = broker, queue
        self.location = re.sub(r"//.*@|\?.*", lambda found: "//" * (found[0][0] == "/"), broker)
        try:
            if not broker.startswith(("redis://", "rediss://")):
                raise ValueError
            self.redis = redis.Redis.from_url(
                broker,
                decode_responses=True,
                socket_timeout=5,
                socket_connect_timeout=5,
                retry=redis.retry.Retry(
                    redis.backoff.ConstantBackoff(0.5 if patience else 0), 2 * patience + 1
                ),
            )
        except ValueError:
            raise InputError(
                "--broker is not a URL like redis://:password@host:6379/0. Percent-encode odd characters."
            ) from None

    @contextmanager
    def explained(self) -> Iterator[None]:
        from redis import RedisError

        try:
            yield
        except RedisError as error:
            raise StoreError(f"Redis at {self.location} failed: {error}") from error

    def key(self, *names: object) -> str:
        return ":".join(map(str, (self.queue, *names)))

    def submit(self, kind: str, params: dict[str, Any]) -> Job:
        if kind not in KINDS or kind == "ingest":
            raise InputError(f"The workers run no job of kind {kind!r}.")
        job = Job(secrets.token_hex(8), kind, jsonable(params), now())
        with self.explained():
            if self.redis.zcard(self.key("open")) >= MOST_OPEN:
                raise BusyError(f"{MOST_OPEN:,} jobs are waiting already.")
            self.save(job)
        self.send("run_jobs")
        return job

    def get(self, job_id: str) -> Job:
        with self.explained():
            for job in self._load([job_id]):
                return job
        raise NotFoundError(f"There is no job {job_id!r}.")

    def wait(self, job_id: str, progress: Progress = silent) -> Job:
        while (job := self.get(job_id)).status in OPEN:
            progress(job.stage or job.status, job.done, job.total)
            time.sleep(0.1)
        return job

    def cancel(self, job_id: str) -> Job:
        """A running job stops at its next report of progress."""
        job = self.get(job_id)
        with self.explained():
            self.redis.set(self.key("cancel", job_id), 1, ex=KEEP_SECONDS)
            if job.status == "queued":
                job = replace(job, status="cancelled", finished=now(), error=str(Cancelled()))
                self.save(job)
        return job

    def recent(self) -> list[Job]:
        """Newest first."""
        with self.explained():
            return self._load(self.redis.zrange(self.key("recent"), 0, -1, desc=True))

    def waiting(self) -> list[Job]:
        """Those that are queued or running, oldest first."""
        with self.explained():
            return self._load(self.redis.zrange(self.key("open"), 0, -1))

    def workers(self) -> int:
        return len(self.alive("worker"))

    def alive(self, role: str) -> list[str]:
        """The processes that have lately reported as a `worker`, or as `beat`."""
        with self.explained():
            self.redis.zremrangebyscore(self.key(role), 0, self.redis.time()[0] - SILENT_SECONDS)
            return list(self.redis.zrange(self.key(role), 0, -1))

    def report_alive(self, role: str) -> None:
        with suppress(StoreError), self.explained():
            self.redis.zadd(self.key(role), {f"{os.getpid()}@{socket.gethostname()}": self.redis.time()[0]})

    def save(self, job: Job) -> None:
        """Writes all that there is of a job, so a running one outlives a Redis that lost its data."""
        is_open, order = job.status in OPEN, {job.id: job.created.timestamp()}
        batch = self.redis.pipeline()
        batch.set(self.key("job", job.id), json.dumps(jsonable(job)), ex=None if is_open else KEEP_SECONDS)
        batch.zadd(self.key("recent"), order).zremrangebyrank(self.key("recent"), 0, -MOST_KEPT - 1)
        if is_open:
            batch.zadd(self.key("open"), order)
        else:
            batch.zrem(self.key("open"), job.id)
        batch.execute()

    def send(self, task: str, *calls: tuple[Any, ...]) -> None:
        """A message may be lost: workers look for waiting jobs, and a run's leader for undone pieces."""
        from kombu.exceptions import OperationalError
        from redis import RedisError

        with suppress(OperationalError, RedisError):
            for arguments in calls or [()]:
                self.app.send_task(f"graphsvc.{task}", arguments, retry=False)

    @cached_property
    def app(self) -> Any:
        app = import_extra("celery", "workers").Celery("graphsvc", set_as_current=False)
        app.conf.update(
            broker_url=self.broker,
            broker_connection_max_retries=None,
            task_default_queue=self.queue,
            task_ignore_result=True,
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_remote_control=False,
        )
        return app

    def close(self) -> None:
        self.redis.close()
        if "app" in vars(self):
            self.app.close()

    def _load(self, ids: list[str]) -> list[Job]:
        records = (
            [json.loads(text) for text in self.redis.mget([self.key("job", id) for id in ids]) if text]
            if ids
            else []
        )
        times = "created", "started", "finished"
        return [Job(**row | {t: datetime.fromisoformat(row[t]) for t in times if row[t]}) for row in records]


class Jobs(Board):
    """The queue is named for the database, so that graphs can share a Redis."""

    def __init__(self, broker: str, store: Store, patience: int = 0) -> None:
        from graphsvc.store.neo4j_store import Neo4jStore

        if not isinstance(store, Neo4jStore):
            raise InputError(NEEDS_NEO4J.format(store.location))
        super().__init__(broker, f"graphsvc-{store.identity()[:12].lower()}", patience)
