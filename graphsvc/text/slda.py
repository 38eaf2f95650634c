"""Supervised LDA. tomotopy fits it; the result is plain arrays, which need no tomotopy to use."""

from typing import Any

import numpy as np
import polars as pl

from graphsvc.errors import InputError, import_extra
from graphsvc.text.corpus import Corpus
from graphsvc.text.gibbs import mixtures
from graphsvc.text.model import Options


def fit_slda(terms: pl.Series, responses: np.ndarray, options: Options) -> dict[str, np.ndarray]:
    """`responses` (documents, r) are yes or no, fitted as ±1. Documents without terms are left out."""
    if not terms.list.len().sum():
        raise InputError("sLDA needs posts in English: none of these has a word that SentiWordNet knows.")
    width, topics = responses.shape[1], options.number("topics", 10, most=500)
    # The small variance lets a label outweigh the few words of a post.
    model = tomotopy().SLDAModel(
        k=topics, vars="l" * width, alpha=1.0, eta=0.5, glm_param=[0.1] * width, seed=options.seed
    )
    for document, response in zip(terms.to_list(), np.where(responses, 1.0, -1.0).tolist(), strict=True):
        if document:
            model.add_doc(document, y=response)
    # More workers would not be repeatable.
    model.train(options.number("sweeps", 200, most=100_000), workers=1)
    return {
        "vocabulary": np.array(list(model.used_vocabs)),
        "words": np.array([model.get_topic_word_dist(topic) for topic in range(model.k)]),
        "prior": np.array(model.alpha),
        "coefficients": np.array([model.get_regression_coef(index) for index in range(width)]),
    }


def slda_responses(terms: pl.Series, arrays: dict[str, np.ndarray]) -> np.ndarray:
    """(documents, r). A document without a known term gets the prior's mixture of topics."""
    corpus, prior = Corpus.of(terms, arrays["vocabulary"].tolist()), arrays["prior"]
    shares = mixtures(corpus, arrays["words"], prior)
    shares[corpus.lengths == 0] = prior / prior.sum()
    return shares @ arrays["coefficients"].T


def tomotopy() -> Any:
    return import_extra("tomotopy", "papers")
