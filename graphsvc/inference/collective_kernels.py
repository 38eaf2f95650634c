"""The loops over links that collective classification spends its time in.

Beliefs are (classes, nodes), so NumPy runs along the long axis. Messages are (nodes, lanes), with the
classes padded to a multiple of eight, so that reading a neighbour is one vector load.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from graphsvc.inference.lanes import WIDTH, broadcast, load, store

RUN = 512  # links summed at a time: one float32 sum over a hub would drop its later neighbours

Floats = NDArray[Any]  # float32
Indexes = NDArray[Any]


def message_table(nodes: int, classes: int) -> Floats:
    """Zeros, aligned so that no vector load straddles two cache lines."""
    width = -(-classes // WIDTH) * WIDTH
    memory = np.zeros(nodes * width + WIDTH, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + nodes * width].reshape(nodes, width)


@njit(cache=True, nogil=True)
def gather(indptr: Indexes, indices: Indexes, weights: Floats, messages: Floats, totals: Floats) -> None:
    """totals[:, i] = the weighted sum of the messages of row i's neighbours. totals starts at zero."""
    part, groups = np.empty(WIDTH, np.float32), messages.shape[1] // WIDTH
    for group in range(groups):
        block = totals[group * WIDTH : (group + 1) * WIDTH]
        for i in range(len(indptr) - 1):
            start, end = indptr[i], indptr[i + 1]
            while start < end:
                stop, total = min(start + RUN, end), broadcast(0)
                for link in range(np.uintp(start), np.uintp(stop)):
                    row = indices[link] if groups == 1 else indices[link] * groups + group  # saves a product
                    total = total + load(messages, row) * broadcast(weights[link])
                store(part, 0, total)
                for c in range(len(block)):
                    block[c, i] += part[c]
                start = stop


@njit(cache=True, nogil=True)
def scatter(values: Floats, rows: Indexes, messages: Floats) -> None:
    """messages[rows] = values.T, leaving the padding."""
    for i in range(len(rows)):
        row = np.uintp(rows[i])  # unsigned, so that numba does not test for a negative index
        for c in range(len(values)):
            messages[row, c] = values[c, i]


@njit(cache=True, nogil=True)
def advance(beliefs: Floats, scores: Floats, step: np.float32, tol: np.float32) -> int:
    """Move beliefs a step towards the scores, and count those that were at least `tol` away."""
    unsettled = 0
    for c in range(len(beliefs)):
        for i in range(beliefs.shape[1]):
            change = scores[c, i] - beliefs[c, i]
            unsettled += abs(change) >= tol
            beliefs[c, i] += step * change
    return unsettled


@njit(cache=True, nogil=True)
def colour(indptr: Indexes, indices: Indexes, rows: Indexes, colours: Indexes, taken: Indexes) -> None:
    """Give each of `rows` the lowest positive colour that no neighbour has. The rest keep zero."""
    for row in rows:
        for link in range(indptr[row], indptr[row + 1]):
            taken[colours[indices[link]]] = row + 1
        free = 1
        while taken[free] == row + 1:
            free += 1
        colours[row] = free


@njit(cache=True, nogil=True)
def link_products(
    indptr: Indexes,
    indices: Indexes,
    starts: Indexes,
    terms: Indexes,
    values: Floats,
    dense: Floats,
    products: Floats,
) -> None:
    """The dot product of the sparse feature rows at the two ends of every link. `dense` is zeroed scratch."""
    for row in range(len(indptr) - 1):
        for at in range(starts[row], starts[row + 1]):
            dense[terms[at]] = values[at]
        for link in range(indptr[row], indptr[row + 1]):
            product = np.float32(0)
            for at in range(starts[indices[link]], starts[indices[link] + 1]):
                product += dense[terms[at]] * values[at]
            products[link] = product
        for at in range(starts[row], starts[row + 1]):
            dense[terms[at]] = 0
