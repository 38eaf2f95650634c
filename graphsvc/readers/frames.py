"""Tables whose cells have types: Polars and pandas frames, and Parquet."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import IO, Any

import msgspec
import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import limits
from graphsvc.readers.batch import Batch
from graphsvc.readers.columns import Layout, Matcher, Piece
from graphsvc.readers.jsonstream import Record

Nested = Callable[[Iterable[Record]], Iterable[Batch | Piece]]

# A float holds no more digits than this, so a larger id in one has been rounded.
EXACT_FLOAT = 2.0**53


def cell_text(value: Any) -> str | None:
    """A value as a CSV file would spell it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if value != value:
            return None
        if abs(value) >= EXACT_FLOAT:
            return f"{value:.15E}"
        return str(int(value)) if value.is_integer() else repr(value)
    if isinstance(value, date | datetime):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if hasattr(value, "tolist"):  # NumPy
        return cell_text(value.tolist())
    if isinstance(value, list | tuple | set | frozenset):
        return ";".join(cell_text(item) or "" for item in value)
    return str(value)


def _texts(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        utc = column.dt.convert_time_zone("UTC") if column.dtype.time_zone else column
        return utc.dt.strftime("%Y-%m-%dT%H:%M:%S%.fZ")
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Null):
        return column.cast(pl.String)
    return spelled(column.to_list())


def spelled(cells: Iterable[Any]) -> pl.Series:
    texts = [cell_text(cell) for cell in cells]
    try:
        return pl.Series(texts, dtype=pl.String)
    except UnicodeError:  # half an emoji
        return pl.Series([text and text.encode(errors="replace").decode() for text in texts], dtype=pl.String)


def piece(layout: Layout, columns: dict[str, pl.Series], lines: Sequence[int]) -> Piece:
    return Piece(layout, pl.DataFrame(columns).with_columns(line=pl.Series(lines, dtype=pl.Int64)))


def row_piece(layout: Layout, rows: Sequence[Sequence[Any]], lines: Sequence[int]) -> Piece:
    places = layout.positions.items()
    return piece(layout, {ours: spelled(row[place] for row in rows) for ours, place in places}, lines)


def _records(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        yield Record(number, {key: v for key, v in msgspec.json.decode(line).items() if v is not None}, line)


def _json_lines(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    """Polars' own writer panics on bytes."""
    rows = (row for frame in frames for row in frame.iter_rows(named=True))
    return (msgspec.json.encode(row, enc_hook=str).decode() for row in rows)


def frame_parts(name: str, frame: Any, matcher: Matcher, nested: Nested) -> Iterator[Batch | Piece]:
    """Rows are numbered from 1. A frame with objects in its cells is read as JSON records."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = frame.lazy().collect()
        if pl.Struct in frame.dtypes:
            yield from nested(_records(_json_lines([frame])))
        else:
            yield from _pieces(name, frame, matcher, lambda rows, place: _texts(frame[rows].to_series(place)))
        return
    if not (hasattr(frame, "columns") and hasattr(frame, "iloc")):
        raise InputError(f"Expected a path, or a Polars or pandas frame, not {type(frame).__name__}.")
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if any(dict in set(map(type, cells)) for _, cells in frame.items() if cells.dtype == object):
        settings = {"orient": "records", "lines": True, "date_format": "iso", "default_handler": str}
        frame = frame.loc[:, ~frame.columns.duplicated()]
        chunks = (frame.iloc[rows].to_json(**settings) for rows in _slices(len(frame)))
        yield from nested(_records(line for chunk in chunks for line in chunk.split("\n") if line))
    else:
        yield from _pieces(name, frame, matcher, lambda rows, place: _pandas(frame.iloc[rows, place]))


def _slices(length: int) -> list[slice]:
    size = limits.BATCH_ROWS
    return [slice(start, min(start + size, length)) for start in range(0, length or 1, size)]


def _pieces(
    name: str, frame: Any, matcher: Matcher, texts: Callable[[slice, int], pl.Series]
) -> Iterator[Piece]:
    _, layout = matcher.find(name, [[str(column) for column in frame.columns]])
    for rows in _slices(len(frame)):
        columns = {ours: texts(rows, place) for ours, place in layout.positions.items()}
        yield piece(layout, columns, range(rows.start + 1, rows.stop + 1))


def _pandas(column: Any) -> pl.Series:
    """Polars takes the common types. It knows no zone such as +05:30, and an object column may mix types."""
    if str(column.dtype).startswith("datetime64"):
        return _texts(pl.Series(column.to_numpy("datetime64[us]")))  # in UTC
    if re.fullmatch(r"(?i)str|string|u?int\d+|timedelta64.*", str(column.dtype)):
        return _texts(pl.Series(pl.from_pandas(column)))
    return spelled(column.astype(object).where(column.notna(), None))


def parquet_parts(name: str, handle: IO[bytes], matcher: Matcher, nested: Nested) -> Iterator[Batch | Piece]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def chunks(columns: list[str] | None) -> Iterator[pl.DataFrame]:
        for rows in file.iter_batches(limits.BATCH_ROWS // 4, columns=columns):
            rows.validate(full=True)
            # Polars knows no zone such as +05:30.
            fields = [
                field.with_type(pa.timestamp(field.type.unit, "UTC"))
                if getattr(field.type, "tz", None)
                else field
                for field in rows.schema
            ]
            yield pl.DataFrame(rows.cast(pa.schema(fields)))

    try:
        file = pq.ParquetFile(handle, buffer_size=limits.MIB, pre_buffer=False)
        header = file.schema_arrow.names
        if any(map(pa.types.is_struct, file.schema_arrow.types)):
            yield from nested(_records(_json_lines(chunks(None))))
            return
        _, layout = matcher.find(name, [header])
        yield row_piece(layout, [], [])
        line = 1
        for rows in chunks([header[place] for place in set(layout.positions.values())]):
            columns = {ours: _texts(rows[header[at]]) for ours, at in layout.positions.items()}
            yield piece(layout, columns, range(line, line + len(rows)))
            line += len(rows)
    except (pa.ArrowException, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from error
