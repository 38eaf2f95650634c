"""Labelled posts, from files or from a graph, to a saved text model."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import parse_labels, read_table
from graphsvc.text.hashtags import label_by_hashtags
from graphsvc.text.model import CARD, WEIGHTS, TextModel
from graphsvc.text.targets import HIGHEST_RATING, RATINGS, rating_columns
from graphsvc.text.tokens import clean, is_blank
from graphsvc.vocabulary import EMOTIONS, NEUTRAL

NUMBERS = (*RATINGS, *EMOTIONS)
Tags = Mapping[str, str] | None


def read_labelled(
    files: Iterable[str | os.PathLike[str]],
    mapping: Mapping[str, str] | None = None,
    hashtags: Tags = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Cleaned `text`, `labels` as lists, and as strings whichever of `lang` and NUMBERS the files have."""
    frames = []
    for file in files:
        table = pl.concat(
            read_table(file, ["text"], ["labels", "lang", *NUMBERS], mapping, encoding), how="diagonal"
        )
        if "labels" in table.columns:
            labels = parse_labels(pl.col("labels"))
        elif set(EMOTIONS) & set(table.columns):  # a column of marks or votes for each emotion
            labels = _marked(table)
        else:
            labels = pl.lit(None, pl.List(pl.String))
        frames.append(_usable(table.drop("line").with_columns(labels=labels), str(file), hashtags))
    return pl.concat(frames, how="diagonal")


def read_graph(db: str, hashtags: Tags = None) -> pl.DataFrame:
    """The labelled posts of a graph, without its reposts."""
    from graphsvc.store import open_store

    with closing(open_store(db, create=False)) as store, store.reading() as reader:
        posts = reader.posts("text", "labels", "lang", "kind").filter(pl.col("kind") != "repost").drop("kind")
        return _usable(posts, store.location, hashtags)


def _marked(table: pl.DataFrame) -> pl.Expr:
    marks = {
        e: pl.col(e).str.to_lowercase().replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
        for e in EMOTIONS
        if e in table.columns
    }
    given = pl.concat_list(pl.when(mark > 0).then(pl.lit(e)) for e, mark in marks.items()).list.drop_nulls()
    rated = pl.any_horizontal(mark.is_not_null() for mark in marks.values())
    return pl.when(given.list.len() > 0).then(given).when(rated).then(pl.lit([NEUTRAL]))


def _usable(posts: pl.DataFrame, source: str, hashtags: Tags) -> pl.DataFrame:
    if hashtags:
        posts = label_by_hashtags(posts, hashtags)
    posts = posts.with_columns(clean(posts["text"].fill_null(""))).filter(~is_blank(pl.col("text")))
    known = pl.col("labels").list.len() > 0
    if not posts.select(known.any()).item():
        rated = {*rating_columns(posts), *({"polarity", "valence"} & set(posts.columns))}
        known = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in rated))
    posts = posts.filter(known)
    if posts.is_empty():
        hint = f" A `score` counts only if it is signed and within ±{HIGHEST_RATING}: else name it `valence`."
        raise InputError(
            f"{source} has no posts with both text and labels. Labels go in a column `labels` "
            "(for another name, add --map labels=NAME), or come from hashtags with --hashtags."
            f"{hint if 'score' in posts.columns else ''}"
        )
    return posts


def check_folder(folder: Path, replace: bool) -> None:
    """Refuse a place where saving would destroy something."""
    if not folder.exists():
        return
    if (folder / CARD).is_file() and (folder / WEIGHTS).is_file():
        if not replace:
            raise InputError(f"{folder} already holds a model. Choose another --output, or add --force.")
    elif not folder.is_dir() or any(folder.iterdir()):
        raise InputError(f"{folder} holds something other than a text model. Choose another --output.")


def save(model: TextModel, folder: Path) -> None:
    """The files are whole before they take the place of an earlier model's."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        model.save(Path(scratch))
        for file in Path(scratch).iterdir():
            file.replace(folder / file.name)
