"""Songs and other items, and those that match an emotion, a text or a user's state."""

import json
import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from graphsvc.errors import InputError, NotFoundError
from graphsvc.pipeline.listing import first
from graphsvc.pipeline.pages import score_texts
from graphsvc.pipeline.states import dominant
from graphsvc.readers import read_table
from graphsvc.readers.values import BLANKS
from graphsvc.store import Store
from graphsvc.text.lexicon import emotion_named
from graphsvc.vocabulary import EMOTIONS, NEUTRAL, SHARES

# Our fields, and the other names that they may have in a table.
FIELDS = {
    "title": [],
    "artist": [],
    "link": ["url"],
    "lyrics": ["text", "description"],
    "emotions": ["tags", "labels", "mood"],
}
LONGEST = {"title": 300, "artist": 300, "link": 2_000, "lyrics": 100_000, "text": 100_000, "emotions": 300}
MOST_ITEMS = 100_000  # in one call
# A profile shorter than this is not scaled up, so a trace of an emotion does not match as if it were strong.
FAINT_ITEM, FAINT_WISH = 0.3, 0.1
LEAST_MATCH = 0.3


def add_items(
    store: Store,
    items: Any,
    text_model: str | None = None,
    mapping: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """`items` is a table's path, a frame, or a list of dicts. If one is unusable, none is stored.

    Emotion tags overrule lyrics. An item replaces one with the same title, artist and link.
    """
    rows = _read(items, mapping, encoding)
    tags = [_tags(text, where) for text, where in rows.select("emotions", "where").iter_rows()]
    profiles = np.array([[emotion in given for emotion in EMOTIONS] for given in tags], float)
    untagged = rows["emotions"].is_null()
    if untagged.any():
        lyrics = rows.filter(untagged)
        scores = score_texts(store, lyrics["lyrics"], lyrics["where"], text_model)
        profiles[untagged.to_numpy()] = scores.select(EMOTIONS).to_numpy()
    named = rows.select("id", pl.concat_str("title", "artist", separator=" – ", ignore_nulls=True), "link")
    nodes = named.hstack(pl.DataFrame(profiles, EMOTIONS, orient="row")).with_columns(
        dominant=dominant(EMOTIONS)
    )
    with store.writing() as writer:
        writer.put_nodes("Item", nodes.with_columns(text=rows["lyrics"]))
    return nodes


def items(store: Store) -> pl.DataFrame:
    """Every item, by title."""
    with store.reading() as reader:
        return reader.nodes("Item", "id", "title", "link", *EMOTIONS, "dominant").sort("title", "id")


def recommend(
    store: Store,
    emotion: str | None = None,
    text: str | None = None,
    user: str | None = None,
    limit: int = 10,
    text_model: str | None = None,
) -> pl.DataFrame:
    """Items by `match`: the cosine between their emotions and those asked for. Poor matches are left out."""
    if sum(value is not None for value in (emotion, text, user)) != 1:
        raise InputError("Give exactly one of an emotion, a text and a user.")
    if emotion is not None:
        wish = np.eye(len(EMOTIONS))[EMOTIONS.index(emotion_named(emotion))]
    elif text is not None:
        texts = pl.Series([_field("text", text, "To match")], dtype=pl.String)
        wish = score_texts(store, texts, pl.Series(["The text"]), text_model).select(EMOTIONS).to_numpy()[0]
    else:
        wish = _latest_shares(store, str(user))
    stored = items(store)
    profiles = stored.select(EMOTIONS).to_numpy()
    lengths = np.linalg.norm(profiles, axis=1).clip(FAINT_ITEM) * max(float(np.linalg.norm(wish)), FAINT_WISH)
    matched = stored.select("id", "title", "link", "dominant").with_columns(
        match=(profiles @ wish / lengths).round(3)
    )
    return first(
        matched.filter(pl.col("match") >= LEAST_MATCH).sort("match", descending=True, maintain_order=True),
        limit,
    )


def _latest_shares(store: Store, user: str) -> np.ndarray:
    with store.reading() as reader:
        states = reader.states("start", "evidence", *SHARES, users=[reader.find_user(user)])
    own = states.filter(pl.col("evidence") != "network").sort("start")
    if own.is_empty():
        raise NotFoundError(f"{user!r} has no state from posts of their own. Has `graphsvc infer` been run?")
    return np.array(own.select(SHARES).row(-1))


def _read(source: Any, mapping: Mapping[str, str] | None, encoding: str | None) -> pl.DataFrame:
    """The checked fields of each distinct item, with its `id`, and `where` it stands in the source."""
    if isinstance(source, list | tuple):
        records = ((f"Item {place}", record) for place, record in enumerate(source, 1))
    else:
        names = [name for field, others in FIELDS.items() for name in (field, *others)]
        tables = read_table(source, names[:1], names[1:], mapping, encoding)
        records = ((f"Line {row['line']}", row) for table in tables for row in table.iter_rows(named=True))
    found: dict[str, dict[str, str | None]] = {}
    for where, record in records:
        item = _item(record, where)
        key = json.dumps([item["title"], item["artist"], item["link"]])
        item["id"] = name = blake2b(key.encode(), digest_size=6).hexdigest()
        earlier = found.setdefault(name, {**item, "where": where})
        if not item.items() <= earlier.items():
            raise InputError(
                f"{earlier['where']} and {where.lower()} share a title. Give each an artist or a link."
            )
        if len(found) > MOST_ITEMS:
            raise InputError(f"Add at most {MOST_ITEMS:,} items at a time.")
    if not found:
        raise InputError("There are no items to add.")
    return pl.DataFrame(list(found.values()), dict.fromkeys((*FIELDS, "id", "where"), pl.String))


def _item(record: Any, where: str) -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise InputError(f"{where} must be an object with a title, and lyrics or emotions.")
    item = {}
    for field, others in FIELDS.items():
        item[field] = _field(field, next(filter(None, map(record.get, (field, *others))), None), where)
    if not item["title"]:
        raise InputError(f"{where} has no title.")
    if not (item["lyrics"] or item["emotions"]):
        raise InputError(f"{where} needs `lyrics` or `emotions`.")
    if item["link"] and not re.fullmatch(r"(?i)https?://[^\s\x00-\x1f]+", item["link"]):
        raise InputError(f"{where}: the link must start with http:// or https://, and have no spaces.")
    return item


def _field(field: str, value: Any, where: str) -> str | None:
    if field == "emotions" and isinstance(value, list | tuple):
        value = ";".join(map(str, value))
    if value is None:
        return None
    if not isinstance(value, str) or len(value) > LONGEST[field] or re.search("[\ud800-\udfff]", value):
        raise InputError(f"{where}: the {field} must be text of at most {LONGEST[field]:,} characters.")
    text = value.strip() if field == "lyrics" else " ".join(value.split())
    return None if not text or (field != "title" and text in BLANKS) else text


def _tags(text: str | None, where: str) -> set[str]:
    tags = re.findall(r"\w+", (text or NEUTRAL).lower())
    try:
        return {emotion_named(tag) for tag in tags or [str(text)] if tag != NEUTRAL}
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
