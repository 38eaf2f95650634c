"""Tells a source's format from its content, and hands it to the reader of that format."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import cleaning, delimited, edgelist, folders, frames, jsonstream, platforms, workbooks
from graphsvc.readers.batch import Batch
from graphsvc.readers.columns import EDGE_TABLE, POST_TABLE, Matcher, Piece, Shape
from graphsvc.readers.date_order import DateOrder
from graphsvc.readers.files import File, Stream, Unrecognised
from graphsvc.readers.plain_edges import edges
from graphsvc.readers.plain_posts import posts
from graphsvc.readers.reasons import unusable

FRAME = "the frame"
# Files that are not even opened when they lie in a folder or archive.
NOT_DATA = re.compile(
    r"^readme|\.(md|rst|html?|css|svg|py|r|ipynb|pdf|docx?|odt|jpe?g|png|gif|webp|mp[34]|mov)$"
)
BINARY = re.compile("[\0-\x08].{0,20}[\0-\x08\ufffd].{0,20}[\0-\x08]", re.DOTALL)
Source = Any  # a path to a file, folder or archive; "-" for standard input; a Polars or pandas frame


def read(
    source: Source,
    mapping: Mapping[str, str] | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Iterator[Batch]:
    """Stream a source as batches. Bad rows are skipped; a source that cannot be used raises InputError.

    `mapping` gives their column for ours, or "" to ignore one. `date_order` is "dmy" or "mdy".
    `encoding` is needed only for text that is not Unicode.
    """
    matcher = Matcher([*platforms.TABLES, POST_TABLE, EDGE_TABLE], mapping)
    for name, parts in groupby(_Walk(matcher, encoding).source(source), key=lambda part: part[0]):
        yield from _usable(name, _batches(name, (part for _, part in parts), DateOrder(name, date_order)))


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    mapping: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Iterator[pl.DataFrame]:
    """Stream a table as String columns under our names, with `line`. Empty cells are null.

    An optional column that the table lacks is absent. A broken row raises InputError.
    """
    matcher = Matcher([Shape("rows", tuple(required), tuple(optional))], mapping)
    rows = 0
    for name, part in _Walk(matcher, encoding, tables_only=True).source(source):
        if isinstance(part, Piece):
            for line, reason, _, raw in part.skipped:
                raise InputError(f"{name}, line {line}: {reason}: {(raw or '')[:80]!r}")
            table = cleaning.tidy(part).rows.drop("raw", strict=False)
            rows += len(table)
            if len(table):
                yield table
    if not rows:
        raise InputError(f"{source if isinstance(source, str | os.PathLike) else FRAME} has no rows.")


def _batches(name: str, parts: Iterable[Batch | Piece], order: DateOrder) -> Iterator[Batch]:
    for kind, run in groupby(parts, key=type):
        if kind is Batch:
            yield from (part for part in run if isinstance(part, Batch))
            continue
        for piece in cleaning.timed((cleaning.tidy(part) for part in run if isinstance(part, Piece)), order):
            if piece.layout.shape.exact:
                yield platforms.from_table(name, piece)
            else:
                yield (posts if piece.layout.shape is POST_TABLE else edges)(name, piece)


def _usable(name: str, batches: Iterable[Batch]) -> Iterator[Batch]:
    """Refuse a file of which every row is bad."""
    used, example = False, None
    for batch in batches:
        faults = batch.skipped.filter("fault")
        tables = (batch.posts, batch.edges, batch.users, batch.deleted)
        used = used or len(faults) < len(batch.skipped) or any(map(len, tables))
        example = example or (faults.row(0) if len(faults) else None)
        yield batch
    if example and not used:
        raise unusable(name, example)


def _with_rows(name: str, parts: Iterable[Batch | Piece]) -> Iterator[Batch | Piece]:
    """A network may have no edges, but a header alone is not a table of posts."""
    found = False
    for part in parts:
        if isinstance(part, Batch) or part.layout.shape is EDGE_TABLE or len(part.rows) or part.skipped:
            found = True
            yield part
    if not found:
        raise Unrecognised(f"{name} has column names but no rows.")


class _Walk:
    """Yields each file's name with its parts: pieces of a table, or batches of a platform's records."""

    def __init__(self, matcher: Matcher, encoding: str | None, tables_only: bool = False) -> None:
        self.matcher, self.encoding, self.tables_only = matcher, encoding, tables_only

    def source(self, source: Source) -> Iterator[tuple[str, Batch | Piece]]:
        if not isinstance(source, str | os.PathLike):
            pieces = frames.frame_parts(FRAME, source, self.matcher, self.nested(FRAME))
            yield from ((FRAME, piece) for piece in _with_rows(FRAME, pieces))
        elif isinstance(found := folders.locate(source), File):
            yield from self.file(found, depth=0)
        else:
            yield from self.folder(str(source), found, depth=0)

    def folder(self, name: str, members: list[File], depth: int) -> Iterator[tuple[str, Batch | Piece]]:
        refusals = []
        for file in members:
            try:
                if NOT_DATA.search(file.basename):
                    raise Unrecognised("")
                yield from self.file(file, depth)
            except Unrecognised as refusal:
                refusals.append(str(refusal))
        if len(refusals) == len(members):
            detail = next(filter(None, refusals), "")
            raise Unrecognised(f"{name} holds no file that graphsvc can read. {detail}".strip())
        if refusals:
            yield name, platforms.passed_over(name, len(refusals))

    def file(self, file: File, depth: int) -> Iterator[tuple[str, Batch | Piece]]:
        with file.open(self.encoding) as stream, ExitStack() as stack:
            name, head = file.name, stream.head
            parts: Iterable[Batch | Piece]
            if head.startswith((b"PK\3\4", b"PK\5\6")) or head[257:262] == b"ustar":
                handle = stack.enter_context(stream.seekable())
                if not (head.startswith(b"PK") and workbooks.is_workbook(handle)):
                    if depth == 2:
                        raise InputError(f"{name} is an archive within two others. Unpack those first.")
                    yield from self.folder(name, folders.members(name, handle, stack), depth + 1)
                    return
                parts = workbooks.parts(name, handle, self.matcher)
            elif head.startswith(b"\xd0\xcf\x11\xe0"):
                parts = workbooks.parts(name, stack.enter_context(stream.seekable()), self.matcher)
            elif head.startswith(b"PAR1"):
                handle = stack.enter_context(stream.seekable())
                parts = frames.parquet_parts(name, handle, self.matcher, self.nested(name))
            else:
                parts = self.text(stream)
            yield from ((name, part) for part in _with_rows(name, parts))

    def nested(self, name: str) -> frames.Nested:
        return lambda records: platforms.from_records(name, records, self.matcher, self.tables_only)

    def text(self, stream: Stream) -> Iterable[Batch | Piece]:
        if not stream.start.strip():
            raise Unrecognised(f"{stream.name} is {'cut off' if stream.bytes.cut_off else 'empty'}.")
        if stream.start.startswith("window.__THAR_CONFIG"):  # an X archive's manifest
            return [platforms.passed_over(stream.name)]
        if jsonstream.is_json(stream.start):
            return platforms.from_json(stream, self.matcher, self.tables_only)
        if not self.tables_only and edgelist.is_edge_list(stream, self.matcher):
            return edgelist.pieces(stream, self.matcher)
        if stream.file.basename.endswith(".js") or BINARY.search(stream.start[:300]):
            raise Unrecognised(f"{stream.name} is not in a format that graphsvc reads.")
        return delimited.pieces(stream, self.matcher)
