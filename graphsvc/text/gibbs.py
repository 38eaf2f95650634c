"""One Gibbs sampler for three topic models.

Each token draws an emotion e and then a topic z, from counts that leave the token out:

    P(e) ∝ γ_de θ_ez              θ_ez = (α + n_ez) / (Kα + n_e)
    P(z) ∝ (θ_ez + c n_dz) φ_zw   φ_zw = (β + n_zw) / (Wβ + n_z)

With cohesion c = 0 this is the emotion-topic model of Jennifer and Saranya (2014). There, words share a topic
only by sharing emotions. With c > 0 the words of a document also draw each other into a topic, as in LDA.
With one emotion, a fixed θ and c = 1 / (K × the document prior), it is LDA.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from graphsvc.progress import Progress, silent
from graphsvc.text.corpus import Corpus

FIXED = 1e9  # an α that no count can move, so θ stays uniform


@dataclass(frozen=True)
class Topics:
    given_emotion: np.ndarray  # θ, (emotions, topics)
    words: np.ndarray  # φ, (topics, words)
    sizes: np.ndarray  # share of the tokens in each topic


def sample_topics(
    corpus: Corpus,
    votes: np.ndarray,
    count: int,
    *,
    cohesion: float = 0.0,
    alpha: float = 0.1,
    beta: float = 0.01,
    sweeps: int = 200,
    seed: int = 0,
    progress: Progress = silent,
) -> Topics:
    """`votes` (documents, emotions) are labels, vote counts or probabilities, and no row may be all zero.

    The estimates are means over the last quarter of the sweeps.
    """
    random = np.random.default_rng(seed)
    shares = np.ascontiguousarray(votes / votes.sum(axis=1, keepdims=True), np.float32)
    size = len(corpus.tokens)
    emotions = shares.argmax(axis=1).astype(np.int32)[corpus.rows]
    topics = random.integers(count, size=size, dtype=np.int32)
    by_emotion = np.zeros((shares.shape[1], count), np.int32)
    by_word = np.zeros((len(corpus.vocabulary), count), np.int32)
    np.add.at(by_emotion, (emotions, topics), 1)
    np.add.at(by_word, (corpus.tokens, topics), 1)

    settings = np.float32(alpha), np.float32(beta), np.float32(cohesion)
    kept = max(sweeps // 4, 1)
    theta, phi = np.full(by_emotion.shape, alpha, float), np.full(by_word.shape, beta, float)
    for sweep in range(sweeps):
        progress("Finding topics", sweep, sweeps)
        draws = random.random((size, 2), np.float32)
        _sweep(corpus.starts, corpus.tokens, shares, emotions, topics, by_emotion, by_word, draws, *settings)
        if sweep >= sweeps - kept:
            theta += by_emotion / kept
            phi += by_word / kept
    sizes = phi.sum(axis=0)
    return Topics(theta / theta.sum(axis=1, keepdims=True), (phi / sizes).T, sizes / sizes.sum())


def lda(corpus: Corpus, count: int, *, prior: float = 0.1, **settings: Any) -> Topics:
    """Latent Dirichlet allocation, with a symmetric `prior` on each document's topics."""
    votes = np.ones((len(corpus), 1))
    return sample_topics(corpus, votes, count, cohesion=1 / (count * prior), alpha=FIXED, **settings)


def mixtures(corpus: Corpus, words: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """The expected share of each document's tokens in each topic of φ = `words`; zeros where it has none.

    No sampling, so a text always gets the same answer, whatever is scored beside it.
    """
    shares = np.zeros((len(corpus), len(words)), np.float32)
    priors = np.full(len(words), prior, np.float32)
    _fold_in(corpus.starts, corpus.tokens, np.ascontiguousarray(words.T, np.float32), priors, shares)
    return shares


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fold_in(
    starts: np.ndarray, tokens: np.ndarray, by_word: np.ndarray, prior: np.ndarray, shares: np.ndarray
) -> None:
    """Ten rounds of expectation-maximisation for each document."""
    n_topics = len(prior)
    theta = np.empty(n_topics, np.float32)
    for d in range(len(shares)):
        length = np.float32(starts[d + 1] - starts[d])
        for _ in range(10):
            for k in range(n_topics):
                theta[k] = prior[k] + length * shares[d, k]
                shares[d, k] = 0
            for i in range(starts[d], starts[d + 1]):
                total = np.float32(0)
                for k in range(n_topics):
                    total += theta[k] * by_word[tokens[i], k]
                scale = np.float32(1) / (total * length)
                for k in range(n_topics):
                    shares[d, k] += theta[k] * by_word[tokens[i], k] * scale


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sweep(
    starts: np.ndarray,
    tokens: np.ndarray,
    shares: np.ndarray,
    emotions: np.ndarray,
    topics: np.ndarray,
    by_emotion: np.ndarray,
    by_word: np.ndarray,
    draws: np.ndarray,
    alpha: np.float32,
    beta: np.float32,
    cohesion: np.float32,
) -> None:
    n_emotions, n_topics = by_emotion.shape
    one = np.float32(1)
    all_alpha, all_beta = np.float32(n_topics) * alpha, np.float32(len(by_word)) * beta
    emotion_sizes, topic_sizes = np.zeros(n_emotions, np.int32), np.zeros(n_topics, np.int32)
    for e in range(n_emotions):
        for z in range(n_topics):
            emotion_sizes[e] += by_emotion[e, z]
            topic_sizes[z] += by_emotion[e, z]
    in_document = np.zeros(n_topics, np.int32)
    weights = np.empty(max(n_emotions, n_topics), np.float32)

    for d in range(len(starts) - 1):
        for i in range(starts[d], starts[d + 1]):
            in_document[topics[i]] += 1
        for i in range(starts[d], starts[d + 1]):
            w, e, z = tokens[i], emotions[i], topics[i]
            by_emotion[e, z] -= 1
            by_word[w, z] -= 1
            emotion_sizes[e] -= 1
            topic_sizes[z] -= 1
            in_document[z] -= 1

            for k in range(n_emotions):
                theta = (alpha + np.float32(by_emotion[k, z])) / (all_alpha + np.float32(emotion_sizes[k]))
                weights[k] = shares[d, k] * theta
            e = _draw(weights, n_emotions, draws[i, 0])

            scale = one / (all_alpha + np.float32(emotion_sizes[e]))
            for k in range(n_topics):
                theta = (alpha + np.float32(by_emotion[e, k])) * scale
                phi = (beta + np.float32(by_word[w, k])) / (all_beta + np.float32(topic_sizes[k]))
                weights[k] = (theta + cohesion * np.float32(in_document[k])) * phi
            z = _draw(weights, n_topics, draws[i, 1])

            emotions[i], topics[i] = e, z
            by_emotion[e, z] += 1
            by_word[w, z] += 1
            emotion_sizes[e] += 1
            topic_sizes[z] += 1
            in_document[z] += 1
        for i in range(starts[d], starts[d + 1]):
            in_document[topics[i]] = 0


@njit(cache=True, inline="always")
def _draw(weights: np.ndarray, count: int, uniform: np.float32) -> int:
    """Counts the running sums that the draw passes: a search would mispredict its last branch."""
    total = np.float32(0)
    for k in range(count):
        total += weights[k]
        weights[k] = total
    target, chosen = uniform * total, 0
    for k in range(count - 1):
        chosen += weights[k] <= target
    return chosen
