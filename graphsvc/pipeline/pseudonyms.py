"""Replaces ids by keyed hashes, and leaves out what people wrote."""

import hmac
import os
import secrets

import polars as pl

from graphsvc.errors import InputError
from graphsvc.store import Store

NOTE = "pseudonym_key"
LEFT_OUT = ("text", "handle")
USER_COLUMNS = ("user", "source", "target")
POST_COLUMNS = ("reply_to", "post_id")


class Pseudonyms:
    """An id gets the same pseudonym in every export made with one key, so the tables still join."""

    def __init__(self, store: Store) -> None:
        given = os.environ.get("GRAPHSVC_PSEUDONYM_KEY")
        if given is not None and len(given) < 16:
            raise InputError("GRAPHSVC_PSEUDONYM_KEY must have at least 16 characters, or it can be guessed.")
        self._key = (given or _graph_key(store)).encode()

    def of(self, ids: pl.Series, kind: str) -> pl.Series:
        distinct = ids.drop_nulls().unique()
        digests = (hmac.digest(self._key, f"{kind}:{one}".encode(), "sha256") for one in distinct)
        return ids.replace(distinct, pl.Series([f"{kind}-{d[:10].hex()}" for d in digests], dtype=pl.String))

    def apply(self, frame: pl.DataFrame, kind: str) -> pl.DataFrame:
        """`kind` is what the frame's `id` names."""
        kinds = {"id": kind, **dict.fromkeys(USER_COLUMNS, "user"), **dict.fromkeys(POST_COLUMNS, "post")}
        hidden = [self.of(column, kinds[column.name]) for column in frame if column.name in kinds]
        return frame.with_columns(hidden).drop(LEFT_OUT, strict=False)


def _graph_key(store: Store) -> str:
    with store.reading() as reader:
        key = reader.note(NOTE)
    if key is None:
        with store.writing() as writer:
            key = writer.note(NOTE) or secrets.token_hex(32)
            writer.put_note(NOTE, key)
    return str(key)
