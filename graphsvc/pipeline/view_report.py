"""Everything that the dashboard would ask a server for, within a size that suits one file."""

from collections.abc import Iterator
from typing import Any

from graphsvc.pipeline.findings import refresh_findings
from graphsvc.pipeline.runs import now
from graphsvc.pipeline.topics import topic_posts
from graphsvc.pipeline.view_network import kept_views
from graphsvc.pipeline.view_posts import strongest_posts, topic_quotes
from graphsvc.pipeline.view_reasons import latest_reasons
from graphsvc.pipeline.view_summary import summary
from graphsvc.pipeline.view_users import user_pages
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store
from graphsvc.vocabulary import EMOTIONS

USERS = 250
QUOTES = 2400  # behind the points of the timeline, all together


def report_data(store: Store, progress: Progress = silent) -> dict[str, Any]:
    """Findings that are missing or stale are worked out first, and kept."""
    shown = summary(store)
    data: dict[str, Any] = {"written": now(), "summary": shown}
    if shown["timeline"] is None:
        return data
    with store.reading() as reader:
        kept = kept_views(reader)
    if kept is None or kept["stale"]:
        refresh_findings(store, progress)

    progress("gathering the report", 0, None)
    with store.reading() as reader:
        findings, points = kept_views(reader), shown["timeline"]["points"]
        each = min(5, QUOTES // (points.height * len(EMOTIONS)))
        users = list(dict.fromkeys(_named_users(findings)))[:USERS] if findings else []
        return data | {
            "findings": findings,
            "posts": strongest_posts(reader, points["start"].to_list(), points["end"][-1], each),
            "users": user_pages(reader, users, points=100, neighbours=6, posts=3),
            "reasons": latest_reasons(reader, users),
            "topics": _topic_posts(store, reader, shown["topics"]) if shown["topics"] else {},
        }


def _named_users(findings: dict[str, Any]) -> Iterator[str]:
    """Those whom a reader is likeliest to look up come first."""
    lists = [*findings["ranked"].values(), *(burst["posts"] for burst in findings["bursts"]["bursts"])]
    for row in findings["contagion"]["emotions"]:
        if row["spreads"]:
            lists += [row["influential"], row["susceptible"]]
    for rows in [*lists, findings["network"]["people"]["nodes"]]:
        yield from (row["user"] for row in rows)


def _topic_posts(store: Store, reader: Reader, topics: dict[str, Any]) -> dict[str, Any]:
    """By emotion, which is empty for the largest topics, and then by topic."""
    return {
        emotion: {
            topic: topic_quotes(reader, topic_posts(store, topic, emotion or None, 4)) for topic in rows["id"]
        }
        for emotion, rows in {**topics["above"], "": topics["largest"]}.items()
    }
