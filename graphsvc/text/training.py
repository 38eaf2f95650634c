"""Fitting a model to a user's labelled posts, and measuring it on posts that it has not seen."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.progress import Progress, silent
from graphsvc.text import language, targets
from graphsvc.text.loading import model_class
from graphsvc.text.model import Options, TextModel
from graphsvc.text.paper_targets import sides
from graphsvc.text.scoring import describe, predict
from graphsvc.vocabulary import EMOTIONS

FEWEST_POSTS = 20
HELD_OUT_FOLDS = 5
POLARITY_ONLY = ("fed", "ensemble")  # kinds whose emotions are the fast model's
UNREAD = 0.2  # the largest share of its own training posts that a model may skip as foreign
SIGNED = "ratings must run from below 0 (negative) to above 0 (positive), so subtract the middle of the scale"
SCORES = pl.Schema(
    {"label": pl.String(), "posts": pl.Int64()}
    | dict.fromkeys(("precision", "recall", "f1", "auc"), pl.Float64())
)

# For each post: whether it has a label, whether the model gave it, and how strongly the model leans to it.
Outcome = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Trained:
    model: TextModel
    posts: int
    held_out: int
    scores: pl.DataFrame  # see `assess`
    polarity_r: float | None  # Pearson's r with the held-out posts' polarity, if they have one
    warnings: list[str]


def train(
    posts: pl.DataFrame,
    kind: str = "linear",
    options: Options | None = None,
    test: pl.DataFrame | None = None,
    progress: Progress = silent,
) -> Trained:
    """Without `test`, a fifth of the posts is held out for the scores, then all are used for the model."""
    distinct = posts["text"].str.to_lowercase().n_unique()
    if distinct < FEWEST_POSTS:
        raise InputError(
            f"Training needs at least {FEWEST_POSTS} different labelled posts, and found {distinct}."
        )
    if not targets.learnable(posts) and targets.polarity(posts) is None:
        labels = (
            f"at least {targets.FEWEST_EXAMPLES} posts must have some label other than neutral, "
            "and as many must lack it"
        )
        raise InputError(f"There is nothing to learn: {labels if posts['labels'].count() else SIGNED}.")
    options = options or Options(languages=())
    options = replace(options, languages=options.languages or languages_of(posts))
    fitter = model_class(kind)
    if unknown := sorted(options.settings.keys() - set(fitter.settings)):
        known = ", ".join(fitter.settings) or "none"
        raise InputError(f"--set {unknown[0]} is no setting of the kind {kind}. It has {known}.")
    progress("training", 0, 3)
    posts = fitter.prepare(posts.sort("text", pl.col("labels").list.join(";")), options)
    progress("training", 1, 3)
    measured = None
    if test is None:
        held = targets.folds(posts, HELD_OUT_FOLDS, options.seed) == 0
        measured, test = fitter.train(posts.filter(~held), options), posts.filter(held)
    progress("training", 2, 3)
    model = fitter.train(posts, options)
    scores, polarity_r = assess(measured or model, test)
    warnings = [] if kind in POLARITY_ONLY else _warnings(posts, model)
    readable = language.readable(_sample(posts)["text"], model.languages).to_numpy()
    if model.languages == options.languages and readable.mean() < 1 - UNREAD:
        model = fitter(replace(model.card, languages=[]), model.arrays)
        warnings.append(
            "The detector cannot tell these posts' language, so the model will score posts in any."
        )
    return Trained(model, len(posts), len(test), scores, polarity_r, warnings)


def _sample(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.sort("text").gather_every(len(posts) // 2000 + 1)


def languages_of(posts: pl.DataFrame) -> tuple[str, ...]:
    """Those of at least a tenth of the posts, commonest first."""
    sample = _sample(posts)
    found = language.detect(sample["text"])
    if "lang" in sample.columns:
        found = language.codes(sample["lang"]).fill_null(found)
    counts = sorted(found.drop_nulls().value_counts().rows(), key=lambda row: (-row[1], row[0]))
    common = tuple(code for code, count in counts if count * 10 >= len(sample))
    if not common:
        raise InputError(
            "The language of the posts is unclear. Name it with --language, as in --language en."
        )
    return common


def assess(model: TextModel, posts: pl.DataFrame) -> tuple[pl.DataFrame, float | None]:
    """Precision, recall, F1 and AUC for each label and as a `macro` mean; and Pearson's r of polarity.

    A model that has learned polarity alone is measured on negative, neutral and positive.
    """
    scored = describe(predict(posts["text"], model), model)
    if model.card.kind in POLARITY_ONLY or not posts["labels"].count():
        outcomes = _by_side(posts, scored)
    else:
        outcomes = _by_label(posts, scored, model)
    table = pl.DataFrame(
        [(name, *_measures(*outcome)) for name, outcome in outcomes.items()], SCORES, orient="row"
    )
    if outcomes:
        table.extend(table.mean().with_columns(label=pl.lit("macro"), posts=pl.lit(len(posts), pl.Int64)))
    rated = targets.polarity(posts)
    if rated is None or rated.std() == 0 or not scored["polarity"].std():
        return table, None
    return table, float(np.corrcoef(rated, scored["polarity"].to_numpy())[0, 1])


def _by_label(posts: pl.DataFrame, scored: pl.DataFrame, model: TextModel) -> dict[str, Outcome]:
    labels = [label for label in targets.label_counts(posts) if label in model.card.thresholds]
    return {
        label: (
            truth > 0,
            scored["labels"].list.contains(label).to_numpy(),
            scored[label if label in EMOTIONS else f"p_{label}"].to_numpy(),
        )
        for label, truth in zip(labels, targets.indicators(posts, labels).T, strict=True)
    }


def _by_side(posts: pl.DataFrame, scored: pl.DataFrame) -> dict[str, Outcome]:
    known = scored.with_columns(sides(posts)).drop_nulls("side")
    truth, polarity = known["side"].to_numpy(), known["polarity"].to_numpy()
    given = known["intensity"].replace_strict(targets.LEVELS, return_dtype=pl.Int8).sign().to_numpy()
    return {
        name: (truth == side, given == side, side * polarity if side else -np.abs(polarity))
        for name, side in (("negative", -1), ("neutral", 0), ("positive", 1))
        if side in truth
    }


def _measures(truth: np.ndarray, given: np.ndarray, confidence: np.ndarray) -> tuple[float | None, ...]:
    from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

    found = precision_recall_fscore_support(truth, given, average="binary", zero_division=0)[:3]
    return int(truth.sum()), *found, None if truth.all() else roc_auc_score(truth, confidence)


def _warnings(posts: pl.DataFrame, model: TextModel) -> list[str]:
    learned = targets.learnable(posts)
    warnings = []
    if rare := [label for label in targets.label_counts(posts) if label not in learned]:
        warnings.append(f"Too few posts have, or lack, these labels to learn them: {', '.join(rare)}.")
    absent = [emotion for emotion in EMOTIONS if emotion not in learned]
    if absent and posts["labels"].count():
        fate = f"come from the {model.card.uses[0]} model" if model.card.uses else "will always be 0"
        warnings.append(f"The labels do not teach {', '.join(absent)}. These scores {fate}.")
    ignored = {"polarity", "valence"} & set(posts.columns) - targets.rating_columns(posts).keys()
    warnings += [f"The column {name!r} is not used: {SIGNED}." for name in sorted(ignored)]
    return warnings
