"""Which terms tell the labels apart: information gain, and ReliefF. Both look only at a term's presence."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

TERMS = 800  # as many as Ileri and Karagoz keep
SAMPLES = 2000  # rows whose neighbours ReliefF visits
CELLS = 2_000_000  # distances held at a time


def best(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The columns of the `count` highest scores, best first."""
    return np.argsort(-scores, kind="stable")[:count]


def information_gain(words: sparse.csr_array, labels: NDArray[Any]) -> NDArray[np.float64]:
    """(terms,): how many bits of the class each term gives away. Rows labelled -1 are left out."""
    return gain_of(*count_presence(words, labels, labels.max() + 1))


def count_presence(words: sparse.csr_array, labels: NDArray[Any], classes: int) -> tuple[Any, Any]:
    """How many rows of each class have each term (classes, terms), and how many there are (classes, 1)."""
    rows = np.flatnonzero(labels >= 0)
    cells = labels[rows], np.arange(len(rows))
    members = sparse.csr_array((np.ones(len(rows)), cells), (classes, len(rows)))
    return (members @ (words[rows] != 0)).toarray(), members.sum(axis=1)[:, None]


def gain_of(present: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.float64]:
    """Information gain from `count_presence`, which parts of the rows can add up."""

    def bits(counts: NDArray[Any]) -> NDArray[np.float64]:
        total = counts.sum(axis=0)
        return (xlogy(total, total) - xlogy(counts, counts).sum(axis=0)) / np.log(2)

    return (bits(sizes) - bits(present) - bits(sizes - present)) / sizes.sum()


def most_informative(words: sparse.csr_array, labels: NDArray[Any], count: int | None) -> sparse.csr_array:
    """The `count` columns of highest information gain; all of them for None."""
    if count is None or count >= words.shape[1]:
        return words
    return words[:, np.sort(best(information_gain(words, labels), count))]


def relieff(
    words: sparse.csr_array, known: NDArray[Any], neighbours: int = 10, samples: int = SAMPLES, seed: int = 0
) -> NDArray[np.float64]:
    """(labels, terms): each term's ReliefF weight, from -1 to 1, for each yes-or-no label.

    `known` is (rows, labels): 1 yes, 0 no, -1 unknown. A term gains when it differs between a row and its
    nearest misses, and loses when it differs from its nearest hits. Distances count differing terms, and
    are shared by all labels. Of equally near rows, the earlier is taken.
    """
    rows = np.flatnonzero((known >= 0).any(axis=1))
    known, present = known[rows], (words[rows] != 0).astype(np.float32)
    count = len(rows)
    visited = np.sort(np.random.default_rng(seed).permutation(count)[:samples])
    lengths = present.sum(axis=1)
    weights = np.zeros((known.shape[1], words.shape[1]))
    # Multiplying dense matrices is faster from about this density up.
    matrix = present.toarray() if present.nnz > 0.05 * count * words.shape[1] else present
    transposed = matrix.T.tocsr() if sparse.issparse(matrix) else matrix.T
    for block in np.array_split(visited, len(visited) * count // CELLS + 1):
        shared = matrix[block] @ transposed
        shared = shared.toarray() if sparse.issparse(shared) else shared
        # Leaving out the block's own lengths changes no row's order. The column breaks ties.
        ranks = (lengths - 2 * shared).astype(np.int64) * count + np.arange(count)
        ranks[np.arange(len(block)), block] = np.iinfo(np.int64).max
        for label, values in enumerate(known.T):
            if (values == 0).any() and (values == 1).any():
                pulls = _pulls(ranks, block, values, neighbours)
                # For presence, |a - b| = a + b - 2ab.
                own = present[block]
                weights[label] += pulls.sum(axis=1) @ own + pulls.sum(axis=0) @ present
                weights[label] -= 2 * (own * (pulls @ present)).sum(axis=0)
    return weights / np.maximum((known[visited] >= 0).sum(axis=0), 1)[:, None]


def _pulls(
    ranks: NDArray[np.int64], block: NDArray[Any], values: NDArray[Any], neighbours: int
) -> sparse.csr_array:
    """(block, rows): 1/k on a row's k nearest misses, and -1/k on its k nearest hits."""
    pulls = sparse.csr_array(ranks.shape)
    for value in (0, 1):
        members = np.flatnonzero(values == value)
        k = min(neighbours, len(members))
        nearest = members[np.argpartition(ranks.take(members, 1), k - 1)[:, :k]]
        others = nearest != block[:, None]
        sign = np.where(values[block] == value, -1, values[block] >= 0)[:, None]
        shares = sign * others / np.maximum(others.sum(axis=1, keepdims=True), 1)
        pulls += sparse.csr_array(
            (shares.ravel(), nearest.ravel(), np.arange(len(block) + 1) * k), ranks.shape
        )
    return pulls
