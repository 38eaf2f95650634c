"""Derive the tables in graphsvc/text/lexicons/ from NLTK's corpora.

    pip install nltk
    python -m nltk.downloader -d nltk_data wordnet sentiwordnet opinion_lexicon stopwords omw-1.4
    NLTK_DATA=nltk_data python training/lexicons.py

conda-forge's `nltk_data` package holds the same corpora.
"""

import gzip
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl
from nltk.corpus import opinion_lexicon, sentiwordnet, stopwords, wordnet

FOLDER = Path(__file__).parents[1] / "graphsvc" / "text" / "lexicons"
SINGLE_WORD = re.compile(r"[a-z]{2,}")

# The senses from which each emotion's words are gathered.
SEEDS = {
    "anger": "anger.n.01 hate.n.01 angry.a.01 anger.v.01 annoy.v.01 frustration.n.03 irritated.s.01",
    "disgust": "disgust.n.01 contempt.n.01 disgust.v.01 disgust.v.02 disgusting.s.01 disgusted.s.01",
    "fear": "fear.n.01 anxiety.n.02 afraid.a.01 frighten.v.01 alarming.a.01 worry.v.01 anxious.s.02",
    "joy": "joy.n.01 happiness.n.02 pleasure.n.01 love.n.01 gratitude.n.01 enthusiasm.n.01 happy.a.01"
    " glad.a.01 joyful.a.01 cheerful.a.01 pleased.a.01 elated.a.01 enjoy.v.01 excited.s.02 proud.a.01",
    "sadness": "sadness.n.01 shame.n.01 despair.n.02 disappointment.n.01 sad.a.01 unhappy.a.01"
    " dejected.a.01 sorrowful.a.01 sadden.v.01 depress.v.01 grieve.v.01 cry.v.02 ashamed.a.01",
    "surprise": "astonishment.n.01 surprise.v.01 surprised.a.01 surprising.a.01",
}


def sentiment_scores() -> dict[str, float]:
    """Positive less negative score: a mean over senses weighted by 1 / rank, summed over parts of speech.

    The paper on FeD does not state its rule; this one meets some of its scores, and nears the others.
    Function words are left out, as WordNet has `a`, `it` and `was` only as abbreviations.
    """
    scores: dict[str, float] = defaultdict(float)
    for part in "nvar":
        for word in filter(SINGLE_WORD.fullmatch, wordnet.all_lemma_names(part)):
            senses = [
                sentiwordnet.senti_synset(lemma.synset().name()) for lemma in wordnet.lemmas(word, part)
            ]
            values = [sense.pos_score() - sense.neg_score() for sense in senses]
            scores[word] += fmean(values, [1 / rank for rank in range(1, len(values) + 1)])
    function_words = set(stopwords.words("english"))
    return {word: score for word, score in scores.items() if word not in function_words}


def family(seed: Any) -> set[Any]:
    """A sense, its narrower and similar senses, and the senses derived from those."""
    senses = {seed, *seed.closure(lambda sense: sense.hyponyms()), *seed.similar_tos()}
    lemmas = [lemma for sense in senses for lemma in sense.lemmas()]
    return senses | {form.synset() for lemma in lemmas for form in lemma.derivationally_related_forms()}


def main_sense(word: str) -> Any:
    """The sense met most often in WordNet's tagged corpus, or else the first listed."""
    return max(wordnet.lemmas(word), key=lambda lemma: lemma.count()).synset()


def emotion_words(scores: dict[str, float]) -> dict[str, str]:
    """Words whose main sense is an emotion's, then opinion words as `positive` or `negative`.

    WordNet's links stray, so the opinion lexicon or else SentiWordNet must agree on an emotion word's side.
    """
    opinions = {word: "positive" for word in opinion_lexicon.positive()}
    opinions |= {word: "negative" for word in opinion_lexicon.negative()}
    found = {word: side for word, side in opinions.items() if SINGLE_WORD.fullmatch(word)}
    sides = {
        word: "positive" if score > 0 else "negative" for word, score in scores.items() if abs(score) > 0.1
    }
    sides |= opinions
    for emotion, seeds in reversed(SEEDS.items()):
        side = "positive" if emotion == "joy" else "negative"
        senses = {sense for seed in seeds.split() for sense in family(wordnet.synset(seed))}
        for word in {name for sense in senses for name in sense.lemma_names() if SINGLE_WORD.fullmatch(name)}:
            if main_sense(word) in senses and (emotion == "surprise" or sides.get(word) == side):
                found[word] = emotion
    return found


def write(name: str, table: pl.DataFrame) -> None:
    text = table.sort("word").write_csv()
    (FOLDER / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode("utf-8"), mtime=0))
    print(f"{name}: {table.height} words")


if __name__ == "__main__":
    scores = sentiment_scores()
    write(
        "sentiwordnet", pl.DataFrame({"word": list(scores), "score": [round(s, 3) for s in scores.values()]})
    )
    emotions = emotion_words(scores)
    write("emotion_words", pl.DataFrame({"word": list(emotions), "emotion": list(emotions.values())}))
