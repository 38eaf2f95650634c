"""Loopy belief propagation over yes-or-no variables joined in pairs."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphsvc.errors import InputError
from graphsvc.inference.kernels import sweep_edges, sweep_labels
from graphsvc.inference.lanes import WIDTH
from graphsvc.inference.network import Array
from graphsvc.inference.odds import add_up, message

STRONGEST = 20.0  # a coupling is cut off here, where it is already a hard constraint
RESOLUTION = 2e-6  # float32 messages keep moving by about this much
BLOCKS = 16
THREADED_SIZE = 400_000  # below this many edges or nodes, handing out work costs more than it saves
CHUNK = 8_192


@dataclass(frozen=True)
class Beliefs:
    marginals: NDArray[np.float32]  # (n, k), the probability that each label holds
    converged: bool
    sweeps: int
    change: float  # the largest relative change of a message in the last sweep


def belief_propagation(
    log_odds: ArrayLike, edges: ArrayLike, coupling: ArrayLike, max_sweeps: int = 100, tol: float = RESOLUTION
) -> Beliefs:
    """Marginals of k labels on each of n nodes. Exact on a forest; the same on any number of cores.

    `log_odds` (n, k) is each label's own evidence, infinite for a known label. `edges` (m, 2) are
    undirected. A pair that agrees on a label is weighted exp(coupling), with `coupling` a number, (m,) or
    (m, k), cut off at +-20. Sweeps stop once no message changes by `tol`.

    >>> belief_propagation([[np.inf], [0.0]], [[0, 1]], [np.log(3)]).marginals.round(2).tolist()
    [[1.0], [0.75]]
    """
    try:
        fields, pairs, strengths = np.asarray(log_odds, float), np.asarray(edges), np.asarray(coupling, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"log_odds, edges and coupling must be arrays of numbers: {error}") from error
    if fields.ndim != 2 or not fields.shape[1]:
        raise InputError(f"log_odds must have the shape (nodes, labels), not {fields.shape}")
    if not pairs.size:
        pairs = np.empty((0, 2), np.int32)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise InputError(f"edges must be integers of the shape (edges, 2), not {pairs.dtype} {pairs.shape}")
    (n, k), m = fields.shape, len(pairs)
    if m and not 0 <= pairs.min() <= pairs.max() < n:
        raise InputError(f"edges must name nodes from 0 to {n - 1}")
    if strengths.shape not in ((), (m,), (m, 1), (m, k)):
        raise InputError(f"coupling must have the shape ({m},) or ({m}, {k}), not {strengths.shape}")
    if np.isnan(fields).any() or not np.isfinite(strengths).all():
        raise InputError("log_odds must not hold NaN, and coupling must be finite")
    if max_sweeps < 0 or not tol >= 0:
        raise InputError("max_sweeps and tol must not be negative")
    if strengths.ndim < 2:
        strengths = np.broadcast_to(strengths, m)[:, None]
    return propagate(fields, *_distinct(pairs, strengths, n), max_sweeps=max_sweeps, tol=tol)


def _distinct(edges: Array, coupling: Array, n: int) -> tuple[Array, Array]:
    """Drop self-loops, which always agree, and add up repeated edges, which would form a loop."""
    low, high = np.minimum(*edges.T).astype(np.int64), np.maximum(*edges.T).astype(np.int64)
    keys, proper = low * n + high, low != high
    if proper.all() and np.diff(np.sort(keys)).all():
        return edges, coupling
    keys, position = np.unique(keys[proper], return_inverse=True)
    return np.column_stack(np.divmod(keys, n)), add_up(position, coupling[proper], len(keys))


def propagate(
    log_odds: Array,
    edges: Array,
    coupling: Array,
    *,
    centre: Array | None = None,
    tree: tuple[Array, Array, Array] | None = None,
    max_sweeps: int = 100,
    tol: float = RESOLUTION,
) -> Beliefs:
    """`belief_propagation` on checked input, with two additions.

    With `centre` (n, k), each pair factor is divided by the messages that it would send if its ends had
    those marginals, so a neighbour counts only as far as it departs from its centre. `tree` joins labels
    within each node: label pairs (t, 2), their couplings (t,), and the marginals (n, k) they are centred on.
    """
    n, k = log_odds.shape
    order, rounds = _schedule(edges, n)
    edges, beliefs = np.ascontiguousarray(edges[order], np.int32), _pack(log_odds)
    weights = np.empty((len(beliefs), len(edges), WIDTH), np.float32)
    messages = np.empty((len(beliefs), len(edges), 2, WIDTH), np.float32)
    resting = None if centre is None else _lanes(centre)

    def prepare_edges(rows: slice) -> None:
        strength = np.clip(coupling[order[rows]], -STRONGEST, STRONGEST)
        weight = weights[:, rows] = _lanes(np.broadcast_to(np.exp(strength), (len(strength), k)))
        if resting is None:
            messages[:, rows] = 1
        else:
            first, second = resting.take(edges[rows, 0], axis=1), resting.take(edges[rows, 1], axis=1)
            messages[:, rows, 0] = message(first, second, weight)
            messages[:, rows, 1] = message(second, first, weight)

    def along_edges(rows: slice) -> float:
        extremes = np.ones((2, WIDTH), np.float32)
        for group in range(len(beliefs)):
            sweep_edges(beliefs[group], edges[rows], weights[group, rows], messages[group, rows], extremes)
        return float(np.abs(extremes - 1).max())

    steps = [(along_edges, parts) for parts in rounds]
    if tree is not None and len(tree[0]):
        pairs, pair_weights = np.ascontiguousarray(tree[0], np.int32), np.exp(tree[1], dtype=np.float32)
        between = np.empty((n, len(pairs), 2), np.float32)
        for rows in _chunks(n):
            own = tree[2][rows][:, pairs].astype(np.float32)
            between[rows] = message(own, own[:, :, ::-1], pair_weights[:, None])

        def within_nodes(rows: slice) -> float:
            return sweep_labels(beliefs, pairs, pair_weights, between, rows.start, rows.stop)

        steps.append((within_nodes, _slices(np.linspace(0, n, BLOCKS + 1 if n >= THREADED_SIZE else 2))))

    sweeps, change = 0, np.inf
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list((pool.map if len(edges) >= THREADED_SIZE else map)(prepare_edges, _chunks(len(edges))))
        while sweeps < max_sweeps and not change < tol:
            changes = [max((pool.map if len(parts) > 1 else map)(step, parts)) for step, parts in steps]
            sweeps, change = sweeps + 1, max(changes)
    return Beliefs(_unpack(beliefs, k), bool(change <= max(tol, RESOLUTION)), sweeps, change)


def _schedule(edges: Array, n: int) -> tuple[Array, list[list[slice]]]:
    """An order of the edges, cut into rounds of slices that share no node and so can run at once."""
    if len(edges) < THREADED_SIZE:
        return np.arange(len(edges)), [[slice(None)]]
    first, second = (edges // -(-n // BLOCKS)).astype(np.uint8).T
    bucket = (first ^ second) * np.uint8(BLOCKS) + np.minimum(first, second)
    bounds = np.append(0, np.bincount(bucket, minlength=BLOCKS**2).cumsum())
    rounds = [_slices(bounds[start : start + BLOCKS + 1]) for start in range(0, BLOCKS**2, BLOCKS)]
    return np.argsort(bucket, kind="stable"), [parts for parts in rounds if parts[0].stop]


def _slices(bounds: Array) -> list[slice]:
    cuts = bounds.astype(int).tolist()
    return [slice(a, b) for a, b in zip(cuts, cuts[1:], strict=False) if a < b] or [slice(0, 0)]


def _chunks(size: int) -> list[slice]:
    """Short enough that NumPy's temporaries stay in the cache."""
    return [slice(start, start + CHUNK) for start in range(0, size, CHUNK)]


def _lanes(values: Array) -> Array:
    """(rows, k) as (groups, rows, 8), padded with ones."""
    packed = np.ones((-(-values.shape[1] // WIDTH), len(values), WIDTH), np.float32)
    for group, lanes in enumerate(packed):
        columns = values[:, group * WIDTH : (group + 1) * WIDTH]
        lanes[:, : columns.shape[1]] = columns
    return packed


def _pack(log_odds: Array) -> Array:
    beliefs = np.empty((-(-log_odds.shape[1] // WIDTH), len(log_odds), 2, WIDTH), np.float32)
    for rows in _chunks(len(log_odds)):
        bits = np.clip(log_odds[rows], -1e30, 1e30) / np.log(2)
        whole = np.floor(bits)
        beliefs[:, rows, 0], beliefs[:, rows, 1] = _lanes(np.exp2(bits - whole)), _lanes(whole)
    return beliefs


def _unpack(beliefs: Array, k: int) -> NDArray[np.float32]:
    marginals = np.empty((beliefs.shape[1], k), np.float32)
    with np.errstate(over="ignore", divide="ignore"):
        for rows in _chunks(len(marginals)):
            lanes = 1 / (1 + np.exp2(-beliefs[:, rows, 1]) / beliefs[:, rows, 0])
            marginals[rows] = np.hstack(list(lanes))[:, :k]
    return marginals
