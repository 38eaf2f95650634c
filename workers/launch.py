"""Starts a worker or beat, once its settings are known to work."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

import polars as pl

from graphsvc.errors import GraphsvcError, InputError, import_extra
from graphsvc.pipeline.schedule import Schedule
from graphsvc.store import open_store

from .client import NEEDS_NEO4J, Jobs

ONE_THREAD = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


@contextmanager
def connected(db: str, broker: str | None) -> Iterator[Jobs]:
    if "://" not in db:
        raise InputError(NEEDS_NEO4J.format(db))
    if not broker:
        raise InputError("Give --broker, or set GRAPHSVC_BROKER, as in redis://127.0.0.1:6379/0.")
    import_extra("celery", "workers")
    with closing(open_store(db)) as store:
        Jobs(broker, store).workers()  # a wrong address fails at once, where later a restart is waited for
        jobs = Jobs(broker, store, patience=60)
    with closing(jobs):
        yield jobs


def worker(db: str, broker: str | None, concurrency: int | None) -> None:
    """Becomes Celery, in a new interpreter: thread pools that have started do not survive a fork."""
    with connected(db, broker) as jobs:
        settings = {"GRAPHSVC_DB": db, "GRAPHSVC_BROKER": jobs.broker, "GRAPHSVC_QUEUE": jobs.queue}
    if os.name != "posix":
        raise GraphsvcError("Celery does not run on Windows. Use Docker or WSL, or `graphsvc serve` alone.")
    command = [
        *(sys.executable, "-P", "-m", "celery", f"--app={__package__}.tasks", "--quiet", "worker"),
        f"--concurrency={concurrency or pl.thread_pool_size()}",
        f"--hostname={os.getpid()}@{socket.gethostname()}",
        *("--loglevel=INFO", "--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]
    os.execve(sys.executable, command, {**os.environ, **dict.fromkeys(ONE_THREAD, "1"), **settings})


def check(db: str, broker: str | None, role: str) -> None:
    with connected(db, broker) as jobs:
        if not any(name.endswith(f"@{socket.gethostname()}") for name in jobs.alive(role)):
            raise GraphsvcError(f"No {role} is alive on this host.")


def beat(db: str, broker: str | None, schedules: dict[str, Schedule]) -> None:
    with connected(db, broker) as jobs:
        from .beat import run_beat

        run_beat(jobs, schedules)
