"""Tweets as the tables of twarc-csv and 4CAT."""

import json
import re

from graphsvc.readers import twitter
from graphsvc.readers.collector import Collector, Json, Link, Person, unescape
from graphsvc.readers.columns import Shape
from graphsvc.readers.reasons import Reason
from graphsvc.readers.twitter import X

_TWARC_OPTIONAL = """lang labels entities.mentions edit_history_tweet_ids note_tweet.text referenced_tweets
    referenced_tweets.replied_to.id in_reply_to_user_id in_reply_to_username
    referenced_tweets.retweeted.id retweeted_user_id retweeted_username
    referenced_tweets.quoted.id quoted_user_id quoted_username"""
_FOURCAT_OPTIONAL = """unix_timestamp language_guess labels mentions promoted retweeted_user
    is_quote_tweet quote_author quoted_user is_reply replied_author replied_user"""

TWARC = Shape(
    "twarc-csv",
    ("id", "author_id", "created_at", "text", "author.username", "conversation_id"),
    _TWARC_OPTIONAL.split(),
    exact=True,
    time="created_at",
    ids=(
        "id",
        "author_id",
        "in_reply_to_user_id",
        "retweeted_user_id",
        "quoted_user_id",
        "referenced_tweets.replied_to.id",
        "referenced_tweets.retweeted.id",
    ),
)
FOURCAT = Shape(
    "4CAT",
    ("id", "thread_id", "timestamp", "body", "author", "author_id", "is_retweet"),
    _FOURCAT_OPTIONAL.split(),
    exact=True,
    time="unix_timestamp timestamp",
    ids=("id", "author_id"),
)


def twarc_row(out: Collector, row: Json) -> None:
    if (row["id"] or "").startswith('"'):  # written with --json-encode-text
        row = {k: json.loads(v) if str(v).startswith('"') and k != "raw" else v for k, v in row.items()}
        row["when"] = row["created_at"]
    text = row.get("note_tweet.text") or row["text"] or ""
    text = unescape(text.replace("\\n", "\n"))
    # A list of "@name", or in older versions of objects with a "username".
    listed = row.get("entities.mentions") or ""
    handles = re.findall(r'"username": "(\w+)"' if "{" in listed else r"\w+", listed)
    mentions = [Person(None, handle) for handle in handles]
    # Early versions keep references as JSON, with the fields of each in any order.
    older = {
        kind[1]: id[1]
        for entry in re.findall(r'\{"[^{}]*', row.get("referenced_tweets") or "")
        if (kind := re.search(r'"type": "(\w+)"', entry)) and (id := re.search(r'"id": "(\d+)"', entry))
    }

    def link(kind: str, prefix: str) -> Link | None:
        id = row.get(f"referenced_tweets.{kind}.id") or older.get(kind)
        author = Person(row.get(f"{prefix}_user_id"), row.get(f"{prefix}_username"))
        return Link(id, author) if id or author.id else None

    repost, reply = link("retweeted", "retweeted"), link("replied_to", "in_reply_to")
    shown, rest = twitter.text_retweet(text, mentions)
    if shown and not (repost and repost.author.id):
        repost, text = Link(repost and repost.id, shown.author), rest
    elif shown and repost and (repost.author.handle or "").lower() in ("", str(shown.author.handle).lower()):
        text = rest
    if reply and not reply.author.handle and (text or "").startswith("@") and mentions:
        # The first mention is the addressee, who has an edge already, unless this is a reply to oneself.
        mentions = mentions[reply.author.id != row["author_id"] :]
    author = Person(row["author_id"], row["author.username"])
    quote = link("quoted", "quoted")
    out.post(
        X, row["id"], author, row["when"], text, row.get("lang"),
        repost=repost, reply=reply, quote=quote, mentions=mentions,
    )  # fmt: skip
    if not repost:
        twitter.supersede(out, row["id"], re.findall(r"\d+", row.get("edit_history_tweet_ids") or ""))


def fourcat_row(out: Collector, row: Json) -> None:
    def link(flag: str, *columns: str) -> Link | None:
        handle = next(filter(None, map(row.get, columns)), None)
        return Link(None, Person(None, handle)) if _yes(row.get(flag)) else None

    text, repost = unescape(row["body"]), link("is_retweet", "retweeted_user")
    if repost:
        shown, text = twitter.text_retweet(text, ())
        repost = repost if repost.author.handle else shown or repost
    out.post(
        X,
        row["id"],
        Person(row["author_id"], row["author"]),
        row["when"],
        text,
        row.get("language_guess"),
        repost=repost,
        reply=link("is_reply", "replied_author", "replied_user"),
        quote=link("is_quote_tweet", "quote_author", "quoted_user"),
        mentions=[Person(None, handle) for handle in re.findall(r"\w+", row.get("mentions") or "")],
        withhold=Reason.ADVERTISEMENT if _yes(row.get("promoted")) else None,
    )


def _yes(cell: str | None) -> bool:
    return (cell or "").lower() in ("yes", "true", "1")
