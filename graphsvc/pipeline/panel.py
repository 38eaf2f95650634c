"""Loads the stored shares and ties as the arrays that the analyses take."""

from dataclasses import dataclass

import polars as pl

from graphsvc.analysis.communities import find_communities
from graphsvc.analysis.panel import Integers, Panel
from graphsvc.inference.network import Ties
from graphsvc.pipeline.intervals import Clock
from graphsvc.pipeline.network import index_of, stored_clock, tie_arrays, user_ids
from graphsvc.store import Reader
from graphsvc.vocabulary import SHARES


@dataclass(frozen=True)
class StoredPanel:
    panel: Panel
    ties: Ties
    users: pl.Series  # the id of each user index
    clock: Clock
    community: Integers  # of each user index; -1 without ties


def load_panel(reader: Reader) -> StoredPanel:
    """States estimated from the network are left out: testing them for contagion would be circular."""
    clock = stored_clock(reader)
    states = (
        reader.states("user", "start", "posts", "evidence", *SHARES)
        .filter(pl.col("evidence") != "network")
        .drop_nulls(SHARES)
        .with_columns(interval=clock.index(pl.col("start")))
        .sort("user", "interval")
    )
    ties = reader.ties()
    users = user_ids(states, ties)
    panel = Panel(
        users=len(users),
        user=index_of(states["user"], users),
        interval=states["interval"].to_numpy(),
        posts=states["posts"].to_numpy(),
        shares=states.select(SHARES).to_numpy(order="c"),
    )
    arrays = tie_arrays(ties, users, clock)
    return StoredPanel(panel, arrays, users, clock, find_communities(len(users), arrays))
