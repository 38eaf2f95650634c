"""The topic sampler, against a plain version and on planted topics."""

import numpy as np
import polars as pl
import pytest

from graphsvc.text import gibbs
from graphsvc.text.corpus import Corpus

WORDS = 10  # of each planted topic


def planted(topics, random):
    """A document for each row of token topics. Topic z has the words z0 to z9, the first ones commonest."""
    chances = 1 / np.arange(2, WORDS + 2)
    ranks = random.choice(WORDS, topics.shape, p=chances / chances.sum())
    return Corpus.of(pl.Series(np.char.add(topics.astype(str), ranks.astype(str)).tolist()))


def recovered(found):
    """For each planted topic, the found topic that is most like it, and how much of that one is its words."""
    mass = found.words.reshape(len(found.words), -1, WORDS).sum(axis=2)
    return mass.argmax(axis=0), mass.max(axis=0)


def test_a_corpus_keeps_empty_documents_and_drops_unknown_words():
    corpus = Corpus.of(pl.Series([["b", "x", "b"], [], None, ["a"], ["x"]]), ["a", "b"])
    assert corpus.counts().toarray().tolist() == [[0, 2], [0, 0], [0, 0], [1, 0], [0, 0]]


@pytest.mark.parametrize("cohesion", [0.0, 0.7])
def test_a_sweep_draws_what_the_equations_say(cohesion):
    random, alpha, beta, count = np.random.default_rng(0), 0.3, 0.2, 5
    corpus = planted(random.integers(3, size=(30, 6)), random)
    size, width = len(corpus.tokens), len(corpus.vocabulary)
    shares = random.dirichlet(np.ones(3), len(corpus)).astype(np.float32)
    emotions, topics = (random.integers(n, size=size, dtype=np.int32) for n in (3, count))
    draws = random.random((size, 2), np.float32)

    def tally(rows, height, kept):
        table = np.zeros((height, count), np.int32)
        np.add.at(table, (rows[kept], z[kept]), 1)
        return table

    def draw(weights, uniform):
        return np.searchsorted(np.cumsum(weights / weights.sum()), uniform)

    e, z, every = emotions.copy(), topics.copy(), np.arange(size)
    counts = tally(e, 3, every), tally(corpus.tokens, width, every)
    for i, (d, w) in enumerate(zip(corpus.rows, corpus.tokens, strict=True)):
        n_ez, n_wz = tally(e, 3, every != i), tally(corpus.tokens, width, every != i)
        theta = (alpha + n_ez) / (count * alpha + n_ez.sum(axis=1, keepdims=True))
        phi = (beta + n_wz[w]) / (width * beta + n_wz.sum(axis=0))
        e[i] = draw(shares[d] * theta[:, z[i]], draws[i, 0])
        n_dz = tally(corpus.rows, len(corpus), every != i)[d]
        z[i] = draw((theta[e[i]] + cohesion * n_dz) * phi, draws[i, 1])

    settings = map(np.float32, (alpha, beta, cohesion))
    gibbs._sweep(corpus.starts, corpus.tokens, shares, emotions, topics, *counts, draws, *settings)
    assert (emotions == e).all() and (topics == z).all()
    assert (counts[0] == tally(e, 3, every)).all()


@pytest.mark.parametrize("source", ["labels", "votes", "probabilities"])
def test_the_published_model_recovers_the_topic_of_each_emotion(source):
    random = np.random.default_rng(1)
    shares = np.eye(4)[np.arange(600) % 4] if source == "labels" else random.dirichlet(np.full(4, 0.3), 600)
    corpus = planted(np.array([random.choice(4, 20, p=row) for row in shares]), random)
    votes = np.array([random.multinomial(30, row) for row in shares]) if source == "votes" else shares
    found = gibbs.sample_topics(corpus, votes, 4, sweeps=400)
    matches, purity = recovered(found)
    assert purity.min() > 0.9
    assert found.given_emotion.argmax(axis=1).tolist() == matches.tolist()


def test_only_cohesion_separates_topics_that_share_an_emotion():
    random = np.random.default_rng(2)
    subject = np.arange(600) % 6
    corpus, votes = planted(np.repeat(subject[:, None], 8, axis=1), random), np.eye(3)[subject // 2]
    assert recovered(gibbs.sample_topics(corpus, votes, 8))[1].mean() < 0.8
    found = gibbs.sample_topics(corpus, votes, 8, cohesion=0.25, alpha=10)
    matches, purity = recovered(found)
    assert purity.min() > 0.95
    assert found.given_emotion[:, matches].argmax(axis=0).tolist() == [0, 0, 1, 1, 2, 2]


def test_lda_recovers_topics_and_mixtures_without_emotions():
    random = np.random.default_rng(3)
    topics = np.array([random.choice(4, 30, p=row) for row in random.dirichlet(np.full(4, 0.2), 300)])
    corpus = planted(topics, random)
    found = gibbs.lda(corpus, 4, prior=0.2)
    matches, purity = recovered(found)
    assert purity.min() > 0.95
    shares = gibbs.mixtures(corpus, found.words, 0.2)[:, matches]
    assert np.abs(shares - np.eye(4)[topics].mean(axis=1)).max() < 0.05


def test_a_seed_decides_the_result():
    random = np.random.default_rng(4)
    corpus = planted(random.integers(3, size=(20, 5)), random)
    first, again, other = (gibbs.lda(corpus, 3, sweeps=5, seed=seed).words for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
