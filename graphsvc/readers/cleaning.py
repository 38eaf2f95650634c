"""What every piece of a table goes through, whichever file it came from and whatever it holds."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import times, values
from graphsvc.readers.batch import SKIPPED
from graphsvc.readers.columns import Piece
from graphsvc.readers.date_order import DateOrder
from graphsvc.readers.reasons import RAW_CHARS, Reason

PADDING = " \t\n\r\xa0\0"
# An id that shows this many zeros after its 15th digit, over all rows, did not get them by chance.
SUSPECT_ZEROS = 8


def tidy(piece: Piece) -> Piece:
    """Cells trimmed and composed, empty ones null, and neither empty rows nor repeats of the header."""
    places, rows = piece.layout.positions, piece.rows
    cells = pl.col(list(places))
    if piece.layout.shape.exact:  # its texts must equal those of the platform's JSON
        rows = rows.with_columns(
            _trimmed(rows[name]) for name in places if not re.search("text|body|title", name)
        )
    else:
        rows = rows.with_columns(_trimmed(_composed(rows[name])) for name in places)
    rows = rows.with_columns(pl.when(cells != "").then(cells).name.keep())
    kept = pl.any_horizontal(cells.is_not_null())
    if "raw" in rows.columns:
        kept |= pl.col("raw").str.contains(r'[^\s,;|"]')
    if len(places) > 1:
        header = piece.layout.header
        kept &= ~pl.all_horizontal(pl.col(name).eq_missing(header[at]) for name, at in places.items())
    return replace(piece, rows=rows.filter(kept))


def _composed(cells: pl.Series) -> pl.Series:
    """Normalising is slow, so only text with a separate accent or Hangul letter goes through it."""
    rows = (cells.str.len_bytes() != cells.str.len_chars()).arg_true()
    rows = rows.filter(cells.gather(rows).str.contains(r"[\p{M}\x{1100}-\x{11ff}]"))
    return cells.clone().scatter(rows, cells.gather(rows).str.normalize("NFC")) if len(rows) else cells


def _trimmed(cells: pl.Series) -> pl.Series:
    """Looking is quicker than copying, and most columns have no padding."""
    padded = cells.str.contains(f"^[{PADDING}]").any() or cells.str.contains(f"[{PADDING}]$").any()
    return cells.str.strip_chars(PADDING) if padded else cells


def timed(pieces: Iterable[Piece], order: DateOrder) -> Iterator[Piece]:
    """Add `when`, the parsed time. Pieces wait on disk until a date shows the order of day and month."""
    waiting: list[tuple[Piece, Path]] = []

    def released() -> Iterator[Piece]:
        while waiting:
            held, path = waiting.pop(0)
            yield replace(held, rows=pl.read_ipc(path.read_bytes()).with_columns(when=order.time()))

    with tempfile.TemporaryDirectory() as folder:
        for piece in pieces:
            rows = piece.rows.with_columns(time=_time_text(piece))
            rows = rows.hstack(times.readings(rows["time"]))
            order.observe(rows)
            if order.settled:
                yield from released()
                yield replace(piece, rows=rows.with_columns(when=order.time()))
            else:
                path = Path(folder, str(len(waiting)))
                rows.write_ipc(path)
                waiting.append((replace(piece, rows=rows.clear()), path))
        yield from released()


def _time_text(piece: Piece) -> pl.Expr:
    """The best of the columns that may hold the time, with a `date` joined to a time of day."""
    columns = [pl.col(name) for name in piece.layout.shape.time.split() if name in piece.rows.columns]
    text = pl.coalesce(*map(values.present, columns), pl.lit(None, pl.String))
    if "date" not in piece.rows.columns:
        return text
    clock_only = text.str.contains(r"(?i)^\d\d?(:\d\d[^/]{0,16}| ?[ap]m)$")
    day = pl.col("date").str.replace(r"[ T]0?0:00(:00\S*)?$", "")
    return pl.when(clock_only).then(day + " " + text).otherwise(text)


def with_checked_ids(name: str, piece: Piece) -> pl.DataFrame:
    """Refuse ids that were rounded, and drop the `.0` of ids that were only stored as decimals.

    Optional columns that the table lacks are added as nulls.
    """
    rows = piece.rows
    for column in (column for column in piece.layout.shape.ids if column in rows.columns):
        ids, theirs = rows[column], piece.layout.header[piece.layout.positions[column]]
        if column != "reply_to" and ids.str.contains(r"""^\{['"]""").any():
            raise InputError(
                f"{name}: column {theirs!r} holds whole objects, not ids. Load the JSON that the table "
                f"was made from, or name another column with --map {column}=NAME."
            )
        rounded = _rounded(ids)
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
    absent = (column for column in piece.layout.shape.optional if column not in rows.columns)
    return rows.with_columns(pl.lit(None, pl.String).alias(column) for column in absent)


def _rounded(ids: pl.Series) -> pl.Series:
    """Those with an exponent or, formatted as numbers, with only zeros after the 15th digit."""
    tails = ids.str.extract(r"^[1-9]\d{14}(\d+)(\.0+)?$")
    only_zeros = tails.count() and not tails.str.contains("[1-9]").any()
    if only_zeros and tails.filter(ids.is_first_distinct()).str.len_bytes().sum() >= SUSPECT_ZEROS:
        return tails.is_not_null()
    return ids.str.contains(r"^\d([.,]\d+)?[eE]\+\d\d$")


def sift(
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
