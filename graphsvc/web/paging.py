"""The parameters that lists share, and one page of a list."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from graphsvc.vocabulary import EMOTIONS
from graphsvc.web import limits


def _moment(text: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except TypeError, ValueError, OverflowError:
        raise ValueError(
            "give a time such as 2024-03-01 or 2024-03-01T12:00Z, with + written as %2B"
        ) from None


Time = Annotated[
    datetime, BeforeValidator(_moment), WithJsonSchema({"type": "string", "format": "date-time"})
]
Emotion = Annotated[Literal[EMOTIONS], BeforeValidator(lambda name: str(name).lower())]  # type: ignore[valid-type]


class Strict(BaseModel):
    """A misspelt name is an error, since ignoring it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid")


class Paged(Strict):
    limit: int = Field(100, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(0, ge=0, le=limits.OFFSET)

    @property
    def reach(self) -> int:
        """How many rows to fetch, to fill the page and to know whether another follows."""
        return self.offset + self.limit + 1

    def page(self, rows: pl.DataFrame | Sequence[Any]) -> dict[str, Any]:
        end = self.offset + self.limit
        return {"items": rows[self.offset : end], "next_offset": end if len(rows) > end else None}


class Period(Paged):
    since: Time = Field(datetime(1900, 1, 1, tzinfo=UTC), description="Without a zone, UTC.")
    until: Time = Field(datetime(9999, 1, 1, tzinfo=UTC), description="Exclusive.")


class Series(Period):
    limit: int = Field(1000, ge=1, le=limits.PAGE_ROWS)


def whole(rows: pl.DataFrame) -> dict[str, Any]:
    return {"items": rows, "next_offset": None}
