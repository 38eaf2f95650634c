"""How alike users are at one, two and three hops, against users dealt out at random over the network."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphsvc.analysis.panel import Floats, Panel, group_sums, ratio

HOPS = (1, 2, 3)
PERMUTATIONS = 199
LEAST_PAIRS = 30
# Pairs are sampled: from so many users, so many partners at each distance. Hubs then cost no more.
ORIGINS, PARTNERS = 400, 30
EDGE_VISITS = 100_000_000  # fewer origins on a large graph, as a search may visit all of it


def similarity_by_hops(panel: Panel, graph: sparse.csr_array) -> list[list[dict[str, Any]]]:
    """Per emotion and distance, the correlation of two users' mean shares. It includes homophily."""
    rng = np.random.default_rng(0)
    posting = np.flatnonzero(panel.states)
    means = group_sums(panel.user, panel.shares, panel.users)[posting] / panel.states[posting, None]
    found: list[list[dict[str, Any]]] = [[] for _ in means.T]
    for hops, pairs in zip(HOPS, _pairs(graph, posting, rng), strict=True):
        if len(pairs) < LEAST_PAIRS:
            continue
        involved, ends = np.unique(pairs, return_inverse=True)
        links = sparse.csr_array((np.full(len(pairs), 1 / len(pairs)), ends.T), shape=(len(involved),) * 2)
        values = means[involved] - means[involved[0]]  # exactly zero for an emotion that never varies
        weights = links.sum(1), links.sum(0)
        observed = _correlation(links, weights, values)
        null = np.stack(
            [_correlation(links, weights, values[rng.permutation(len(values))]) for _ in range(PERMUTATIONS)]
        )
        low, high = np.quantile(np.nan_to_num(null), [0.025, 0.975], axis=0)
        p = (1 + (~(null < observed)).sum(0)) / (1 + PERMUTATIONS)
        for k in np.flatnonzero(np.isfinite(observed)):
            numbers = {"similarity": observed[k], "null_low": low[k], "null_high": high[k], "p": p[k]}
            found[k].append({"hops": hops, "pairs": len(pairs)} | {n: float(v) for n, v in numbers.items()})
    return found


def _pairs(graph: sparse.csr_array, posting: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """For each distance, (m, 2) positions in `posting` whose shortest path is exactly that long."""
    tied = np.flatnonzero(np.diff(graph.indptr)[posting])
    count = np.clip(EDGE_VISITS // (graph.nnz + 10 * graph.shape[0] + 1), 40, ORIGINS)
    pairs: list[list[tuple[int, int]]] = [[] for _ in HOPS]
    for origin in rng.permutation(tied)[:count].tolist():
        distance = csgraph.dijkstra(graph, indices=posting[origin], limit=HOPS[-1])[posting]
        for hops, found in zip(HOPS, pairs, strict=True):
            partners = rng.permutation(np.flatnonzero(distance == hops))[:PARTNERS]
            found.extend((origin, partner) for partner in partners.tolist())
    return [np.array(found) for found in pairs]


def _correlation(links: sparse.csr_array, weights: tuple[Floats, Floats], values: Floats) -> Floats:
    """Pearson's r over the pairs. `links` sums to one, and `weights` are its row and column sums."""
    means = [weight @ values for weight in weights]
    variances = [weight @ values**2 - mean**2 for weight, mean in zip(weights, means, strict=True)]
    covariance = np.einsum("nk,nk->k", values, links @ values) - means[0] * means[1]
    return ratio(covariance, np.sqrt(np.prod(np.where(np.array(variances) > 1e-12, variances, 0), axis=0)))
