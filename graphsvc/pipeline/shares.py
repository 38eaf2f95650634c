"""Shares of emotions, of single posts and of groups."""

from collections.abc import Sequence

import polars as pl

from graphsvc.pipeline.states import is_labelled, own_posts
from graphsvc.vocabulary import EMOTIONS


def with_shares(posts: pl.DataFrame, emotions: Sequence[str] = EMOTIONS) -> pl.DataFrame:
    """People's own posts, with what each adds to the shares: its labels, or else its scores."""
    shares = {
        emotion: pl.when("labelled").then(pl.col("labels").list.contains(emotion)).otherwise(emotion)
        for emotion in emotions
    }
    marked = own_posts(posts).with_columns(labelled=is_labelled())
    return marked.with_columns(**shares).drop("labelled").drop_nulls(emotions)


def mean_shares(weight: str) -> pl.Expr:
    """Aggregates the six emotions' columns."""
    return (pl.col(EMOTIONS) * pl.col(weight)).sum() / pl.sum(weight)
