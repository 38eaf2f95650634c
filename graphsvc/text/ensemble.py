"""The polarity ensemble of Perikos and Hatzilygeroudis (2016).

Naive Bayes, maximum entropy and a knowledge-based classifier vote in two stages: emotional or neutral, then
positive or negative. Every member is a linear rule over a post's stems and the knowledge-based verdict, so a
committee is one matrix.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.corpus import Corpus
from graphsvc.text.knowledge import weigh
from graphsvc.text.loading import load_model
from graphsvc.text.model import Card, Options, TextModel
from graphsvc.text.paper_targets import sides, within_levels
from graphsvc.text.tokens import words

Matrix = Any  # sparse (posts, stems)
# From stems, answers and the posts' weights, to a rule: a weight per stem, one for the verdict, and a bias.
Learner = Callable[[Matrix, np.ndarray, np.ndarray], np.ndarray]

STAGES = ("emotional", "positive")
SHRINKAGE = 0.1  # of AdaBoost's steps: learners with a weight per word look far too good on their own posts
EMOTIONAL = 0.6  # the knowledge-based strength from which a post is emotional


def naive_bayes(stems: Matrix, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from sklearn.naive_bayes import MultinomialNB

    fitted = MultinomialNB().fit(stems, answers, weights)
    return np.r_[np.diff(fitted.feature_log_prob_, axis=0)[0], 0, np.diff(fitted.class_log_prior_)]


def maximum_entropy(stems: Matrix, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(alpha=1 / 0.3, solver="newton-cg", tol=1e-3).fit(stems, answers, weights)
    return np.r_[fitted.coef_[0], 0, fitted.intercept_]


def knowledge_based(stems: Matrix, answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Learns only what to say without a verdict: the commoner answer."""
    return np.r_[np.zeros(stems.shape[1]), 1, np.average(answers, weights=weights) - 0.5]


MEMBERS: dict[str, Learner] = {
    "naive-bayes": naive_bayes,
    "maxent": maximum_entropy,
    "knowledge": knowledge_based,
}
COMBINATIONS = ("bagging", "boosting", *MEMBERS)


def ballots(rules: np.ndarray, stems: Matrix, verdicts: np.ndarray) -> np.ndarray:
    """(posts, rules): 1 for yes and -1 for no."""
    margins = stems @ rules[:, :-2].T + np.outer(verdicts, rules[:, -2]) + rules[:, -1]
    return np.where(margins > 0, 1, -1)


def bagging(stems: Matrix, answers: np.ndarray, rounds: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rules, each from its own bootstrap sample, and their equal say."""
    random, size = np.random.default_rng(seed), len(answers)
    rules = [
        learn(stems, answers, np.bincount(random.integers(size, size=size), minlength=size) + 1e-9)
        for learn in [*MEMBERS.values()] * rounds
    ]
    return np.array(rules), np.ones(len(rules))


def boosting(
    stems: Matrix, verdicts: np.ndarray, answers: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """AdaBoost, with the three learners in turn. A rule no better than chance gets no say."""
    weights, rules, say = np.ones(len(answers)), [], []
    for learn in [*reversed(MEMBERS.values())] * rounds:
        rules.append(learn(stems, answers, weights))
        wrong = (ballots(rules[-1][None], stems, verdicts)[:, 0] > 0) != answers
        error = np.clip(np.average(wrong, weights=weights), 0.5 / len(answers), 0.5)
        say.append(SHRINKAGE * np.log((1 - error) / error))
        weights = weights * np.exp(say[-1] * wrong)
        weights /= weights.mean()
    return np.array(rules), np.array(say)


class Ensemble(TextModel):
    """It gives the side. The emotions, and the strength on that side, come from the shipped fast model."""

    settings = ("combine", "rounds")

    @classmethod
    def prepare(cls, posts: pl.DataFrame, options: Options) -> pl.DataFrame:
        return posts if "balance" in posts.columns else posts.hstack(weigh(posts["text"]))

    @classmethod
    def train(cls, posts: pl.DataFrame, options: Options) -> Self:
        combine = options.settings.get("combine", COMBINATIONS[0])
        rounds = options.number("rounds", 5, most=100)
        if combine not in COMBINATIONS:
            raise InputError(f"--set combine takes one of {', '.join(COMBINATIONS)}.")
        posts = posts.with_columns(sides(posts)).drop_nulls("side")
        if posts["side"].n_unique() < 3:
            raise InputError("A model of kind ensemble needs positive, negative and neutral posts.")
        posts, stop = cls.prepare(posts, options), "en" if options.stop_words else None
        corpus = Corpus.of(_stems(posts, stop))
        if not corpus.vocabulary:
            raise InputError("The training posts have no words.")
        side, arrays = posts["side"].to_numpy(), {"vocabulary": np.array(corpus.vocabulary)}
        tasks = (np.full(len(side), True), side != 0), (side != 0, side > 0)
        for stage, verdicts, (rows, answers) in zip(STAGES, _verdicts(posts), tasks, strict=True):
            stems, answers = corpus.counts()[rows], answers[rows]
            if combine == "boosting":
                rules, say = boosting(stems, verdicts[rows], answers, rounds)
            elif combine == "bagging":
                rules, say = bagging(stems, answers, rounds, options.seed)
            else:
                rules, say = MEMBERS[combine](stems, answers, np.ones(len(answers)))[None], np.ones(1)
            arrays |= {f"{stage}_rules": rules.astype(np.float32), f"{stage}_say": say}
        fast = load_model("fast").card
        settings = {"combine": combine, "stop": stop}
        return cls(Card("ensemble", ["en"], fast.thresholds, fast.cuts, ["fast"], settings), arrays)

    def stages(self, posts: pl.DataFrame) -> np.ndarray:
        """(posts, 2): whether each post is emotional, and whether it is positive if so."""
        posts = self.prepare(posts, Options())
        lists = _stems(posts, self.card.settings["stop"])
        stems = Corpus.of(lists, self.arrays["vocabulary"].tolist()).counts()
        tallies = [
            ballots(self.arrays[f"{stage}_rules"], stems, verdicts) @ self.arrays[f"{stage}_say"]
            for stage, verdicts in zip(STAGES, _verdicts(posts), strict=True)
        ]
        return np.column_stack(tallies) > 0

    def predict(self, texts: pl.Series, threads: int = 1) -> np.ndarray:
        emotional, positive = self.stages(texts.to_frame("text")).T
        side = emotional * np.where(positive, 1, -1)
        borrowed = load_model("fast").predict(texts, threads)
        return within_levels(borrowed, np.minimum(side, 2 * side), np.maximum(side, 2 * side), self.card.cuts)


def _stems(posts: pl.DataFrame, stop: str | None) -> pl.Series:
    return words(posts["text"], stem="en", stop=stop).list.unique(maintain_order=True)


def _verdicts(posts: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The knowledge-based answer at each stage: 1 for yes, -1 for no, and 0 for none."""
    return np.where(posts["strength"].to_numpy() >= EMOTIONAL, 1, -1), np.sign(posts["balance"].to_numpy())
