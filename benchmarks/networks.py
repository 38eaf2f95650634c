"""The benchmarks' networks: the demo's story, with busy authors, bursts and distinct texts of real length."""

from pathlib import Path

import numpy as np
import polars as pl

from graphsvc.sample import START, generate
from graphsvc.text.loading import WEIGHTS_FOLDER

DAYS, POSTS_PER_USER, FOLLOWS = 30, 10, 10
BURST_DAYS, BURST_SHARE, BUSY_SHARE = (7, 18, 25), 0.06, 0.1
CHUNK = 500_000
SMALL_WORDS = "the to and a of in is for it that on you this with we be at are was but not have they so"


def tables(posts: int, seed: int = 1) -> tuple[pl.DataFrame, pl.DataFrame]:
    """About this many posts, and about as many follows."""
    users = max(posts // POSTS_PER_USER, 20)
    written, edges = generate(users, DAYS, posts / users / DAYS, FOLLOWS, seed)
    rng = np.random.default_rng(seed)
    size = written.height

    # Some posts move to a few very busy authors, and some into the first hours of a burst.
    busy = written["user"].gather((size * rng.random(size) ** 8).astype(np.int64))
    seconds = rng.choice(BURST_DAYS, size) * 86_400 + rng.exponential(7_200, size).astype(np.int64)
    burst = pl.lit(START) + pl.duration(seconds=pl.lit(pl.Series(seconds)))
    tails = pl.concat(_tails(rng, min(CHUNK, size - start)) for start in range(0, size, CHUNK))
    written = written.select(
        "id",
        user=pl.when(pl.Series(rng.random(size) < BUSY_SHARE)).then(busy).otherwise("user"),
        time=pl.when(pl.Series(rng.random(size) < BURST_SHARE)).then(burst).otherwise("time"),
        text=pl.col("text") + " " + tails,
    )
    return written.sort("time", maintain_order=True), edges


def write(folder: Path, posts: int, seed: int = 1) -> list[Path]:
    files = [folder / "posts.csv", folder / "edges.csv"]
    for table, file in zip(tables(posts, seed), files, strict=True):
        table.write_csv(file)
    return files


def _tails(rng: np.random.Generator, size: int) -> pl.Series:
    """Up to 16 words, a tenth of them names that no vocabulary holds, and now and then a link."""
    common = pl.Series((WEIGHTS_FOLDER / "english.txt").read_text(encoding="utf-8").splitlines())
    syllables = np.array([a + b for a in "bdfgklmnprstvz" for b in "aeiou"])
    rare = pl.Series(["".join(name).title() for name in rng.choice(syllables, (20_000, 3))])
    row = np.repeat(np.arange(size), rng.integers(1, 17, size))
    pools = {0.1: rare, 0.4: common, 0.5: pl.Series(SMALL_WORDS.split())}
    chances = np.concatenate([np.full(len(pool), share / len(pool)) for share, pool in pools.items()])
    word = pl.concat(pools.values()).gather(rng.choice(len(chances), len(row), p=chances))
    words = pl.select(row=pl.Series(row).set_sorted(), word=word)
    tail = words.group_by("row", maintain_order=True).agg(pl.col("word").str.join(" "))["word"]
    link = pl.format(" https://example.org/{}", pl.Series(rng.integers(0, 10**9, size)))
    return pl.select(
        tail + pl.when(pl.Series(rng.random(size) < 0.25)).then(link).otherwise(pl.lit(""))
    ).to_series()
