"""The stored tables. Both stores build their bulk statements from these names."""

import polars as pl

from graphsvc.vocabulary import EMOTIONS, RELATIONSHIPS, SHARES, STRONG_SHARES, TEXT_EVIDENCE

# Raise this, and add a migration, whenever a released graph would no longer be read correctly.
FORMAT = 1

# Times are stored to the millisecond.
TIME = pl.Datetime("us", "UTC")
TEXT, NUMBER, COUNT, FLAG = pl.String(), pl.Float64(), pl.Int64(), pl.Boolean()
WORDS = pl.List(pl.String)

Columns = dict[str, pl.DataType]

_SIX: Columns = dict.fromkeys(EMOTIONS, NUMBER)
SCORES: Columns = {**_SIX, "polarity": NUMBER, "intensity": TEXT, "model": TEXT, "unscored": TEXT}

NODES: dict[str, Columns] = {
    "User": {"id": TEXT, "handle": TEXT, "seen": TIME, "placeholder": FLAG, "community": COUNT},
    "Post": {
        **{"id": TEXT, "user": TEXT, "time": TIME, "text": TEXT, "kind": TEXT, "lang": TEXT},
        **{"labels": WORDS, "reply_to": TEXT, "edited": TIME},
        **SCORES,
    },
    "State": {
        **{"id": TEXT, "user": TEXT, "start": TIME, "run": TEXT, "posts": COUNT, "evidence": TEXT},
        **{"dominant": TEXT, "polarity": NUMBER},
        **_SIX,
        **dict.fromkeys((*SHARES, *TEXT_EVIDENCE, *STRONG_SHARES.values()), NUMBER),
        "given": COUNT,  # bit k is set where a label fixed the k-th emotion
    },
    "Run": {
        **{"id": TEXT, "status": TEXT, "method": TEXT, "started": TIME, "finished": TIME},
        **{"converged": FLAG, "sweeps": COUNT, "error": TEXT},
        **dict.fromkeys(("settings", "versions", "timings", "counts", "parameters"), TEXT),
    },
    "Topic": {"id": TEXT, "name": TEXT, "words": WORDS, "dominant": TEXT, "posts": COUNT, **_SIX},
    "Page": {
        **{"id": TEXT, "title": TEXT, "text": TEXT, "time": TIME, "dominant": TEXT},
        **{**_SIX, "polarity": NUMBER, "intensity": TEXT},
    },
    "Item": {"id": TEXT, "title": TEXT, "link": TEXT, "text": TEXT, "dominant": TEXT, **_SIX},
    "Alias": {"id": TEXT, "user": TEXT, "seen": TIME},
    "Tombstone": {"id": TEXT},
    "Change": {"id": TEXT, "kind": TEXT, "user": TEXT, "time": TIME},
    "Meta": {"id": TEXT, "value": TEXT},
}

# Nodes of these labels hang from the User that their `user` names. A deleted account's posts name none.
OWNED_BY = {"Post": "POSTED", "State": "HAS_STATE"}

EDGE: Columns = {"time": TIME, "weight": NUMBER, "post_id": TEXT, "derived": FLAG}
ENDS: Columns = {"source": TEXT, "target": TEXT}
EDGES: Columns = {**ENDS, "type": TEXT, **EDGE}
TIES: Columns = {**ENDS, "type": TEXT, "weight": NUMBER, "since": TIME}

# Every other relationship: its source label, target label and properties.
LINKS: dict[str, tuple[str, str, Columns]] = {
    **dict.fromkeys(RELATIONSHIPS.values(), ("User", "User", EDGE)),
    "NEXT": ("State", "State", {}),
    "ABOUT": ("Post", "Topic", {"weight": NUMBER}),
}


def conform(frame: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """Those of `columns` that the frame has, in order and in their stored types."""
    return frame.select(pl.col(name).cast(dtype) for name, dtype in columns.items() if name in frame.columns)
