"""Generates a social network with a known story, for the demo, tests and benchmarks.

Anger spreads along follows. Joy only looks as if it did, because cheerful users follow each other. Fear
jumps for everyone on one day. The other emotions come and go at random.
"""

from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphsvc.vocabulary import EMOTIONS, NEUTRAL

START = datetime(2024, 3, 4, tzinfo=UTC)
SPREAD = 0.55  # change in a user's rate of anger, per unit of the share yesterday among those they follow
GROUP_SIZE = 50
USUAL = np.array([0.05, 0.04, 0.04, 0.18, 0.07, 0.05])
ANGER, FEAR, JOY = (EMOTIONS.index(emotion) for emotion in ("anger", "fear", "joy"))

PHRASES = {
    "anger": "I am furious about|So angry about|I hate everything about|Idiots, I am so mad about",
    "disgust": "I am disgusted by|Disgusting, just look at|Ew, so gross:|Revolting, that is",
    "fear": "I am terrified of|Scared and worried about|I am so afraid of|Frightened and nervous about",
    "joy": "So happy about|I love|Wonderful news, I am delighted with|Really glad and excited about",
    "sadness": "I am so sad about|Heartbroken and crying over|Feeling miserable about|Sadly I really miss",
    "surprise": "Wow, I did not expect|I am shocked by|I can't believe|Whoa, so surprised by",
    NEUTRAL: "Here are the notes on|There is a meeting about|The paper has a piece on|A short summary of",
}
SUBJECTS = (
    "the bus fares|the school timetable|the harbour bridge|the council budget|the football final|"
    "the rent figures|the street market|the library hours|the parking rules|the summer festival|"
    "the hospital queue|the cycle lanes"
)
NEWS = "the flood warning|the rising river|the storm damage"
PLACES = (
    "in the old town|on the north side|near the station|by the square|across the district|down our street"
)
MOMENTS = "this morning|this afternoon|tonight|this week|today|at the moment"


def generate(
    users: int = 400, days: int = 40, posts_per_day: float = 1.2, follows: int = 5, seed: int = 0
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Plain tables of posts and follows. The extra column `planted` is the emotion behind each text."""
    rng = np.random.default_rng(seed)
    source, target = _follows(rng, users, follows)
    author, day, emotion = _feelings(rng, users, days, posts_per_day, source, target)
    seconds = day * 86_400 + rng.integers(0, 86_400, len(day))
    names = pl.select(pl.format("user{}", pl.int_range(users).cast(pl.String).str.zfill(4))).to_series()

    # A tenth of the posts name someone whom their author follows.
    first = np.searchsorted(source, author)
    named = names[target[np.minimum(first, len(target) - 1)]]
    address = pl.when(pl.Series(rng.random(len(day)) < 0.1)).then(" @" + pl.lit(named)).otherwise(pl.lit(""))
    posts = pl.select(
        user=names[author],
        time=pl.lit(START) + pl.duration(seconds=pl.lit(pl.Series(seconds))),
        text=_texts(rng, emotion, day == _news_day(days)) + address,
        planted=pl.Series([*EMOTIONS, NEUTRAL])[emotion],
    ).sort("time", maintain_order=True)
    edges = pl.DataFrame({"source": names[source], "target": names[target]}).with_columns(
        type=pl.lit("follow")
    )
    return posts.select(pl.format("post{}", pl.int_range(pl.len())).alias("id"), pl.all()), edges


def _news_day(days: int) -> int:
    return days * 3 // 5


def _follows(rng: np.random.Generator, users: int, each: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Mostly within the user's group, and otherwise to a few hubs. Sorted by source."""
    source = np.repeat(np.arange(users), each)
    peer = source // GROUP_SIZE * GROUP_SIZE + rng.integers(0, GROUP_SIZE, len(source))
    hub = rng.permutation(users)[(users * rng.random(len(source)) ** 4).astype(np.int64)]
    target = np.where(rng.random(len(source)) < 0.85, peer % users, hub)
    pairs = np.unique((source * users + target)[source != target])
    return pairs // users, pairs % users


def _feelings(
    rng: np.random.Generator,
    users: int,
    days: int,
    rate: float,
    source: NDArray[np.int64],
    target: NDArray[np.int64],
) -> NDArray[np.int64]:
    """The author, day and emotion of each post; the seventh emotion is none."""
    usual = USUAL * rng.gamma(6, 1 / 6, (users, len(EMOTIONS)))
    usual[:, JOY] *= rng.uniform(0.2, 2.2, users // GROUP_SIZE + 1)[np.arange(users) // GROUP_SIZE]
    activity = rate * rng.gamma(4, 1 / 4, users)
    exposure = np.full(users, USUAL[ANGER])
    found = []
    for day in range(days):
        chance = usual.copy()
        chance[:, ANGER] += SPREAD * exposure
        chance[:, FEAR] += 0.3 * (day == _news_day(days))
        counts = rng.poisson(activity)
        author = np.repeat(np.arange(users), counts)
        emotion = (rng.random((len(author), 1)) > chance.cumsum(axis=1)[author]).sum(axis=1)
        found.append([author, np.full(len(author), day), emotion])
        share = np.bincount(author, emotion == ANGER, users) / np.maximum(counts, 1)
        heard = np.bincount(source, counts[target] > 0, users)
        exposure = np.bincount(source, share[target], users) / np.maximum(heard, 1)
    return np.hstack(found)


def _texts(rng: np.random.Generator, emotion: NDArray[np.int64], news: NDArray[np.bool_]) -> pl.Expr:
    def pick(choices: str) -> pl.Series:
        options = pl.Series(choices.split("|"))
        return options[rng.integers(0, len(options), len(emotion))]

    phrases = pl.Series("|".join(PHRASES.values()).split("|"))
    each = len(phrases) // len(PHRASES)
    opening = phrases[emotion * each + rng.integers(0, each, len(emotion))]
    subject = pl.when(pl.Series(news & (emotion == FEAR))).then(pick(NEWS)).otherwise(pick(SUBJECTS))
    ward = pl.Series(rng.integers(1, 10_000, len(emotion)))
    return pl.format("{} {} {} {} (block {})", opening, subject, pick(PLACES), pick(MOMENTS), ward)
