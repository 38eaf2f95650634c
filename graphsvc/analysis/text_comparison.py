"""Compares text models by the measures of the papers that they come from."""

from collections.abc import Mapping

import numpy as np
import polars as pl
import polars.selectors as cs

from graphsvc.analysis.text_methods import Method, top_labels
from graphsvc.errors import InputError
from graphsvc.progress import Progress, silent
from graphsvc.text import targets
from graphsvc.text.model import Options
from graphsvc.text.paper_targets import levels, sides, votes

FOUR_LEVELS = {name: level for name, level in targets.LEVELS.items() if level}
FEWEST_POSTS = 20
Scores = dict[str, float | None]


def with_truth(posts: pl.DataFrame, target: str) -> pl.DataFrame:
    """The posts that have an answer for this target, in `truth`. Intensity leaves neutral posts out."""
    if target == "emotion":
        table = votes(posts)
        voted = table.sum_horizontal() > 0 if table.width else pl.lit(False)
        posts = posts.with_columns(truth=top_labels(table) if table.width else None).filter(voted)
    else:
        posts = posts.with_columns(
            truth=levels(posts).replace(0, None) if target == "intensity" else sides(posts)
        )
    posts = posts.drop_nulls("truth")
    if posts.is_empty():
        raise InputError(
            f"The posts have no labels or ratings that give their {target}. Ratings must have 0 as neutral."
        )
    return posts


def compare(
    posts: pl.DataFrame,
    target: str,
    methods: Mapping[str, Method],
    options: Options,
    test: pl.DataFrame | None = None,
    folds: int = 10,
    progress: Progress = silent,
) -> dict[str, pl.DataFrame]:
    """Fit to `posts` and measure on `test`, or else refit within each fold. Both are from `with_truth`.

    Scores pool the folds. The paired t-tests set the first method against each other one, fold by fold.
    """
    if test is None:
        if not 2 <= folds <= posts["text"].n_unique() // 2:
            raise InputError(f"{posts.height:,} labelled posts cannot be cut into {folds} folds.")
        fold = targets.folds(posts, folds, options.seed)
        parts = [(posts.filter(fold != k), posts.filter(fold == k)) for k in range(folds)]
    else:
        parts = [(posts, test)]
    if any(train["truth"].n_unique() < 2 or train.height < FEWEST_POSTS for train, _ in parts):
        raise InputError(f"Each model needs {FEWEST_POSTS} or more training posts, that differ in {target}.")

    answers: dict[str, list[np.ndarray]] = {name: [] for name in methods}
    for k, (train, held) in enumerate(parts):
        # A method sees no labels of the posts that it is tested on. Their parse may stay.
        hidden = held.select(cs.by_name("text", "strength", "balance", require_all=False))
        for place, (name, method) in enumerate(methods.items()):
            progress("Comparing models", k * len(methods) + place, len(parts) * len(methods))
            answers[name].append(method(train, hidden, options))

    truths = [held["truth"].to_numpy() for _, held in parts]
    truth, pooled = np.concatenate(truths), {name: np.concatenate(found) for name, found in answers.items()}
    tables = {}
    for title, measure in MEASURES[target].items():
        # A model of the direction alone has no place in a table of four levels.
        names = [name for name in methods if name != "direction-svm" or title == "direction"]
        if not names:
            continue
        rows = [{"model": name, **measure(truth, pooled[name])} for name in names]
        tables[title] = pl.DataFrame(rows, infer_schema_length=None)
        if len(parts) > 1 and len(names) > 1:
            by_fold = {name: list(map(measure, truths, answers[name], strict=True)) for name in names}
            tables[f"{title}: t-tests"] = _t_tests(by_fold)
        if target == "intensity":
            classes = FOUR_LEVELS if title == "scores" else {"negative": -1, "positive": 1}
            tables[f"{title}: confusion"] = _confusion(truth, {name: pooled[name] for name in names}, classes)
    return tables


def class_scores(truth: np.ndarray, answers: np.ndarray) -> Scores:
    """Precision, recall and F1 are means over the true classes."""
    from sklearn.metrics import precision_recall_fscore_support

    found = precision_recall_fscore_support(
        truth, answers, labels=np.unique(truth), average="macro", zero_division=0
    )
    means = dict(zip(("precision", "recall", "f1"), map(float, found[:3]), strict=True))
    return {"posts": len(truth), "accuracy": _mean(truth == answers), **means}


def intensity_scores(truth: np.ndarray, answers: np.ndarray) -> Scores:
    """`e1` to `e3` are the significant errors e*[i]: the share of posts that are i or more levels off.

    `strict` is the accuracy if every post that the model would call neutral counts as wrong.
    """
    level, neutral = _level(answers), answers[:, 1] > 0 if answers.ndim == 2 else np.False_
    ranks = [np.searchsorted(list(FOUR_LEVELS.values()), values) for values in (truth, level)]
    errors = {f"e{i}": _mean(np.abs(ranks[0] - ranks[1]) >= i) for i in (1, 2, 3)}
    return {**class_scores(truth, level), **errors, "strict": _mean((truth == level) & ~neutral)}


def direction_scores(truth: np.ndarray, answers: np.ndarray) -> Scores:
    return class_scores(np.sign(truth), np.sign(_level(answers)))


def stage_scores(truth: np.ndarray, said: np.ndarray) -> Scores:
    return {
        "posts": len(truth),
        "accuracy": _mean(truth == said),
        "precision": _mean(truth[said]),
        "sensitivity": _mean(said[truth]),
        "specificity": _mean(~said[~truth]),
    }


MEASURES = {
    "emotion": {"scores": class_scores},
    "intensity": {"scores": intensity_scores, "direction": direction_scores},
    "polarity": {
        "emotional or neutral": lambda truth, answers: stage_scores(truth != 0, answers[:, 0]),
        "positive or negative": lambda truth, answers: stage_scores(
            truth[truth != 0] > 0, answers[truth != 0, 1]
        ),
    },
}


def _level(answers: np.ndarray) -> np.ndarray:
    return answers[:, 0] if answers.ndim == 2 else answers


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def _t_tests(by_fold: dict[str, list[Scores]]) -> pl.DataFrame:
    """Two-tailed. `difference` is the first model's mean less the other's; `sd` is the differences'."""
    from scipy.stats import ttest_1samp

    first, *others = by_fold
    rows = []
    for other in others:
        ours, theirs = (
            pl.DataFrame(by_fold[name]).drop("posts", "strict", strict=False) for name in (first, other)
        )
        for column in ours.cast(pl.Float64) - theirs.cast(pl.Float64):
            gaps, spread = column.drop_nulls().to_numpy(), column.std()
            p = float(ttest_1samp(gaps, 0).pvalue) if isinstance(spread, float) and spread > 1e-12 else None
            rows.append((first, other, column.name, _mean(gaps), spread, p))
    names = ("model", "against", "measure", "difference", "sd", "p")
    return pl.DataFrame(rows, dict(zip(names, [pl.String] * 3 + [pl.Float64] * 3, strict=True)), orient="row")


def _confusion(truth: np.ndarray, answers: dict[str, np.ndarray], classes: dict[str, int]) -> pl.DataFrame:
    """For each model and actual class, the share of the posts that it put in each class."""
    top = max(classes.values())
    rows = []
    for model, found in answers.items():
        for actual, value in classes.items():
            given = _level(found).clip(-top, top)[truth.clip(-top, top) == value]
            shares = {name: _mean(given == level) for name, level in classes.items()}
            rows.append({"model": model, "actual": actual, "posts": len(given), **shares})
    return pl.DataFrame(rows)
