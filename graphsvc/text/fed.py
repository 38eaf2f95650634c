"""FeD, the Feeling Distinguisher of Tai, Tan and Chang (2016).

sLDA over a post's SentiWordNet terms gives its direction. For each direction, two LDA topics give the terms
that represent strong and general feeling, and the scores of those in the post decide between the two.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Self

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.lexicon import sentiment_scores, sentiment_terms
from graphsvc.text.loading import load_model
from graphsvc.text.model import POLARITY, Card, Options, TextModel
from graphsvc.text.paper_targets import sides, within_levels
from graphsvc.text.slda import fit_slda, slda_responses, tomotopy

DIRECTIONS = {"negative": -1, "positive": 1}


def level_score(representatives: Mapping[str, float]) -> float:
    """S_l: the mean score of a level's terms."""
    return fmean(representatives.values())


@dataclass(frozen=True)
class Representatives:
    """The terms of one direction's two levels, with their SentiWordNet scores."""

    strong: dict[str, float]
    general: dict[str, float]

    def post_score(self, terms: Collection[str]) -> float | None:
        """S_d, the paper's Equation 1, or None for a post with no representative term."""
        found = [[s for term, s in level.items() if term in terms] for level in (self.strong, self.general)]
        total = sum(map(len, found))
        return sum(len(scores) * sum(scores) for scores in found) / total if total else None

    def is_strong(self, terms: Collection[str]) -> bool:
        """The nearer level wins, as in the paper's Example 2. A tie, or no evidence, is general."""
        if (score := self.post_score(terms)) is None:
            return False
        return abs(score - level_score(self.strong)) < abs(score - level_score(self.general))

    @classmethod
    def learn(cls, terms: pl.Series, direction: int, options: Options) -> Self:
        """The strong topic is the one whose terms score further this way, as in the paper's Table I."""
        model = tomotopy().LDAModel(k=2, seed=options.seed)
        for document in filter(None, terms.to_list()):
            model.add_doc(document)
        model.train(options.number("sweeps", 200, most=100_000), workers=1)
        scores, top = sentiment_scores(), options.number("terms", 15)
        levels = [{term: scores[term] for term, _ in model.get_topic_words(topic, top)} for topic in range(2)]
        return cls(*sorted(levels, key=lambda level: -direction * level_score(level)))


class Fed(TextModel):
    """FeD knows no emotions and no neutral posts, so the shipped fast model supplies both."""

    settings = ("topics", "terms", "sweeps")

    @classmethod
    def train(cls, posts: pl.DataFrame, options: Options) -> Self:
        known = pl.DataFrame([sides(posts), sentiment_terms(posts["text"]).alias("terms")])
        known = known.filter(pl.col("side") != 0, pl.col("terms").list.len() > 0)
        if known["side"].n_unique() < 2:
            raise InputError("A model of kind fed needs both positive and negative posts in English.")
        arrays = fit_slda(known["terms"], known.select(pl.col("side") > 0).to_numpy(), options)
        settings = {
            name: asdict(Representatives.learn(known.filter(side=direction)["terms"], direction, options))
            for name, direction in DIRECTIONS.items()
        }
        fast = load_model("fast").card
        return cls(Card("fed", ["en"], fast.thresholds, fast.cuts, ["fast"], settings), arrays)

    def levels(self, texts: pl.Series) -> np.ndarray:
        """The published method: -2 (strongly negative), -1, 1 or 2 for each text."""
        terms = sentiment_terms(texts)
        directions = np.where(slda_responses(terms, self.arrays)[:, 0] > 0, 1, -1)
        guides = {side: Representatives(**self.card.settings[name]) for name, side in DIRECTIONS.items()}
        strong = [
            guides[side].is_strong(set(found))
            for side, found in zip(directions, terms.to_list(), strict=True)
        ]
        return directions * (1 + np.array(strong, int))

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        predicted = load_model("fast").predict(texts, threads)
        neutral = np.digitize(predicted[:, POLARITY], self.card.cuts) == 2
        levels = np.where(neutral, 0, self.levels(texts))
        return within_levels(predicted, levels, levels, self.card.cuts)
