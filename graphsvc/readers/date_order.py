"""Settles, for one file, whether 01/02/2024 has the day or the month first."""

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers.times import DATE_ORDERS

DOTTED = r"\d\. ?\d\d?\. ?\d\d"
THREE_PAIRS = r"^(?<first>\d\d)[-/.]\d\d[-/.](?<last>\d\d)\b"


class DateOrder:
    """Dates with dots have the day first, unless the user or another date says otherwise."""

    def __init__(self, name: str, given: str | None) -> None:
        if given not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order is dmy or mdy, not {given!r}.")
        self.name, self.given = name, given
        self.proof: dict[str, str] = {}  # order -> a row that can only be read that way
        self.matters = False  # some date reads differently in the two orders
        self.doubt: str | None = None  # such a row, without dots

    def observe(self, rows: pl.DataFrame) -> None:
        """Take note of rows with `line`, `time` as text, and its readings."""
        if self.given:
            return
        rows = rows.select("line", "time", *DATE_ORDERS).filter(pl.col("dmy").ne_missing(pl.col("mdy")))
        if rows.is_empty():
            return
        self._refuse_year_first(rows)
        self.matters = True
        for order, other in (DATE_ORDERS, DATE_ORDERS[::-1]):
            if proof := _example(rows.filter(pl.col(other).is_null())):
                self.proof.setdefault(order, proof)
        self.doubt = self.doubt or _example(rows.drop_nulls().filter(~pl.col("time").str.contains(DOTTED)))
        if len(self.proof) == 2 and self.doubt:
            raise InputError(
                f"{self.name}: the day comes first in {self.proof['dmy']}, but the month in "
                f"{self.proof['mdy']}. Mend the dates, or choose with --date-order dmy or --date-order mdy."
            )

    def _refuse_year_first(self, rows: pl.DataFrame) -> None:
        """Days outnumber years. Where it is the other way round, 24-03-15 is not in 2015."""
        ends = rows["time"].str.extract_groups(THREE_PAIRS).struct.unnest().drop_nulls()
        if len(ends) == len(rows) and ends["last"].n_unique() >= 3 * ends["first"].n_unique():
            raise InputError(
                f"{self.name}, {_example(rows)}: the year seems to come first. Write it with four digits or, "
                "if it does come last, add --date-order dmy or --date-order mdy."
            )

    @property
    def settled(self) -> bool:
        """Whether later rows can no longer change how the earlier ones are read."""
        return bool(self.given or self.proof or not self.matters)

    def time(self) -> pl.Expr:
        if self.doubt and not self.settled:
            raise InputError(
                f"{self.name}, {self.doubt}: the date is ambiguous, as no date in the file shows whether "
                "the day or the month comes first. Add --date-order dmy (day first) or --date-order mdy."
            )
        return pl.col(self.given) if self.given else pl.coalesce(sorted(self.proof) or "dmy")


def _example(rows: pl.DataFrame) -> str | None:
    return f"line {rows['line'][0]} ({rows['time'][0]!r})" if len(rows) else None
