"""CSV and TSV. Polars parses a block whose rows are all well formed; any other block goes row by row."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers import limits
from graphsvc.readers.columns import Layout, Matcher, Piece
from graphsvc.readers.files import UNDECODED, Stream
from graphsvc.readers.reasons import Reason, Skip, skip

Row = tuple[list[str], int, str]  # cells, line number, raw text

SEPARATORS = "\t,;|"
NO_SEPARATOR = "\x1f"  # for a table of one column: no text holds it
WIDEST_AT_ONCE = 300  # columns; the pattern of a wider row outgrows the regex engine
# A line, or several where a short quoted cell is wrapped.
TOP_ROW = re.compile(r'(?:[^"\n]+|"[^"\n]*"|"[^"\n,;\t]{0,80}(?:\n[^"\n,;\t]{0,80}){1,3}"|")*+\n?')
csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARS))


def pieces(stream: Stream, matcher: Matcher) -> Iterator[Piece]:
    top = [row[0] for row in islice(TOP_ROW.finditer(stream.start), limits.HEADER_ROWS)]
    index, layout = matcher.find(stream.name, (_cells(row, _separator(row)) for row in top))
    above = sum(row.count("\n") for row in top[:index]) + top[index].rstrip("\n").count("\n") + 1
    parser = Parser(stream.name, layout, _separator(top[index]), line=above + 1)
    blocks = stream.lines()
    first = b"".join(next(blocks, b"").split(b"\n", above)[above:])
    yield Piece(layout, parser.table([]))
    for block in filter(None, chain([first], blocks)):
        yield parser.parse(block)
    if parser.rest:
        yield parser.row_by_row(parser.rest, last=True)
    if stream.bytes.cut_off:
        yield Piece(layout, parser.table([]), [skip(parser.line, Reason.CUT_OFF)])


def split_lines(block: bytes) -> pl.Series:
    """Raises ComputeError unless the block is UTF-8."""
    return pl.Series("raw", [block]).cast(pl.String).str.split("\n").explode(empty_as_null=False).head(-1)


def _separator(line: str) -> str:
    """Of a header: the commonest outside quotes and brackets."""
    bare = re.sub(r'"[^"]*"|\([^()]*\)', "", line)
    return max(NO_SEPARATOR + SEPARATORS, key=bare.count)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])[: limits.COLUMNS]


class Parser:
    def __init__(self, name: str, layout: Layout, separator: str, line: int) -> None:
        self.name, self.layout, self.separator = name, layout, separator
        self.line = line  # of the first row not yet parsed
        self.rest = b""  # a row whose quoted cell runs on into the next block
        self.width = max(place for place, cell in enumerate(layout.header) if cell) + 1
        mark = f"\\x{ord(separator):02x}"
        inside = r'[^"\t]' if separator == "\t" else '[^"]'
        cell = f'(?:"(?:{inside}|"")*"|[^"\\n{mark}]*)'
        self.pattern = f"^{cell}(?:{mark}{cell}){{{len(layout.header) - 1}}}$"

    def parse(self, block: bytes) -> Piece:
        block, self.rest = self.rest + block, b""
        return self.at_once(block) or self.row_by_row(block)

    def at_once(self, block: bytes) -> Piece | None:
        """None unless every row is well formed."""
        if self.width != len(self.layout.header) or self.width > WIDEST_AT_ONCE:
            return None
        try:
            lines = split_lines(block)
        except pl.exceptions.ComputeError:
            return None
        rows, rest = self._rows(lines)
        filled = rows.filter(pl.col("raw") != "")
        if filled.is_empty() or len(rest) > limits.CELL_CHARS:
            return None
        if not self._well_formed(filled["raw"]):
            return None
        text = block[: len(block) - len(rest)]
        if len(filled) < len(rows):
            text = filled["raw"].str.join("\n").cast(pl.Binary).item() + b"\n"
        places = self.layout.positions
        # The line before the text keeps Polars from taking its start for the mark of a packed file.
        cells = pl.read_csv(
            b"\n" + text,
            has_header=False,
            skip_lines=1,
            separator=self.separator,
            schema={str(place): pl.String for place in range(self.width)},
            columns=sorted(set(places.values())),
        )
        self.rest = rest
        self.line += len(lines) - rest.count(b"\n")
        ours = cells.select(**{name: pl.col(str(place)) for name, place in places.items()})
        return Piece(self.layout, ours.hstack(filled.select("line", "raw")))

    def _well_formed(self, rows: pl.Series) -> bool:
        """Counting is quicker than matching, and is enough for a row without quotes."""
        quoted = rows.str.contains('"', literal=True)
        separators = rows.filter(~quoted).str.count_matches(self.separator, literal=True)
        return (separators == self.width - 1).all() and rows.filter(quoted).str.contains(self.pattern).all()

    def _rows(self, lines: pl.Series) -> tuple[pl.DataFrame, bytes]:
        """`raw` and `line` of each row, and the last row if its quoted cell is still open."""
        rows = lines.to_frame().with_columns(line=pl.int_range(self.line, self.line + pl.len()))
        inside = lines.str.count_matches('"', literal=True).cum_sum() % 2 == 1
        if not inside.any():
            return rows, b""
        start = pl.when(~inside.shift(fill_value=False)).then("line").forward_fill()
        rows = (
            rows.group_by(start, maintain_order=True).agg("raw").with_columns(pl.col("raw").list.join("\n"))
        )
        return (rows.head(-1), rows["raw"][-1].encode() + b"\n") if inside[-1] else (rows, b"")

    def row_by_row(self, block: bytes, last: bool = False) -> Piece:
        """A broken row costs its first line only: reading goes on with the line after it."""
        text = block.decode(errors="surrogateescape")
        self._refuse_other_encoding(text)
        lines = [line + "\n" for line in text.split("\n")[:-1]]
        rows: list[Row] = []
        skipped: list[Skip] = []
        cells: list[str] | None
        at, self.rest = 0, b""
        while at < len(lines):
            try:
                cells, end = self._next_row(lines, at)
            except csv.Error as error:
                if "unexpected end" in str(error) and not last:
                    self.rest = "".join(lines[at:]).encode(errors="surrogateescape")
                    break
                cells, end = self._loose(lines[at]), at + 1
            raw = "".join(lines[at:end])
            if cells is None:
                skipped.append(skip(self.line + at, Reason.BAD_ROW, raw))
            elif not raw.isascii() and UNDECODED.search(raw):
                skipped.append(skip(self.line + at, Reason.BAD_BYTES, raw))
            elif cells:
                rows.append((cells, self.line + at, raw))
            at = end
        self.line += at
        return Piece(self.layout, self.table(rows), skipped)

    def _next_row(self, lines: list[str], at: int) -> tuple[list[str], int]:
        """Its cells, none if it is blank, and the line after it. Raises csv.Error if it is broken."""
        following = map(lines.__getitem__, range(at, len(lines)))
        reader = csv.reader(following, delimiter=self.separator, skipinitialspace=True, strict=True)
        cells, end = next(reader), at + reader.line_num
        if not any(map(str.strip, cells)):
            return [], end
        if not self._fits(cells) or (end > at + 1 and self._own_rows(lines[at:end])):
            raise csv.Error("not one row")
        return cells, end

    def table(self, rows: list[Row]) -> pl.DataFrame:
        places = self.layout.positions.items()
        return pl.DataFrame(
            [
                *(pl.Series(name, [row[0][place] for row in rows], pl.String) for name, place in places),
                pl.Series("line", [row[1] for row in rows], pl.Int64),
                pl.Series("raw", [row[2][:-1] for row in rows], pl.String),
            ]
        )

    def _fits(self, row: list[str]) -> bool:
        return len(row) == self.width or (
            len(row) > self.width and not any(map(str.strip, row[self.width :]))
        )

    def _own_rows(self, lines: list[str]) -> bool:
        """In TSV without quoting, two stray quotes must not swallow the rows between them."""
        return self.separator == "\t" and all(line.count("\t") >= self.width - 1 for line in lines)

    def _loose(self, line: str) -> list[str] | None:
        """The row of a writer that escapes quotes with a backslash, pads after them, or never quotes."""
        mended = re.sub(f'" +(?=[{self.separator}\n])', '"', line.replace('\\"', '""'))
        with suppress(csv.Error):
            if self._fits(row := next(csv.reader([mended], delimiter=self.separator, strict=True))):
                return row
        row = line[:-1].split(self.separator)
        # A lone quote in CSV is more likely a cut-off row.
        return row if self._fits(row) and (self.separator == "\t" or line.count('"') % 2 == 0) else None

    def _refuse_other_encoding(self, block: str) -> None:
        """Stray bytes cost their rows. Where most accents are stray, the file has another encoding."""
        found = UNDECODED.search(block)
        if found and len(UNDECODED.findall(block)) > len(re.findall("[^\x00-\x7f\udc80-\udcff]", block)):
            line = self.line + block.count("\n", 0, found.start())
            raise InputError(
                f"{self.name}, line {line}: the text is not UTF-8 or UTF-16. Save the file as UTF-8, or name "
                "its encoding, such as --encoding cp1252 for Excel's plain CSV in Western Europe and America."
            )
