"""Holds the whole input on disk, so that nothing is written until every file has been read."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from graphsvc.readers.batch import DELETED, EDGES, POSTS, SKIPPED, USERS, Batch

TABLES = {"posts": POSTS, "users": USERS, "edges": EDGES, "deleted": DELETED, "skipped": SKIPPED}
PART_ROWS = 500_000


class Spool:
    """Tables gain `file`, an index into `files`, and `row`, which counts through all files.

    The file behind it has no name, so not even a killed process leaves users' data lying about.
    """

    def __init__(self) -> None:
        self.files: list[str] = []
        self.rows: dict[str, int] = defaultdict(int)
        self._disk = tempfile.TemporaryFile()  # noqa: SIM115
        self._pieces: dict[str, list[tuple[int, int]]] = defaultdict(list)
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
        for table in TABLES:
            frame: pl.DataFrame = getattr(batch, table)
            if frame.height:
                packed = io.BytesIO()
                self._numbered(table, frame).write_parquet(packed, compression="lz4", statistics=False)
                self._pieces[table].append(
                    (self._disk.seek(0, io.SEEK_END), self._disk.write(packed.getvalue()))
                )
                self.rows[table] += frame.height

    def _numbered(self, table: str, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(
            pl.col(pl.Datetime).dt.truncate("1ms"),
            file=pl.repeat(len(self.files) - 1, pl.len(), dtype=pl.Int32),
            row=pl.int_range(pl.len(), dtype=pl.Int64) + self.rows[table],
        )

    def pieces(self, table: str) -> Iterator[pl.DataFrame]:
        """At least one, which may be empty."""
        yield self._numbered(table, TABLES[table].to_frame())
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
