"""Finds what the graph's posts are about, and lists it by emotion."""

import polars as pl

from graphsvc.errors import InputError, NotFoundError
from graphsvc.pipeline.listing import checked_limit, first
from graphsvc.pipeline.shares import mean_shares, with_shares
from graphsvc.pipeline.states import DIGITS, dominant
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store
from graphsvc.store.base import WAIT_SECONDS
from graphsvc.store.schema import NODES, NUMBER
from graphsvc.text.lexicon import emotion_named
from graphsvc.vocabulary import EMOTIONS

METHODS = ("emotion-topic", "published", "lda")
MOST_TOPICS = 500
EXCESS = 0.03  # over an emotion's share in all topics, for a topic to stand out
NOTE = "topics"  # the settings of the stored topics, and a digest of the posts that they came from


def find_topics(
    store: Store,
    count: int | None = None,
    method: str | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    wait: float = WAIT_SECONDS,
) -> pl.DataFrame:
    """Replace the Topic nodes, unless neither posts nor settings have changed.

    A setting left out keeps its last value. A `count` of 0 lets the number of posts decide.
    """
    if method not in (None, *METHODS):
        raise InputError(f"There is no topic method {method!r}. Use one of {', '.join(METHODS)}.")
    if count is not None and (type(count) is not int or not (count == 0 or 2 <= count <= MOST_TOPICS)):
        raise InputError(f"The number of topics must be from 2 to {MOST_TOPICS}, or 0 to have it chosen.")
    if seed is not None and (type(seed) is not int or not 0 <= seed < 2**32):
        raise InputError("The seed must be a whole number from 0 to 4,294,967,295.")
    named = {"count": count, "method": method, "seed": seed}
    given = {name: value for name, value in named.items() if value is not None}

    with store.reading() as reader:
        last = reader.note(NOTE) or {}
        settings = {"count": 0, "method": METHODS[0], "seed": 0, **last.get("settings", {}), **given}
        current = reader.count("Topic") and last == {"settings": settings, "posts": _digest(_posts(reader))}
    if not current:
        from graphsvc.text.subjects import find_subjects

        with store.writing(wait) as writer:
            posts = _posts(writer)
            found, links = _named(posts, *find_subjects(posts, **settings, progress=progress))
            writer.put_note(NOTE, {"settings": settings})
            writer.remove_nodes("Topic")
            writer.add_nodes("Topic", found)
            writer.add_links("ABOUT", links)
            writer.put_note(NOTE, {"settings": settings, "posts": _digest(posts)})
    return topics(store)


def topics(store: Store, emotion: str | None = None, limit: int | None = None) -> pl.DataFrame:
    """The stored topics: the largest first, or those whose posts show most of `emotion`."""
    order = "posts" if emotion is None else emotion_named(emotion)
    with store.reading() as reader:
        return first(reader.nodes("Topic").sort(order, "id", descending=[True, False]), limit)


def standing_out(found: pl.DataFrame, limit: int) -> tuple[dict[str, float], dict[str, pl.DataFrame]]:
    """Each emotion's share in all these topics, and the topics that hold much more of it, strongest first."""
    usual = found.select(mean_shares("posts")).row(0, named=True)
    above = {
        emotion: found.filter(pl.col(emotion) >= share + EXCESS)
        .sort(emotion, descending=True, maintain_order=True)
        .head(limit)
        for emotion, share in usual.items()
    }
    return usual, above


def topic_posts(store: Store, topic: str, emotion: str | None = None, limit: int = 5) -> pl.DataFrame:
    """The posts most wholly about a topic, or those of them that show most of `emotion`. No text repeats."""
    factor = "1.0" if emotion is None else f"coalesce(n.{emotion_named(emotion)}, 0.0)"
    post = NODES["Post"]
    columns = {name: post.get(name, NUMBER) for name in ("id", "user", "time", "text", "weight", *EMOTIONS)}
    with store.reading() as reader:
        found = reader.nodes("Topic", "posts", ids=[str(topic)])
        if found.is_empty():
            raise NotFoundError(f"There is no topic {topic!r}. `graphsvc topics` lists them.")
        most = min(20 * checked_limit(limit), found.item())
        posts = reader.fetch("topics.posts", columns, None, {"factor": factor}, topic=str(topic), most=most)
    return posts.unique("text", keep="first", maintain_order=True).head(limit)


def _posts(reader: Reader) -> pl.DataFrame:
    """People's own posts with their emotions: from labels where given, or else from the text."""
    stored = with_shares(reader.posts("id", "user", "text", "kind", "labels", *EMOTIONS))
    posts = stored.select("id", "user", "text", *EMOTIONS).drop_nulls().sort("id")
    if posts.is_empty():
        raise NotFoundError("No post has emotions yet. Run `graphsvc ingest` and `graphsvc infer` first.")
    return posts


def _digest(posts: pl.DataFrame) -> str:
    return str(posts.hash_rows().bitwise_xor())


def _named(
    posts: pl.DataFrame, found: pl.DataFrame, links: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Topic nodes, numbered from the largest, and their ABOUT relationships."""
    means = (
        links.join(posts, "id").group_by("topic").agg(pl.col(EMOTIONS).mean().round(DIGITS), posts=pl.len())
    )
    nodes = (
        found.join(means, "topic")
        .sort("posts", "topic", descending=[True, False])
        .with_columns(
            id=pl.format("t{}", pl.int_range(1, pl.len() + 1)),
            name=pl.col("words").list.head(4).list.join(", "),
            dominant=dominant(EMOTIONS),
        )
    )
    about = links.join(nodes.select("topic", target="id"), "topic")
    return nodes, about.select("target", pl.col("weight").round(3), source="id")
