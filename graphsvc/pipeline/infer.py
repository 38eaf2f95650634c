"""The infer job: score new posts, infer every State, and write them back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl

from graphsvc import text
from graphsvc.errors import GraphsvcError, InputError
from graphsvc.inference import infer_states
from graphsvc.inference.collective_names import SIMILARITY
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.network import Estimate, StateNetwork
from graphsvc.pipeline import changes, states
from graphsvc.pipeline.network import state_network
from graphsvc.pipeline.runs import Run, next_settings
from graphsvc.pipeline.scoring import score_posts
from graphsvc.pipeline.settings import Settings
from graphsvc.pipeline.status import post_counts
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store, Writer
from graphsvc.store.base import WAIT_SECONDS


def infer(store: Store, *, progress: Progress = silent, wait: float = WAIT_SECONDS, **given: Any) -> Run:
    with recorded_run(store, wait, given) as (writer, run, model):
        with run.timing("score"):
            unscored = writer.unscored_posts(model.id)
            score_posts(writer, unscored, model, progress)
        run.counts = {"new": len(unscored), **post_counts(writer)}
        solve_all(writer, run, progress)
        run.counts["advice"] = _advice(run.counts, model)
    return run


@contextmanager
def recorded_run(
    store: Store, wait: float, given: dict[str, Any]
) -> Iterator[tuple[Writer, Run, text.TextModel]]:
    """The graph's writer and a new Run, which is marked completed or failed on leaving."""
    run = None
    try:
        with store.writing(wait) as writer:
            settings = next_settings(writer, **given)
            if not writer.count("Post") and not writer.count("State"):
                raise InputError(f"{store.location} has no posts. Load some with `graphsvc ingest`.")
            model = text.load_model(settings.text_model)
            run = Run.begin(settings, model.id)
            run.save(writer)
            yield writer, run, model
            changes.clear(writer)
            run.end(writer)
    except Exception as error:
        if run:
            with suppress(GraphsvcError, OSError), store.writing() as writer:
                run.end(writer, str(error) or type(error).__name__)
        raise


def solve_all(writer: Writer, run: Run, progress: Progress) -> None:
    clock = run.settings.clock
    progress("reading the graph", 0, None)
    with run.timing("read"):
        summary = states.summarise(writer.posts(*states.POST_COLUMNS), clock)
        network, _ = state_network(summary, writer.ties(), clock)
    progress("inferring states", 0, None)
    with run.timing("infer"):
        estimate = _estimate(writer, network, summary, run.settings)
    progress("writing states", 0, None)
    with run.timing("write"):
        writer.replace_states(states.state_rows(summary, estimate.marginals, clock, run.id), clock.key)
    run.converged, run.sweeps, run.parameters = estimate.converged, estimate.sweeps, estimate.parameters
    run.counts["states"] = summary.height


def _estimate(reader: Reader, network: StateNetwork, summary: pl.DataFrame, settings: Settings) -> Estimate:
    if summary.is_empty():
        return Estimate(network.text, converged=True, sweeps=0, parameters={})
    if settings.method == FACTOR_GRAPH:
        return infer_states(network, factors=settings.factors, per_user=settings.per_user)
    words = _words(reader, summary, settings) if settings.method in SIMILARITY else None
    return infer_states(
        network, settings.method, settings.inference, words=words, type_weights=settings.type_weights
    )


def _words(reader: Reader, summary: pl.DataFrame, settings: Settings) -> Any:
    """The term counts of each state."""
    from graphsvc.inference.terms import term_counts

    posts = states.own_posts(reader.posts("id", "user", "time", "kind", "text")).drop_nulls("text")
    placed = (
        posts.with_columns(interval=settings.clock.index(pl.col("time")))
        .join(summary.select("user", "interval").with_row_index("state"), on=["user", "interval"])
        .sort("id")
    )
    return term_counts(placed["text"], placed["state"].to_numpy(), summary.height)[0]


def _advice(counts: dict[str, Any], model: text.TextModel) -> str | None:
    return text.language_advice(
        counts["unscored"].get("language", 0), counts["posts"] - counts["reposts"], model
    )
