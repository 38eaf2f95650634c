"""The text pipeline that every model shares: cleaning, words, stop words and stems."""

import string
from typing import Any

import polars as pl

from graphsvc.errors import InputError

LINK = r"(?:https?://|\bwww\.)\S+"
HANDLE = r"\B@\w+(?:[.@-]\w+)*"  # also Bluesky's and Mastodon's dotted forms
EMOJI = r"\p{Extended_Pictographic}"
EMOTICON = r"[:;=]['-]?[()\[\]/|*]|[:;=]-?[dpo]\b|</?3|\^_*\^|-_+-"
# Scripts written without spaces give a token per character; pairs of tokens then stand in for words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED}]]"
WORD = rf"{EMOTICON}|{EMOJI}|[{UNSPACED}]|{LETTER}+(?:'{LETTER}+)*|\.\.|[!?.,#@]"

_SPELLINGS = {
    **{"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "\\n": " "},
    **{"’": "'", "‘": "'", "“": '"', "”": '"', "…": "..", "\ufe0f": "", "\u200d": ""},
    **{chr(skin_tone): "" for skin_tone in range(0x1F3FB, 0x1F400)},
    # "sooooo" becomes "soo". The longest run comes first, as the first pattern that fits is taken.
    **{c * n: c * 2 for n in range(16, 2, -1) for c in string.ascii_letters + "!?."},
}


def clean(texts: pl.Series) -> pl.Series:
    """Drop links, write each run of handles as `@`, and undo HTML escapes and drawn-out spellings."""
    return (
        texts.str.replace_all(LINK, " ")
        .str.replace_all(rf"(?:{HANDLE}\s*)+", "@ ")
        .str.replace_many(_SPELLINGS, leftmost=True)
        .str.strip_chars()
    )


def is_blank(cleaned: pl.Expr) -> pl.Expr:
    """True of a text that had only links and handles, or nothing."""
    return ~cleaned.str.contains(r"[^\s@\p{C}]")


def words(texts: pl.Series, stem: str | None = None, stop: str | None = None) -> pl.Series:
    """A list of lower-case words, emoji and marks for each cleaned text.

    `stem` and `stop` are language codes: for Snowball stemming, and for dropping stop words.
    """
    if "tr" in (stem, stop):
        texts = texts.str.replace_all("I", "ı", literal=True)
    lists = texts.str.replace_all("İ", "i", literal=True).str.to_lowercase().str.extract_all(WORD)
    if stop:
        lists = lists.list.filter(~pl.element().is_in(stop_words(stop)))
    if stem:
        distinct = lists.explode().drop_nulls().unique().to_list()
        lists = lists.list.eval(pl.element().replace(distinct, _stemmer(stem).stemWords(distinct)))
    return lists


def stop_words(language: str) -> list[str]:
    import stopwordsiso

    if not stopwordsiso.has_lang(language):
        raise InputError(f"There is no list of stop words for the language {language!r}.")
    return sorted(stopwordsiso.stopwords(language))


def _stemmer(language: str) -> Any:
    import Stemmer

    try:
        return Stemmer.Stemmer(language)
    except KeyError:
        raise InputError(f"There is no stemmer for the language {language!r}.") from None
