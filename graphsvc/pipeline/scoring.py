"""Gives stored posts their text scores, once per model."""

import time

import polars as pl

from graphsvc import text
from graphsvc.pipeline.states import DIGITS
from graphsvc.progress import Progress
from graphsvc.store import Writer
from graphsvc.vocabulary import EMOTIONS

FIRST_CHUNK, LARGEST_CHUNK = 2_000, 256_000
CHUNK_SECONDS = 3
# The most scoring that a crash can cost.
CHECKPOINT_SECONDS = 20


def score_posts(
    writer: Writer, ids: pl.Series, model: text.TextModel, progress: Progress, threads: int | None = None
) -> None:
    """Chunks grow until one takes a few seconds, as models differ a hundredfold in speed."""
    done, size, saved = 0, FIRST_CHUNK, time.monotonic()
    while done < len(ids):
        progress("scoring posts", done, len(ids))
        started = time.monotonic()
        score_chunk(writer, ids[done : done + size], model, threads)
        done += size
        if time.monotonic() - started < CHUNK_SECONDS:
            size = min(2 * size, LARGEST_CHUNK)
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            writer.checkpoint()
            saved = time.monotonic()


def score_chunk(writer: Writer, ids: pl.Series, model: text.TextModel, threads: int | None = None) -> None:
    posts = writer.nodes("Post", "id", "text", "kind", "lang", ids=ids)
    writer.update_nodes("Post", _scores(posts, model, threads))


def _scores(posts: pl.DataFrame, model: text.TextModel, threads: int | None) -> pl.DataFrame:
    own = posts.filter(pl.col("kind") != "repost")
    scored = text.score(own["text"], model, own["lang"], threads).select(
        own["id"],
        pl.col(*EMOTIONS, "polarity").cast(pl.Float64).round(DIGITS),
        "intensity",
        unscored="skipped",
    )
    reposts = posts.filter(kind="repost").select("id").with_columns(unscored=pl.lit("repost"))
    return pl.concat([scored, reposts], how="diagonal_relaxed").with_columns(model=pl.lit(model.id))
