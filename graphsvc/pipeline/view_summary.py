"""What the dashboard can show at once on any graph: counts, the timeline, topics and pages."""

from typing import Any

import polars as pl

from graphsvc.errors import NotFoundError
from graphsvc.pipeline.network import stored_clock
from graphsvc.pipeline.pages import pages
from graphsvc.pipeline.queries import run_named
from graphsvc.pipeline.shares import mean_shares
from graphsvc.pipeline.status import status
from graphsvc.pipeline.topics import standing_out, topics
from graphsvc.pipeline.view_steps import step_times, step_width
from graphsvc.store import Reader, Store
from graphsvc.vocabulary import EMOTIONS

POINTS = 400
TOPICS = 6  # for each emotion
PAGES = 200


def summary(store: Store) -> dict[str, Any]:
    """A report is passed on, so this does not say where the graph is."""
    counts = status(store)
    run = counts.pop("last_run")
    del counts["location"]
    with store.reading() as reader:
        return {
            **counts,
            "run": run and {name: run[name] for name in ("status", "method", "converged")},
            "generated": bool(reader.note("demo")),
            "timeline": timeline(reader),
            "topics": _topics(topics(store)),
            "pages": pages(store, limit=PAGES),
        }


def timeline(reader: Reader) -> dict[str, Any] | None:
    """The network's mean shares, in which every State counts once. None without States."""
    try:
        clock = stored_clock(reader)
    except NotFoundError:
        return None
    moods = run_named(reader, "network_mood", {}).rows
    if moods.is_empty():
        return None
    moods = moods.select("posts", *EMOTIONS, states="users", interval=clock.index(pl.col("start")))
    width = step_width(moods["interval"], POINTS)
    points = (
        moods.group_by(step=pl.col("interval") // width)
        .agg(mean_shares("states").round(4), pl.col("states", "posts").sum().cast(pl.Int64))
        .with_columns(**step_times(clock, width))
        .sort("step")
    )
    usual = moods.select(mean_shares("states")).row(0, named=True)
    return {"interval": clock.length, "zone": clock.zone, "width": width, "usual": usual, "points": points}


def _topics(found: pl.DataFrame) -> dict[str, Any] | None:
    """For each emotion, the topics that hold much more of it than the others do."""
    if found.is_empty():
        return None
    shown = found.select("id", "words", "posts", *EMOTIONS)
    usual, above = standing_out(shown, TOPICS)
    return {"found": found.height, "usual": usual, "above": above, "largest": shown.head(TOPICS)}
