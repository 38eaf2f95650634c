"""Reddit: Pushshift and Arctic Shift dumps, and the API's listings. Names never change, so they are ids."""

import re
from collections.abc import Callable
from typing import Any

from graphsvc.readers.collector import Collector, Json, Link, Person, dig, unescape
from graphsvc.readers.columns import Shape
from graphsvc.readers.reasons import Reason

REDDIT = "reddit"
GONE = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]")
MENTION = re.compile(r"(?<![\w/.-])/?u/([\w\\-]{3,40})", re.ASCII)

_COLUMNS = ("id", "author", "created_utc", "subreddit")
COMMENTS = Shape(
    "Reddit comments", (*_COLUMNS, "body", "parent_id"), ("labels", "edited"), True, "created_utc"
)
SUBMISSIONS = Shape(
    "Reddit submissions",
    (*_COLUMNS, "title", "selftext"),
    ("labels", "edited", "crosspost_parent"),
    True,
    "created_utc",
)


def handler(record: Json) -> Callable[[Collector, Json], None] | None:
    if "created_utc" in record and "author" in record and ("body" in record or "title" in record):
        marks = ("subreddit", "subreddit_id", "parent_id", "link_id", "selftext", "permalink", "was_comment")
        return post if any(mark in record for mark in marks) else None
    return None


def _author(item: Json) -> Person | None:
    name = item.get("author")
    return None if not name or name in GONE else Person(name, name)


def _text(item: Json) -> str | None:
    parts = (item.get(name) for name in ("title", "selftext", "body"))
    return unescape("\n\n".join(part for part in parts if part and part not in GONE))


def _name(id: Any, prefix: str) -> str | None:
    return id if not id or re.match(r"t\d_", id) else f"{prefix}_{id}"


def _parent(comment: Json) -> str | None:
    """Some months of the dumps give the parent as a decimal number, or leave it out at the top level."""
    parent, submission = comment.get("parent_id"), _name(comment.get("link_id"), "t3")
    if isinstance(parent, int):
        digits = ""
        while parent > 0:
            parent, digit = divmod(parent, 36)
            digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
        parent = digits
    return submission if not parent or f"t3_{parent}" == submission else _name(parent, "t1")


def post(out: Collector, item: Json) -> None:
    comment, text = "body" in item, _text(item)
    time = item.get("when") or item["created_utc"]
    repost = withhold = None
    if crossposted := item.get("crosspost_parent"):
        original = (item.get("crosspost_parent_list") or [{}])[0]
        repost, text = Link(crossposted, _author(original) or Person()), _text(original) or text
    if item.get("promoted") or item.get("is_created_from_ads_ui"):
        withhold = Reason.ADVERTISEMENT
    elif "was_comment" in item:
        withhold = Reason.PRIVATE
    edited = item.get("edited")
    if (item.get("body") or item.get("selftext")) in GONE:
        # Nothing comes after a removal, so this version wins over any that still has the text.
        edited = "2100-01-01"
    names = MENTION.findall(text) if text and "u/" in text else ()
    out.post(
        REDDIT,
        _name(item.get("id"), "t1" if comment else "t3"),
        _author(item),
        time,
        text,
        repost=repost,
        reply=Link(_parent(item)) if comment else None,
        mentions=[Person(None, name.replace("\\", "")) for name in names],
        edited=edited,
        withhold=withhold,
    )
    for child in dig(item, "replies", "data", "children") or ():
        if child["kind"] == "t1":
            out.guarded(post, child["data"])
