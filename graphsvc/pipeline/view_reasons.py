"""Explains the latest State of many users in one pass, for a report. `explain` does one State of any time."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from graphsvc.inference.baselines import count_totals
from graphsvc.inference.explanation import explain_state
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.model import Model
from graphsvc.pipeline.explain import COLUMNS
from graphsvc.pipeline.network import state_network, stored_clock
from graphsvc.pipeline.runs import COMPLETED, last_run
from graphsvc.pipeline.states import summary_of
from graphsvc.store import Reader
from graphsvc.vocabulary import EMOTIONS


def latest_reasons(reader: Reader, users: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By user: the State, and the log-odds of each of its `parts`. Empty unless the factor graph ran."""
    run, own = last_run(reader, COMPLETED), reader.states(*COLUMNS, users=users)
    if run is None or run.method != FACTOR_GRAPH or own.is_empty():
        return {}
    model, clock = Model.from_parameters(run.parameters), stored_clock(reader)
    latest = own.group_by("user").agg(pl.max("start"))
    # The intervals in question are loaded whole, for their baselines and the degrees in them.
    others = reader.states(*COLUMNS, start=latest.select(pl.min("start")).item())
    others = others.join(latest, on="start", how="semi").join(latest, on="user", how="anti")
    states = summary_of(pl.concat([own, others]), clock)
    network, _ = state_network(states, reader.ties(), clock)
    features = model.features(network, count_totals(network, model.factors))
    marginals = states.select(EMOTIONS).to_numpy()

    found = {}
    for state in states.with_row_index("row").join(latest, on=["user", "start"]).iter_rows(named=True):
        row = state["row"]
        why = explain_state(model, features, marginals, row)
        is_own = network.user[why.states] == network.user[row]
        linked = {"label": why.labels, "history": why.linked[is_own], "neighbour": why.linked[~is_own]}
        parts = why.own | {name: rows.sum(axis=0) for name, rows in linked.items()}
        found[state["user"]] = {
            **{name: state[name] for name in ("start", "evidence", "posts")},
            "emotions": {emotion: round(state[emotion], 3) for emotion in EMOTIONS},
            "given": list(compress(EMOTIONS, network.known[row] >= 0)),
            "parts": {name: np.round(odds.astype(float), 2).tolist() for name, odds in parts.items()},
        }
    return found
