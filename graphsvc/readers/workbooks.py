"""Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import limits
from graphsvc.readers.batch import SKIPPED, Batch
from graphsvc.readers.columns import Layout, Matcher, MissingColumns, Piece
from graphsvc.readers.files import Unrecognised
from graphsvc.readers.frames import cell_text, row_piece, spelled
from graphsvc.readers.reasons import Reason, skip
from graphsvc.readers.times import readings


def is_workbook(handle: IO[bytes]) -> bool:
    """Whether a zip file is a workbook."""
    with zipfile.ZipFile(handle) as archive:
        found = not {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.isdisjoint(archive.namelist())
    handle.seek(0)
    return found


def parts(name: str, handle: IO[bytes], matcher: Matcher) -> Iterator[Batch | Piece]:
    """Every sheet that holds a table of ours. One that nearly does is reported as skipped."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_size(name, handle)
    refusals: list[InputError] = []
    near: list[InputError] = []
    layout = None  # of the last sheet that was read
    try:
        workbook = CalamineWorkbook.from_filelike(handle)
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = iter(sheet.iter_rows() if sheet.height else ())
            top = list(islice(rows, limits.HEADER_ROWS))
            texts = ([cell_text(cell) or "" for cell in row] for row in top)
            try:
                index, layout = matcher.find(f"{name}, sheet {title!r},", texts)
            except (MissingColumns, Unrecognised) as refusal:
                refusals.append(refusal)
                if isinstance(refusal, MissingColumns) or (layout and top and _goes_on(layout, top[0])):
                    near.append(refusal)
                continue
            line, rows = index + 2, chain(top[index + 1 :], rows)
            yield row_piece(layout, [], [])
            while some := list(islice(rows, limits.BATCH_ROWS // 4)):
                yield row_piece(layout, some, range(line, line + len(some)))
                line += len(some)
    except CalamineError as error:
        raise Unrecognised(f"{name} is not a readable workbook: {error}") from error
    if layout is None:
        raise [*near, *refusals, Unrecognised(f"{name} is empty.")][0]
    if near:
        skips = [skip(1, Reason.BAD_SHEET, str(refusal)) for refusal in near]
        yield Batch(name, skipped=pl.DataFrame(skips, SKIPPED, orient="row"))


def _goes_on(layout: Layout, row: Sequence[Any]) -> bool:
    """Whether a sheet's first row has a time where the table before it does, and so is no header."""
    place = layout.positions.get("time", len(row))
    return any(readings(spelled(row[place : place + 1])).count().row(0))


def _check_size(name: str, handle: IO[bytes]) -> None:
    if zipfile.is_zipfile(handle):
        with zipfile.ZipFile(handle) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
                size = limits.WORKBOOK_BYTES // limits.MIB
                raise InputError(f"{name} unpacks to more than the limit of {size} MiB. Save it as CSV.")
    handle.seek(0)
