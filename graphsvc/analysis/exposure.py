"""What each user could see: the mean shares of their ties, or of users two hops away."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphsvc.analysis.panel import Floats, Integers, Panel, ratio
from graphsvc.inference.network import ALWAYS, Ties

WALKS = 96  # two-step walks per user: the work stays bounded however large a hub is
TWO_HOP_SIZES = (8, 32)  # as many non-ties as the user has ties, within these bounds
WALKERS_AT_ONCE = 20_000
# Short intervals are taken several at a time, within these bounds.
BLOCK_ROWS, TABLE_CELLS = 5000, 4_000_000


@dataclass(frozen=True)
class Feeds:
    """Whom each user is exposed to, and from when."""

    # (users, users). A stored value is the first interval, less ALWAYS, plus one, so that it is never 0.
    starts: sparse.csr_array

    @classmethod
    def of(cls, panel: Panel, source: Integers, target: Integers, since: Integers) -> Feeds:
        """Each pair counts once, from its earliest tie. Users who never post are left out."""
        kept = np.flatnonzero((panel.states[source] > 0) & (panel.states[target] > 0))
        kept = kept[np.argsort(since[kept], kind="stable")]
        _, first = np.unique(source[kept].astype(np.int64) * panel.users + target[kept], return_index=True)
        kept = kept[first]
        starts = since[kept].astype(np.int64) - ALWAYS + 1
        return cls(sparse.csr_array((starts, (source[kept], target[kept])), shape=(panel.users,) * 2))

    def in_blocks(self, panel: Panel, lag: int) -> Iterator[tuple[Integers, Integers, sparse.csr_array]]:
        """The rows of some whole intervals, the rows `lag` intervals before, and links between the two.

        A link is 1 where the second row is in the feed of the first, by a tie that existed by then.
        """
        order = panel.time_order
        times = panel.interval[order].astype(np.int64)
        span = max(TABLE_CELLS // max(panel.users, 1), 1)
        position = np.full(span * panel.users, -1, np.int32)  # by interval within the block, and user
        start = 0
        while start < len(order):
            first = times[start]
            last = min(first + span - 1, times[min(start + BLOCK_ROWS, len(order)) - 1])
            stop, low, high = np.searchsorted(times, [last + 1, first - lag, last + 1 - lag])
            rows, seen = order[start:stop], order[low:high]
            feeds = self.starts[panel.user[rows]]
            step = np.repeat(times[start:stop] - first, np.diff(feeds.indptr))
            cells = (times[low:high] + lag - first) * panel.users + panel.user[seen]
            position[cells] = np.arange(len(seen))
            column = position[step * panel.users + feeds.indices]
            position[cells] = -1
            live = np.flatnonzero((column >= 0) & (feeds.data <= step + (first - lag - ALWAYS + 1)))
            if len(seen):
                parts = np.ones(len(live)), column[live], np.searchsorted(live, feeds.indptr)
                yield rows, seen, sparse.csr_array(parts, shape=(len(rows), len(seen)))
            start = stop

    def exposure(self, panel: Panel, lag: int) -> Floats:
        """(n, k) mean shares of those in the feed who posted `lag` intervals before; NaN if none did."""
        means = np.full(panel.shares.shape, np.nan)
        for rows, seen, links in self.in_blocks(panel, lag):
            means[rows] = ratio(links @ panel.shares.take(seen, axis=0), np.diff(links.indptr)[:, None])
        return means

    def echo(self, panel: Panel, lag: int, group: Integers, cell: Integers) -> Floats:
        """(n,) the weight that each state has in the mean exposure of its own group, `lag` intervals on.

        `group` is per user. `cell` is per state, and tells apart each group in each interval.
        """
        weight = np.zeros(len(panel.user))
        for rows, seen, links in self.in_blocks(panel, lag):
            reader, read = group[panel.user[rows]], group[panel.user[seen]]
            _, mates = np.unique(cell[rows], return_inverse=True)
            count = np.diff(links.indptr)
            part = ratio(np.ones(len(rows)), count * np.bincount(mates, count > 0)[mates], 0)
            row = np.repeat(np.arange(len(rows)), count)
            inside = reader[row] == read[links.indices]
            weight[seen] = np.bincount(links.indices, inside * part[row], len(seen))
        return weight


def tie_feeds(panel: Panel, ties: Ties, kind: int | None = None) -> Feeds:
    """The source of a tie is exposed to its target. `kind` picks one of EDGE_TYPES."""
    chosen = slice(None) if kind is None else ties.type == kind
    return Feeds.of(panel, ties.source[chosen], ties.target[chosen], ties.since[chosen])


def two_hop_feeds(panel: Panel, graph: sparse.csr_array, like: Feeds) -> Feeds:
    """For each user with a feed, the posting non-ties that two-step walks on the graph reach most often.

    They have the most ties in common with the user, so they are the likeliest to share a circle.
    """
    rng = np.random.default_rng(0)
    second = graph.multiply(panel.states > 0).tocsr()
    second.eliminate_zeros()
    first = graph.multiply(np.diff(second.indptr) > 1).tocsr()  # a step that can only lead back is wasted
    first.eliminate_zeros()
    ties = np.diff(like.starts.indptr)
    size = np.clip(ties, *TWO_HOP_SIZES)
    walkers = np.flatnonzero((ties > 0) & (np.diff(first.indptr) > 0))
    sources, targets = [], []
    for chunk in np.array_split(walkers, len(walkers) // WALKERS_AT_ONCE + 1):
        start = np.repeat(chunk, WALKS)
        end = _step(second, _step(first, start, rng), rng)
        visits = sparse.csr_array((np.ones(len(start)), (start, end)), shape=graph.shape)
        visits = (visits - visits.multiply(graph)).tocoo()
        kept = (visits.data > 0) & (visits.row != visits.col)
        row, column, count = visits.row[kept], visits.col[kept], visits.data[kept]
        order = np.argsort(row * (WALKS + 1.0) - count - rng.random(len(row)))
        row, column = row[order], column[order]
        best = np.arange(len(row)) - np.searchsorted(row, row) < size[row]
        sources.append(row[best])
        targets.append(column[best])
    source = np.concatenate(sources)
    return Feeds.of(panel, source, np.concatenate(targets), np.full(len(source), ALWAYS))


def _step(graph: sparse.csr_array, nodes: Integers, rng: np.random.Generator) -> Integers:
    return graph.indices[rng.integers(graph.indptr[nodes], graph.indptr[nodes + 1])]
