"""Scores for texts longer than a post, such as articles and lyrics."""

import numpy as np
import polars as pl

from graphsvc.text.model import TextModel
from graphsvc.text.scoring import score
from graphsvc.vocabulary import EMOTIONS, INTENSITIES

# Models learn from posts, so they are given pieces as long as a post: to the end of a sentence or line if
# one comes in time, or else to the end of a word.
PASSAGE = r"(?s)\S.{0,280}\z|\S.{40,280}?(?:[.!?]\s|[。！？\n])|\S.{0,280}\s|\S.{0,280}"
MOST_PASSAGES = 200  # of a longer text, this many are taken at even steps


def score_documents(texts: pl.Series, model: TextModel) -> pl.DataFrame:
    """A row per text: the six emotions, `polarity` and `intensity`, as means over its passages by length.

    The row is null where the model can read less than half of the text.
    """
    rows = pl.DataFrame({"text": texts.cast(pl.String).str.extract_all(PASSAGE)}).with_row_index("row")
    step = (pl.len().over("row") - 1) // MOST_PASSAGES + 1
    passages = rows.explode("text").drop_nulls().filter(pl.int_range(pl.len()).over("row") % step == 0)
    scores = score(passages["text"], model).with_columns(
        passages["row"], size=passages["text"].str.len_chars()
    )
    size, numbers = pl.col("size"), pl.col(*EMOTIONS, "polarity")
    read = size.filter(pl.col("skipped").is_null()).sum()
    means = (
        scores.filter(pl.col("skipped").ne_missing("empty"))
        .group_by("row")
        .agg((numbers * size).sum() / read, readable=read * 2 >= size.sum())
        .filter("readable")
    )
    levels = np.digitize(means["polarity"].to_numpy(), model.card.cuts)
    means = means.with_columns(pl.Series("intensity", INTENSITIES).gather(levels))
    return rows.join(means, "row", "left", maintain_order="left").select(numbers, "intensity")
