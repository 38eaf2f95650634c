"""Bluesky: Jetstream events, and the API's views of posts and feeds."""

from collections.abc import Callable
from typing import Any

from graphsvc.readers.collector import SECOND, Collector, Json, Link, Person, dig, instant
from graphsvc.readers.reasons import Reason

BLUESKY = "bluesky"
POST, REPOST, FOLLOW = "app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.graph.follow"
# Imports keep their posts' dates, but nothing was imported from before Twitter began.
EARLIEST = 1_142_899_200 * SECOND
CLOCK_SKEW = 600 * SECOND


def handler(record: Json) -> Callable[[Collector, Json], None] | None:
    if "did" in record and ("time_us" in record or "commit" in record or "seq" in record):
        return event
    if str(record.get("uri")).startswith("at://") and isinstance(
        record.get("record") or record.get("value"), dict
    ):
        return view
    if dig(record, "post", "record") and str(dig(record, "post", "uri")).startswith("at://"):
        return feed_item
    if dig(record, "subject", "did") and ("follows" in record or "followers" in record):
        return follows
    return None


def _moment(record: Json, name: str) -> Any:
    """`createdAt` or `indexedAt`. The Python client dumps its models in snake case."""
    return record.get(f"{name}At") or record.get(f"{name}_at")


def _time(claimed: Any, observed: Any) -> int | None:
    """A client sets `createdAt`, so one that cannot be true gives way to the server's time."""
    claimed, observed = instant(claimed), instant(observed)
    if claimed and (not observed or EARLIEST <= claimed <= observed + CLOCK_SKEW):
        return claimed
    return observed


def _person(profile: Json) -> Person:
    handle = profile.get("handle")
    return Person(profile.get("did"), None if handle == "handle.invalid" else handle)


def _link(uri: Any) -> Link | None:
    """A post's address holds its author. Feeds and lists are embedded the same way, but are not posts."""
    return Link(uri, Person(uri.split("/")[2])) if isinstance(uri, str) and f"/{POST}/" in uri else None


def _record(
    out: Collector, uri: str, author: Person, record: Json, observed: Any, edited: Any = None
) -> None:
    collection, time = uri.split("/")[3], _time(_moment(record, "created"), observed)
    if collection == FOLLOW:
        out.follow(BLUESKY, author, Person(record["subject"]), time, uri)
    elif collection == REPOST:
        out.post(BLUESKY, uri, author, time, None, repost=_link(record["subject"]["uri"]) or Link())
    elif collection == POST:
        embedded = dig(record, "embed", "record")
        features = (feature for facet in record.get("facets") or () for feature in facet["features"])
        out.post(
            BLUESKY,
            uri,
            author,
            time,
            record.get("text"),
            _language(record),
            reply=_link(dig(record, "reply", "parent", "uri")),
            quote=_link(dig(embedded, "uri") or dig(embedded, "record", "uri")),
            mentions=[Person(feature["did"]) for feature in features if feature.get("did")],
            edited=edited,
        )
    else:
        out.skip(Reason.NOT_A_POST)


def _language(record: Json) -> Any:
    languages = record.get("langs")
    return languages[0] if languages and isinstance(languages, list) else None


def event(out: Collector, event: Json) -> None:
    """Jetstream's second protocol has the commit's fields in the event itself."""
    did, observed = event["did"], event.get("time_us") or event.get("time")
    commit = event.get("commit") or (event if "rkey" in event else None)
    if handle := dig(event, "identity", "handle"):
        out.user(BLUESKY, _person({"did": did, "handle": handle}), instant(observed))
    if dig(event, "account", "status") == "deleted":
        return out.skip(Reason.ACCOUNT_DELETED)
    if not commit or commit["collection"] not in (POST, REPOST, FOLLOW):
        return out.skip(Reason.NOT_A_POST)
    uri = f"at://{did}/{commit['collection']}/{commit['rkey']}"
    # The earliest events had "type": "c", "u" or "d".
    operation = (commit.get("operation") or commit["type"])[0]
    if operation == "d":
        out.delete(BLUESKY, uri)
    else:
        _record(out, uri, Person(did), commit["record"], observed, observed if operation == "u" else None)


def view(out: Collector, post: Json) -> None:
    uri, observed = post["uri"], _moment(post, "indexed")
    author = _person(post.get("author") or {"did": uri.split("/")[2]})
    _record(out, uri, author, post.get("record") or post["value"], observed)
    embedded = dig(post, "embed", "record")
    if quoted := dig(embedded, "author") or dig(embedded, "record", "author"):
        out.user(BLUESKY, _person(quoted), instant(observed))


def feed_item(out: Collector, item: Json) -> None:
    """Also a node of a thread, whose parent and replies are posts in their own right."""
    post, reason = item["post"], item.get("reason")
    if reason and reason.get("by"):
        by = _person(reason["by"])
        # Older views do not give the repost's own address.
        uri = reason.get("uri") or f"at://{by.id}/{REPOST}/{post['uri'].removeprefix('at://')}"
        original, record = Link(post["uri"], _person(post["author"])), post["record"]
        out.post(
            BLUESKY,
            uri,
            by,
            _moment(reason, "indexed"),
            record.get("text"),
            _language(record),
            repost=original,
        )
        return
    view(out, post)
    if parent := dig(item, "reply", "parent", "author"):
        out.user(BLUESKY, _person(parent), instant(_moment(post, "indexed")))
    for node in [item.get("parent"), *(item.get("replies") or ())]:
        if dig(node, "post"):
            out.guarded(feed_item, node)


def follows(out: Collector, page: Json) -> None:
    subject = _person(page["subject"])
    for profile in page.get("follows") or ():
        out.follow(BLUESKY, subject, _person(profile))
    for profile in page.get("followers") or ():
        out.follow(BLUESKY, _person(profile), subject)
