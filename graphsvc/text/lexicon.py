"""The shipped word lists. lexicons/NOTICE.md gives their sources and licences."""

from functools import cache
from pathlib import Path

import polars as pl

from graphsvc.errors import InputError
from graphsvc.text.tokens import words
from graphsvc.vocabulary import EMOTIONS

FOLDER = Path(__file__).parent / "lexicons"


@cache
def sentiment_scores() -> dict[str, float]:
    """SentiWordNet: word -> its positive less its negative score."""
    return dict(pl.read_csv(FOLDER / "sentiwordnet.csv.gz").iter_rows())


@cache
def emotion_words() -> dict[str, str]:
    """Word -> one of the six emotions, or only `positive` or `negative`."""
    return dict(pl.read_csv(FOLDER / "emotion_words.csv.gz").iter_rows())


def sentiment_terms(cleaned: pl.Series) -> pl.Series:
    """The SentiWordNet terms of each text. An inflected word counts as the shortest term with its stem."""
    lists = words(cleaned)
    scores, by_stem = sentiment_scores(), _terms_by_stem()
    found = lists.explode().drop_nulls().unique()
    terms = {
        word: word if word in scores else by_stem.get(stem) if len(word) > 4 else None
        for word, stem in zip(found, _stems(found), strict=True)
    }
    term = pl.element().replace_strict(terms, default=None, return_dtype=pl.String)
    return lists.list.eval(term).list.drop_nulls()


def emotion_named(name: str) -> str:
    """One of the six emotions, from its name or a word for it, such as `afraid` or `Happy`."""
    word = str(name).strip().lower()
    emotion = word if word in EMOTIONS else emotion_words().get(word)
    if emotion is None or emotion not in EMOTIONS:
        raise InputError(f"{str(name)[:40]!r} is not an emotion. Use one of {', '.join(EMOTIONS)}.")
    return emotion


def _stems(single_words: pl.Series) -> pl.Series:
    return words(single_words, stem="en").list.first()


@cache
def _terms_by_stem() -> dict[str, str]:
    terms = pl.Series(sorted(sentiment_scores(), key=len, reverse=True))
    return dict(zip(_stems(terms), terms, strict=True))
