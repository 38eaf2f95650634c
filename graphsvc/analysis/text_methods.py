"""The text papers' methods and baselines, each from training and test posts to an answer per test post.

The answer is a label for the target `emotion`; whether the post is emotional and whether it is positive for
`polarity`; and for `intensity` a level of -2, -1, 1 or 2, and whether the model would rather say neutral.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.emotion_topic import EmotionTerm, EmotionTopic
from graphsvc.text.ensemble import MEMBERS, Ensemble
from graphsvc.text.fed import Fed
from graphsvc.text.lexicon import sentiment_terms
from graphsvc.text.model import POLARITY, Options, TextModel
from graphsvc.text.scoring import predict
from graphsvc.text.slda import fit_slda, slda_responses
from graphsvc.text.tokens import words
from graphsvc.vocabulary import NEUTRAL

# The training posts have the right answer in `truth`. The test posts have no labels.
Method = Callable[[pl.DataFrame, pl.DataFrame, Options], np.ndarray]


def svm(train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
    """A linear SVM on the TF-IDF of the shared tokeniser's words."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    stem = options.languages[0] if options.stem else None
    model = make_pipeline(
        TfidfVectorizer(analyzer=list, sublinear_tf=True), LinearSVC(random_state=options.seed)
    )
    lists = words(train["text"], stem)
    if not lists.list.len().sum():
        raise InputError("The training posts have no words.")
    model.fit(lists.to_list(), train["truth"].to_numpy())
    answers: np.ndarray = model.predict(words(test["text"], stem).to_list())
    return answers


def plain_slda(train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
    """sLDA straight to the four levels, on the terms that FeD sees."""
    truth = train["truth"].to_numpy()
    classes = np.unique(truth)
    arrays = fit_slda(sentiment_terms(train["text"]), truth[:, None] == classes, options)
    return classes[slda_responses(sentiment_terms(test["text"]), arrays).argmax(axis=1)]


def fed(train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
    return Fed.train(train, options).levels(test["text"])


def direction_svm(train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
    """The rival of FeD's first stage: an SVM that learns only the direction."""
    return svm(train.with_columns(pl.col("truth").sign()), test, options)


def ensemble(combine: str, train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
    return Ensemble.train(train, replace(options, settings={"combine": combine})).stages(test)


def bayes(kind: type[EmotionTerm], train: pl.DataFrame, test: pl.DataFrame, options: Options) -> np.ndarray:
    return top_labels(kind.train(train, options).posterior(test["text"]))


def top_labels(table: pl.DataFrame) -> np.ndarray:
    return np.array(table.columns)[table.to_numpy().argmax(axis=1)]


def fitted(
    model: TextModel, target: str, train: pl.DataFrame, test: pl.DataFrame, options: Options
) -> np.ndarray:
    """A shipped or saved model, which is not refitted. It chooses among the labels that the posts use."""
    predicted = predict(test["text"], model)
    if target == "emotion":
        thresholds = model.card.thresholds
        margins = pl.DataFrame(np.delete(predicted, POLARITY, axis=1), list(thresholds), orient="row")
        margins = margins.select(pl.col(label) / cut for label, cut in thresholds.items())
        margins = margins.with_columns(pl.lit(1.0).alias(NEUTRAL))
        used = set(train["truth"]) & set(margins.columns)
        return top_labels(margins.select(sorted(used) or margins.columns))
    return from_polarity(target, predicted[:, POLARITY], model.card.cuts)


def from_polarity(target: str, polarity: np.ndarray, cuts: list[float]) -> np.ndarray:
    """Where it must take a side, a neutral post takes that of the nearer cut."""
    level = np.digitize(polarity, cuts) - 2
    positive = polarity >= (cuts[1] + cuts[2]) / 2
    if target == "polarity":
        return np.column_stack([level != 0, positive])
    return np.column_stack([np.where(level == 0, 2 * positive - 1, level), level == 0])


# The first of each target is the paper's own method.
METHODS: dict[str, dict[str, Method]] = {
    "emotion": {
        "emotion-topic": partial(bayes, EmotionTopic),
        "emotion-term": partial(bayes, EmotionTerm),
        "svm": svm,
    },
    "polarity": {name: partial(ensemble, name) for name in ("boosting", "bagging", *MEMBERS)},
    "intensity": {"fed": fed, "svm": svm, "slda": plain_slda, "direction-svm": direction_svm},
}
