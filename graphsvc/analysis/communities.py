"""Groups of users who are tied more to each other than to the rest."""

import graspologic_native
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphsvc.analysis.panel import Integers
from graphsvc.inference.network import Ties

SEED = 1


def undirected(users: int, ties: Ties) -> sparse.csr_array:
    """1 for each pair that was ever tied, in either direction."""
    ends = np.concatenate([ties.source, ties.target]), np.concatenate([ties.target, ties.source])
    graph = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(users, users))
    graph.data[:] = 1
    return graph


def find_communities(users: int, ties: Ties) -> NDArray[np.int32]:
    """Leiden communities, numbered from 0 by falling size; -1 for a user without ties.

    The same ties give the same communities, in whatever order they come.
    """
    community = np.full(users, -1, np.int32)
    graph = undirected(users, ties)
    tied = np.flatnonzero(np.diff(graph.indptr))
    if len(tied):
        graph = graph[tied][:, tied]
        _, found = graspologic_native.leiden_csr(
            graph.indptr.astype(np.int64),
            graph.indices.astype(np.int32),
            graph.data,
            len(tied),
            iterations=2,
            seed=SEED,
        )
        labels = [found[node] for node in range(len(tied))]
        _, first, label, size = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
        community[tied] = np.argsort(np.lexsort((first, -size)))[label]
    return community


def large_only(community: Integers, counted: NDArray[np.bool_], least: int) -> Integers:
    """Turn communities with fewer than `least` of the counted users into -1."""
    size = np.bincount(community + 1, counted)
    return np.where(size[community + 1] >= least, community, -1)
