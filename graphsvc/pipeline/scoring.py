"""Gives stored posts their text scores, once per model."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise

import polars as pl

from graphsvc import text
from graphsvc.pipeline.states import DIGITS
from graphsvc.progress import Progress
from graphsvc.store import Reader, Writer
from graphsvc.vocabulary import EMOTIONS

FIRST_CHUNK, LARGEST_CHUNK = 2_000, 128_000
CHUNK_SECONDS = 3
# The most scoring that a crash can cost, unless saving that often would take over this share of the time.
CHECKPOINT_SECONDS, CHECKPOINT_SHARE = 20, 0.03


def score_posts(writer: Writer, ids: pl.Series, model: text.TextModel, progress: Progress) -> None:
    """The model scores one chunk while the store writes the one before."""
    due = time.monotonic() + CHECKPOINT_SECONDS
    with ThreadPoolExecutor(1) as pool:
        started = (pool.submit(_scores, _texts(writer, chunk), model) for chunk in _chunks(ids, progress))
        for scores, _ in pairwise(chain(started, [None])):
            assert scores
            writer.update_nodes("Post", scores.result())
            if (begun := time.monotonic()) > due:
                writer.checkpoint()
                due = begun + max(CHECKPOINT_SECONDS, (time.monotonic() - begun) / CHECKPOINT_SHARE)


def score_chunk(writer: Writer, ids: pl.Series, model: text.TextModel) -> None:
    writer.update_nodes("Post", _scores(_texts(writer, ids), model))


def _chunks(ids: pl.Series, progress: Progress) -> Iterator[pl.Series]:
    """They grow until one takes a few seconds, as models differ a hundredfold in speed."""
    done, size = 0, FIRST_CHUNK
    while done < len(ids):
        progress("scoring posts", done, len(ids))
        begun = time.monotonic()
        yield ids[done : done + size]
        # The time is that of the chunk before, which may have been half the size.
        if done and time.monotonic() - begun < CHUNK_SECONDS / 2:
            done, size = done + size, min(2 * size, LARGEST_CHUNK)
        else:
            done += size


def _texts(reader: Reader, ids: pl.Series) -> pl.DataFrame:
    return reader.nodes("Post", "id", "text", "kind", "lang", ids=ids)


def _scores(posts: pl.DataFrame, model: text.TextModel) -> pl.DataFrame:
    own = posts.filter(pl.col("kind") != "repost")
    scored = text.score(own["text"], model, own["lang"]).select(
        own["id"],
        pl.col(*EMOTIONS, "polarity").cast(pl.Float64).round(DIGITS),
        "intensity",
        unscored="skipped",
    )
    reposts = posts.filter(kind="repost").select("id").with_columns(unscored=pl.lit("repost"))
    return pl.concat([scored, reposts], how="diagonal_relaxed").with_columns(model=pl.lit(model.id))
