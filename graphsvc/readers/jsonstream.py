"""JSON values one at a time, from JSON Lines, arrays of any size, or documents set end to end."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from graphsvc.errors import InputError
from graphsvc.readers import limits
from graphsvc.readers.files import UNDECODED, Stream, too_long
from graphsvc.readers.reasons import Reason

# X's archives assign their array to a variable. The assignment is matched, never run.
ASSIGNMENT = re.compile(r"\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.tweets_\w+)\s*=")
OUTBOX = re.compile(
    r'\s*\{(?=[^\0]{0,5000}?"OrderedCollection")[^\0]{0,5000}?"orderedItems"\s*:\s*(?=\[\s*\{)'
)
BETWEEN = re.compile(r"[\s,;\ufeff\x1e\0]*")
HALF_EMOJI = re.compile("[\ud800-\udfff]")

# Takes what msgspec refuses: several lines, NaN, halves of emoji.
_decoder = json.JSONDecoder(parse_constant=lambda _: None)


class Record(NamedTuple):
    line: int
    value: Any  # a Reason where the text could not be read
    raw: str


def is_json(start: str) -> bool:
    """A first line may be a log message, a code fence, or the tail of a cut-off record."""
    opening = r'\s*(\[\s*)*\{\s*["}]|\s*\[\s*\]\s*$'
    later = r'(.*\n){1,3}(\[\s*)?\{\s*"[^"\n]*"\s*:'
    return bool(ASSIGNMENT.match(start) or re.match(opening, start) or re.match(later, start))


class Records:
    """Arrays at the top are opened. What cannot be parsed costs one record, and reading goes on."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.blocks = stream, stream.text(limits.BLOCK_CHARS // 4)
        self.text, self.at, self.line = "", 0, 1
        self.indent = 0  # of the record at hand; -1 if it does not start its line
        self.depth = 0  # arrays that are open
        # Of one line. It may be swapped for a faster one.
        self.decode: Callable[[str], Any] = msgspec.json.decode

    def more(self) -> bool:
        """At least double the text at hand, so that a long record is not parsed over and over."""
        parts = [self.text[self.at :]]
        if len(parts[0]) > limits.LINE_CHARS:
            raise too_long(self.stream.name, self.line)
        wanted = min(len(parts[0]), limits.LINE_CHARS - len(parts[0]))
        for block in self.blocks:
            parts.append(block)
            if (wanted := wanted - len(block)) < 0:
                break
        self.text, self.at = "".join(parts), 0
        return len(self.text) > len(parts[0])

    def advance(self, end: int) -> str:
        passed = self.text[self.at : end]
        self.line += passed.count("\n")
        self.at = end
        return passed

    def __iter__(self) -> Iterator[Record]:
        self.more()
        outbox = OUTBOX.match(self.text)
        if prefix := outbox or ASSIGNMENT.match(self.text):
            self.advance(prefix.end())
        while self.seek():
            char = self.text[self.at]
            if char == "[" and self.opens_array():
                self.depth += 1
                self.at, self.indent = self.at + 1, -1
                if self.depth > limits.NESTING:
                    raise InputError(f"{self.stream.name}: arrays nest past the limit of {limits.NESTING}.")
            elif char == "]" and self.depth:
                self.depth -= 1
                self.at += 1
                if outbox and not self.depth:  # pass over the rest of its object
                    outbox, self.indent = None, -1
                    self.text, self.at = '{"orderedItems":[]' + self.text[self.at :], 0
                    self.record()
            else:
                yield self.record()
                self.indent = -1
        if self.depth or self.stream.bytes.cut_off:
            yield Record(self.line, Reason.CUT_OFF, "")

    def seek(self) -> bool:
        """Move to the next value or bracket."""
        while True:
            gap = self.advance(BETWEEN.match(self.text, self.at).end())  # type: ignore[union-attr]
            if "\n" in gap:
                self.indent = len(gap) - gap.rfind("\n") - 1
            elif self.indent >= 0:
                self.indent += len(gap)
            if self.at < len(self.text):
                return True
            if not self.more():
                return False

    def opens_array(self) -> bool:
        """As opposed to a log line, such as `[warning] reconnecting`."""
        if len(self.text) - self.at < 1000:
            self.more()
        return bool(re.compile(r"\[\s*([\[\]{]|$)").match(self.text, self.at))

    def record(self) -> Record:
        line = self.line
        if self.indent == 0:  # most often, the line is the record
            while (end := self.text.find("\n", self.at)) < 0 and self.depth == 0 and self.more():
                pass
            if end > 0:
                raw = self.text[self.at : end]
                try:
                    value = self.decode(raw)
                except ValueError, RecursionError:
                    pass
                else:
                    self.at = end
                    return Record(line, value, raw)
        # A parser's error costs time in proportion to the text before it, so the text is a window.
        size = 1 << 14
        while True:
            window = self.text[self.at : self.at + size]
            try:
                value, end = _decoder.raw_decode(window)
                if not isinstance(value, dict | list):
                    return self.broken(Reason.BAD_JSON)
                raw = self.advance(self.at + end)
                return Record(line, _mended(value, raw), raw)
            except RecursionError:
                return self.broken(Reason.TOO_DEEP)
            except ValueError as error:
                unfinished = isinstance(error, json.JSONDecodeError) and (
                    error.msg.startswith("Unterminated") or error.pos > len(window) - 20
                )
                if unfinished and len(window) == size:
                    size *= 8
                elif not (unfinished and self.more()):
                    return self.broken(Reason.BAD_JSON, unfinished)

    def broken(self, reason: Reason, last: bool = False) -> Record:
        """Pass on to the next line that is indented no further than this record, and closes nothing."""
        line = self.line
        inline = self.indent < 0 and self.depth
        if inline and not last and not re.compile(r".*\n\s*[\[{]").match(self.text, self.at):
            raise InputError(
                f"{self.stream.name}, line {line}: {reason} in an array that is written on one line, so the "
                f"records after it cannot be found: {self.text[self.at : self.at + 80]!r}"
            )
        following = re.compile(rf"\n[ \t]{{0,{max(self.indent, 0)}}}[^\s}}\]]|\n\]")
        while not (found := following.search(self.text, self.at)) and self.more():
            pass
        if not found or (inline and found[0] == "\n["):
            self.depth = 0
        return Record(line, reason, self.advance(found.start() if found else len(self.text)))


def _mended(value: Any, raw: str) -> Any:
    """Platforms cut text in the middle of an emoji, which leaves half of it as an escape."""
    if not raw.isascii() and UNDECODED.search(raw):
        return Reason.BAD_BYTES
    if re.search(r"\\u[dD][89a-fA-F]", raw):
        return json.loads(HALF_EMOJI.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value
