"""Generated posts for the tests of the three text papers."""

import importlib.util

import numpy as np
import polars as pl

from tests.conftest import unavailable

THINGS = ["train", "kitchen", "garden", "film", "meeting", "weather", "dinner", "report", "road", "song"]
FEELINGS = {
    -3: ("anger", ["horrible", "awful", "disgusting", "hateful"]),
    -1: ("sadness", ["dull", "gloomy", "slow", "sad"]),
    0: ("neutral", ["wooden", "weekly", "northern", "blue"]),
    1: ("joy", ["nice", "pleasant", "decent", "tidy"]),
    3: ("joy", ["wonderful", "superb", "delightful", "excellent"]),
}


def needs(*modules):
    for module in modules:
        if importlib.util.find_spec(module) is None:
            unavailable(f"needs {module}")


def rated_posts(count, seed=0, emotions=False):
    """Sentences whose adjectives give their `valence`, labelled by polarity or by emotion."""
    random, rows = np.random.default_rng(seed), []
    for n in range(count):
        valence = list(FEELINGS)[n % 5]
        emotion, adjectives = FEELINGS[valence]
        first, second = random.choice(adjectives, 2)
        polarity = ["negative", "neutral", "positive"][np.sign(valence) + 1]
        text = f"The {random.choice(THINGS)} was {first} and {second} on {n}"
        rows.append((text, emotion if emotions else polarity, str(valence)))
    return pl.DataFrame(rows, ["text", "labels", "valence"], orient="row")


def for_training(posts):
    return posts.with_columns(pl.col("labels").str.split(";"))
