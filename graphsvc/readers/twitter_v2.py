"""Twitter's API v2: pages of results, stream messages, and tweets as twarc flattens them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypedDict

import msgspec

from graphsvc.readers.collector import Collector, Json, Link, Person, dig, unescape
from graphsvc.readers.twitter import X, person, supersede, text_mentions, text_retweet

SNOWFLAKE_EPOCH_MS = 1_288_834_974_657


class _User(TypedDict, total=False):
    id: Any
    username: Any


class _Entities(TypedDict, total=False):
    mentions: list[_User]


class _Tweet(_User, total=False):
    """The fields that this module reads. They are a tenth of a tweet, and the parser passes over the rest."""

    type: Any
    author_id: Any
    author: _User
    created_at: Any
    text: Any
    note_tweet: Any
    lang: Any
    entities: _Entities
    referenced_tweets: list[_Tweet]
    in_reply_to_user_id: Any
    in_reply_to_user: _User
    edit_history_tweet_ids: Any


class _Includes(TypedDict, total=False):
    users: list[_User]
    tweets: list[_Tweet]


class _Line(_Tweet, total=False):
    data: list[_Tweet] | _Tweet
    includes: _Includes


_lean = msgspec.json.Decoder(_Line)


def decode(line: str) -> Any:
    """Parse a line of a v2 file: quickly if it holds tweets, and in full if it holds anything else."""
    with suppress(msgspec.ValidationError):
        record: Any = _lean.decode(line)
        if handler(record):
            return record
    return msgspec.json.decode(line)


def handler(record: Json) -> Callable[[Collector, Json], None] | None:
    if "text" in record:
        return from_tweet if _is_v2(record) else None
    data = record.get("data")
    first = data[0] if data and isinstance(data, list) else data
    if not isinstance(first, dict):
        return None
    if "text" in first and ("includes" in record or "matching_rules" in record or _is_v2(first)):
        return from_page
    return from_users if "username" in first and "__twarc" in record else None


def _is_v2(record: Json) -> bool:
    if "edit_history_tweet_ids" in record or "referenced_tweets" in record or "__twarc" in record:
        return True
    ids = record.get("id"), record.get("author_id")
    digits = all(isinstance(id, str) and id.isdigit() for id in ids)
    return digits and "created_at" in record and "labels" not in record and "label" not in record


def _named(who: Person, mentions: Iterable[Person]) -> Person:
    """Fill in a person's id or handle from a mention of them."""
    for other in mentions:
        if (who.id and other.id == who.id) or (not who.id and who.handle and other.handle == who.handle):
            return Person(other.id, who.handle or other.handle)
    return who


def from_page(out: Collector, page: Json) -> None:
    includes = page.get("includes") or {}
    handles = {user["id"]: user.get("username") for user in includes.get("users") or ()}
    originals = {tweet["id"]: tweet for tweet in includes.get("tweets") or ()}
    data = page["data"]
    for tweet in data if isinstance(data, list) else [data]:
        out.guarded(from_tweet, tweet, handles, originals)


def _text(tweet: Json) -> str | None:
    return unescape(dig(tweet, "note_tweet", "text") or tweet.get("text"))


def _author(tweet: Json, handles: Json) -> Person:
    id = tweet.get("author_id") or dig(tweet, "author", "id")
    return Person(id, handles.get(id) or dig(tweet, "author", "username") or tweet.get("username"))


def from_tweet(
    out: Collector, tweet: Json, handles: Json | None = None, originals: Json | None = None
) -> None:
    """A flattened tweet has inline what a page keeps in `includes`."""
    handles, originals = handles or {}, originals or {}
    id, text = tweet.get("id"), _text(tweet)
    found = (dig(tweet, "entities", "mentions") or []) + (
        dig(tweet, "note_tweet", "entities", "mentions") or []
    )
    mentions = [person(mention.get("id"), mention.get("username")) for mention in found]
    if "entities" not in tweet:
        mentions += text_mentions(text)
    repost = reply = quote = None
    if "referenced_tweets" not in tweet:
        repost, text = text_retweet(text, mentions)
    for reference in tweet.get("referenced_tweets") or ():
        original = originals.get(reference["id"], reference)
        link = Link(reference["id"], _author(original, handles))
        if reference["type"] in ("retweeted", "reposted"):
            shown, text = text_retweet(text, mentions)
            repost = Link(link.id, shown.author) if shown and not link.author.id else link
            text = _text(original) or text
        elif reference["type"] == "replied_to":
            reply = link
        elif reference["type"] == "quoted":
            quote = link
    if addressee := tweet.get("in_reply_to_user_id"):
        handle = handles.get(addressee) or dig(tweet, "in_reply_to_user", "username")
        reply = Link(reply.id if reply else None, _named(Person(addressee, handle), mentions))
    out.post(
        X,
        id,
        _author(tweet, handles),
        tweet.get("created_at") or _snowflake_time(id),
        text,
        tweet.get("lang"),
        repost=repost,
        reply=reply,
        quote=quote,
        mentions=mentions,
    )
    if not repost:
        supersede(out, id, tweet.get("edit_history_tweet_ids"))


def _snowflake_time(id: Any) -> int | None:
    """v2 gives `created_at` only on request, but ids since 2010 hold their time in milliseconds."""
    return (int(id) >> 22) + SNOWFLAKE_EPOCH_MS if id and int(id) > 1e15 else None


def from_users(out: Collector, page: Json) -> None:
    """Pages of `twarc2 followers` and `twarc2 following` name their subject only in the request."""
    request = re.search(r"/users/(\d+)/(followers|following)", page["__twarc"].get("url", ""))
    for user in page["data"] if isinstance(page["data"], list) else [page["data"]]:
        other = Person(user["id"], user["username"])
        if not request:
            out.user(X, other, None)
        elif request[2] == "followers":
            out.follow(X, other, Person(request[1]))
        else:
            out.follow(X, Person(request[1]), other)
