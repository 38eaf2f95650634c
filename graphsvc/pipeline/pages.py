"""Web pages in the graph, by emotion."""

import os
from collections.abc import Sequence

import polars as pl

from graphsvc.errors import InputError, NotFoundError
from graphsvc.pipeline.listing import first
from graphsvc.pipeline.runs import next_settings, now
from graphsvc.pipeline.states import DIGITS, DOMINANT_SHARE, dominant
from graphsvc.store import Store
from graphsvc.store.schema import NODES, TEXT
from graphsvc.text import load_model
from graphsvc.text.documents import score_documents
from graphsvc.text.lexicon import emotion_named
from graphsvc.vocabulary import EMOTIONS, NEUTRAL

LISTED = ("id", "title", "excerpt", "time", "dominant", "polarity", "intensity", *EMOTIONS)


def add_pages(
    store: Store, sources: Sequence[str | os.PathLike[str]], text_model: str | None = None
) -> pl.DataFrame:
    """Fetch or read, score and store each page. If one fails, none is stored."""
    from graphsvc.pipeline.page_text import read_page

    if not sources:
        raise InputError("Give at least one URL or saved page.")
    read = pl.DataFrame([read_page(source) for source in sources])
    scored = read.hstack(score_texts(store, read["text"], read["id"], text_model))
    with store.writing() as writer:
        writer.put_nodes("Page", scored.with_columns(time=now(), dominant=dominant(EMOTIONS)))
    return pages(store, limit=None).join(read, "id", "semi", maintain_order="left")


def pages(store: Store, emotion: str | None = None, limit: int | None = 50) -> pl.DataFrame:
    """The newest pages, or those that show `emotion` (which may be `neutral`), the strongest first."""
    with store.reading() as reader:
        found = reader.fetch("pages.list", {name: NODES["Page"].get(name, TEXT) for name in LISTED})
    found = found.sort("time", "id", descending=[True, False])
    if str(emotion).lower() == NEUTRAL:
        found = found.filter(dominant=NEUTRAL)
    elif emotion is not None:
        share = pl.col(emotion_named(emotion))
        found = found.filter(share >= DOMINANT_SHARE).sort(share, descending=True, maintain_order=True)
    return first(found, limit)


def remove(store: Store, label: str, ids: Sequence[str]) -> None:
    """Remove Page or Item nodes. If an id is unknown, none is removed."""
    with store.writing() as writer:
        if unknown := set(ids) - set(writer.nodes(label, "id", ids=ids)["id"]):
            raise NotFoundError(f"There is no {label.lower()} with the id {min(unknown)!r}.")
        writer.remove_nodes(label, ids)


def score_texts(store: Store, texts: pl.Series, names: pl.Series, text_model: str | None) -> pl.DataFrame:
    """Score long texts, by default with the model that scored the graph's posts. `names` are for errors."""
    with store.reading() as reader:
        name = text_model or next_settings(reader).text_model
    model = load_model(name)
    scores = score_documents(texts, model)
    if len(unread := names.filter(scores["polarity"].is_null())):
        known = f" in a language that the text model knows ({', '.join(model.languages)})"
        raise InputError(f"{unread[0]} has no words{known if model.languages else ''}.")
    return scores.with_columns(pl.col(pl.Float64).round(DIGITS))
