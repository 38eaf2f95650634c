"""Real Redis servers, workers and beats, for tests and benchmarks."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from scripts.local_neo4j import listening

GRAPHSVC = [sys.executable, "-m", "graphsvc"]


def until(condition, seconds=600):
    """The first true value of `condition`. The limit only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def cpu_seconds(*pids):
    """Used so far by these processes and those that they started."""
    roots = [psutil.Process(pid) for pid in pids]
    family = {process for root in roots for process in (root, *root.children(recursive=True))}
    return sum(sum(process.cpu_times()[:2]) for process in family)


class Processes:
    """Each runs in a group of its own, in `folder`, and all end with `close`."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, command, **environment):
        with (self.folder / "processes.log").open("ab") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self.started.append(process)
        return process

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.started.remove(process)

    def close(self):
        for process in self.started[::-1]:
            self.kill(process)

    def log(self):
        return (self.folder / "processes.log").read_text(encoding="utf-8")


class Cluster(Processes):
    """A Redis that keeps nothing across restarts, and workers on the graph `db`."""

    def __init__(self, folder, db):
        super().__init__(folder)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.broker = f"redis://127.0.0.1:{self.port}/0"
        self.settings = {"GRAPHSVC_DB": db, "GRAPHSVC_BROKER": self.broker}
        self.start_redis()

    def start_redis(self):
        self.redis = self.start(
            ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        )
        until(lambda: listening(self.port) or self.redis.poll() is not None)
        assert self.redis.poll() is None, self.log()

    def graphsvc(self, *arguments):
        return self.start([*GRAPHSVC, *arguments], **self.settings)

    def worker(self, concurrency=1):
        return self.graphsvc("worker", "--concurrency", str(concurrency))
