"""A file as a stream of decompressed bytes or text."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from graphsvc.errors import InputError
from graphsvc.readers import limits

HEAD_BYTES = 1 << 18
DAMAGE = (
    OSError,
    UnicodeError,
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
    siblings: Callable[[], list[File]] = list  # the files of the same folder
    path: Path | None = None

    @property
    def basename(self) -> str:
        return re.split(r"[/\\]", self.name)[-1].lower()

    @contextmanager
    def open(self, encoding: str | None = None) -> Iterator[Stream]:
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

    def lines(self) -> Iterator[bytes]:
        """Blocks of whole lines in UTF-8, which Polars takes as they are. Stray bytes are left in."""
        size = limits.BLOCK_CHARS
        blocks: Iterator[bytes]
        if codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig"):
            blocks = iter(partial(io.BufferedReader(self.bytes).read, size), b"")
        else:
            blocks = (text.encode(errors="surrogateescape") for text in self.text(size))
        rest, line = b"", 1
        for block in blocks:
            block = rest + block
            # A carriage return at the very end may be half of a line end.
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            whole, rest = _line_feeds(block[:end]), block[end:]
            if whole.find(b"\n") > limits.LINE_CHARS:
                raise too_long(self.name, line)
            if whole:
                yield whole.removeprefix(codecs.BOM_UTF8)
                line += whole.count(b"\n")
            if len(rest) > limits.LINE_CHARS:
                raise too_long(self.name, line)
        # The last line of a cut-off archive may look whole, but cannot be trusted.
        if rest and not self.bytes.cut_off:
            yield _line_feeds(rest + b"\n").removeprefix(codecs.BOM_UTF8)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.on_disk.open("rb") if self.on_disk else tempfile.TemporaryFile() as handle:
            if not self.on_disk:
                shutil.copyfileobj(self.bytes, handle, limits.MIB)
                handle.seek(0)
            yield handle


def _line_feeds(block: bytes) -> bytes:
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.FREE_BYTES, limits.EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to over {limits.EXPANSION} times its size, which is the limit. "
            "If that is intended, unpack it first."
        )


def too_long(name: str, line: int) -> InputError:
    size = limits.LINE_CHARS // limits.MIB
    return InputError(f"{name}, line {line}: the line or record is longer than the limit of {size} MiB.")
