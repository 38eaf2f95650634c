"""Holds the whole input on disk, so that nothing is written until every file has been read."""

import io
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import IO

import polars as pl

from graphsvc.readers.batch import DELETED, EDGES, POSTS, SKIPPED, USERS, Batch

TABLES = {"posts": POSTS, "users": USERS, "edges": EDGES, "deleted": DELETED, "skipped": SKIPPED}
# Each part reads the whole table, so past this many they grow instead.
PART_ROWS, MOST_PARTS = 300_000, 8

# A table's name, and the offset, size and rows of some of it on disk.
Piece = tuple[str, int, int, int]


class Tables:
    """Tables on disk. They gain `file`, an index into `files`, and `row`, which counts through all files."""

    def __init__(self, disk: IO[bytes], files: list[str], batches: list[list[Piece]]) -> None:
        self.files, self._disk, self._batches = files, disk, batches
        self.rows: Counter[str] = Counter()
        for table, _, _, rows in chain.from_iterable(batches):
            self.rows[table] += rows

    def pieces(self, table: str, *columns: str) -> Iterator[pl.DataFrame]:
        """At least one, which may be empty. No `columns` means all of them."""
        return (scan.select(columns or pl.all()).collect() for scan in self._scans(table))

    def _scans(self, table: str) -> Iterator[pl.LazyFrame]:
        yield _numbered(TABLES[table].to_frame(), 0, 0).lazy()
        for name, offset, size, _ in chain.from_iterable(self._batches):
            if name == table:
                self._disk.seek(offset)
                yield pl.scan_parquet(self._disk.read(size))

    def parts(self, table: str, key: str) -> Iterator[pl.DataFrame]:
        """The table in bounded parts, such that rows with the same `key` are in the same one."""
        count = min(1 + self.rows[table] // PART_ROWS, MOST_PARTS)
        for part in range(count):
            yield pl.concat(piece.filter(pl.col(key).hash() % count == part) for piece in self.pieces(table))

    def distinct(self, table: str, *columns: str | pl.Expr) -> pl.DataFrame:
        return pl.concat(scan.select(columns).unique().collect() for scan in self._scans(table)).unique()


class Spool(Tables):
    """The whole input.

    The file behind it has no name, so not even a killed process leaves users' data lying about.
    """

    def __init__(self) -> None:
        super().__init__(tempfile.TemporaryFile(), [], [])  # noqa: SIM115
        self._continues = False

    def close(self) -> None:
        self._disk.close()

    def next_source(self) -> None:
        """The same name given twice is two files."""
        self._continues = False

    def add(self, batch: Batch) -> None:
        if not self._continues or self.files[-1] != batch.file:
            self.files.append(batch.file)
            self._continues = True
        self._batches.append([])
        for table in TABLES:
            frame: pl.DataFrame = getattr(batch, table)
            if frame.height:
                packed = io.BytesIO()
                numbered = _numbered(frame, len(self.files) - 1, self.rows[table])
                numbered.write_parquet(packed, compression="lz4", statistics=False)
                offset, size = self._disk.seek(0, io.SEEK_END), self._disk.write(packed.getvalue())
                self._batches[-1].append((table, offset, size, frame.height))
                self.rows[table] += frame.height

    def rounds(self, count: int) -> list[Tables]:
        """The input again, in order, in about equal shares of its posts. A file of edges is never divided."""
        total, read = self.rows["posts"], 0
        shares: list[list[list[Piece]]] = [[]]
        for batch in self._batches:
            posts = sum(rows for table, _, _, rows in batch if table == "posts")
            if posts and read * count >= len(shares) * total:
                shares.append([])
            shares[-1].append(batch)
            read += posts
        return [Tables(self._disk, self.files, batches) for batches in shares]


def _numbered(frame: pl.DataFrame, file: int, first_row: int) -> pl.DataFrame:
    return frame.with_columns(
        pl.col(pl.Datetime).dt.truncate("1ms"),
        file=pl.repeat(file, pl.len(), dtype=pl.Int32),
        row=pl.int_range(pl.len(), dtype=pl.Int64) + first_row,
    )
