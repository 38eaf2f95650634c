"""A helper process that can be killed at any moment, and that never outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import psutil

LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


class Child:
    """Runs `serve(pipe, *arguments)` in a fresh interpreter. Once it has died, `pipe` raises one of GONE."""

    GONE = (EOFError, OSError)

    def __init__(self, serve: Callable[..., None], *arguments: Any, background: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_main, args=(serve, theirs, *arguments), daemon=True)
        self._process.start()
        theirs.close()
        self._watched = psutil.Process(self._process.pid)
        if background:
            with suppress(psutil.Error):  # it already has a lower priority
                self._watched.nice(LOW_PRIORITY)

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def memory(self) -> int:
        """Resident bytes."""
        try:
            return int(self._watched.memory_info().rss)
        except psutil.Error:
            return 0

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _main(serve: Callable[..., None], pipe: Connection, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold users' data
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        serve(pipe, *arguments)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
