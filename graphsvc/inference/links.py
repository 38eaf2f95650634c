"""Which states are neighbours: tied users in one interval, and one user's consecutive states."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from graphsvc.errors import InputError
from graphsvc.inference.network import Array, StateNetwork, Ties


@dataclass(frozen=True)
class StateLinks:
    social: NDArray[np.int32]  # (m, 2): the states of a tie's source and target, in one interval
    tie: NDArray[np.int32]  # (m,), the row of that tie
    temporal: NDArray[np.int32]  # (p, 2): a state and the same user's next one, however much later


def state_ids(user: Array, interval: Array) -> Array:
    """One integer per user and interval, in the order of states."""
    return (user.astype(np.int64) << 32) + interval


def link_states(network: StateNetwork) -> StateLinks:
    """A link per tie and interval in which the tie exists and both users have a state, and the chains."""
    ties = network.ties
    if (np.diff(state_ids(network.user, network.interval)) <= 0).any():
        raise InputError("States must be distinct, and sorted by user and then interval")
    if any(
        ((index < 0) | (index >= network.users)).any() for index in (network.user, ties.source, ties.target)
    ):
        raise InputError(f"User indexes must lie from 0 to {network.users - 1}")
    starts = np.append(0, np.bincount(network.user, minlength=network.users).cumsum())
    columns = network.interval, ties.source, ties.target, ties.since
    match: Any = partial(_match, starts, *(np.array(column, np.int32) for column in columns))
    links = np.empty((match(np.empty((0, 3), np.int32)), 3), np.int32)
    match(links)
    earlier = np.flatnonzero(network.user[:-1] == network.user[1:]).astype(np.int32)
    return StateLinks(links[:, :2], links[:, 2], np.column_stack([earlier, earlier + 1]))


def undirected(ties: Ties, users: int) -> Ties:
    """One tie per pair of users, whatever its direction and type: the earliest."""
    low, high = np.minimum(ties.source, ties.target), np.maximum(ties.source, ties.target)
    pair = low.astype(np.int64) * users + high
    order = np.argsort(pair)
    firsts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    rows, since = order[firsts], np.minimum.reduceat(ties.since[order], firsts)
    return Ties(low[rows], high[rows], np.zeros(len(rows), np.int8), np.ones(len(rows), np.float32), since)


@njit(cache=True, nogil=True)
def _match(starts: Array, interval: Array, source: Array, target: Array, since: Array, links: Array) -> int:
    """Count the links, and write them where there is room. Walks the user with fewer states."""
    count = 0
    for tie in range(len(source)):
        few, many = source[tie], target[tie]
        swapped = starts[few + 1] - starts[few] > starts[many + 1] - starts[many]
        if swapped:
            few, many = many, few
        low, end = starts[many], starts[many + 1]
        for state in range(starts[few], starts[few + 1]):
            wanted = interval[state]
            if wanted < since[tie] or low == end:
                continue
            high = low + wanted - interval[low]  # intervals rise by at least one
            if high > end:
                high = end
            while low < high:
                middle = (low + high) >> 1
                if interval[middle] < wanted:
                    low = middle + 1
                else:
                    high = middle
            if low < end and interval[low] == wanted:
                if count < len(links):
                    links[count, 0] = low if swapped else state
                    links[count, 1] = state if swapped else low
                    links[count, 2] = tie
                count += 1
    return count
