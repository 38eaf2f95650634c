"""Files that jobs write for the user."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from graphsvc.errors import InputError


@contextmanager
def new_file(path: str | os.PathLike[str], overwrite: bool) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and only its owner can read it."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give a file's name.")
    if target.exists() and not (overwrite and target.is_file()):
        raise InputError(f"{target} exists. Give another name, or --overwrite.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".graphsvc-")
    except OSError as error:
        raise InputError(f"Cannot write in the folder {target.parent}: {error.strerror}.") from error
    try:
        with os.fdopen(handle, "w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)
