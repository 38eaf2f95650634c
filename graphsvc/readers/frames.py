"""Tables whose cells have types: Polars and pandas frames, Parquet, and workbooks."""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain, islice
from typing import IO, Any

import msgspec
import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import limits
from graphsvc.readers.batch import Batch
from graphsvc.readers.columns import Layout, Matcher, MissingColumns, Piece
from graphsvc.readers.files import Unrecognised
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
    if isinstance(value, list | tuple):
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


def _records(chunks: Iterable[str]) -> Iterator[Record]:
    lines = (line for chunk in chunks for line in chunk.split("\n") if line)
    for number, line in enumerate(lines, 1):
        yield Record(number, {key: v for key, v in msgspec.json.decode(line).items() if v is not None}, line)


def frame_parts(name: str, frame: Any, matcher: Matcher, nested: Nested) -> Iterator[Batch | Piece]:
    """Rows are numbered from 1. A frame with objects in its cells is read as JSON records."""
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not hasattr(frame, "columns") or not (hasattr(frame, "iloc") or hasattr(frame, "iter_slices")):
        raise InputError(f"Expected a path, or a Polars or pandas frame, not {type(frame).__name__}.")
    polars = not hasattr(frame, "iloc")
    if not polars and any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    size = limits.BATCH_ROWS
    chunks = [
        frame[start : start + size] if polars else frame.iloc[start : start + size]
        for start in range(0, len(frame) or 1, size)
    ]
    if polars and pl.Struct in frame.dtypes:
        yield from nested(_records(chunk.write_ndjson() for chunk in chunks))
    elif not polars and any(
        dict in set(map(type, cells)) for _, cells in frame.items() if cells.dtype == object
    ):
        settings = {"orient": "records", "lines": True, "date_format": "iso", "default_handler": str}
        yield from nested(_records(chunk.to_json(**settings) for chunk in chunks))
    else:
        _, layout = matcher.find(name, [[str(column) for column in frame.columns]])
        for index, chunk in enumerate(chunks):
            columns = {
                ours: _texts(chunk.to_series(place)) if polars else _pandas(chunk.iloc[:, place])
                for ours, place in layout.positions.items()
            }
            yield piece(layout, columns, range(index * size + 1, index * size + 1 + len(chunk)))


def _pandas(column: Any) -> pl.Series:
    if column.dtype == object:  # may mix types
        return spelled(column.where(column.notna(), None))
    return _texts(pl.Series(pl.from_pandas(column)))


def parquet_parts(name: str, handle: IO[bytes], matcher: Matcher, nested: Nested) -> Iterator[Batch | Piece]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def chunks(columns: list[str] | None) -> Iterator[pl.DataFrame]:
        for rows in file.iter_batches(limits.BATCH_ROWS // 4, columns=columns):
            rows.validate(full=True)
            yield pl.DataFrame(rows)

    try:
        file = pq.ParquetFile(handle, buffer_size=limits.MIB, pre_buffer=False)
        header = file.schema_arrow.names
        if any(map(pa.types.is_struct, file.schema_arrow.types)):
            yield from nested(_records(chunk.write_ndjson() for chunk in chunks(None)))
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


def is_workbook(handle: IO[bytes]) -> bool:
    """Whether a zip file is an Excel or OpenDocument workbook."""
    with zipfile.ZipFile(handle) as archive:
        found = not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())
    handle.seek(0)
    return found


def workbook_pieces(name: str, handle: IO[bytes], matcher: Matcher) -> Iterator[Piece]:
    """Every sheet that holds a table of ours."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(handle):
        with zipfile.ZipFile(handle) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
                size = limits.WORKBOOK_BYTES // limits.MIB
                raise InputError(f"{name} unpacks to more than the limit of {size} MiB. Save it as CSV.")
    handle.seek(0)
    refusals: list[InputError] = []
    try:
        workbook = CalamineWorkbook.from_filelike(handle)
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = iter(sheet.iter_rows() if sheet.height else ())
            top = list(islice(rows, limits.HEADER_ROWS))
            try:
                index, layout = matcher.find(name, ([cell_text(cell) or "" for cell in row] for row in top))
            except (MissingColumns, Unrecognised) as refusal:
                refusals.append(refusal)
                continue
            line, rows = index + 2, chain(top[index + 1 :], rows)
            yield row_piece(layout, [], [])
            while some := list(islice(rows, limits.BATCH_ROWS // 4)):
                yield row_piece(layout, some, range(line, line + len(some)))
                line += len(some)
    except CalamineError as error:
        raise Unrecognised(f"{name} is not a readable workbook: {error}") from error
    # If no sheet will do, the one that came nearest says why.
    mistakes = [refusal for refusal in refusals if isinstance(refusal, MissingColumns)]
    if len(refusals) == len(workbook.sheet_names):
        raise [*mistakes, *refusals, Unrecognised(f"{name} is empty.")][0]
