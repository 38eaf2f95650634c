"""Texts to the term counts that feature selection and the similarity classifiers read."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from graphsvc.text.corpus import Corpus
from graphsvc.text.tokens import clean, words


def term_counts(texts: pl.Series, rows: NDArray[Any], size: int) -> tuple[sparse.csr_array, list[str]]:
    """(size, terms) unigram counts, each text added to its entry in `rows`, and the sorted vocabulary."""
    corpus = Corpus.of(words(clean(texts.fill_null(""))))
    cells = rows[corpus.rows].astype(np.int32), corpus.tokens
    shape = size, len(corpus.vocabulary)
    return sparse.csr_array((np.ones(len(corpus.tokens), np.float32), cells), shape), corpus.vocabulary
