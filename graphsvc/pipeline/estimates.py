"""Runs the chosen method of inference on a whole network."""

from typing import Any

import polars as pl

from graphsvc.inference import infer_states
from graphsvc.inference.collective_names import SIMILARITY
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.network import Estimate, StateNetwork
from graphsvc.pipeline import states
from graphsvc.pipeline.settings import Settings
from graphsvc.pipeline.spans import CELL, Span
from graphsvc.store import Reader


def estimate(network: StateNetwork, settings: Settings, words: Any = None) -> Estimate:
    if not len(network.user):
        return Estimate(network.text, converged=True, sweeps=0, parameters={})
    if settings.method == FACTOR_GRAPH:
        return infer_states(network, factors=settings.factors, per_user=settings.per_user)
    return infer_states(
        network, settings.method, settings.inference, words=words, type_weights=settings.type_weights
    )


def needs_words(settings: Settings) -> bool:
    return settings.method in SIMILARITY


def state_words(reader: Reader, span: Span, summary: pl.DataFrame) -> tuple[Any, list[str]]:
    """The term counts of each state, and the terms."""
    from graphsvc.text.terms import term_counts

    posts = states.own_posts(span.posts(reader, "id", "user", "time", "kind", "text")).drop_nulls("text")
    placed = (
        posts.with_columns(interval=span.clock.index(pl.col("time")))
        .join(summary.select(CELL).with_row_index("state"), on=CELL)
        .sort("id")
    )
    return term_counts(placed["text"], placed["state"].to_numpy(), summary.height)
