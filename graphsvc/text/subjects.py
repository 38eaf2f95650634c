"""What posts are about: topics that a person can read, and the posts of each."""

import math
from contextlib import suppress

import numpy as np
import polars as pl

from graphsvc.errors import InputError
from graphsvc.progress import Progress, silent
from graphsvc.text import language
from graphsvc.text.corpus import Corpus
from graphsvc.text.gibbs import Topics, lda, mixtures, sample_topics
from graphsvc.text.tokens import LETTER, clean, stop_words, words
from graphsvc.vocabulary import EMOTIONS

SAMPLE = 100_000  # posts that the topics are fitted to; the rest are only assigned
LONGEST = 2_000  # characters read of each post
CHUNK = 100_000
FEWEST_WORDS, SHOWN_WORDS = 4, 8
FEWEST_POSTS = 3

# Words that say how or when, not what about. Left in, they gather topics of their own.
CHATTER = """
    afternoon amazing awesome awful bad beautiful congrats congratulations cool damn day days delighted don
    enjoy enjoyed evening excited fantastic feel feeling feels forward fun glad gonna gotta grateful guys
    haha happy hate hear hey honored hope icymi lmao lol lot lots love loved morning nice night omg people
    pleased pretty read rt sad terrible thx time tomorrow tonight ugh wanna week weeks wonderful wow yay
    yeah yesterday
"""
# Subjects that the English list of stop words includes.
SUBJECTS = "ai bill computer fire home men microsoft research test uk va work"


def find_subjects(
    posts: pl.DataFrame, count: int | None, method: str, seed: int = 0, progress: Progress = silent
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From `id`, `user`, `text` and the six emotions, to two tables.

    Topics: `topic` (a number) and `words`. Links: `id`, `topic`, and `weight`, the share of the post's
    words that are the topic's. A post is linked if one topic has most of its words, and more than one.
    """
    # Repeated texts, as from a campaign or a bot, count once.
    sample = posts.sample(min(posts.height, SAMPLE), shuffle=True, seed=seed)
    sample = sample.with_columns(_cleaned(sample)).unique("text", keep="first", maintain_order=True)
    spelled = _spelled_words(sample["text"])
    vocabulary = _vocabulary(spelled, sample["user"], _languages(sample["text"].head(500)))
    if vocabulary["stem"].n_unique() < 2 * SHOWN_WORDS:
        raise InputError(f"The {posts.height:,} scored posts have too few words in common to find topics.")
    corpus = _corpus(spelled, vocabulary)
    count = count or min(max(round(math.sqrt(sample.height) / 2.5), 4), 100)
    found = _fit(corpus, sample.select(EMOTIONS).to_numpy(), count, method, seed, progress)

    links: list[pl.DataFrame] = []
    for part in posts.iter_slices(CHUNK):
        progress("Linking posts to topics", len(links) * CHUNK, posts.height)
        documents = _corpus(_spelled_words(_cleaned(part)), vocabulary)
        shares = mixtures(documents, found.words, found.sizes)
        weight = shares.max(axis=1)
        linked = part.select("id", topic=shares.argmax(axis=1), weight=weight.clip(0, 1).astype(float))
        links.append(linked.filter((weight > 0.5) & (weight * documents.lengths > 1.5)))
    topics = pl.DataFrame({"topic": np.arange(count), "words": _telling_words(found, corpus, vocabulary)})
    # What the sampler had no use for is left with a few stray words and posts.
    topics = topics.filter(pl.col("words").list.len() >= FEWEST_WORDS)
    large = pl.len().over("topic") >= FEWEST_POSTS + posts.height // 2_000
    return topics, pl.concat(links).filter(large).join(topics, "topic", "semi", maintain_order="left")


def _fit(
    corpus: Corpus, emotions: np.ndarray, count: int, method: str, seed: int, progress: Progress
) -> Topics:
    if method == "lda":
        return lda(corpus, count, prior=2 / count, beta=0.1, seed=seed, progress=progress)
    votes = np.column_stack([emotions, (1 - emotions).prod(axis=1)])  # the last column is "no emotion"
    cohesion = 0.0 if method == "published" else 0.25
    return sample_topics(
        corpus, votes, count, cohesion=cohesion, alpha=10, beta=0.1, seed=seed, progress=progress
    )


def _cleaned(posts: pl.DataFrame) -> pl.Series:
    return clean(posts["text"].str.slice(0, LONGEST))


def _spelled_words(cleaned: pl.Series) -> pl.Series:
    """Words and hashtags as they were written, so that a topic can show `#DoYourJob` or `NASA`."""
    return cleaned.str.extract_all(rf"#?{LETTER}+(?:'{LETTER}+)*").alias("spelling")


def _languages(cleaned: pl.Series) -> list[str]:
    """Those of at least one text in fifty, commonest first."""
    found = language.detect(cleaned).drop_nulls().sort().value_counts(sort=True)
    return [code for code, texts in found.iter_rows() if texts * 50 >= len(cleaned)] or ["en"]


def _vocabulary(spelled: pl.Series, users: pl.Series, languages: list[str]) -> pl.DataFrame:
    """`spelling` -> `stem` for the words that can name a subject, commonest spelling first."""
    uses = pl.DataFrame([spelled, users]).with_row_index("post").explode("spelling").drop_nulls("spelling")
    table = uses.group_by("spelling").len().sort("len", "spelling", descending=[True, False])
    bare = words(table["spelling"].str.strip_prefix("#").str.strip_suffix("'s")).list.first()
    stop = set(CHATTER.split())
    for code in languages:
        with suppress(InputError):  # not every language has a list, or a stemmer
            stop |= set(stop_words(code)) - set(SUBJECTS.split())
    stems = bare
    with suppress(InputError):
        stems = words(bare.fill_null(""), stem=languages[0]).list.first()
    table = table.with_columns(stem=stems).filter(bare.str.contains(r"^\p{L}.") & ~bare.is_in(stop))

    # A word of one or two users is their signature. A word in most posts is the whole collection's subject.
    spread = uses.join(table, "spelling").group_by("stem").agg(pl.n_unique("post", "user"))
    kept = spread.filter(
        pl.col("post").is_between(FEWEST_POSTS, len(spelled) / 2),
        pl.col("user") >= (3 if users.n_unique() >= 30 else 1),
    )
    return table.join(kept, "stem", "semi", maintain_order="left")


def _corpus(spelled: pl.Series, vocabulary: pl.DataFrame) -> Corpus:
    stem = pl.element().replace_strict(vocabulary["spelling"], vocabulary["stem"], default=None)
    stems = spelled.list.eval(stem).list.unique(maintain_order=True)
    return Corpus.of(stems, vocabulary["stem"].unique(maintain_order=True).to_list())


def _telling_words(found: Topics, corpus: Corpus, vocabulary: pl.DataFrame) -> list[list[str]]:
    """Each topic's words that are both common in it and rarer outside it."""
    spellings = vocabulary.unique("stem", keep="first", maintain_order=True)["spelling"]
    relevance = np.log(found.words) - 0.4 * np.log(found.sizes @ found.words)
    used = found.words * found.sizes[:, None] * len(corpus.tokens) > 1
    best = np.argsort(-relevance, axis=1, kind="stable")[:, :SHOWN_WORDS]
    return [spellings.gather(top[used[topic, top]]).to_list() for topic, top in enumerate(best)]
