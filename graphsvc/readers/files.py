"""Paths, folders, archives and standard input, as streams of decompressed bytes or text."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from graphsvc.errors import InputError
from graphsvc.readers import limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEAD_BYTES = 1 << 18
DAMAGE = (
    OSError,
    UnicodeDecodeError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
# What `Stream.text` puts in place of bytes that it cannot decode.
UNDECODED = re.compile("[\udc80-\udcff]")

DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    # Reddit's dumps are packed with a 2 GiB window.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(
        zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}
    ),
}


class Unrecognised(InputError):
    """The file is in no format that graphsvc reads. In a folder, such a file is passed over."""


@dataclass(frozen=True)
class File:
    name: str
    opener: Callable[[], Any]
    siblings: Callable[[], list["File"]] = list  # the files of the same folder
    path: Path | None = None

    @property
    def basename(self) -> str:
        return re.split(r"[/\\]", self.name)[-1].lower()

    @contextmanager
    def open(self, encoding: str | None = None) -> Iterator["Stream"]:
        try:
            with self.opener() as packed:
                yield Stream(self, packed, encoding)
        except DAMAGE as error:
            cause = getattr(error, "strerror", None) or f"the file is damaged ({error})"
            raise InputError(f"Cannot read {self.name}: {cause}.") from error


class _Bytes(io.RawIOBase):
    """Counts a stream's bytes and shows its start. A stream that is cut off ends early, and says so."""

    def __init__(self, source: Any, check: Callable[[int], None] | None = None) -> None:
        self.source, self.check = source, check
        self.count, self.cut_off = 0, False
        head = bytearray()
        while len(head) < HEAD_BYTES and (more := self._take(HEAD_BYTES)):
            head += more
        self.head = bytes(head)
        self.replay = io.BytesIO(self.head)

    def _take(self, size: int) -> bytes:
        try:
            data: bytes = self.source.read1(size)
        except EOFError:
            self.cut_off = True
            return b""
        self.count += len(data)
        if self.check:
            self.check(self.count)
        return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.replay.read(len(buffer)) or self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Stream:
    """An open file, decompressed. It can be read once, by one of `text`, `lines` and `seekable`."""

    def __init__(self, file: File, packed: IO[bytes], encoding: str | None) -> None:
        self.file, self.name = file, file.name
        self.bytes = outer = _Bytes(packed)
        self.on_disk = file.path
        for magic, decompress in DECOMPRESSORS.items():
            if re.match(magic, outer.head):
                inner = decompress(io.BufferedReader(outer))
                self.bytes = _Bytes(inner, lambda size: check_expansion(self.name, outer.count, size))
                self.on_disk = None
        self.head = self.bytes.head
        self.encoding = encoding or json.detect_encoding(self.head)
        try:
            self.start = re.sub(r"\r\n?", "\n", self.head.decode(self.encoding, "replace")).lstrip("\ufeff")
        except LookupError:
            raise InputError(f"--encoding {encoding} is not a known text encoding.") from None

    def text(self, size: int) -> Iterator[str]:
        """The text in blocks of about `size` bytes, with every kind of line end as a line feed."""
        errors = "replace" if re.match(r"(?i)utf[-_]?(16|32)", self.encoding) else "surrogateescape"
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(errors), True)
        reader = io.BufferedReader(self.bytes)
        yield decoder.decode(reader.read(max(size, 4))).lstrip("\ufeff")
        while data := reader.read(size):
            yield decoder.decode(data)
        yield decoder.decode(b"", final=True)

    def lines(self) -> Iterator[str]:
        """The text in blocks of whole lines."""
        rest, line = "", 1
        for block in self.text(limits.BLOCK_CHARS):
            end = block.rfind("\n") + 1
            if len(rest) + (block.find("\n") if end else len(block)) > limits.LINE_CHARS:
                raise too_long(self.name, line)
            if end:
                yield rest + block[:end]
                rest, line = "", line + block.count("\n")
            rest += block[end:]
        # The last line of a cut-off archive may look whole, but cannot be trusted.
        if rest and not self.bytes.cut_off:
            yield rest + "\n"

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.on_disk.open("rb") if self.on_disk else tempfile.TemporaryFile() as handle:
            if not self.on_disk:
                shutil.copyfileobj(self.bytes, handle, limits.MIB)
                handle.seek(0)
            yield handle


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.FREE_BYTES, limits.EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to over {limits.EXPANSION} times its size, which is the limit. "
            "If that is intended, unpack it first."
        )


def too_long(name: str, line: int) -> InputError:
    size = limits.LINE_CHARS // limits.MIB
    return InputError(f"{name}, line {line}: the line or record is longer than the limit of {size} MiB.")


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
