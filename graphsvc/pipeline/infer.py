"""The infer job: score new posts, infer every State, and write them back."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from graphsvc import text
from graphsvc.errors import GraphsvcError, InputError
from graphsvc.pipeline import changes, estimates, states
from graphsvc.pipeline.network import state_network
from graphsvc.pipeline.runs import COMPLETED, Run, fail_abandoned_runs, last_run, next_settings
from graphsvc.pipeline.scoring import score_posts
from graphsvc.pipeline.spans import Span, whole_summary
from graphsvc.pipeline.status import post_counts
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store, Writer
from graphsvc.store.base import WAIT_SECONDS
from graphsvc.store.writer import INTERVAL

if TYPE_CHECKING:
    from graphsvc.pipeline.fan_out import Workers


def refresh(
    store: Store,
    *,
    progress: Progress = silent,
    wait: float = WAIT_SECONDS,
    workers: Workers | None = None,
    **given: Any,
) -> Run | None:
    """An incremental run, or None if nothing is new."""
    with store.reading() as reader:
        settings = next_settings(reader, **given)
        if not reader.count("Post") and not reader.count("State"):
            return None
        planned = Run.begin(settings, text.load_model(settings.text_model).id)
        if not reader.count("Change") and _continues(reader, planned):
            return None
    return infer(store, progress=progress, wait=wait, incremental=True, workers=workers, **given)


def infer(
    store: Store,
    *,
    progress: Progress = silent,
    wait: float = WAIT_SECONDS,
    incremental: bool = False,
    workers: Workers | None = None,
    **given: Any,
) -> Run:
    """An `incremental` run becomes a full one where it must. `workers` share the work, on Neo4j."""
    run = None
    try:
        with store.writing(wait) as writer:
            settings = next_settings(writer, **given)
            if not writer.count("Post") and not writer.count("State"):
                raise InputError(f"{store.location} has no posts. Load some with `graphsvc ingest`.")
            model = text.load_model(settings.text_model)
            fail_abandoned_runs(writer)
            run = Run.begin(settings, model.id)
            run.counts["incremental"] = incremental = incremental and _continues(writer, run)
            if not incremental:  # if this run stops halfway, the next must be a full one too
                changes.log_everything(writer)
            run.save(writer)
            if workers:
                from graphsvc.pipeline.fan_out import run_on_workers

                run_on_workers(writer, run, workers, progress)
            else:
                _run_here(writer, run, incremental, model, progress)
            run.counts |= post_counts(writer)
            run.counts["advice"] = _advice(run.counts, model)
            run.end(writer)
            changes.clear(writer)
    except Exception as error:
        if run:
            with suppress(GraphsvcError, OSError), store.writing() as writer:
                run.end(writer, str(error) or type(error).__name__)
        raise
    return run


def _continues(reader: Reader, run: Run) -> bool:
    """Whether the stored States, with the log of changes, are what this run would start from."""
    last = last_run(reader, COMPLETED)
    return (
        last is not None
        and (last.settings, last.versions) == (run.settings, run.versions)
        and reader.note(INTERVAL) == run.settings.clock.key
        and not changes.is_everything(reader)
    )


def _run_here(writer: Writer, run: Run, incremental: bool, model: text.TextModel, progress: Progress) -> None:
    settings, span = run.settings, Span(run.settings.clock)
    with run.timing("score"):
        unscored = writer.unscored_posts(model.id)
        score_posts(writer, unscored, model, progress)
    progress("reading the graph", 0, None)
    with run.timing("read"):
        summary = whole_summary(writer, span.clock, incremental)
        network, _ = state_network(summary, writer.ties(), span.clock)
        words = estimates.state_words(writer, span, summary)[0] if estimates.needs_words(settings) else None
    progress("inferring states", 0, None)
    with run.timing("infer"):
        estimate = estimates.estimate(network, settings, words)
    progress("writing states", 0, None)
    with run.timing("write"):
        if incremental:
            written = span.write_changes(writer, summary, estimate.marginals, run.id)
            writer.link_states(span.changed_cells(writer)["user"])
        else:
            written = summary.height
            writer.replace_states(
                states.state_rows(summary, estimate.marginals, span.clock, run.id), span.clock.key
            )
    run.converged, run.sweeps, run.parameters = estimate.converged, estimate.sweeps, estimate.parameters
    run.counts |= {"new": len(unscored), "states": summary.height, "written": written}


def _advice(counts: dict[str, Any], model: text.TextModel) -> str | None:
    return text.language_advice(
        counts["unscored"].get("language", 0), counts["posts"] - counts["reposts"], model
    )
