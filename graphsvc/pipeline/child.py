"""A helper process that can be killed at any moment, and that never outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

import psutil

LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)
_starting = threading.Lock()


class Child:
    """Runs `serve(pipe, *arguments)` in a fresh interpreter. Once it has died, `pipe` raises one of GONE."""

    GONE = (EOFError, OSError)

    def __init__(self, serve: Callable[..., None], *arguments: Any, background: bool = False) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_main, args=(serve, theirs, *arguments), daemon=True)
        with _without_main_script():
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


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Else the child would run the parent's script again, and a user's may not expect that."""
    with _starting:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _main(serve: Callable[..., None], pipe: Connection, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    if os.name == "posix":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold users' data
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        serve(pipe, *arguments)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
