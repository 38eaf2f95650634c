"""What a graph holds, and whether its States are up to date."""

from typing import Any

import polars as pl

from graphsvc.pipeline.runs import COMPLETED, last_run
from graphsvc.store import Reader, Store
from graphsvc.store.schema import FORMAT
from graphsvc.vocabulary import RELATIONSHIPS


def post_counts(reader: Reader) -> dict[str, Any]:
    """`unscored` counts by reason; `pending` is the reason of a post that no run has seen."""
    groups = reader.post_summary()
    reason = pl.when(pl.col("model").is_null()).then(pl.lit("pending")).otherwise("unscored")
    unscored = groups.group_by(reason=reason).agg(pl.sum("posts")).drop_nulls().sort("reason")
    return {
        "posts": groups["posts"].sum(),
        "reposts": groups.filter(kind="repost")["posts"].sum(),
        "scored": groups.filter(reason.is_null())["posts"].sum(),
        "unscored": dict(unscored.rows()),
        "first_post": groups["earliest"].min(),
        "last_post": groups["latest"].max(),
    }


def status(store: Store) -> dict[str, Any]:
    with store.reading() as reader:
        run = last_run(reader)
        return {
            "store": store.kind,
            "location": store.location,
            "format": FORMAT,
            "users": reader.count("User"),
            **post_counts(reader),
            "edges": {kind: reader.count(relationship) for kind, relationship in RELATIONSHIPS.items()},
            "states": reader.count("State"),
            "up_to_date": bool(run and run.status == COMPLETED and not reader.count("Change")),
            "last_run": run and {name: value for name, value in vars(run).items() if name != "parameters"},
        }
