"""Mastodon: the API's statuses, and an ActivityPub outbox.

Numeric ids belong to one server. So a post goes by its URI, and a person by name@host, which never changes.
"""

import html
import json
import re
from collections.abc import Callable
from typing import Any

from graphsvc.readers.collector import Collector, Json, Link, Person, dig
from graphsvc.readers.reasons import Reason

MASTODON = "mastodon"
PUBLIC = {"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"}
ACTIVITIES = ("Create", "Update", "Announce", "Delete", "Follow", "Undo", "Like")
HOST = re.compile(r"https?://([^/]+)")
NAMED = re.compile(r"https?://([^/]+)/(?:@|users/|u/|profile/)([^/@]+)(?:/|$)")
# Newer servers number their actors.
NUMBERED = re.compile(r"https?://([^/]+/ap/users/\d+)")


def handler(record: Json) -> Callable[[Collector, Json], None] | None:
    if (
        "account" in record
        and "uri" in record
        and "content" in record
        and isinstance(record["account"], dict)
    ):
        return status
    if "actor" in record and "object" in record and record.get("type") in ACTIVITIES:
        return activity
    if "payload" in record and record.get("event") in ("update", "status.update", "delete"):
        return streamed
    return None


def plain_text(content: str | None, warning: str | None = None) -> str:
    """The content warning is the first thing that a reader sees, so it leads the text."""
    text = re.sub(r'<p class="quote-inline">.{0,2000}?</p>', "", content or "")
    text = re.sub(r"</(p|blockquote|h\d|pre)>\s*", "\n\n", text)
    text = re.sub(r"<br ?/?>\n?|</li>", "\n", text)
    text = html.unescape(re.sub(r"<[^<>]*>", "", text)).strip()
    return f"{warning}\n\n{text}".strip() if warning else text


def _person(name: str, url: str) -> Person:
    host = HOST.match(url)
    address = f"{name}@{host[1]}" if host else ""
    return Person(address.lower(), address)


def _account(out: Collector, account: Json) -> Person:
    person = _person(account.get("username") or account["acct"].split("@")[0], account["url"])
    if numbered := NUMBERED.match(account.get("uri") or ""):
        out.user(MASTODON, person, None, alias=f"{MASTODON}:@{numbered[1].lower()}")
    return person


def status(out: Collector, status: Json) -> None:
    private = status.get("visibility") in ("direct", "private")
    account = status["account"]
    author = _person(account["username"], account["url"]) if private else _account(out, account)
    original = status.get("reblog")
    shown = original or status
    mentions = {str(m.get("id")): _account(out, m) for m in status.get("mentions") or ()}
    reply = quote = None
    if parent := status.get("in_reply_to_id"):
        addressee = str(status.get("in_reply_to_account_id"))
        uri = None
        # Only a post of the server that answered has its number in its URI.
        if addressee == str(account.get("id")) and status["uri"].endswith(f"/statuses/{status.get('id')}"):
            uri = f"{status['uri'].rpartition('/')[0]}/{parent}"
        reply = Link(uri, mentions.get(addressee, Person()))
    if quoted := status.get("quote"):
        quoted = quoted.get("quoted_status") or quoted
        quote = Link(None, _account(out, quoted["account"]) if "account" in quoted else Person())
    out.post(
        MASTODON,
        status["uri"],
        author,
        status.get("created_at"),
        plain_text(shown.get("content"), shown.get("spoiler_text")),
        shown.get("language"),
        repost=Link(original["uri"], _account(out, original["account"])) if original else None,
        reply=reply,
        quote=quote,
        mentions=mentions.values(),
        edited=status.get("edited_at"),
        withhold=Reason.PRIVATE if private else None,
    )


def streamed(out: Collector, event: Json) -> None:
    """A delete gives only the server's number for the post, which must have been seen in the same file."""
    payload = event["payload"]
    if event["event"] != "delete":
        payload = json.loads(payload) if isinstance(payload, str) else payload
        status(out, payload)
        out.remember(("uri", str(payload["id"])), payload["uri"])
    elif uri := out.memory.get(("uri", str(payload))):
        out.delete(MASTODON, uri)
    else:
        out.skip(Reason.NOT_A_POST)


def learn_name(out: Collector, activity: Json) -> None:
    """A numbered actor's name shows only in the web address of their posts."""
    actor = NUMBERED.match(str(activity.get("actor")))
    if (
        actor
        and (page := NAMED.match(str(dig(activity, "object", "url"))))
        and activity.get("type") == "Create"
    ):
        out.remember(actor[1], _person(page[2], page[0]))
        out.user(MASTODON, _person(page[2], page[0]), None, alias=f"{MASTODON}:@{actor[1].lower()}")


def _actor(out: Collector, url: Any) -> Person:
    """From the address of a person, or of one of their posts."""
    if not isinstance(url, str):
        return Person()
    if numbered := NUMBERED.match(url):
        known: Person = out.memory.get(numbered[1], Person(None, numbered[1]))
        return known
    named = NAMED.match(url)
    return _person(named[2], url) if named else Person()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def activity(out: Collector, activity: Json) -> None:
    learn_name(out, activity)
    kind, note = activity["type"], activity["object"]
    actor = _actor(out, activity["actor"])
    actor = actor if any(actor) else Person(activity["actor"].partition("://")[2])
    uri = note.get("id") if isinstance(note, dict) else note
    if kind == "Delete" and uri == activity["actor"]:
        return out.skip(Reason.ACCOUNT_DELETED)
    if kind in ("Delete", "Undo"):
        return out.delete(MASTODON, uri)
    if kind == "Follow":
        return out.follow(MASTODON, actor, _actor(out, uri), activity.get("published"), activity.get("id"))
    if kind == "Like":
        return out.skip(Reason.NOT_A_POST)
    note = note if isinstance(note, dict) else {}
    addressed = activity if "to" in activity or kind == "Announce" else note
    audience = _listed(addressed.get("to")) + _listed(addressed.get("cc"))
    withhold = Reason.PRIVATE if PUBLIC.isdisjoint(audience) else None
    text = plain_text(note.get("content"), html.unescape(note.get("summary") or ""))
    lang = next(iter(note.get("contentMap") or ()), None)
    if kind == "Announce":
        # Where the address does not name the author, they are the one who was sent a copy.
        copied = (to for to in _listed(activity.get("cc")) if to not in PUBLIC and "/followers" not in to)
        author = _actor(out, note.get("attributedTo") or uri)
        original = Link(uri, author if any(author) else _actor(out, next(copied, None)))
        time = activity.get("published")
        return out.post(MASTODON, activity["id"], actor, time, text, lang, repost=original, withhold=withhold)
    tags = [tag for tag in _listed(note.get("tag")) if tag.get("type") == "Mention" and tag.get("name")]
    mentions = {tag["href"]: _person(tag["name"].lstrip("@").split("@")[0], tag["href"]) for tag in tags}
    reply = quote = None
    if parent := note.get("inReplyTo"):
        author = next(
            (p for href, p in mentions.items() if parent.startswith(f"{href}/")), _actor(out, parent)
        )
        host = parent.split("/")[:3]
        same_host = (person for href, person in mentions.items() if href.split("/")[:3] == host)
        reply = Link(parent, author if any(author) else next(same_host, author))
    if quoted := note.get("quote") or note.get("quoteUri") or note.get("quoteUrl"):
        quote = Link(None, _actor(out, quoted))
    out.post(
        MASTODON,
        uri,
        actor,
        note.get("published") or activity.get("published"),
        text,
        lang,
        reply=reply,
        quote=quote,
        mentions=mentions.values(),
        edited=note.get("updated"),
        withhold=withhold,
    )
