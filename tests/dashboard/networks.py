"""A small network with a burst of fear, spreading anger, and an author who writes markup."""

from datetime import timedelta

import polars as pl

from graphsvc.sample import START, generate

HANDLE = '<script>window.ran=1</script><a href="x">a&amp;b</a>'
TEXT = "Furious! </script><!-- <script>window.ran=1</script><img src=x onerror='window.ran=1'> {{ 7*7 }}"


def tables():
    """Labels stand in for the text model's scores, so the findings do not depend on its weights."""
    posts, edges = generate(users=150, days=30, posts_per_day=2, seed=3)
    posts = posts.rename({"planted": "labels"})
    times = pl.datetime_range(START, START + timedelta(days=29), "1d", eager=True)
    marked = pl.DataFrame({"time": times}).select(
        "time",
        id=pl.format("a{}", pl.int_range(pl.len())),
        user=pl.lit(HANDLE),
        text=pl.lit(TEXT),
        labels=pl.lit("anger"),
    )
    fans = pl.DataFrame({"source": [f"user{n:04}" for n in range(40)], "target": HANDLE, "type": "follow"})
    return pl.concat([posts, marked], how="diagonal"), pl.concat([edges, fans])
