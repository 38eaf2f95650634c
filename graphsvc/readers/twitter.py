"""Twitter and X: API v1.1, deletion notices, and the web client's objects that Zeeschuimer and 4CAT save."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from graphsvc.readers.collector import Collector, Json, Link, Person, dig, unescape
from graphsvc.readers.reasons import Reason

X = "twitter"
RETWEET = re.compile(r"RT @(\w+):? ?")
MENTION = re.compile(r"(?<![\w@])@(\w{1,20})", re.ASCII)
# Notices that a stream sends between tweets.
NOTICES = {"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "errors"}


def handler(record: Json) -> Callable[[Collector, Json], None] | None:
    if "legacy" in record:
        return web if dig(record, "legacy", "full_text") is not None else None
    if "text" in record or "full_text" in record:
        user = record.get("user")
        described = isinstance(user, dict) and ("id_str" in user or "screen_name" in user)
        return v1 if described and "created_at" in record else None
    if dig(record, "delete", "status") or (record.get("action") == "delete" and "id" in record):
        return compliance
    if dig(record, "user_delete", "id") or dig(record, "data", "user_delete"):
        return account_deleted
    if data := record.get("data"):
        return compliance if dig(data, "tweet_edit") or dig(data, "delete", "tweet") else None
    no_results = "__twarc" in record or dig(record, "meta", "result_count") == 0
    if no_results or (len(record) <= 2 and not NOTICES.isdisjoint(record)):
        return notice
    return None


def notice(out: Collector, record: Json) -> None:
    out.skip(Reason.NOT_A_POST)


def account_deleted(out: Collector, record: Json) -> None:
    out.skip(Reason.ACCOUNT_DELETED)


def person(id: Any, handle: str | None = None) -> Person:
    """An archive gives -1 as the id of an account that is gone."""
    return Person(None if id in ("-1", -1, "0", 0, "") else id, handle)


def text_retweet(text: str | None, mentions: Iterable[Person]) -> tuple[Link | None, str | None]:
    """A retweet that shows only as `RT @name: `, and the text after that."""
    if not (match := RETWEET.match(text or "")):
        return None, text
    known = (p for p in mentions if p.handle and p.handle.lower() == match[1].lower())
    return Link(None, next(known, Person(None, match[1]))), match.string[match.end() :]


def text_mentions(text: str | None) -> list[Person]:
    return [Person(None, handle) for handle in MENTION.findall(text or "")]


def supersede(out: Collector, id: Any, versions: Iterable[Any] | None) -> None:
    """Ids grow with time, so the smaller ones are the earlier versions."""
    for version in versions or ():
        if version != id and int(version) < int(id):
            out.delete(X, version)


def _id(record: Json, name: str = "id") -> Any:
    """The number may be rounded. So may the text, if pandas has made a number of it."""
    text = record.get(f"{name}_str")
    return text if text and isinstance(text, str) else record.get(name) or text


def _v1_user(user: Json) -> Person:
    return person(_id(user), user.get("screen_name"))


def _v1_text(tweet: Json) -> str | None:
    return unescape(dig(tweet, "extended_tweet", "full_text") or tweet.get("full_text") or tweet.get("text"))


def v1(out: Collector, tweet: Json, withhold: Reason | None = None) -> None:
    text = _v1_text(tweet)
    entities = dig(tweet, "extended_tweet", "entities") or tweet.get("entities")
    mentions = [_v1_user(user) for user in entities.get("user_mentions") or ()] if entities else None
    if mentions is None:
        mentions = text_mentions(text)
    repost = reply = quote = None
    if original := tweet.get("retweeted_status"):
        repost, text = Link(_id(original), _v1_user(original.get("user") or {})), _v1_text(original)
    else:
        repost, text = text_retweet(text, mentions)
    parent = _id(tweet, "in_reply_to_status_id")
    addressee = person(_id(tweet, "in_reply_to_user_id"), tweet.get("in_reply_to_screen_name"))
    if parent or any(addressee):
        reply = Link(parent, addressee)
    if quoted := tweet.get("quoted_status"):
        quote = Link(_id(quoted), _v1_user(quoted.get("user") or {}))
    elif tweet.get("is_quote_status"):
        link = re.search(r"\.com/(\w+)/status/", dig(tweet, "quoted_status_permalink", "expanded") or "")
        quote = Link(None, Person(None, link[1] if link else None))
    id = _id(tweet)
    out.post(
        X,
        id,
        _v1_user(tweet["user"]),
        tweet.get("created_at"),
        text,
        tweet.get("lang"),
        repost=repost,
        reply=reply,
        quote=quote,
        mentions=mentions,
        withhold=withhold,
    )
    if not repost:
        supersede(out, id, dig(tweet, "edit_history", "edit_tweet_ids"))


def web(out: Collector, result: Json) -> None:
    advertisement = result.get("promoted") or result.get("promotedMetadata")
    v1(out, _as_v1(result), Reason.ADVERTISEMENT if advertisement else None)


def _as_v1(result: Json, embedded: bool = False) -> Json:
    """The web client's object holds a v1.1 tweet, with its user, long text and originals kept beside it."""
    result = result.get("tweet") or result
    tweet = dict(result.get("legacy") or {})
    user = dig(result, "core", "user_results", "result") or dig(result, "core", "user_result", "result") or {}
    older = result.get("user") or {}  # Zeeschuimer's captures of the search page until 2023
    user = user or {"rest_id": older.get("id_str"), "legacy": older}
    tweet["id_str"] = result.get("rest_id") or tweet.get("id_str")
    tweet["user"] = {
        "id_str": tweet.get("user_id_str") or user.get("rest_id"),
        "screen_name": dig(user, "core", "screen_name") or dig(user, "legacy", "screen_name"),
    }
    if note := dig(result, "note_tweet", "note_tweet_results", "result"):
        # A note has the mentions of its own text, but not those that a reply starts with.
        both = (dig(tweet, "entities", "user_mentions"), dig(note, "entity_set", "user_mentions"))
        entities = {"user_mentions": [user for users in both for user in users or ()]}
        tweet["extended_tweet"] = {"full_text": note.get("text"), "entities": entities}
    if not embedded:
        for name, holder in (("retweeted_status", tweet), ("quoted_status", result)):
            original = dig(holder, f"{name}_result", "result")
            if original and ("legacy" in original or "tweet" in original):
                tweet[name] = _as_v1(original, embedded=True)
        control = result.get("edit_control") or {}
        tweet["edit_history"] = control.get("edit_control_initial") or control
    return tweet


def compliance(out: Collector, record: Json) -> None:
    if edit := dig(record, "data", "tweet_edit"):
        supersede(out, edit["tweet"]["id"], edit["edit_tweet_ids"])
    else:
        out.delete(
            X, _id(dig(record, "delete", "status") or dig(record, "data", "delete", "tweet") or record)
        )
