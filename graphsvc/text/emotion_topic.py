"""The emotion-term and emotion-topic models of Jennifer and Saranya (2014), as classifiers.

Both apply Bayes' rule to P(word | emotion). The first counts it; the second sums it over topics.
"""

from typing import ClassVar, Self

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.corpus import Corpus
from graphsvc.text.loading import load_model
from graphsvc.text.model import POLARITY, Card, Options, TextModel
from graphsvc.text.paper_targets import votes
from graphsvc.text.tokens import words
from graphsvc.vocabulary import EMOTIONS, NEUTRAL

# The posterior is shared among the labels, so a second label can be given without a majority.
THRESHOLD = 1 / 3


class EmotionTerm(TextModel):
    """The polarity, and any emotion that the training posts lack, come from the shipped fast model."""

    kind = "emotion-term"
    settings: ClassVar[tuple[str, ...]] = ("smoothing",)

    @classmethod
    def train(cls, posts: pl.DataFrame, options: Options) -> Self:
        table = votes(posts)
        if table.width < 2:
            raise InputError(f"A model of kind {cls.kind} needs posts of at least two emotions.")
        voted = table.sum_horizontal() > 0
        counts = table.filter(voted).to_numpy()
        shares = counts / counts.sum(axis=1, keepdims=True)
        code = options.languages[0]
        tokens = {"stem": code if options.stem else None, "stop": code if options.stop_words else None}
        corpus = Corpus.of(words(posts["text"].filter(voted), **tokens))
        if not corpus.vocabulary:
            raise InputError("The training posts have no words.")
        arrays = {
            "vocabulary": np.array(corpus.vocabulary),
            "log_words": np.log(cls.word_probabilities(corpus, shares, options)).astype(np.float32),
            "log_prior": np.log(shares.mean(axis=0)),
        }
        fast = load_model("fast").card
        thresholds = fast.thresholds | {label: THRESHOLD for label in table.columns if label != NEUTRAL}
        settings = {"labels": table.columns, "tokens": tokens}
        return cls(Card(cls.kind, list(options.languages), thresholds, fast.cuts, ["fast"], settings), arrays)

    @classmethod
    def word_probabilities(cls, corpus: Corpus, shares: np.ndarray, options: Options) -> np.ndarray:
        """P(w | e) ∝ S + Σ_d count(d, w) γ_de, as (emotions, words)."""
        counts: np.ndarray = options.number("smoothing", 1.0) + (corpus.counts().T @ shares).T
        return counts / counts.sum(axis=1, keepdims=True)

    def posterior(self, texts: pl.Series) -> pl.DataFrame:
        """P(label | text), in a column for each label of the training posts."""
        corpus = Corpus.of(words(texts, **self.card.settings["tokens"]), self.arrays["vocabulary"].tolist())
        joint = corpus.counts() @ self.arrays["log_words"].T + self.arrays["log_prior"]
        odds = np.exp(joint - joint.max(axis=1, keepdims=True))
        return pl.DataFrame(
            odds / odds.sum(axis=1, keepdims=True), self.card.settings["labels"], orient="row"
        )

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        own, borrowed = self.posterior(texts), load_model("fast").predict(texts, threads)
        columns = [own[e] if e in own.columns else borrowed[:, k] for k, e in enumerate(EMOTIONS)]
        others = [own[label] for label in list(self.card.thresholds)[POLARITY:]]
        return np.column_stack([*columns, borrowed[:, POLARITY], *others])


class EmotionTopic(EmotionTerm):
    kind = "emotion-topic"
    settings = ("topics", "alpha", "beta", "sweeps")

    @classmethod
    def word_probabilities(cls, corpus: Corpus, shares: np.ndarray, options: Options) -> np.ndarray:
        """P(w | e) = Σ_z θ_ez φ_zw."""
        from graphsvc.text.gibbs import sample_topics

        found = sample_topics(
            corpus,
            shares,
            options.number("topics", 20, most=500),
            alpha=options.number("alpha", 1.0),
            beta=options.number("beta", 0.1),
            sweeps=options.number("sweeps", 400, most=100_000),
            seed=options.seed,
        )
        probabilities: np.ndarray = found.given_emotion @ found.words
        return probabilities
