"""Compares methods on the labelled posts of a graph, or of files. Nothing is written to the graph."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from graphsvc.analysis import evaluation
from graphsvc.analysis.evaluation import Evaluation
from graphsvc.analysis.evaluation_data import LabelledNetwork
from graphsvc.analysis.evaluation_plan import Plan
from graphsvc.errors import InputError
from graphsvc.inference.odds import add_up
from graphsvc.pipeline.ingest import Ingested, ingest
from graphsvc.pipeline.intervals import Clock
from graphsvc.pipeline.network import state_network
from graphsvc.pipeline.states import is_labelled, own_posts, summarise
from graphsvc.progress import Progress, silent
from graphsvc.store import Store, open_store
from graphsvc.store.writer import INTERVAL
from graphsvc.text.terms import term_counts
from graphsvc.vocabulary import EMOTIONS, NEUTRAL

POLARITIES = ("negative", "positive")
MOST_LABELS = 64


def evaluate_store(
    store: Store,
    interval: str | None = None,
    *,
    time_zone: str | None = None,
    labels: Sequence[str] = (),
    text_model: str | None = None,
    progress: Progress = silent,
    **plan: Any,
) -> Evaluation:
    """`plan` takes the fields of Plan. The rest is as in `load`."""
    checked = Plan(**plan)
    return evaluation.evaluate(load(store, interval, time_zone, labels, text_model), checked, progress)


@contextmanager
def temporary_store(files: Sequence[Any], **reading: Any) -> Iterator[tuple[Store, Ingested]]:
    """The files in a graph of their own, so that they mean here what they mean to `ingest`."""
    # On Windows, an error that still holds the database would give way to one about deleting it.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, closing(open_store(folder)) as store:
        yield store, replace(ingest(store, files, **reading), skipped_file=None)


def load_files(files: Sequence[Any], interval: str | None = None, **settings: Any) -> LabelledNetwork:
    """`load` without a graph."""
    with temporary_store(files) as (store, _):
        return load(store, interval, **settings)


def load(
    store: Store,
    interval: str | None = None,
    time_zone: str | None = None,
    labels: Sequence[str] = (),
    text_model: str | None = None,
) -> LabelledNetwork:
    """The graph's own posts as a labelled network. Stored scores and States play no part.

    The interval and zone default to the last run's. `labels` defaults to all that the posts carry. Without
    `text_model`, one is fitted for each split.
    """
    with store.reading() as reader:
        last = Clock.from_key(reader.note(INTERVAL) or "1d UTC")
        clock = Clock.parse(interval or last.length, time_zone or last.zone)
        posts, ties = reader.posts("id", "user", "time", "kind", "labels", "text", "lang"), reader.ties()
    posts = own_posts(posts).sort("id")
    names, family = _label_set(posts, labels)
    posts = posts.filter(is_labelled(family) | (pl.col("text").str.strip_chars() != ""))

    # Every post counts towards its state whatever its labels, so the states are laid out without them.
    summary = summarise(posts.with_columns(labels=pl.lit([NEUTRAL])), clock)
    network = state_network(summary, ties, clock)[0]
    rows = summary.select("user", "interval").with_row_index()
    keyed = posts.select("user", interval=clock.index(pl.col("time")))
    post_state = (
        keyed.join(rows, ["user", "interval"], "left", maintain_order="left")["index"].to_numpy().astype(int)
    )

    has = (pl.col("labels").list.contains(name).cast(pl.Int8) for name in names)
    columns = (
        pl.when(is_labelled(family)).then(column).otherwise(-1).alias(str(i)) for i, column in enumerate(has)
    )
    post_labels = posts.select(columns).to_numpy()
    yes, unknown = (add_up(post_state, post_labels == value, len(rows)) > 0 for value in (1, -1))
    known = np.where(unknown, -1, yes).astype(np.int8)
    return LabelledNetwork(
        replace(network, known=known, text=np.full(known.shape, np.nan, np.float32)),
        names,
        post_state,
        post_labels,
        term_counts(posts["text"], np.arange(len(posts)), len(posts))[0],
        None if text_model is None else _scores(posts, names, text_model),
    )


def _label_set(posts: pl.DataFrame, wanted: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """The labels to predict, and those of their kind: a post with only a polarity has unknown emotions."""
    found = sorted(set(posts["labels"].explode().drop_nulls().unique()) - {NEUTRAL})
    if not found:
        raise InputError(
            "No post has a label other than neutral. Give the posts a `labels` column, such as joy;surprise."
        )
    polarities, others = [n for n in found if n in POLARITIES], [n for n in found if n not in POLARITIES]
    kinds = [others, polarities] if set(others) & set(EMOTIONS) else [found]
    names = tuple(dict.fromkeys(name.lower() for name in wanted)) or tuple(kinds[0])
    if missing := [name for name in names if name not in found]:
        raise InputError(
            f"{missing[0]!r} is not among the labels to predict: {', '.join(found[:MOST_LABELS])}."
        )
    if len(names) > MOST_LABELS:
        raise InputError(
            f"There are {len(names):,} labels, and the limit is {MOST_LABELS}. Choose with --label."
        )
    family = next((kind for kind in kinds if set(names) <= set(kind)), None)
    if family is None:
        raise InputError("Evaluate polarity and emotions one after the other, as posts may carry only one.")
    return names, family


def _scores(posts: pl.DataFrame, names: Sequence[str], text_model: str) -> np.ndarray:
    from graphsvc.text import load_model, score

    model = load_model(text_model)
    if missing := [name for name in names if name not in model.card.thresholds]:
        raise InputError(
            f"The text model gives no probability for {missing[0]!r}. Leave out --text-model to fit one."
        )
    scores = score(posts["text"], model, posts["lang"])
    return scores.select(name if name in EMOTIONS else f"p_{name}" for name in names).to_numpy()
