"""Which of a table's columns are which."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers.files import Unrecognised
from graphsvc.readers.reasons import Skip

# Names for our columns, best first. Letter case, spaces and punctuation do not count.
SYNONYMS = {
    "id": "id_str id tweet_id post_id status_id comment_id message_id uri",
    "user": """user user_id_str user_id author_id from_user_id account_id author_did username screen_name
        user_screen_name author_username author_handle handle author from_user account account_name
        author_name speaker sender poster""",
    "handle": """handle username screen_name user_screen_name author_username author_handle from_user
        author""",
    "time": """time created_at created_utc timestamp unix_timestamp timestamp_utc datetime tweet_created
        tweet_created_at tweet_time tweet_date tweet_timestamp post_date post_time posted_at posted
        published_at published created created_time date_created creation_date utc date""",
    "date": "date day",
    "text": """text full_text tweet_text post_text raw_content content body message tweet comment
        comment_text post utterance sentence selftext""",
    "reply_to": """reply_to reply_to_id in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id
        in_reply_to_id reply_to_status_id to_tweet_id in_reply_to parent_id parent""",
    "labels": "labels label emotions emotion",
    "lang": "lang language tweet_language language_code",
    "kind": "kind tweet_type post_type",
    "source": """source source_id source_user src from from_id from_user from_node_id follower follower_id
        node_1 id_1 user_1 vertex_1 numeric_id_1""",
    "target": """target target_id target_user dst dest destination to to_id to_user to_node_id followee
        followee_id followed followed_id following following_id node_2 id_2 user_2 vertex_2 numeric_id_2""",
    "type": "type edge_type relationship relation interaction kind",
    "weight": "weight count",
    "post_id": "post_id tweet_id status_id",
}


@dataclass(frozen=True, eq=False)
class Shape:
    """A kind of table. One that is `exact` is a tool's export, whose names are taken literally."""

    name: str
    required: Sequence[str]
    optional: Sequence[str] = ()
    exact: bool = False
    time: str = "time"  # the columns that may hold the time, best first
    ids: Sequence[str] = ()  # columns to check for rounding


POST_TABLE = Shape(
    "posts",
    ("id", "user", "time", "text"),
    ("reply_to", "labels", "lang", "handle", "kind", "date"),
    ids=("id", "user", "reply_to"),
)
EDGE_TABLE = Shape(
    "edges", ("source", "target"), ("type", "time", "weight", "post_id"), ids=("source", "target", "post_id")
)


@dataclass(frozen=True)
class Layout:
    shape: Shape
    header: Sequence[str]
    positions: dict[str, int]  # our name -> place in the header


@dataclass(frozen=True)
class Piece:
    """Rows of a table: String columns under our names, `line`, and `raw` where the file is text."""

    layout: Layout
    rows: pl.DataFrame
    skipped: list[Skip] = field(default_factory=list)


class MissingColumns(InputError):
    """The table looks like one that graphsvc reads, but lacks a column."""


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower()) or name.strip()


class Matcher:
    """Finds, among a table's first rows, the header of one of the given shapes."""

    def __init__(self, shapes: Sequence[Shape], mapping: Mapping[str, str] | None) -> None:
        self.mapping = {ours.strip().lower(): theirs for ours, theirs in (mapping or {}).items()}
        self.shapes = shapes
        self.keys = {
            name: [_key(other) for other in [*SYNONYMS.get(name, "").split(), name]]
            for shape in self.shapes
            for name in (*shape.required, *shape.optional)
        }
        known = {*SYNONYMS, *(n for s in shapes if not s.exact for n in (*s.required, *s.optional))}
        if unknown := sorted(self.mapping.keys() - known):
            raise InputError(
                f"--map takes OURS=THEIRS, and {unknown[0]!r} is not one of ours: {', '.join(sorted(known))}."
            )

    def claims(self, header: Iterable[str]) -> bool:
        """Whoever maps a post's columns to ones that a file has wants that file read as a plain table."""
        wanted = {_key(theirs) for ours, theirs in self.mapping.items() if ours in POST_TABLE.required}
        return bool(wanted) and wanted <= set(map(_key, header))

    def _positions(self, shape: Shape, header: Sequence[str]) -> dict[str, int]:
        if shape.exact and self.claims(header):
            return {}
        places = {_key(cell): place for place, cell in reversed(list(enumerate(header)))}
        found = {}
        for name in (*shape.required, *shape.optional):
            theirs = self.mapping.get(name)
            if shape.exact and name != "labels":
                theirs = name
            if theirs and theirs in header:
                found[name] = header.index(theirs)
            elif theirs != "":
                keys = self.keys[name] if theirs is None else [_key(theirs)]
                if present := [places[key] for key in keys if key in places]:
                    found[name] = present[0]
        return found

    def fits(self, header: Sequence[str]) -> bool:
        return any(self._positions(shape, header).keys() >= set(shape.required) for shape in self.shapes)

    def find(self, name: str, rows: Iterable[Sequence[str]]) -> tuple[int, Layout]:
        """The header's place among `rows`, and its layout."""
        closest: tuple[tuple[float, int], int, Layout] | None = None
        widest = 0
        for index, row in enumerate(rows):
            header = [cell.strip() for cell in row]
            filled = sum(map(bool, header))
            for shape in self.shapes:
                layout = Layout(shape, header, self._positions(shape, header))
                share = sum(column in layout.positions for column in shape.required) / len(shape.required)
                if shape is EDGE_TABLE and self._holds_posts(header):
                    continue
                # One known word in a row like those above it is a value, not a name.
                if len(layout.positions) == 1 and 1 < filled <= widest:
                    continue
                if share == 1:
                    return index, self._checked(name, layout)
                score = (share, len(layout.positions))
                if not shape.exact and any(header) and (closest is None or score > closest[0]):
                    closest = score, index, layout
            widest = max(widest, filled)
        if closest is None:
            raise Unrecognised(f"{name} is empty.")
        raise self._lacking(name, closest[2])

    def _holds_posts(self, header: Sequence[str]) -> bool:
        """Posts that lack a column are not edges for having `source` (the client) and `to`."""
        found = self._positions(POST_TABLE, header)
        ends = {self.mapping.get(end, end) for end in EDGE_TABLE.required}
        return "text" in found and "user" in found and not set(map(_key, ends)) <= set(map(_key, header))

    def _checked(self, name: str, layout: Layout) -> Layout:
        for ours in () if layout.shape.exact else layout.shape.optional:
            # One mapping serves all the files of a command, and edges need not have the posts' time.
            shared = layout.shape is EDGE_TABLE and ours == "time"
            if self.mapping.get(ours) and ours not in layout.positions and not shared:
                raise MissingColumns(f"{name} has no column {self.mapping[ours]!r}. {_listing(layout)}")
        return layout

    def _lacking(self, name: str, layout: Layout) -> InputError:
        words = " ".join(layout.header).split()
        like_an_edge = len(words) <= 4 and any(map(str.isdecimal, words)) and not layout.positions
        if like_an_edge and EDGE_TABLE in self.shapes:
            return Unrecognised(
                f"{name} starts with {' '.join(words)[:80]!r}, which is neither a header nor an edge. "
                "In an edge list, mend or remove that line. A table needs the header id,user,time,text or "
                "source,target, or --map for other names."
            )
        missing = [column for column in layout.shape.required if column not in layout.positions]
        wanted = " or ".join(repr(self.mapping.get(column) or column) for column in missing)
        message = (
            f"{name} has no column {wanted}. {_listing(layout)} "
            f"The {layout.shape.name} need {', '.join(layout.shape.required)}; "
            f"if a column has another name, add --map {missing[0]}=NAME."
        )
        ends = set(EDGE_TABLE.required) & set(map(_key, layout.header)) if layout.shape is EDGE_TABLE else ()
        near = len(missing) == 1 and ("text" in layout.positions or ends) and len(layout.header) > 1
        return MissingColumns(message) if near else Unrecognised(message)


def _listing(layout: Layout) -> str:
    names = [repr(cell[:40]) for cell in layout.header if cell]
    return f"Its columns are {', '.join(names[:30])}{' ...' if len(names) > 30 else ''}."
