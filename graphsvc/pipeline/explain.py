"""Explains one user's emotions in one interval, from the stored model and the user's neighbourhood."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import compress
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from graphsvc.errors import InputError, NotFoundError
from graphsvc.inference.baselines import count_totals
from graphsvc.inference.explanation import Explanation, explain_state
from graphsvc.inference.factor_graph import local_field
from graphsvc.inference.features import Features
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.model import Model
from graphsvc.inference.odds import logit, sigmoid
from graphsvc.pipeline.intervals import Clock
from graphsvc.pipeline.network import state_network, stored_clock
from graphsvc.pipeline.runs import COMPLETED, last_run
from graphsvc.pipeline.states import DIGITS, summary_of
from graphsvc.store import Reader
from graphsvc.store.reader import keys
from graphsvc.store.schema import COUNT, NODES, NUMBER, TEXT, TIME
from graphsvc.vocabulary import EMOTIONS, TEXT_EVIDENCE

INPUTS = ("posts", "given", *EMOTIONS, *TEXT_EVIDENCE)
COLUMNS = ("user", "start", "evidence", *INPUTS)
DEGREES = {"user": TEXT, "degree": COUNT}
CONTRIBUTIONS = {"part": TEXT, "source": TEXT, "start": TIME, **dict.fromkeys(EMOTIONS, NUMBER)}
ALL_GIVEN = 2 ** len(EMOTIONS) - 1
YEARS = range(1000, 9000)
NO_STATES = "The graph has no States to explain, as none of its posts has a score or a label."
NEGLIGIBLE = 1e-4  # stored marginals are rounded, so the parts never add up to the last digit


@dataclass(frozen=True)
class UserExplanation:
    user: str
    start: datetime
    evidence: str  # label, text, or network where the user has no State
    posts: int
    emotions: dict[str, float]
    most_probable: list[str]  # the likeliest set of emotions, taken together
    # `part`, `source`, `start`, and log-odds per emotion. Each column adds up to that emotion's log-odds,
    # except for the emotions in `given`, where it adds up to what would be believed without the label.
    contributions: pl.DataFrame
    given: list[str]


def explain(
    reader: Reader, user: str, time: date | str | None = None, neighbours: int = 10
) -> UserExplanation:
    """In the interval that holds `time`; by default in the user's latest, or else the graph's.

    A time without a zone is in the graph's. The `neighbours` who matter most are named, the rest summed.
    """
    if neighbours < 0:
        raise InputError("The number of neighbours to name must not be negative.")
    user, clock, model = reader.find_user(user), stored_clock(reader), _stored_model(reader)
    own = reader.states(*COLUMNS, users=[user])
    interval = clock.index_of(_latest(reader, own) if time is None else _moment(time, clock))
    start, end = clock.start_of(interval), clock.start_of(interval + 1)
    stored = own.filter(pl.col("start") == start)
    least_given = 0 if "text" in model.factors else ALL_GIVEN
    observed = bool((stored["given"] >= least_given).any())

    ties = pl.concat([reader.ties(sources=[user]), reader.ties(targets=[user])])
    circle = pl.concat([ties["source"], ties["target"]])
    # Only an estimate without text leans on what the tied users wrote at other times.
    window: dict[str, Any] = {"start": start, "end": end} if observed else {}
    others = reader.states(*COLUMNS, users=circle.filter(circle != user), **window)
    empty = pl.DataFrame(
        {"user": [user], "start": [start], "evidence": ["network"], "posts": [0], "given": [0]}
    )
    present = [own, others, empty] if stored.is_empty() else [own, others]
    states = summary_of(pl.concat(present, how="diagonal_relaxed"), clock)
    row = states.select(pl.arg_where((pl.col("user") == user) & (pl.col("interval") == interval))).item()

    features = _features(reader, model, states, ties, clock, start)
    if observed:
        now = states.with_row_index().filter(pl.col("interval") == interval)
        counted = reader.fetch(
            "explain.degree", DEGREES, keys(now["user"]), start=start, until=end, given=least_given
        ).join(now, on="user")
        features.degree[counted["index"].to_numpy()] = counted["degree"].to_numpy()
    marginals = states.select(EMOTIONS).to_numpy(writable=True)
    if stored.is_empty():
        marginals[row] = sigmoid(local_field(model, features)[row]).round(DIGITS)

    explanation, given = explain_state(model, features, marginals, row), features.network.known[row] >= 0
    parts = [_own_parts(explanation), *_linked_parts(explanation, states, user, neighbours)]
    off = ~given & (np.abs(sigmoid(explanation.log_odds) - marginals[row]) > NEGLIGIBLE)
    if off.any():
        rest = logit(np.clip(marginals[row], 10.0**-DIGITS, 1 - 10.0**-DIGITS)) - explanation.log_odds
        parts.append(_rows(np.where(off, rest, 0)[None], part="personal" if model.per_user else "drift"))
    return UserExplanation(
        user,
        start,
        states["evidence"][row],
        states["posts"][row],
        dict(zip(EMOTIONS, marginals[row].tolist(), strict=True)),
        list(compress(EMOTIONS, model.most_probable(marginals[[row]])[0])),
        pl.concat(parts).filter(pl.any_horizontal(pl.col(EMOTIONS) != 0)),
        list(compress(EMOTIONS, given)),
    )


def _stored_model(reader: Reader) -> Model:
    run = last_run(reader, COMPLETED)
    if run is None or run.method != FACTOR_GRAPH:
        raise NotFoundError(
            f"Only the factor graph can explain. Run `graphsvc infer --method {FACTOR_GRAPH}`."
        )
    if not run.parameters:
        raise NotFoundError(NO_STATES)
    return Model.from_parameters(run.parameters)


def _latest(reader: Reader, own: pl.DataFrame) -> datetime:
    starts = own if own.height else reader.fetch("explain.latest", {"start": TIME})
    latest: datetime | None = starts.select(pl.col("start").max()).item()
    if latest is None:
        raise NotFoundError(NO_STATES)
    return latest


def _moment(time: date | str, clock: Clock) -> datetime:
    try:
        moment = time if isinstance(time, datetime) else datetime.fromisoformat(str(time).strip())
    except ValueError as error:
        raise InputError(f"{time!r} is not a time such as 2024-05-17 or 2024-05-17T14:00.") from error
    if moment.year not in YEARS:
        raise InputError(f"The time must lie in the years {YEARS[0]} to {YEARS[-1]}.")
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(clock.zone))


def _features(
    reader: Reader, model: Model, states: pl.DataFrame, ties: pl.DataFrame, clock: Clock, start: datetime
) -> Features:
    """Of the loaded states, with the baseline of the whole interval."""
    network, _ = state_network(states, ties, clock)
    columns = {**{name: NODES["State"][name] for name in INPUTS}, "copies": COUNT}
    groups = reader.fetch("explain.interval", columns, start=start)
    groups = summary_of(groups.with_columns(user=pl.lit(""), start=pl.lit(start)), clock)
    grouped, _ = state_network(groups, ties.clear(), clock)
    whole = count_totals(grouped, model.factors, groups["copies"].to_numpy())
    return model.features(network, replace(whole, users=count_totals(network, model.factors).users))


def _own_parts(explanation: Explanation) -> pl.DataFrame:
    own = _rows(np.array(list(explanation.own.values())), part=list(explanation.own))
    return pl.concat([own, _rows(explanation.labels, part="label", source=list(EMOTIONS))])


def _linked_parts(explanation: Explanation, states: pl.DataFrame, user: str, most: int) -> list[pl.DataFrame]:
    senders = states[explanation.states]
    linked = _rows(explanation.linked, part="neighbour", source=senders["user"], start=senders["start"])
    history = linked.filter(pl.col("source") == user).with_columns(part=pl.lit("history")).sort("start")
    size = pl.max_horizontal(pl.col(EMOTIONS).abs())
    tied = linked.filter(pl.col("source") != user).sort(-size, "source")
    return [
        history,
        tied[:most],
        _rows(tied[most:].select(EMOTIONS).sum().to_numpy(), part="other neighbours"),
    ]


def _rows(log_odds: np.ndarray, **about: Any) -> pl.DataFrame:
    numbers = dict(zip(EMOTIONS, log_odds.T.astype(float).round(DIGITS), strict=True))
    return pl.DataFrame({"source": None, "start": None, **about, **numbers}, schema=CONTRIBUTIONS)
