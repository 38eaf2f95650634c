"""Model-written, model-labelled posts and terms, and the variations that are composed from them.

In `written/`, the letters A, D, F, J, S and U stand for anger, disgust, fear, joy, sadness and surprise:
a capital for a clear emotion, a small letter for a trace of it. Valence runs from -3 to 3. The variations
teach what the public corpora lack: emoji, hashtags, rare emotion words, negation and degree.
"""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from training.corpora import OUTPUTS

WRITTEN = Path(__file__).parent / "written"
Post = tuple[str, np.ndarray]  # the text, and a target for each of OUTPUTS

FRAMES = {
    "feeling": "I'm {}|i am {} right now|feeling {} today|I feel {}|{} about {thing}|I was {} when I heard|"
    "{thing} has me {}|honestly {} rn|we were {} after {thing}|she is {} about {thing}|been {} all week|"
    "woke up {}|{thing} left me {}|I felt {} at the time.|im {} tbh|fans are {} over {thing}",
    "verdict": "{thing} was {}|{thing} is {}|this is {}|@user that's {}|well that was {}|it's {} tbh|"
    "I thought {thing} was {}|today has been {}|@user {thing} is {}",
    "noun": "full of {}|nothing but {} after {thing}|so much {} right now|{thing} fills me with {}|"
    "the {} I feel about {thing}|I can't hide my {}|pure {}|a wave of {} came over me",
}
THINGS = (
    "the game|this weather|the meeting|my commute|the news|that episode|the election|work|the new update|"
    "the results|this week|the debate|dinner|the trip|his speech|the ending|school|that phone call|"
    "your service|the decision|last night|the whole thing"
)
# A word of degree -> what it multiplies valence by.
DEGREES = {"so": 1.2, "really": 1.15, "absolutely": 1.35, "fucking": 1.35, "a bit": 0.6, "kinda": 0.7}


def _target(letters: str, valence: str) -> np.ndarray:
    emotions = [1.0 if code in letters else 0.45 if code.lower() in letters else 0.0 for code in "ADFJSU"]
    return np.array([*emotions, int(valence) * 0.29])


def _lines(name: str) -> list[list[str]]:
    lines = (WRITTEN / name).read_text(encoding="utf-8").splitlines()
    return [line.split("|") for line in lines if not line.startswith("#")]


def posts() -> list[Post]:
    return [(text, _target(letters, valence)) for letters, valence, text in _lines("posts.txt")]


def terms() -> dict[str, list[Post]]:
    """By role: a feeling, a verdict, a noun, or the tail of a post."""
    found = defaultdict(list)
    for letters, valence, role, listed in _lines("terms.txt"):
        found[role] += [(term, _target(letters, valence)) for term in listed.split(", ")]
    return found


def frame(rows: list[Post]) -> pl.DataFrame:
    targets = pl.DataFrame(np.array([target for _, target in rows]), OUTPUTS, orient="row")
    return targets.with_columns(text=pl.Series([text for text, _ in rows]), polarity_weight=1.0)


class Composer:
    """Makes variations. `plain` are real posts without emotion, to which one is then added."""

    def __init__(self, plain: list[str], seed: int):
        self.random = random.Random(seed)
        self.plain = [(text, np.zeros(len(OUTPUTS))) for text in plain]
        self.posts = posts()
        self.terms = terms()
        words = [term for role in FRAMES for term in self.terms[role]]
        self.hashtags = [
            ("#" + word.replace(" ", ""), target) for word, target in words if word.count(" ") < 2
        ]

    def sentence(self) -> Post:
        role = self.random.choices(list(FRAMES), (5, 4, 1))[0]
        term, target = self.random.choice(self.terms[role])
        target, draw = target.copy(), self.random.random()
        if role != "noun" and draw < 0.15:
            term = f"{self.random.choice(['not', 'not', 'not very', 'not at all', 'no longer'])} {term}"
            # "Not happy" is a complaint, while "not sad" says little.
            target = (
                _target("ads", "-1") * 1.2 if target[-1] > 0 else _target("j", "1") * 0.3 * (target[-1] < 0)
            )
        elif role != "noun" and draw < 0.5 and " " not in term:
            degree = self.random.choice(list(DEGREES))
            term = f"{degree} {term}"
            target[-1] = np.clip(target[-1] * DEGREES[degree], -0.95, 0.95)
        thing = self.random.choice(THINGS.split("|"))
        return self.random.choice(FRAMES[role].split("|")).format(term, thing=thing), target

    def tail(self) -> Post:
        return self.random.choice(self.hashtags if self.random.random() < 0.5 else self.terms["tail"])

    def joined(self, first: Post, second: Post, between: str = " ") -> Post:
        """The first alone, if the two pull in opposite directions."""
        a, b = first[1][-1], second[1][-1]
        if a * b < 0:
            return first
        polarity = np.sign(a + b) * min(0.95, max(abs(a), abs(b)) * 0.9 + min(abs(a), abs(b)) * 0.35)
        return first[0] + between + second[0], np.append(np.maximum(first[1], second[1])[:-1], polarity)

    def restyled(self, post: Post) -> Post:
        text, draw = post[0], self.random.random()
        if draw < 0.2:
            text = text.lower().replace("'", "")
        elif draw < 0.4:
            text = "@user " + text
        elif draw < 0.5:
            text = text.rstrip(".") + "."
        return text, post[1]

    def variation(self) -> Post:
        draw, pick = self.random.random(), self.random.choice
        if draw < 0.2:
            post = self.sentence()
        elif draw < 0.4:
            post = self.joined(*self.random.sample([pick(self.plain), self.sentence()], 2), ". ")
        elif draw < 0.7:
            post = self.joined(pick(self.plain), self.tail())
        elif draw < 0.8:
            post = self.joined(self.sentence(), self.tail())
        elif draw < 0.9:
            post = self.joined(pick(self.posts), self.tail())
        else:
            post = self.joined(pick(self.posts), pick([self.sentence(), pick(self.plain)]), ". ")
        return self.restyled(post)

    def table(self, repeats: int, variations: int) -> pl.DataFrame:
        written = [self.restyled(post) for post in self.posts * repeats]
        return frame(written + [self.variation() for _ in range(variations)])
