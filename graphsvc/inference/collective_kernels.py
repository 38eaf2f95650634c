"""The loops over links that collective classification spends its time in.

Beliefs are (classes, nodes), so NumPy runs along the long axis. Messages are (nodes, lanes), with the
classes padded to a multiple of eight, so that reading a neighbour is one vector load.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

LANES = 8
RUN = 512  # links summed at a time: one float32 sum over a hub would drop its later neighbours

Floats = NDArray[Any]  # float32
Indexes = NDArray[Any]


def message_table(nodes: int, classes: int) -> Floats:
    """Zeros, aligned so that no vector load straddles two cache lines."""
    width = -(-classes // LANES) * LANES
    memory = np.zeros(nodes * width + LANES, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % LANES
    return memory[skip : skip + nodes * width].reshape(nodes, width)


@intrinsic
def _weighted_sum(
    typing: Any, out: Any, messages: Any, lane: Any, nodes: Any, weights: Any, start: Any, stop: Any
) -> Any:
    """out[:] = weights[start:stop] @ messages[nodes[start:stop], lane : lane + LANES].

    numba does not vectorise this by itself.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out, messages, nodes, weights = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1, 3, 4)
        )
        vector = ir.VectorType(ir.FloatType(), LANES)
        width = builder.extract_value(messages.shape, 1)
        first = builder.gep(messages.data, [args[2]])
        total = cgutils.alloca_once_value(builder, vector([0.0] * LANES))
        with cgutils.for_range(builder, args[6], start=args[5]) as loop:
            node = builder.load(builder.gep(nodes.data, [loop.index]))
            row = builder.gep(first, [builder.mul(builder.sext(node, width.type), width)])
            message = builder.load(builder.bitcast(row, vector.as_pointer()), align=4)
            weight = builder.load(builder.gep(weights.data, [loop.index]))
            spread = vector(ir.Undefined)
            for index in range(LANES):
                spread = builder.insert_element(spread, weight, ir.IntType(32)(index))
            builder.store(builder.fadd(builder.load(total), builder.fmul(message, spread)), total)
        builder.store(builder.load(total), builder.bitcast(out.data, vector.as_pointer()), align=4)

    return types.void(out, messages, lane, nodes, weights, types.intp, types.intp), generate


@njit(cache=True, nogil=True)
def gather(indptr: Indexes, indices: Indexes, weights: Floats, messages: Floats, totals: Floats) -> None:
    """totals[:, i] = the weighted sum of the messages of row i's neighbours. totals starts at zero."""
    part = np.empty(LANES, np.float32)
    for lane in range(0, len(totals), LANES):
        block = totals[lane : lane + LANES]
        for i in range(len(indptr) - 1):
            start, end = indptr[i], indptr[i + 1]
            while start < end:
                stop = min(start + RUN, end)
                _weighted_sum(part, messages, lane, indices, weights, start, stop)  # type: ignore[call-arg]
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
