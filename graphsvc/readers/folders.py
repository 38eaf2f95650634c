"""The files that a path, a folder or an archive holds."""

import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from graphsvc.errors import InputError
from graphsvc.readers.files import File, check_expansion


def locate(source: str | os.PathLike[str]) -> File | list[File]:
    """The file that `source` names, or the files under a folder."""
    if source == "-":
        return File("standard input", lambda: nullcontext(sys.stdin.buffer))
    path = Path(source)
    if path.is_dir():
        return _family({path / name: name for name in _walk(path)}, str(path), lambda p: p.open("rb"))
    return File(str(path), partial(path.open, "rb"), partial(_beside, path), path if path.is_file() else None)


def members(name: str, handle: IO[bytes], stack: ExitStack) -> list[File]:
    """The files in a zip or tar archive. Nothing is unpacked to disk under an archive's own names."""
    if handle.read(2) == b"PK":
        archive = stack.enter_context(zipfile.ZipFile(handle))
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        check_expansion(name, handle.seek(0, os.SEEK_END), sum(entry.file_size for entry in entries))
        if any(entry.flag_bits & 1 or entry.compress_type not in (0, 8, 12, 14) for entry in entries):
            raise InputError(f"{name} is encrypted, or packed by an unusual method. Unpack it first.")
        return _family({entry: entry.filename for entry in entries}, name, archive.open)
    handle.seek(0)
    tar = stack.enter_context(tarfile.open(fileobj=handle, mode="r:"))  # noqa: SIM115
    return _family({e: e.name for e in tar if e.isfile() and not e.issparse()}, name, tar.extractfile)


def _walk(root: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(folder, name) for name in names)
        yield from (path.relative_to(root).as_posix() for path in paths if path.is_file())


def _family(names: dict[Any, str], root: str, opener: Callable[[Any], Any]) -> list[File]:
    """Files in the order of their names, less hidden ones, each knowing the others of its folder."""
    folders: dict[str, list[File]] = {}
    for key, name in sorted(names.items(), key=lambda item: item[1]):
        if not re.search(r"(^|/)(\.[^./]|__MACOSX/|~\$)", name):
            folder = folders.setdefault(name.rpartition("/")[0], [])
            path = key if isinstance(key, Path) else None
            folder.append(File(f"{root}/{name}", partial(opener, key), folder.copy, path))
    return [file for folder in folders.values() for file in folder]


def _beside(path: Path) -> list[File]:
    return [File(str(p), partial(p.open, "rb")) for p in sorted(path.parent.iterdir()) if p.is_file()]
