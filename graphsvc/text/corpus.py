"""Documents as word numbers, laid end to end."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Corpus:
    starts: np.ndarray  # document d is tokens[starts[d] : starts[d + 1]]
    tokens: np.ndarray  # indexes into the vocabulary
    vocabulary: list[str]

    @classmethod
    def of(cls, words: pl.Series, vocabulary: list[str] | None = None) -> Self:
        """From a list of words per document. Words outside a given vocabulary are left out."""
        table = pl.DataFrame({"word": words.cast(pl.List(pl.String))}).with_row_index().explode("word")
        if vocabulary is None:
            vocabulary = table["word"].drop_nulls().unique().sort().to_list()
        table = table.with_columns(pl.col("word").cast(pl.Enum(vocabulary), strict=False)).drop_nulls()
        starts = np.searchsorted(table["index"].to_numpy(), np.arange(len(words) + 1))
        return cls(starts, table["word"].to_physical().to_numpy().astype(np.int32), vocabulary)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def rows(self) -> np.ndarray:
        """The document of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def counts(self) -> Any:
        """A sparse (documents, words) matrix."""
        from scipy.sparse import csr_matrix

        shape = len(self), len(self.vocabulary)
        return csr_matrix((np.ones(len(self.tokens)), (self.rows, self.tokens)), shape)
