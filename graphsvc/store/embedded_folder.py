"""The files of an embedded graph: numbered database files, and a pointer to the published one."""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from graphsvc.errors import StoreError
from graphsvc.store.schema import FORMAT

POINTER = "graphsvc.json"
LOCK = "graphsvc.lock"
DATABASE = re.compile(r"graph-(\d+)\.lbug.*")
# What a system puts in a folder that its owner would call empty.
SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep"}


def _patiently[T](action: Callable[[], T]) -> T:
    """Windows refuses to replace a file that is being read, and the reverse."""
    for _ in range(100 if os.name == "nt" else 0):
        with suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def claim(self) -> None:
        """Create the folder, or check that it is empty or ours."""
        if self.path.exists() and not self.path.is_dir():
            raise StoreError(f"{self.path} is a file. --db takes a folder or a bolt:// URL.")
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {entry.name for entry in self.path.iterdir()} - SYSTEM_FILES
        if names and not names & {POINTER, LOCK}:
            raise StoreError(f"{self.path} holds other files and no graph. Give --db an empty or new folder.")
        if not names:
            (self.path / LOCK).touch()

    def published(self) -> tuple[int, int]:
        """The format, and the number of the published file: 0 before the first write."""
        pointer = self.path / POINTER
        try:
            content = json.loads(_patiently(pointer.read_bytes))
            return int(content["format"]), int(content.get("number", 0))
        except FileNotFoundError:
            if any(self.path.glob("graph-*.lbug")) and not pointer.exists():
                raise StoreError(f"{pointer} is missing, so the graph beside it cannot be opened.") from None
            return FORMAT, 0
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(f"{pointer} is damaged, or is not a graphsvc file.") from error

    def file(self, number: int) -> Path:
        return self.path / f"graph-{number}.lbug"

    def publish(self, number: int) -> None:
        """Switch the pointer, atomically and only once the file is on disk."""
        if number:
            with self.file(number).open("r+b") as database:
                os.fsync(database.fileno())
        draft = self.path / f"{POINTER}.new"
        with draft.open("w", encoding="utf-8") as pointer:
            json.dump({"format": FORMAT, "number": number}, pointer)
            pointer.flush()
            os.fsync(pointer.fileno())
        _patiently(lambda: draft.replace(self.path / POINTER))
        if os.name == "posix":
            directory = os.open(self.path, os.O_RDONLY)
            os.fsync(directory)
            os.close(directory)

    def sweep(self, keep: int) -> None:
        """Delete superseded and abandoned files. One that Windows holds open goes at the next write."""
        for entry in self.path.iterdir():
            if (found := DATABASE.fullmatch(entry.name)) and int(found[1]) != keep:
                with suppress(PermissionError):
                    entry.unlink()
