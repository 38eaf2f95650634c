"""Holds the whole input on disk, so that nothing is written until every file has been read."""

import io
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import IO

import polars as pl

from graphsvc.readers.batch import DELETED, EDGES, POSTS, SKIPPED, USERS, Batch

TABLES = {"posts": POSTS, "users": USERS, "edges": EDGES, "deleted": DELETED, "skipped": SKIPPED}
PART_ROWS = 300_000
# A round ends once it has this many posts and users.
ROUND_ROWS = 600_000


class Tables:
    """Tables on disk. They gain `file`, an index into `files`, and `row`, which counts through all files."""

    def __init__(self, disk: IO[bytes], files: list[str]) -> None:
        self.files = files
        self.rows: Counter[str] = Counter()
        self._disk = disk
        self._pieces: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def include(self, table: str, offset: int, size: int, rows: int) -> None:
        self._pieces[table].append((offset, size))
        self.rows[table] += rows

    def pieces(self, table: str) -> Iterator[pl.DataFrame]:
        """At least one, which may be empty."""
        yield _numbered(TABLES[table].to_frame(), 0, 0)
        for offset, size in self._pieces[table]:
            self._disk.seek(offset)
            yield pl.read_parquet(self._disk.read(size))

    def parts(self, table: str, key: str) -> Iterator[pl.DataFrame]:
        """The table in bounded parts, such that rows with the same `key` are in the same one."""
        count = 1 + self.rows[table] // PART_ROWS
        for part in range(count):
            yield pl.concat(piece.filter(pl.col(key).hash() % count == part) for piece in self.pieces(table))

    def distinct(self, table: str, *columns: str | pl.Expr) -> pl.DataFrame:
        return pl.concat(piece.select(columns).unique() for piece in self.pieces(table)).unique()


class Spool(Tables):
    """The whole input, and the same again as `rounds` of bounded size. A file of edges is never divided.

    The file behind it has no name, so not even a killed process leaves users' data lying about.
    """

    def __init__(self) -> None:
        super().__init__(tempfile.TemporaryFile(), [])  # noqa: SIM115
        self.rounds = [Tables(self._disk, self.files)]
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
        if batch.posts.height and self.rounds[-1].rows["posts"] + self.rounds[-1].rows["users"] >= ROUND_ROWS:
            self.rounds.append(Tables(self._disk, self.files))
        for table in TABLES:
            frame: pl.DataFrame = getattr(batch, table)
            if frame.height:
                packed = io.BytesIO()
                numbered = _numbered(frame, len(self.files) - 1, self.rows[table])
                numbered.write_parquet(packed, compression="lz4", statistics=False)
                piece = self._disk.seek(0, io.SEEK_END), self._disk.write(packed.getvalue()), frame.height
                self.include(table, *piece)
                self.rounds[-1].include(table, *piece)


def _numbered(frame: pl.DataFrame, file: int, first_row: int) -> pl.DataFrame:
    return frame.with_columns(
        pl.col(pl.Datetime).dt.truncate("1ms"),
        file=pl.repeat(file, pl.len(), dtype=pl.Int32),
        row=pl.int_range(pl.len(), dtype=pl.Int64) + first_row,
    )
