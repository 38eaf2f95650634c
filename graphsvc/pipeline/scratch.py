"""Tables and arrays that the workers of a run leave for each other in Neo4j."""

import io
from typing import Any

import numpy as np
import polars as pl

from graphsvc.store.neo4j_store import Neo4jWriter


class Scratch:
    def __init__(self, writer: Neo4jWriter) -> None:
        self._writer = writer

    def put_frame(self, name: str, frame: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        frame.rechunk().write_parquet(buffer, compression_level=1)
        self._writer.put_scratch(name, buffer.getvalue())

    def frame(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        return pl.read_parquet(self._writer.scratch(name), columns=columns)

    def put_arrays(self, name: str, arrays: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        self._writer.put_scratch(name, buffer.getvalue())

    def arrays(self, name: str) -> dict[str, Any]:
        """A single number comes back as one."""
        with np.load(io.BytesIO(self._writer.scratch(name))) as saved:
            return {key: array if array.ndim else array.item() for key, array in saved.items()}
