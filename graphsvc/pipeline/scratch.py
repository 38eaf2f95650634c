"""Tables and arrays that the workers of a run leave for each other in Neo4j."""

import io
import zlib
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from graphsvc.inference.shelf import Arrays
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

    def put_arrays(self, name: str, arrays: Arrays) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **dict(_paths(arrays)))
        self._writer.put_scratch(name, zlib.compress(buffer.getbuffer(), level=1))

    def arrays(self, name: str) -> Arrays:
        """A single number or string comes back as one."""
        found: Arrays = {}
        with np.load(io.BytesIO(zlib.decompress(self._writer.scratch(name)))) as saved:
            for path, array in saved.items():
                *folders, key = path.split("/")
                inner = reduce(lambda outer, folder: outer.setdefault(folder, {}), folders, found)
                inner[key] = array if array.ndim else array.item()
        return found

    def remove(self, prefix: str) -> None:
        self._writer.remove_scratch(prefix)


def _paths(arrays: Arrays, folder: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in arrays.items():
        if isinstance(value, dict):
            yield from _paths(value, f"{folder}{key}/")
        else:
            yield folder + key, value
