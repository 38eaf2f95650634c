"""Plain tables of posts or of edges."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import times, values
from graphsvc.readers.batch import EDGES, POSTS, SKIPPED, USERS, Batch
from graphsvc.readers.columns import Piece
from graphsvc.readers.reasons import RAW_CHARS, Reason

EDGE_TYPES = values.lookup(
    {
        "follow": "follows followed following follower friend friends friendship directed undirected",
        "retweet": "retweets retweeted rt repost reposts reposted reblog boost share",
        "mention": "mentions mentioned mt quote quotes quoted mentionsinretweet",
        "reply": "replies replied repliedto repliesto replyto re comment",
    }
)
KINDS = values.lookup(
    {"repost": "retweet retweeted rt reblog boost", "reply": "replied_to", "quote": "quoted"}
)

# Dots and a second @ are for the handles of Bluesky and Mastodon.
HANDLE = r"\w+(?:@[\w-]+(?:\.[\w-]+)+|(?:-\w+)*\.bsky\.social)?"
RETWEET = rf"^RT @({HANDLE}):?\s*"
NOBODY = "[deleted]"


def tidy(piece: Piece) -> Piece:
    """Cells trimmed and composed, empty ones null, and neither empty rows nor repeats of the header."""
    names = list(piece.layout.positions)
    cells = pl.col(names)
    rows = piece.rows
    if not piece.layout.shape.exact:
        rows = rows.with_columns(_composed(pl.col(name)).str.strip_chars(" \t\n\r\xa0\0") for name in names)
    rows = rows.with_columns(pl.when(cells != "").then(cells).name.keep())
    header = pl.all_horizontal(
        pl.col(name).eq_missing(piece.layout.header[place]) for name, place in piece.layout.positions.items()
    )
    kept = pl.any_horizontal(cells.is_not_null())
    if "raw" in rows.columns:
        kept |= pl.col("raw").str.contains(r'[^\s,;|"]')
    return replace(piece, rows=rows.filter(kept & ~header if len(names) > 1 else kept))


def _composed(text: pl.Expr) -> pl.Expr:
    """Normalising is slow, so only text with a separate accent or Hangul letter goes through it."""
    beyond_ascii = pl.when(text.str.len_bytes() != text.str.len_chars()).then(text)
    loose = pl.when(beyond_ascii.str.contains(r"[\p{M}\x{1100}-\x{11ff}]")).then(text)
    return pl.coalesce(loose.str.normalize("NFC"), text)


def timed(pieces: Iterable[Piece], order: times.DateOrder) -> Iterator[Piece]:
    """Add `when`, the parsed time. Pieces wait on disk until a date shows the order of day and month."""
    with tempfile.TemporaryDirectory() as folder:
        waiting: list[tuple[Piece, Path]] = []
        for piece in pieces:
            rows = piece.rows
            columns = [pl.col(name) for name in piece.layout.shape.time.split() if name in rows.columns]
            text = pl.coalesce(*map(values.present, columns), pl.lit(None, pl.String))
            if "date" in rows.columns:
                clock_only = text.str.contains(r"^\d\d?:\d\d[^/]{0,16}$")
                day = pl.col("date").str.replace(r"[ T]00:00:00\S*$", "")
                text = pl.when(clock_only).then(day + " " + text).otherwise(text)
            rows = rows.with_columns(time=text)
            rows = rows.hstack(times.readings(rows["time"]))
            order.observe(rows)
            if not order.settled:
                path = Path(folder, str(len(waiting)))
                rows.write_ipc(path)
                waiting.append((replace(piece, rows=rows.clear()), path))
                continue
            for held, path in waiting:
                yield replace(held, rows=pl.read_ipc(path.read_bytes()).with_columns(when=order.time()))
            waiting.clear()
            yield replace(piece, rows=rows.with_columns(when=order.time()))
        order.time()


def check_ids(name: str, piece: Piece) -> pl.DataFrame:
    """Refuse ids that were rounded, and drop the `.0` of ids that were only stored as decimals."""
    rows = piece.rows
    for column in (column for column in piece.layout.shape.ids if column in rows.columns):
        ids, theirs = rows[column], piece.layout.header[piece.layout.positions[column]]
        if column != "reply_to" and ids.str.contains(r"""^\{['"]""").any():
            raise InputError(
                f"{name}: column {theirs!r} holds whole objects, not ids. Load the JSON that the table "
                f"was made from, or name another column with --map {column}=NAME."
            )
        rounded = ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d\d$")
        # Formatted as a number, a rounded id has only zeros after its 15th digit.
        tails = ids.str.extract(r"^[1-9]\d{14}(\d+)(\.0+)?$")
        if tails.count() and not tails.str.contains("[1-9]").any() and _zeros(ids, tails) >= 8:
            rounded = tails.is_not_null()
        if rounded.any():
            row = rows.filter(rounded).row(0, named=True)
            optional = column in piece.layout.shape.optional and not piece.layout.shape.exact
            raise InputError(
                f"{name}, line {row['line']}: the id {row[column]} in column {theirs!r} was rounded by a "
                "spreadsheet or other program that took it for a number, and its last digits are lost. "
                "Export the file again with ids as text"
                + (f", or leave the column out with --map {column}=" if optional else ".")
            )
        if ids.str.ends_with(".0").any():
            rows = rows.with_columns(pl.col(column).str.replace(r"^(\d+)\.0$", "$1"))
    return rows


def _zeros(ids: pl.Series, tails: pl.Series) -> float:
    """How many zeros would have to be chance."""
    return float(tails.filter(ids.is_first_distinct()).str.len_bytes().sum())


def _sift(
    piece: Piece, rows: pl.DataFrame, faults: dict[Reason, pl.Expr]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The good rows, and the `skipped` table."""
    skipped = pl.DataFrame(piece.skipped, SKIPPED, orient="row")
    reason = pl.coalesce(pl.when(fault).then(pl.lit(reason.value)) for reason, fault in faults.items())
    rows = rows.with_columns(reason=reason)
    cells = pl.concat_str(pl.col(list(piece.layout.positions)).fill_null(""), separator=",")
    raw = pl.col("raw") if "raw" in rows.columns else cells
    bad = rows.drop_nulls("reason").select("line", "reason", fault=True, raw=raw.str.head(RAW_CHARS))
    return rows.filter(pl.col("reason").is_null()), pl.concat([skipped, bad]).sort("line")


def _filled(piece: Piece, rows: pl.DataFrame) -> pl.DataFrame:
    absent = (name for name in piece.layout.shape.optional if name not in rows.columns)
    return rows.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)


def _kind(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().replace_strict(KINDS, default=None)


def _edge_type(text: pl.Expr) -> pl.Expr:
    word = values.present(text).str.to_lowercase().str.replace_all(r"[\W_]", "").fill_null("follow")
    return word.replace_strict(EDGE_TYPES, default=None)


def _alias(handle: pl.Expr) -> pl.Expr:
    return handle.str.strip_prefix("@").str.to_lowercase()


def posts(name: str, piece: Piece) -> Batch:
    rows = _filled(piece, check_ids(name, piece))
    faults = {Reason.NO_ID: "id", Reason.NO_USER: "user", Reason.BAD_TIME: "when"}
    rows, skipped = _sift(
        piece, rows, {reason: pl.col(column).is_null() for reason, column in faults.items()}
    )
    text, parent = pl.col("text"), values.present(pl.col("reply_to"))
    if any("tweet" in cell.lower() for cell in piece.layout.header):
        text = text.str.replace_many(values.ESCAPES)
    rows = rows.with_columns(
        values.each_distinct(rows["labels"], values.parse_labels),
        values.each_distinct(rows["lang"], values.parse_languages),
        values.each_distinct(rows["kind"], _kind),
        text=text,
        time="when",
        user=pl.when(pl.col("user") != NOBODY).then("user"),
        # twint fills a column of this name with a list of users.
        reply_to=pl.when(~parent.str.starts_with("[") & (parent != pl.col("id"))).then(parent),
        handle=pl.coalesce(values.present(pl.col("handle")), "user").str.strip_prefix("@"),
        edited=pl.lit(None, times.TIME),
    )
    text = pl.col("text")
    rows = rows.with_columns(retweet=text.str.contains(r"^RT @\w"), leading=text.str.contains(r"^@\w"))
    replying = pl.col("leading") | pl.col("reply_to").is_not_null()
    kind = pl.coalesce(
        pl.when("retweet").then(pl.lit("repost")),
        "kind",
        pl.when(replying).then(pl.lit("reply")),
        pl.lit("post"),
    )
    users = rows.drop_nulls("user").group_by("user", "handle", maintain_order=True).agg(seen=pl.max("time"))
    original = pl.when("retweet").then(text).str.replace(RETWEET, "")
    return Batch(
        name,
        posts=rows.with_columns(kind=kind, text=pl.coalesce(original, text)).select(POSTS.names()),
        users=users.with_columns(id="user", alias=_alias(pl.col("handle"))).select(USERS.names()),
        edges=_text_edges(rows),
        skipped=skipped,
    )


def _text_edges(rows: pl.DataFrame) -> pl.DataFrame:
    """`RT @x` is a retweet, a leading `@x` a reply, and any other `@x` a mention."""
    found = pl.col("text").str.extract_all(rf"(?:(?-u:\b)(?i-u:RT) ?|(?-u:\B))@{HANDLE}")
    named = rows.filter(pl.col("text").str.contains("@", literal=True), pl.col("user").is_not_null())
    named = named.select("id", "user", "handle", "time", "leading", found=found).with_row_index()
    named = named.explode("found", empty_as_null=False)
    retweet = ~pl.col("found").str.starts_with("@")
    reply = pl.col("leading") & pl.col("index").is_first_distinct()
    kind = pl.when(retweet).then(pl.lit("retweet")).when(reply).then(pl.lit("reply"))
    target = _alias(pl.col("found").str.strip_chars_start("RTrt "))
    named = named.with_columns(target=target, type=kind.otherwise(pl.lit("mention")))
    named = named.unique(["index", "target"], keep="first", maintain_order=True)
    named = named.filter(pl.col("target") != _alias(pl.col("handle")))
    named = named.with_columns(source="user", by_alias=True, weight=1.0, post_id="id", derived=True)
    return named.select(EDGES.names())


def edges(name: str, piece: Piece) -> Batch:
    rows = _filled(piece, check_ids(name, piece))
    given, comma = values.present(pl.col("weight")), _decimal_comma(name, rows)
    rows = rows.with_columns(
        edge=values.each_distinct(rows["type"].fill_null(""), _edge_type),
        number=values.each_distinct(rows["weight"], lambda text: values.parse_numbers(text, comma)),
    )
    ends, number = pl.col("source", "target"), pl.col("number")
    faults = {
        Reason.NO_USER: pl.any_horizontal(ends.is_null() | (ends == NOBODY)),
        Reason.BAD_TYPE: pl.col("edge").is_null(),
        Reason.BAD_TIME: pl.col("time").is_not_null() & pl.col("when").is_null(),
        Reason.BAD_WEIGHT: given.is_not_null() & ~(number.is_finite() & (number >= 0)).fill_null(False),
    }
    rows, skipped = _sift(piece, rows, faults)
    rows = rows.with_columns(
        type="edge",
        time="when",
        weight=number.fill_null(1.0),
        post_id=values.present(pl.col("post_id")),
        by_alias=False,
        derived=False,
    )
    # People who never post can still be mentioned by name.
    names = pl.concat([rows["source"], rows["target"]]).unique(maintain_order=True).to_frame("id")
    users = names.filter(pl.col("id").str.contains(r"^@?[\w.-]*\p{L}[\w.-]*$")).with_columns(
        handle=pl.col("id").str.strip_prefix("@"), alias=_alias(pl.col("id")), seen=pl.lit(None, times.TIME)
    )
    return Batch(name, users=users, edges=rows.select(EDGES.names()), skipped=skipped)


def _decimal_comma(name: str, rows: pl.DataFrame) -> bool:
    """Whether the weights are written as 1,5. Raises InputError if 1,234 could be either."""
    weights = rows["weight"]
    commas = weights.str.contains(",", literal=True)
    if not commas.any():
        return False
    if weights.str.contains(r",(\d{1,2}|\d{4,})$|^0,|\.\d{3},|\d{4},").any():
        return True
    if not weights.str.contains(r"\.|,\d{3},").any():
        row = rows.filter(commas).row(0, named=True)
        raise InputError(
            f"{name}, line {row['line']}: the comma in the weight {row['weight']!r} could mark thousands or "
            "decimals. Write weights with a decimal point and no thousands separator."
        )
    return False
