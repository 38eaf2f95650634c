"""Compares text models on files of labelled posts."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

import polars as pl

from graphsvc.analysis.text_comparison import compare, with_truth
from graphsvc.analysis.text_methods import METHODS, Method, fitted
from graphsvc.errors import InputError
from graphsvc.pipeline.train import read_labelled
from graphsvc.progress import Progress, silent
from graphsvc.text import load_model
from graphsvc.text.ensemble import Ensemble
from graphsvc.text.model import Options
from graphsvc.text.paper_targets import LEVELS, levels
from graphsvc.text.targets import label_counts
from graphsvc.text.training import languages_of

Files = Sequence[str | os.PathLike[str]]
ALIASES = {"ensemble": "boosting"}


def evaluate_text(
    files: Files,
    models: Sequence[str] = (),
    *,
    target: str | None = None,
    test: Files = (),
    folds: int = 10,
    seed: int = 0,
    mapping: Mapping[str, str] | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> dict[str, pl.DataFrame]:
    """Named tables, the first with a row per model. Without `test`, each method is refitted in every fold.

    `models` are the papers' methods, which are fitted here, or shipped and saved models, which are not.
    By default they are all the methods for the target, and the target is what the labels suggest.
    """
    if not files:
        raise InputError("Give at least one file of labelled posts.")
    posts = read_labelled(files, mapping, encoding=encoding)
    target = target or _target(posts, models)
    if target not in METHODS:
        raise InputError(f"There is no target {target!r}. Use one of {', '.join(METHODS)}.")
    methods = {name: _method(name, target) for name in models or METHODS[target]}
    posts = with_truth(posts, target)
    held = with_truth(read_labelled(test, mapping, encoding=encoding), target) if test else None
    if target == "intensity" and not (posts["truth"].abs() == 2).any():
        raise InputError(
            "No post is strong. Intensity needs a `valence` column, or labels as strongly_positive."
        )
    english = target != "emotion" or (languages := languages_of(posts))[0] == "en"
    options = Options(("en",) if english else languages, stem=english and target == "emotion", seed=seed)
    if target == "polarity" and {ALIASES.get(name, name) for name in methods} & set(METHODS[target]):
        progress("Parsing", 0, None)
        posts = Ensemble.prepare(posts, options)
        held = None if held is None else Ensemble.prepare(held, options)
    return compare(posts, target, methods, options, held, folds, progress)


def _target(posts: pl.DataFrame, models: Sequence[str]) -> str:
    """That of the methods named, or else the most that the labels can show."""
    named = {ALIASES.get(name, name) for name in models} - {"svm"}
    for target, methods in METHODS.items():
        if named & set(methods):
            return target
    if label_counts(posts).keys() - LEVELS.keys():
        return "emotion"
    return "intensity" if (levels(posts).abs() == 2).any() else "polarity"


def _method(name: str, target: str) -> Method:
    key = ALIASES.get(name, name)
    if key in METHODS[target]:
        return METHODS[target][key]
    if any(key in methods for methods in METHODS.values()):
        raise InputError(f"{name} gives no {target}. The methods for it are {', '.join(METHODS[target])}.")
    return partial(fitted, load_model(name), target)
