"""The archive that X gives a user: JSON in .js files, which lean on one another."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from graphsvc.errors import InputError
from graphsvc.readers import jsonstream, twitter
from graphsvc.readers.collector import SECOND, Collector, Json, Person, dig, instant
from graphsvc.readers.files import File
from graphsvc.readers.reasons import Reason
from graphsvc.readers.twitter import X

# What a cut tweet has that its note lacks: the handles it replies to, and links, which a note may spell out.
NOT_COMPARED = re.compile(r"^(@\w+\s+)+|https?://\S+|…|\s")


class Archive:
    """Reads one file of an archive. `section` is the name that the file assigns its array to."""

    def __init__(self, file: File, section: str) -> None:
        self.file, self.section = file, section
        self.unknown_owner: Person | None = None

    def handler(self) -> Callable[[Collector, Json], None] | None:
        if self.section in ("tweet", "tweets", "community_tweet"):
            return self.tweet
        if self.section in ("following", "follower"):
            return self.follow
        if re.fullmatch("deleted_tweet(s|_headers)?", self.section):
            return _deleted
        if re.fullmatch("direct_messages?(_group)?|twitter_circle_tweet", self.section):
            return _private
        if self.section in ("account", "note_tweet"):
            return _read_with_tweets
        return None

    def beside(self, pattern: str) -> Iterator[Json]:
        for file in self.file.siblings():
            if re.fullmatch(rf"{pattern}(-part\d+)?\.js(\.\w+)?", file.basename):
                with file.open() as stream:
                    yield from (r.value for r in jsonstream.Records(stream) if isinstance(r.value, dict))

    @cached_property
    def owner(self) -> Person | None:
        return next((owner for owner in map(_account, self.beside("account")) if owner.id), None)

    @cached_property
    def notes(self) -> dict[int, list[Json]]:
        """Long posts, by the second in which they were written: their ids are not their tweets'."""
        notes = defaultdict(list)
        for entry in self.beside("note[-_]tweets?"):
            note = entry.get("noteTweet", entry)
            if (time := instant(dig(note, "createdAt"))) and isinstance(dig(note, "core", "text"), str):
                notes[time // SECOND].append(note["core"])
        return dict(notes)

    def note(self, tweet: Json) -> Json | None:
        second = (instant(tweet.get("created_at")) or 0) // SECOND
        near = [note for at in (second, second - 1, second + 1) for note in self.notes.get(at, ())]
        start = NOT_COMPARED.sub("", html.unescape(tweet.get("full_text") or "")) if near else ""
        if len(start) < 20:
            return None
        return next(
            (n for n in near if NOT_COMPARED.sub("", html.unescape(n["text"])).startswith(start)), None
        )

    def tweet(self, out: Collector, entry: Json) -> None:
        tweet = entry.get("tweet", entry)
        # Without account.js the author has no id, and must not be taken for another archive's.
        self.unknown_owner = self.unknown_owner or Person(f"author-of-{tweet.get('id_str') or tweet['id']}")
        owner = self.owner or self.unknown_owner
        tweet["user"] = {"id_str": owner.id, "screen_name": owner.handle}
        if note := self.note(tweet):
            mentions = list(dig(tweet, "entities", "user_mentions") or ())
            mentions += [{"screen_name": who.handle} for who in twitter.text_mentions(note["text"])]
            tweet["extended_tweet"] = {"full_text": note["text"], "entities": {"user_mentions": mentions}}
        info = tweet.get("edit_info") or {}
        versions = dig(info.get("initial") or dig(info, "edit", "editControlInitial"), "editTweetIds")
        tweet["edit_history"] = {"edit_tweet_ids": versions}
        # An archive does not mark quotes: they end in a link to the post.
        for link in (dig(tweet, "entities", "urls") or ())[-1:]:
            if re.match(
                r"https://(\w+\.)?(twitter|x)\.com/(?!i/)\w+/status/\d+", link.get("expanded_url") or ""
            ):
                tweet |= {
                    "is_quote_status": True,
                    "quoted_status_permalink": {"expanded": link["expanded_url"]},
                }
        twitter.v1(out, tweet)

    def follow(self, out: Collector, entry: Json) -> None:
        if not self.owner:
            raise InputError(
                f"{self.file.name} does not say whose list it is. Put the archive's account.js beside it."
            )
        ends = self.owner, Person(entry.get(self.section, entry)["accountId"])
        out.follow(X, *(ends if self.section == "following" else ends[::-1]))


def _account(entry: Json) -> Person:
    return Person(dig(entry, "account", "accountId"), dig(entry, "account", "username"))


def _read_with_tweets(out: Collector, entry: Json) -> None:
    out.user(X, _account(entry), None)


def _deleted(out: Collector, entry: Json) -> None:
    tweet = entry.get("tweet", entry)
    out.delete(X, tweet.get("id_str") or tweet.get("tweet_id") or tweet.get("id"))


def _private(out: Collector, entry: Json) -> None:
    for _ in dig(entry, "dmConversation", "messages") or [entry]:
        out.skip(Reason.PRIVATE)
