"""The model that `graphsvc train` fits by default, in any language.

Ridge regressions on words, word pairs and letter sequences, and for English also on the default encoder's
embedding, are blended by a logistic regression for each label. The blend is fitted out of fold, so that its
probabilities are calibrated.
"""

from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, logit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.preprocessing import normalize

from graphsvc.text import targets
from graphsvc.text.loading import load_model
from graphsvc.text.model import POLARITY, Card, Options, TextModel
from graphsvc.text.networks import Encoder
from graphsvc.text.tokens import words
from graphsvc.vocabulary import EMOTIONS

BUCKETS = 1 << 21
FOLDS = 4
SCORES = POLARITY + 1
LONGEST_WORD = 40


def _counts(texts: pl.Series, settings: dict[str, Any]) -> sparse.csr_matrix:
    """Hashed, so that a saved model holds none of the posts' words."""
    lists = words(texts, settings["stem"], settings["stop"])
    word, row = pl.col("word"), pl.col("row")
    tokens = lists.to_frame("word").with_row_index("row").explode("word", empty_as_null=False)
    pairs = tokens.with_columns(pl.when(row == row.shift(-1)).then(word + " " + word.shift(-1))).drop_nulls()

    def hashed(terms: pl.DataFrame, **analyser: Any) -> sparse.csr_matrix:
        """Each distinct term is analysed once."""
        distinct = terms["word"].unique().sort()
        if distinct.is_empty():
            return sparse.csr_matrix((len(texts), BUCKETS))
        places = (terms["row"].to_numpy(), terms["word"].rank("dense").to_numpy() - 1)
        occurs = sparse.csr_matrix((np.ones(len(terms)), places), (len(texts), len(distinct)))
        hasher = HashingVectorizer(n_features=BUCKETS, norm=None, alternate_sign=False, **analyser)
        return occurs @ hasher.transform(distinct.str.head(LONGEST_WORD).to_list())

    letters = hashed(tokens, analyzer="char_wb", ngram_range=(2, 5))
    counts = letters + hashed(pl.concat([tokens, pairs]), analyzer=lambda term: ["\0" + term])
    counts.data = 1 + np.log(counts.data)
    return counts


def _encode(texts: pl.Series, threads: int) -> np.ndarray:
    """The default model's seven scores, then its embedding."""
    encoder = load_model("default")
    assert isinstance(encoder, Encoder)
    return encoder.outputs(texts, threads)


def _opinions(encoded: np.ndarray) -> np.ndarray:
    return np.column_stack([logit(encoded[:, :POLARITY].clip(1e-3, 1 - 1e-3)) / 8, encoded[:, POLARITY]])


class Linear(TextModel):
    @classmethod
    def prepare(cls, posts: pl.DataFrame, options: Options) -> pl.DataFrame:
        if options.languages[0] != "en":
            return posts
        threads = options.threads or pl.thread_pool_size()
        return posts.with_columns(pl.Series("encoded", _encode(posts["text"], threads)))

    @classmethod
    def train(cls, posts: pl.DataFrame, options: Options) -> Self:
        language = options.languages[0]
        if "encoded" not in posts.columns:
            posts = cls.prepare(posts, options)
        encoded = posts["encoded"].to_numpy().astype(np.float64) if language == "en" else None
        labels = targets.learnable(posts)
        polarity = targets.polarity(posts)
        # Without ratings, English keeps the default model's polarity, and other languages go by the labels.
        own_polarity = polarity is not None or encoded is None
        if polarity is None:
            polarity = targets.implied_polarity(posts)
        truth = np.column_stack([targets.indicators(posts, labels), polarity])
        settings = {
            "stem": language if options.stem else None,
            "stop": language if options.stop_words else None,
            "labels": labels,
            "own_polarity": own_polarity,
        }

        counts = _counts(posts["text"], settings)
        frequency = np.bincount(counts.indices, minlength=BUCKETS)
        columns = np.flatnonzero(frequency >= min(2, int(frequency.max())))[: None if counts.nnz else 1]
        arrays = {"columns": columns, "idf": 1 + np.log((len(posts) + 1) / (frequency[columns] + 1))}
        features = _weighted(counts, arrays)
        folds = targets.folds(posts, FOLDS, options.seed)

        def regress(name: str, model: Any, x: Any) -> np.ndarray:
            """Out-of-fold predictions. The folds' models are averaged, which saves fitting one more."""
            held, fits = np.zeros_like(truth), []
            for fold in np.unique(folds):
                model.fit(x[folds != fold], truth[folds != fold])
                weights = np.column_stack([model.coef_.reshape(truth.shape[1], -1), model.intercept_]).T
                held[folds == fold] = _apply(x[folds == fold], weights)
                fits.append(weights.astype(np.float32))
            arrays[name] = np.mean(fits, axis=0)
            return held

        parts = [regress("terms", Ridge(1.0, solver="sparse_cg", tol=1e-3), features)]
        if encoded is not None:
            ridge = RidgeCV(np.logspace(1, 4, 7), alpha_per_target=True)
            parts += [regress("embedding", ridge, encoded[:, SCORES:]), _opinions(encoded)]
        blended = np.hstack(parts)
        fits = [
            LogisticRegression(alpha=1 / 3, max_iter=500).fit(blended, given) for given in truth[:, :-1].T
        ]
        fits.append(Ridge(1.0).fit(blended, truth[:, -1]))
        arrays["blend"] = np.column_stack([np.append(fit.coef_, fit.intercept_) for fit in fits])

        base = Card("linear") if encoded is None else load_model("default").card
        held = _apply(blended, arrays["blend"])
        learned = {label: targets.threshold(truth[:, i], expit(held[:, i])) for i, label in enumerate(labels)}
        cuts = targets.cuts(polarity, held[:, -1]) if own_polarity else base.cuts
        uses = [] if encoded is None else ["default"]
        return cls(
            Card("linear", list(options.languages), base.thresholds | learned, cuts, uses, settings), arrays
        )

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        settings, arrays = self.card.settings, self.arrays
        parts = [_apply(_weighted(_counts(texts, settings), arrays), arrays["terms"])]
        # Emotions that the labels never gave are the default model's in English, and otherwise 0.
        scores = np.zeros((len(texts), len(self.card.thresholds) + 1))
        if self.card.uses:
            encoded = _encode(texts, threads).astype(np.float64)
            parts += [_apply(encoded[:, SCORES:], arrays["embedding"]), _opinions(encoded)]
            scores[:, :SCORES] = encoded[:, :SCORES]
        blended = _apply(np.hstack(parts), arrays["blend"])
        order = [*EMOTIONS, None, *list(self.card.thresholds)[POLARITY:]]
        scores[:, [order.index(label) for label in settings["labels"]]] = expit(blended[:, :-1])
        if settings["own_polarity"]:
            scores[:, POLARITY] = blended[:, -1].clip(-1, 1)
        return scores


def _weighted(counts: sparse.csr_matrix, arrays: dict[str, np.ndarray]) -> sparse.csr_matrix:
    return normalize(counts[:, arrays["columns"]] @ sparse.diags(arrays["idf"]))


def _apply(x: Any, weights: np.ndarray) -> np.ndarray:
    """The last row of `weights` is the intercept."""
    result: np.ndarray = x @ weights[:-1] + weights[-1]
    return result
