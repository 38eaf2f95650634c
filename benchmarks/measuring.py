"""What a piece of work costs, in this process or in one of its own. Needs a Unix system."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

# A process inherits the peak memory of the one that starts it, so a very small one stands between.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
cost = time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 1e6
print("\\n" + json.dumps(cost), file=sys.stderr)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float | None = None  # at the peak, of a whole process

    def __str__(self) -> str:
        peak = f" {self.megabytes:7,.0f} MB" if self.megabytes else ""
        return f"{self.seconds:8.3f} s {self.cpu:8.2f} CPU s{peak}"


class Finished(NamedTuple):
    cost: Cost
    output: bytes


def run(*command: object) -> Finished:
    """Run a program to its end."""
    launch = [sys.executable, "-I", "-S", "-c", LAUNCHER, *map(str, command)]
    pipes: dict[str, Any] = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
    }
    with subprocess.Popen(launch, process_group=0, **pipes) as process:
        try:
            output, log = process.communicate()
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    errors, _, cost = log.decode(errors="replace").rstrip().rpartition("\n")
    if process.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed: {errors[-2000:]}")
    return Finished(Cost(*json.loads(cost)), output)


def over_family(pid: int | None, amount: Callable[[psutil.Process], float]) -> float:
    """The sum over a process, by default this one, and all that it has started."""
    root, total = psutil.Process(pid), 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += amount(process)
    return total


def measure(work: Callable[[], object]) -> Cost:
    """The CPU seconds include those of servers that this process started. `work` may end with `run`."""

    def cpu_seconds() -> float:
        return over_family(None, lambda process: sum(process.cpu_times()[:4]))

    cpu, start = cpu_seconds(), time.perf_counter()
    result = work()
    seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu
    return result.cost._replace(cpu=cpu) if isinstance(result, Finished) else Cost(seconds, cpu)


def best_cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of several runs in this process, which leaves out imports and compilation."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)
