"""Texts to scores, the same way for every model."""

import os
from collections.abc import Iterable

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text import language
from graphsvc.text.loading import load_model
from graphsvc.text.model import POLARITY, TextModel
from graphsvc.text.tokens import clean, is_blank
from graphsvc.vocabulary import EMOTIONS, INTENSITIES, NEUTRAL

CHUNK = 20_000  # distinct texts given to a model at once


def classify(
    texts: str | Iterable[str | None],
    model: str | os.PathLike[str] | TextModel = "default",
    langs: Iterable[str | None] | None = None,
) -> pl.DataFrame:
    """Score one text or many. The columns are those of `score`."""
    column = _strings([texts] if isinstance(texts, str) else texts, "texts")
    loaded = model if isinstance(model, TextModel) else load_model(model)
    return score(column, loaded, None if langs is None else _strings(langs, "langs"))


def score(
    texts: pl.Series, model: TextModel, langs: pl.Series | None = None, threads: int | None = None
) -> pl.DataFrame:
    """A row per text: the six emotions, `polarity`, `intensity`, `labels` and `skipped`.

    `langs` holds the platform's language tags. `skipped` is null, or "empty" or "language", and then the
    other columns are null. A model trained on other labels adds a column `p_<label>` for each.
    """
    if langs is not None and len(langs) != len(texts):
        raise InputError(f"There are {len(texts)} texts but {len(langs)} language tags.")
    posts = pl.DataFrame({"text": clean(texts.cast(pl.String).fill_null(""))})
    posts = posts.with_columns(lang=pl.lit(None, pl.String) if langs is None else language.codes(langs))
    text, lang = pl.col("text"), pl.col("lang")
    empty = is_blank(text)
    foreign = pl.lit(False)
    if model.languages:
        untagged = posts.filter(lang.is_null() & ~empty)["text"].unique()
        unreadable = untagged.filter(~language.readable(untagged, model.languages))
        foreign = (~lang.is_in(model.languages)).fill_null(text.is_in(unreadable.implode()))
    posts = posts.with_columns(
        skipped=pl.when(empty).then(pl.lit("empty")).when(foreign).then(pl.lit("language"))
    )
    wanted = posts.select(text=pl.when(pl.col("skipped").is_null()).then(text))
    distinct = wanted["text"].drop_nulls().unique(maintain_order=True)
    scores = describe(predict(distinct, model, threads), model).with_columns(text=distinct)
    return (
        wanted.join(scores, "text", "left", maintain_order="left").drop("text").with_columns(posts["skipped"])
    )


def predict(cleaned: pl.Series, model: TextModel, threads: int | None = None) -> np.ndarray:
    """`model.predict` in bounded memory, by default on every core."""
    parts = [
        model.predict(cleaned.slice(start, CHUNK), threads or pl.thread_pool_size())
        for start in range(0, len(cleaned), CHUNK)
    ]
    return np.concatenate(parts) if parts else np.empty((0, len(model.card.thresholds) + 1))


def describe(predicted: np.ndarray, model: TextModel) -> pl.DataFrame:
    """Name the columns of a prediction, and add the intensity and the labels."""
    thresholds = model.card.thresholds
    columns = {label: label if label in EMOTIONS else f"p_{label}" for label in thresholds}
    names = list(columns.values())
    names.insert(POLARITY, "polarity")
    frame = pl.DataFrame(predicted.astype(np.float64), names, orient="row")
    given = [pl.when(pl.col(columns[label]) >= cut).then(pl.lit(label)) for label, cut in thresholds.items()]
    neutral = pl.when(pl.all_horizontal(label.is_null() for label in given)).then(pl.lit(NEUTRAL))
    return frame.select(
        *EMOTIONS,
        "polarity",
        pl.Series("intensity", INTENSITIES).gather(np.digitize(predicted[:, POLARITY], model.card.cuts)),
        pl.concat_list(*given, neutral).list.drop_nulls().alias("labels"),
        *names[POLARITY + 1 :],
    )


def language_advice(skipped: int, total: int, model: TextModel) -> str | None:
    """What to tell the user if most posts were skipped for their language."""
    if skipped * 2 <= total:
        return None
    return (
        f"{skipped:,} of {total:,} posts were not scored, as they are not in a language that the text model "
        f"knows ({', '.join(model.languages)}). Fit a model to labelled posts in their language with "
        "`graphsvc train`, or name a multilingual ONNX classifier, and pass either as --text-model."
    )


def _strings(values: Iterable[str | None], name: str) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    # pandas marks a missing text with NaN, the one value that differs from itself.
    listed = [None if isinstance(value, float) and value != value else value for value in values]
    try:
        return pl.Series(listed, dtype=pl.String)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} must be strings of valid Unicode.") from error
