"""Cuts time into numbered intervals."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from graphsvc.errors import InputError

MINUTES = {
    "m": 1,
    "min": 1,
    "minute": 1,
    "h": 60,
    "hour": 60,
    "d": 1440,
    "day": 1440,
    "w": 10080,
    "week": 10080,
}
MONTHS = {"mo": 1, "month": 1, "y": 12, "year": 12}
LENGTH = re.compile(r"(\d{0,6})\s*([a-z]+?)s?")
CENTURY = 100 * 365 * 1440

# A Monday, so that weeks start on Mondays.
ORIGIN = datetime(1970, 1, 5)
MINUTE = 60_000_000


@dataclass(frozen=True)
class Clock:
    """Intervals longer than an hour follow the wall clock of `zone`, so a day may last 23 or 25 hours."""

    minutes: int
    months: int
    zone: str

    @classmethod
    def parse(cls, interval: str, zone: str = "UTC") -> Clock:
        found = LENGTH.fullmatch(interval.strip().lower())
        count, unit = (int(found[1] or 1), found[2]) if found else (0, "")
        minutes, months = count * MINUTES.get(unit, 0), count * MONTHS.get(unit, 0)
        if not (0 < minutes <= CENTURY or 0 < months <= 1200):
            raise InputError(
                f"--interval {interval!r} is not a length from a minute to a century. "
                "Write hour, day, week or month, or a number and a unit, as in 30m, 6h, 1d, 2w or 3mo."
            )
        try:
            ZoneInfo(zone)
            pl.Series([ORIGIN]).dt.replace_time_zone(zone)
        except (KeyError, ValueError, OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"--time-zone {zone!r} is not a name such as UTC or Europe/Berlin.") from error
        return cls(minutes, months, zone)

    @classmethod
    def from_key(cls, key: str) -> Clock:
        return cls.parse(*key.split(" "))

    @property
    def length(self) -> str:
        if self.months:
            return f"{self.months}mo"
        unit = next(unit for unit in "wdhm" if self.minutes % MINUTES[unit] == 0)
        return f"{self.minutes // MINUTES[unit]}{unit}"

    @property
    def key(self) -> str:
        """Equal for equal clocks, however they were spelled."""
        return f"{self.length} {self.zone}"

    def index(self, time: pl.Expr) -> pl.Expr:
        """The number of the interval that holds each time."""
        local = time.dt.convert_time_zone(self.zone).dt.replace_time_zone(None)
        if self.months:
            return ((local.dt.year() - ORIGIN.year) * 12 + local.dt.month() - 1) // self.months
        elapsed = time - self._origin() if self.minutes <= 60 else local - ORIGIN
        return (elapsed.dt.total_microseconds() // (self.minutes * MINUTE)).cast(pl.Int32)

    def start(self, index: pl.Expr) -> pl.Expr:
        """When each numbered interval begins, in UTC."""
        if self.months:
            month = index * self.months
            local = pl.datetime(month // 12 + ORIGIN.year, month % 12 + 1, 1)
        else:
            elapsed = pl.duration(minutes=index.cast(pl.Int64) * self.minutes)
            if self.minutes <= 60:
                return pl.lit(self._origin()) + elapsed
            local = pl.lit(ORIGIN) + elapsed
        # Where the clocks jumped over the start, the interval begins when they land.
        landing = local.dt.truncate("1h") + timedelta(hours=1)
        options = (
            time.dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
            for time in (local, landing, landing + timedelta(hours=1))
        )
        return pl.coalesce(options).dt.convert_time_zone("UTC")

    def index_of(self, time: datetime) -> int:
        return int(pl.select(self.index(pl.lit(time.astimezone(UTC)))).item())

    def start_of(self, index: int) -> datetime:
        start: datetime = pl.select(self.start(pl.lit(index, pl.Int32))).item()
        return start.astimezone(UTC)

    def _origin(self) -> datetime:
        """Short intervals all last equally long, and start on the zone's own hours."""
        offset = ZoneInfo(self.zone).utcoffset(datetime(2020, 1, 1)) or timedelta()
        return ORIGIN.replace(tzinfo=UTC) - offset
