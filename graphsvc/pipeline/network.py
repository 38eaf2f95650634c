"""Turns tables of states and ties into the arrays that inference and analysis take."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphsvc.errors import NotFoundError
from graphsvc.inference.network import ALWAYS, StateNetwork, Ties
from graphsvc.pipeline.intervals import Clock
from graphsvc.store import Reader
from graphsvc.store.writer import INTERVAL
from graphsvc.vocabulary import EDGE_TYPES, EMOTIONS


def stored_clock(reader: Reader) -> Clock:
    """The intervals of the stored States."""
    key = reader.note(INTERVAL)
    if key is None:
        raise NotFoundError("The graph has no finished States. Run `graphsvc infer` first.")
    return Clock.from_key(key)


def user_ids(states: pl.DataFrame, ties: pl.DataFrame) -> pl.Series:
    """Everyone with a state or a tie, sorted. A user's index is their place in it."""
    return (
        pl.concat(ids.unique() for ids in (states["user"], ties["source"], ties["target"]))
        .unique()
        .sort()
        .alias("user")
    )


def index_of(ids: pl.Series, users: pl.Series) -> NDArray[np.int32]:
    places = pl.int_range(len(users), dtype=pl.Int32, eager=True)
    return ids.replace_strict(users, places, return_dtype=pl.Int32).cast(pl.Int32).to_numpy(writable=True)


def user_keys(users: pl.Series) -> NDArray[np.uint64]:
    """A hash of each id that no other user, and no library version, affects."""
    digests = b"".join(blake2b(user.encode(), digest_size=8).digest() for user in users)
    return np.frombuffer(digests, "<u8").copy()


def tie_arrays(ties: pl.DataFrame, users: pl.Series, clock: Clock) -> Ties:
    """`ties` is as `Reader.ties` gives it. The result's order does not depend on the store's."""
    numbered = ties.select(
        source=pl.Series(index_of(ties["source"], users)),
        target=pl.Series(index_of(ties["target"], users)),
        type=pl.col("type").cast(pl.Enum(EDGE_TYPES)).to_physical().cast(pl.Int8),
        weight=pl.col("weight").cast(pl.Float32),
        since=clock.index(pl.col("since")).fill_null(ALWAYS),
    ).sort("source", "target", "type")
    return Ties(**{column.name: column.to_numpy(writable=True) for column in numbered})


def state_network(
    summary: pl.DataFrame, ties: pl.DataFrame, clock: Clock, labels: Sequence[str] = EMOTIONS
) -> tuple[StateNetwork, pl.Series]:
    """The network over the rows of `states.summarise`, and the id of each user index."""
    users = user_ids(summary, ties)

    def matrix(suffix: str, dtype: type[pl.DataType]) -> np.ndarray:
        columns = summary.select(pl.col(f"{label}_{suffix}").cast(dtype) for label in labels)
        return columns.to_numpy(order="c", writable=True)

    network = StateNetwork(
        users=len(users),
        user=index_of(summary["user"], users),
        interval=summary["interval"].cast(pl.Int32).to_numpy(writable=True),
        posts=summary["posts"].cast(pl.Int32).to_numpy(writable=True),
        text=matrix("text", pl.Float32),
        known=matrix("known", pl.Int8),
        ties=tie_arrays(ties, users, clock),
        keys=user_keys(users),
    )
    return network, users
