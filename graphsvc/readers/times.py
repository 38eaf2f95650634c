"""Times, as people and programs spell them. A time without a zone is UTC."""

from typing import Any

import polars as pl

from graphsvc.readers.batch import TIME

DATE_ORDERS = ("dmy", "mdy")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Hours east of UTC. Names that several zones go by, such as IST, are left out.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9}

# A column in one of these is parsed at once. The patterns below take all the rest.
COMMON = (
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%S%.fZ",
    "%Y-%m-%d %H:%M:%S+00:00",
    "%+",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
    "%a %b %d %H:%M:%S +0000 %Y",
)
CLOCK = (
    r"(?:t|\bat |\b)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?<half>[ap])\.?m\b\.?)?"
    rf"\s*(?:(?<zone>{'|'.join(ZONES)})\b)?(?:\s*(?<sign>[+-])(?<east>\d\d?):?(?<past>\d\d)?\b)?"
    r"(?:\s*(?:\([a-z ]+\)|\[[a-z_/]+\]|utc))?"
).replace(r"\d", "[0-9]")
WEEKDAY = r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\.?"
MONTH = rf"(?<month>{'|'.join(MONTHS)})[a-z]*\.?"
DAY, YEAR = r"(?<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?<year>\d{4}|\d\d)"
DATES = (
    r"^(?<year>\d{4})[-/.年] ?(?<month>\d\d?)[-/.月] ?(?<day>\d\d?)[.日]?$",
    r"^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)$",
    rf"^(?<year>\d{{4}})[-/ ]{MONTH}[-/ ]{DAY}$",
    rf"^{DAY}[-/ ]*{MONTH}[-/ ]*{YEAR}$",
    rf"^{MONTH}[-/ ]*{DAY}[-/ ]+{YEAR}$",
)
EITHER_WAY = {
    "dmy": rf"^(?<day>\d\d?)[-/.] ?(?<month>\d\d?)[-/.] ?{YEAR}$",
    "mdy": rf"^(?<month>\d\d?)[-/.] ?(?<day>\d\d?)[-/.] ?{YEAR}$",
}


def readings(texts: pl.Series) -> pl.DataFrame:
    """Each time with the day first (`dmy`) and with the month first (`mdy`). Null where unreadable."""
    text, sample = pl.col("text"), texts.drop_nulls().head(5).to_frame("text")
    layout = next((layout for layout in COMMON if sample.select(_parsed(text, layout)).count().item()), None)
    both = texts.to_frame("text").with_columns(time=_parsed(text, layout) if layout else pl.lit(None, TIME))
    both = both.with_columns(time=_plausible(pl.col("time")))
    others = both.filter(pl.col("time").is_null())["text"].drop_nulls().unique()
    if others.is_empty():
        return both.select(dmy="time", mdy="time")
    both = both.join(_spelled(others), on="text", how="left", maintain_order="left")
    return both.select(pl.coalesce("time", _plausible(pl.col(order))).alias(order) for order in DATE_ORDERS)


def _parsed(text: pl.Expr, layout: str) -> pl.Expr:
    time = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    return time.dt.replace_time_zone("UTC")


def _plausible(time: pl.Expr) -> pl.Expr:
    """Year 1 or 9999 stands for "unknown", and a two-digit year may have been taken for the whole."""
    return pl.when(time.dt.year().is_between(1900, 2199)).then(time)


def _spelled(texts: pl.Series) -> pl.DataFrame:
    compact = r"^((?:19|20)\d{6})t?(\d\d)(\d\d)(\d\d)(z?)$"
    tidy = pl.col("text").str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(compact, "$1 $2:$3:$4")
    tidy = tidy.str.replace(r" (\d\d?) ?([ap]m)\b", " $1:00 $2")
    frame = texts.to_frame("text").with_columns(number=_number(pl.col("text")))
    if not frame["number"].has_nulls():
        return frame.select("text", *(pl.col("number").cast(TIME).alias(order) for order in DATE_ORDERS))
    date = pl.col("tidy").str.replace(CLOCK, " ").str.replace(WEEKDAY, "").str.replace_all("[ ,·]+", " ")
    frame = frame.with_columns(tidy=tidy).with_columns(
        date=date.str.strip_chars(" -"), clock=pl.col("tidy").str.extract_groups(CLOCK)
    )
    # A file has far fewer dates than times.
    dates = frame.filter(pl.col("number").is_null()).select(pl.col("date").unique())
    dates = dates.with_columns(
        pl.coalesce(_date(dates["date"], pattern) for pattern in (*DATES, EITHER_WAY[order])).alias(order)
        for order in DATE_ORDERS
    )
    frame = frame.join(dates, on="date", how="left").with_columns(since=_since_midnight(pl.col("clock")))
    return frame.select(
        "text", *(pl.coalesce("number", pl.col(o) + pl.col("since")).cast(TIME).alias(o) for o in DATE_ORDERS)
    )


def _date(dates: pl.Series, pattern: str) -> pl.Series:
    """Microseconds since 1970 of the dates that match."""
    year = pl.col("year").cast(pl.Int32, strict=False)
    year = pl.when(pl.col("year").str.len_bytes() == 2).then((year + 30) % 100 + 1970).otherwise(year)
    month = pl.col("month").replace({name: str(number) for number, name in enumerate(MONTHS, 1)})
    date = pl.format("{}-{}-{}", year, month, "day").str.to_date("%Y-%m-%d", strict=False)
    return dates.str.extract_groups(pattern).struct.unnest().select(date.dt.epoch("us")).to_series()


def _since_midnight(clock: pl.Expr) -> pl.Expr:
    part = clock.struct.field
    hour, minute, second, east, past = (
        part(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "east", "past")
    )
    valid = (hour < 24) & (minute < 60) & (second < 61) & (east < 15)
    hour = pl.when(part("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (part("half") == "p"))
    named = part("zone").replace_strict(ZONES, default=0)
    sign = part("sign").replace_strict({"+": 1, "-": -1}, default=None)
    offset = (sign * (east * 60 + past)).fill_null(named * 60)
    return pl.when(valid).then((((hour * 60 + minute - offset) * 60 + second) * 1e6).round().cast(pl.Int64))


def _number(text: pl.Expr) -> pl.Expr:
    """Epoch times from seconds to nanoseconds, and a spreadsheet's serial days, told apart by size."""
    # An exponent after few digits means that a spreadsheet rounded the time away.
    exact = text.str.contains(r"^(\d+([.,]\d+)?|\d\.\d{9,}[eE]\+?\d+)$")
    number = pl.when(exact).then(text.str.replace(",", ".", literal=True)).cast(pl.Float64, strict=False)
    micros: Any = pl.when(number.is_between(20_000, 80_000)).then(((number - 25_569) * 86_400).round() * 1e6)
    for scale in (1, 1e3, 1e6):
        micros = micros.when(number.is_between(1e8 * scale, 5e9 * scale)).then(number * (1e6 / scale))
    whole = pl.when(number.is_between(1e17, 5e18)).then(text.cast(pl.Int64, strict=False) // 1000)
    return pl.coalesce(micros.round().cast(pl.Int64, strict=False), whole)
