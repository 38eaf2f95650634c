"""Spots forgotten people in text that could not be read as a post, such as a bad row.

Only hashes of their names are kept, so a text is matched by hashing its runs of words.
"""

import json
from collections.abc import Iterable
from hashlib import sha256

import polars as pl

from graphsvc.store import Reader, Writer

WITHHELD = "(withheld: it may belong to someone who was forgotten)"
# A stone is this, the name's number of words, and its hash. A restore keeps those that start with `user:`.
PREFIX = "user:words:"
WORD = r"\w+|[^\x00-\x7f\s]"


def bury_names(writer: Writer, names: Iterable[str]) -> None:
    """`names` are ids, aliases and handles. A row may give them without their platform, or escaped."""
    bare = {spelling for name in names for spelling in (name, name.partition(":")[2])}
    spellings = pl.Series([*bare, *map(json.dumps, bare)], dtype=pl.String)
    stones = [_stone(len(words), " ".join(words)) for words in _words(spellings).to_list() if words]
    writer.put_nodes("Tombstone", pl.DataFrame({"id": stones}, {"id": pl.String}))


def names_forgotten(reader: Reader, texts: pl.Series) -> pl.Series:
    """Whether each text holds the id or handle of someone who was forgotten, in any letter case."""
    ids = reader.nodes("Tombstone", "id")["id"]
    # Release 0.1.0 kept only the hash of each whole name, which serves where that is one word.
    ids = ids.str.replace(r"^user:([0-9a-f]+)$", PREFIX + "1:${1}")
    stones = set(ids.filter(ids.str.starts_with(PREFIX)))
    numbers = pl.int_range(len(texts), eager=True)
    if not stones:
        return numbers < 0
    words = pl.DataFrame({"text": numbers, "word": _words(texts)}).explode("word")
    found: list[int] = []
    for length in {int(stone.removeprefix(PREFIX).partition(":")[0]) for stone in stones}:
        run = pl.concat_str((pl.col("word").shift(-step) for step in range(length)), separator=" ")
        runs = words.with_columns(run=run).filter(pl.col("text") == pl.col("text").shift(1 - length))
        buried = [run for run in runs["run"].drop_nulls().unique() if _stone(length, run) in stones]
        found += runs.filter(pl.col("run").is_in(buried))["text"].to_list()
    return numbers.is_in(found)


def withhold(reader: Reader, rows: pl.DataFrame) -> pl.DataFrame:
    """Saved bad rows, without the content of those that name someone who was forgotten."""
    in_file, in_row = (names_forgotten(reader, rows[column]) for column in ("file", "row"))
    return rows.with_columns(
        file=pl.when(in_file).then(pl.lit(WITHHELD)).otherwise("file"),
        row=pl.when(in_file | in_row).then(pl.lit(WITHHELD)).otherwise("row"),
    )


def _words(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.extract_all(WORD)


def _stone(length: int, words: str) -> str:
    return f"{PREFIX}{length}:{sha256(words.encode()).hexdigest()}"
