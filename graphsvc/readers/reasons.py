"""Why a row is skipped."""

from enum import StrEnum

from graphsvc.errors import InputError


class Reason(StrEnum):
    BAD_JSON = "invalid JSON"
    BAD_ROW = "broken row"
    BAD_BYTES = "undecodable text"
    CUT_OFF = "file cut off"
    TOO_DEEP = "nested too deeply"
    UNKNOWN = "unrecognised record"
    NO_ID = "missing id"
    NO_USER = "missing user"
    BAD_TIME = "unreadable time"
    BAD_WEIGHT = "unreadable weight"
    BAD_TYPE = "unknown edge type"
    BAD_SHEET = "sheet lacks a column"

    ADVERTISEMENT = "advertisement"
    PRIVATE = "private message"
    NOT_A_POST = "not a post"
    ACCOUNT_DELETED = "account deletion, not applied"
    OTHER_FILE = "file without posts or edges"


ON_PURPOSE = frozenset(
    {Reason.ADVERTISEMENT, Reason.PRIVATE, Reason.NOT_A_POST, Reason.ACCOUNT_DELETED, Reason.OTHER_FILE}
)

RAW_CHARS = 10_000

Skip = tuple[int, str, bool, str | None]


def unusable(name: str, first: Skip) -> InputError:
    line, reason, _, raw = first
    return InputError(f"{name} has no usable row. The first is line {line}: {reason}: {(raw or '')[:120]!r}")


def skip(line: int, reason: Reason, raw: str = "") -> Skip:
    """A row of the `skipped` table."""
    if reason in ON_PURPOSE:
        return line, reason.value, False, None
    return line, reason.value, True, raw[:RAW_CHARS].rstrip("\n").encode(errors="replace").decode()
