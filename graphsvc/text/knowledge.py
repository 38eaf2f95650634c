"""The knowledge-based classifier of Perikos and Hatzilygeroudis (2016).

It finds emotion words, and weighs each by what a dependency parse attaches to it.
"""

import sys
from functools import cache
from typing import Any

import polars as pl

from graphsvc.errors import GraphsvcError, import_extra
from graphsvc.text.lexicon import emotion_words
from graphsvc.text.paper_targets import SIDES

Token = Any  # spaCy's

PARSER = "en_core_web_sm"
LONGEST = 5_000  # characters parsed of each text
OPINION = 0.7  # the strength of a word that only judges, as `broken`; a word for an emotion has 1
NEGATED = -0.7  # `not happy` is milder than `unhappy`
OF_ANOTHER = 0.7  # a feeling that is not the writer's
BEFORE_BUT = 0.5
QUANTIFIERS = {
    **dict.fromkeys(("extremely", "absolutely", "incredibly", "utterly", "totally", "deeply", "most"), 1.8),
    **dict.fromkeys(("very", "so", "really", "too", "truly", "such", "much", "super", "highly", "more"), 1.4),
    **dict.fromkeys(("slightly", "somewhat", "little", "bit", "kinda", "mildly", "less", "almost"), 0.5),
}
NEGATIONS = {"not", "n't", "nt", "no", "never", "neither", "nor", "hardly", "barely", "nothing", "nobody"}
# Relations through which a word takes on its head's negation and subject.
INHERITS = {"acomp", "attr", "xcomp", "dobj", "amod", "advmod", "oprd"}
OTHERS = {"he", "she", "they"}
NAMES = {"PERSON", "ORG", "GPE", "LOC", "FAC", "PRODUCT"}
# What people write online, and dictionaries lack.
INFORMAL = {
    **dict.fromkeys((":)", ":-)", ":d", ";)", "<3", "(:", "yay", "lol", "haha", "thanks", "congrats"), "joy"),
    **dict.fromkeys(("😀", "😁", "😂", "😊", "😍", "❤"), "joy"),
    **dict.fromkeys((":(", ":-(", ":'(", ":/", "</3", "😢", "😭", "💔"), "sadness"),
    **dict.fromkeys(("ugh", "wtf", "smh", "😠", "😡"), "anger"),
}


def weigh(texts: pl.Series) -> pl.DataFrame:
    """The `strength` of each text's emotion words together, and their `balance`, positive less negative."""
    found = []
    for document in _parser().pipe(texts.str.slice(0, LONGEST), batch_size=128):
        weights = [weight for token in document if (weight := _weight(token))]
        found.append((sum(map(abs, weights)), sum(weights)))
    return pl.DataFrame(found, {"strength": pl.Float64, "balance": pl.Float64}, orient="row")


def _weight(token: Token) -> float:
    lexicon = _lexicon()
    kind = lexicon.get(token.lower_) or lexicon.get(token.lemma_.lower())
    if kind is None or token.pos_ in ("ADP", "SCONJ"):  # `like` as a preposition
        return 0.0
    if token.is_title and token.ent_type_ in NAMES:  # Joy Smith
        return 0.0
    weight: float = SIDES[kind] * (OPINION if kind in ("positive", "negative") else 1.0)
    for child in token.children:
        weight *= QUANTIFIERS.get(child.lower_, 1.0)

    phrase = [token]
    while phrase[-1].dep_ in INHERITS:
        phrase.append(phrase[-1].head)
    attached = [child for word in phrase for child in word.children]
    negations = sum(child.lower_ in NEGATIONS or child.dep_ == "neg" for child in attached)
    if (negations + (phrase[-1].head.lower_ == "without")) % 2:
        weight *= NEGATED
    subjects = [child for child in attached if child.dep_ in ("nsubj", "nsubjpass")]
    if any(subject.lower_ in OTHERS or subject.ent_type_ in NAMES for subject in subjects):
        weight *= OF_ANOTHER
    if any(child.lower_ == "but" and child.i > token.i for child in attached):
        weight *= BEFORE_BUT
    return weight


@cache
def _lexicon() -> dict[str, str]:
    return emotion_words() | INFORMAL


@cache
def _parser() -> Any:
    spacy = import_extra("spacy", "papers")
    try:
        return spacy.load(PARSER)
    except OSError as error:
        raise GraphsvcError(
            f"spaCy's English model is missing. Run: {sys.executable} -m spacy download {PARSER}"
        ) from error
