"""The compiled sweeps of belief propagation. Messages are odds, so no logarithm is taken.

A belief is a mantissa and a power of two, kept apart so that no number of neighbours overflows it.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from graphsvc.inference.lanes import WIDTH, exponent, larger, load, mantissa, power_of_two, smaller, store

Floats = NDArray[np.float32]

# Past 2 ** 90 a belief is certain to every message, and its products still fit a float32.
SATURATED = 90
POWERS = 2.0 ** np.arange(-SATURATED, SATURATED + 1)
LIMITS = np.repeat(np.array([-SATURATED, SATURATED], np.float32), WIDTH)


@njit(cache=True, nogil=True, error_model="numpy")
def sweep_edges(
    beliefs: Floats, edges: NDArray[np.int32], weights: Floats, messages: Floats, extremes: Floats
) -> None:
    """Update both messages of each edge, in order and in place.

    beliefs (n, 2, 8): mantissa and exponent. weights (m, 8): exp(coupling). messages (m, 2, 8): to each
    end. extremes (2, 8) is widened to the least and greatest ratio of a new message to the old one.
    """
    low, high = load(LIMITS, 0), load(LIMITS, 1)
    least, greatest = load(extremes, 0), load(extremes, 1)
    for edge in range(len(edges)):
        i, j = 2 * edges[edge, 0], 2 * edges[edge, 1]
        mantissa_i, exponent_i = load(beliefs, i), load(beliefs, i + 1)
        mantissa_j, exponent_j = load(beliefs, j), load(beliefs, j + 1)
        odds_i = mantissa_i * power_of_two(smaller(larger(exponent_i, low), high))
        odds_j = mantissa_j * power_of_two(smaller(larger(exponent_j, low), high))
        weight, old_i, old_j = load(weights, edge), load(messages, 2 * edge), load(messages, 2 * edge + 1)
        new_i = (weight * odds_j + old_j) / (odds_j + weight * old_j)
        new_j = (weight * odds_i + old_i) / (odds_i + weight * old_i)
        store(messages, 2 * edge, new_i)
        store(messages, 2 * edge + 1, new_j)
        ratio_i, ratio_j = new_i / old_i, new_j / old_j
        least = smaller(least, smaller(ratio_i, ratio_j))
        greatest = larger(greatest, larger(ratio_i, ratio_j))
        mantissa_i, mantissa_j = mantissa_i * ratio_i, mantissa_j * ratio_j
        store(beliefs, i, mantissa(mantissa_i))
        store(beliefs, i + 1, exponent_i + exponent(mantissa_i))
        store(beliefs, j, mantissa(mantissa_j))
        store(beliefs, j + 1, exponent_j + exponent(mantissa_j))
    store(extremes, 0, least)
    store(extremes, 1, greatest)


@njit(cache=True, nogil=True, error_model="numpy")
def sweep_labels(
    beliefs: Floats,
    pairs: NDArray[np.int32],
    weights: Floats,
    messages: Floats,
    start: int,
    stop: int,
) -> float:
    """Update the messages between labels within nodes start to stop. Returns the largest change.

    beliefs (groups, n, 2, 8). pairs (t, 2): labels. weights (t,). messages (n, t, 2): to each label.
    """
    change = 0.0
    for node in range(start, stop):
        for end in range(2):
            for pair in range(len(pairs)):
                to, sender = pairs[pair, end], pairs[pair, 1 - end]
                group, lane = sender // WIDTH, sender % WIDTH
                power = min(max(beliefs[group, node, 1, lane], -SATURATED), SATURATED)
                odds = beliefs[group, node, 0, lane] * POWERS[int(power) + SATURATED]
                weight, back = weights[pair], messages[node, pair, 1 - end]
                new = np.float32((weight * odds + back) / (odds + weight * back))
                ratio = new / messages[node, pair, end]
                messages[node, pair, end] = new
                beliefs[to // WIDTH, node, 0, to % WIDTH] *= ratio
                change = max(change, abs(ratio - 1.0))
    return change
