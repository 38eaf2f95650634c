"""Results in the plain forms that leave the program: JSON, and CSV that is safe in a spreadsheet."""

import dataclasses
import json
import math
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import polars as pl

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%.fZ"


def jsonable(value: Any) -> Any:
    """Frames become lists of rows, times become ISO 8601 in UTC, and NaN becomes None."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, datetime):
        utc = value.astimezone(UTC) if value.tzinfo else value
        return utc.replace(tzinfo=None).isoformat() + "Z"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, pl.DataFrame):
        return jsonable(value.to_dicts())
    if dataclasses.is_dataclass(value):
        return {field.name: jsonable(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):  # NumPy
        return jsonable(value.tolist())
    return str(value)


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists of strings are joined by `;`. Other nested values become JSON."""
    columns = []
    for column in frame:
        if column.dtype == pl.List(pl.String):
            columns.append(column.list.join(";"))
        elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
            cells = [jsonable(cell) for cell in column.to_list()]
            texts = [
                c if c is None or isinstance(c, str) else json.dumps(c, ensure_ascii=False) for c in cells
            ]
            columns.append(pl.Series(column.name, texts, pl.String))
    return frame.with_columns(columns)


def csv_text(frame: pl.DataFrame, header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Plain numbers do not."""
    text = pl.col(pl.String)
    formula = text.str.contains(r"^(\s*[=+\-@]|[\t\r])") & ~text.str.contains(r"^[+-]?\d+(\.\d+)?$")
    guarded = flat(frame).with_columns(pl.when(formula).then("'" + text).otherwise(text).name.keep())
    return guarded.write_csv(include_header=header, datetime_format=TIME_FORMAT)
