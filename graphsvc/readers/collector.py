"""Gathers a platform's records into batches. What all platforms have in common is decided here."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import limits, values
from graphsvc.readers.batch import DELETED, EDGES, POSTS, SKIPPED, TIME, USERS, WITHHELD, Batch
from graphsvc.readers.reasons import Reason, Skip, skip
from graphsvc.readers.times import MONTHS

Json = dict[str, Any]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
SECOND = 1_000_000
TWITTER_TIME = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
MONTH_NUMBERS = {name.title(): f"{number:02}" for number, name in enumerate(MONTHS, 1)}


class Person(NamedTuple):
    """Someone known by a platform's id, by handle, or both."""

    id: Any = None
    handle: str | None = None


class Link(NamedTuple):
    """A post that another one answers, repeats or quotes. Either part may be unknown."""

    id: Any = None
    author: Person = Person()


class BadRecord(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def instant(value: Any) -> int | None:
    """Microseconds since 1970, from the spellings that platforms' JSON uses. None if unreadable."""
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            if match := TWITTER_TIME.fullmatch(value):
                month, day, clock, zone, year = match.groups()
                value = f"{year}-{MONTH_NUMBERS[month]}-{day}T{clock}{zone}"
            time = datetime.fromisoformat(value)
            micros = ((time if time.tzinfo else time.replace(tzinfo=UTC)) - EPOCH) // MICROSECOND
        else:
            number = float(value)
            micros = round(number * (SECOND if number < 1e11 else 1000 if number < 1e14 else 1))
    except ValueError, TypeError, KeyError, OverflowError:
        return None
    return micros if 1e14 < micros < 7e15 else None


def dig(value: Any, *keys: str) -> Any:
    """The value under these keys, or None where one is absent."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def unescape(text: str | None) -> str | None:
    if text and "&" in text:
        for escape, char in values.ESCAPES.items():
            text = text.replace(escape, char)
    return text


def _key(platform: str, value: Any) -> str | None:
    """A float is no id: it has lost digits."""
    return f"{platform}:{value}" if type(value) in (str, int) and value != "" else None


class Collector:
    def __init__(self, file: str) -> None:
        self.file = file
        self.line = 0
        self.labels: str | None = None  # of the table row at hand
        self.memory: dict[Any, Any] = {}
        self._clear()

    def _clear(self) -> None:
        self._posts: list[tuple[Any, ...]] = []
        self._edges: list[tuple[Any, ...]] = []
        self._users: dict[tuple[str, str, str], int | None] = {}
        self._deleted: list[str] = []
        self._withheld: list[tuple[str | None, str | None, str]] = []
        self._skipped: list[Skip] = []
        self._chars = 0

    def guarded(self, handler: Callable[..., None], record: Any, *more: Any, raw: str | None = None) -> None:
        """Run `handler(self, record, *more)`. A record that it cannot make sense of is a skipped row."""
        try:
            handler(self, record, *more)
        except InputError:
            raise
        except BadRecord as bad:
            self.skip(bad.reason, raw or _dump(record))
        except AttributeError, LookupError, TypeError, ValueError, RecursionError:
            self.skip(Reason.UNKNOWN, raw or _dump(record))

    def skip(self, reason: Reason, raw: str = "") -> None:
        self._skipped.append(skip(self.line, reason, raw))
        self._chars += len(raw)

    def remember(self, key: Any, value: Any) -> None:
        """Keep a fact for later records of the file, within bounds."""
        if len(self.memory) >= limits.REMEMBERED:
            self.memory = dict(list(self.memory.items())[limits.REMEMBERED // 2 :])
        self.memory[key] = value

    def user(self, platform: str, person: Person, seen: int | None, alias: str | None = None) -> str | None:
        """Note a person's handle, and give their id. Someone known only by handle goes by their alias."""
        key = _key(platform, person.id)
        if not person.handle:
            return key
        alias = alias or f"{platform}:@{person.handle.lower()}"
        entry = (key or alias, person.handle, alias)
        if (seen or 0) >= (self._users.get(entry) or 0):
            self._users[entry] = seen
        return entry[0]

    def post(
        self,
        platform: str,
        id: Any,
        author: Person | None,
        time: Any,
        text: str | None,
        lang: str | None = None,
        *,
        repost: Link | None = None,
        reply: Link | None = None,
        quote: Link | None = None,
        mentions: Iterable[Person] = (),
        edited: Any = None,
        withhold: Reason | None = None,
    ) -> None:
        """`author` is None for a deleted account. A repost's mentions are not the reposter's."""
        key, when = _key(platform, id), instant(time)
        kind = "repost" if repost else "reply" if reply else "quote" if quote else "post"
        if withhold:
            self._withheld.append((key, author and _key(platform, author.id), kind))
            return self.skip(withhold)
        if not key or not when:
            raise BadRecord(Reason.BAD_TIME if key else Reason.NO_ID)
        if not (text is None or type(text) is str) or not (lang is None or type(lang) is str):
            raise BadRecord(Reason.UNKNOWN)
        user = self.user(platform, author, when) if author else None
        if author and not user:
            raise BadRecord(Reason.NO_USER)
        if repost:
            targets = [(repost.author, "retweet")]
        else:
            targets = [(link.author, type_) for link, type_ in ((reply, "reply"), (quote, "mention")) if link]
            targets += [(person, "mention") for person in mentions]
        edges, aliased = [], set[str]()
        named = {user, author and author.handle and f"{platform}:@{author.handle.lower()}"}
        for person, type_ in targets:
            alias = f"{platform}:@{person.handle.lower()}" if person.handle else None
            target = self.user(platform, person, when) if person.id else alias
            # Two ids are two people, even under one handle.
            if user and target and target not in named and not (person.id and alias in aliased):
                edges.append((user, target, not person.id, type_, when, key))
            named.update((target, alias))
            if not person.id:
                aliased.add(alias or "")
        parent = repost or reply
        reply_to = _key(platform, parent.id) if parent else None
        edit = instant(edited) if edited else None
        self._posts.append(
            (key, user, when, text or None, kind, lang, self.labels, reply_to, edit, self.line)
        )
        self._edges += edges
        self._chars += len(text or "")

    def follow(self, platform: str, source: Person, target: Person, time: Any = None, id: Any = None) -> None:
        when = instant(time)
        ends = self.user(platform, source, when), self.user(platform, target, when)
        if not all(ends):
            raise BadRecord(Reason.NO_USER)
        self._edges.append((*ends, not target.id, "follow", when, _key(platform, id)))

    def delete(self, platform: str, id: Any) -> None:
        if not (key := _key(platform, id)):
            raise BadRecord(Reason.NO_ID)
        self._deleted.append(key)

    @property
    def full(self) -> bool:
        rows = len(self._posts) + len(self._deleted) + len(self._skipped) + len(self._edges) // 4
        return rows + len(self._users) // 4 >= limits.BATCH_ROWS or self._chars >= limits.BATCH_CHARS

    def flush(self) -> Batch:
        posts = _frame(self._posts, POSTS | {"labels": pl.String()})
        edges = _frame(self._edges, {n: t for n, t in EDGES.items() if n not in ("weight", "derived")})
        batch = Batch(
            self.file,
            posts=posts.with_columns(
                values.each_distinct(posts["lang"], values.parse_languages),
                values.each_distinct(posts["labels"], values.parse_labels),
            ),
            users=_frame([(*entry, seen) for entry, seen in self._users.items()], USERS),
            edges=edges.with_columns(weight=1.0, derived=False).select(EDGES.names()),
            deleted=pl.DataFrame({"id": self._deleted}, DELETED),
            skipped=_frame(self._skipped, SKIPPED),
            withheld=_frame(self._withheld, WITHHELD),
        )
        self._clear()
        return batch


def _frame(rows: list[Any], schema: dict[str, pl.DataType]) -> pl.DataFrame:
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pl.DataFrame(
        [
            pl.Series(name, column, pl.Int64 if dtype == TIME else dtype).cast(dtype)
            for (name, dtype), column in zip(schema.items(), columns, strict=True)
        ]
    )


def _dump(record: Any) -> str:
    try:
        return msgspec.json.encode(record).decode()
    except ValueError, RecursionError:
        return ""
