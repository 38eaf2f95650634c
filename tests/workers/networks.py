"""Generated graphs, and ways to compare their States."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from graphsvc.sample import generate
from graphsvc.vocabulary import EMOTIONS


def network(users=100, days=16, labelled=0.0):
    """Posts and follows of a connected graph with hubs."""
    posts, edges = generate(users, days, posts_per_day=0.9, seed=1)
    shown = pl.Series(np.random.default_rng(0).random(posts.height) < labelled)
    return posts.with_columns(labels=pl.when(shown).then("planted")).drop("planted"), edges


def snapshot(store):
    with store.reading() as reader:
        return reader.states().drop("run").sort("id"), reader.links("NEXT").sort("source", "target")


def differences(found, expected):
    """Of the marginals of two snapshots, in which all else must be equal."""
    assert found[0].height
    assert_frame_equal(found[0].drop(EMOTIONS), expected[0].drop(EMOTIONS), rel_tol=0, abs_tol=3e-6)
    assert_frame_equal(found[1], expected[1])
    return np.abs(found[0].select(EMOTIONS).to_numpy() - expected[0].select(EMOTIONS).to_numpy())
