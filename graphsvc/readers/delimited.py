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

SEPARATORS = ",;\t|"
# A line, or several where a short quoted cell is wrapped.
TOP_ROW = re.compile(r'(?:[^"\n]+|"[^"\n]*"|"[^"\n,;\t]{0,80}(?:\n[^"\n,;\t]{0,80}){1,3}"|")*+\n?')
csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARS))


def pieces(stream: Stream, matcher: Matcher) -> Iterator[Piece]:
    top = [row[0] for row in islice(TOP_ROW.finditer(stream.start), limits.HEADER_ROWS)]
    index, layout = matcher.find(stream.name, (_cells(row, _separator(row)) for row in top))
    above = sum(row.count("\n") for row in top[:index]) + top[index].rstrip("\n").count("\n") + 1
    parser = Parser(stream.name, layout, _separator(top[index]), line=above + 1)
    blocks = stream.lines()
    first = "".join(next(blocks, "").split("\n", above)[above:])
    yield Piece(layout, parser.table([]))
    for block in filter(None, chain([first], blocks)):
        yield parser.parse(block)
    if parser.rest:
        yield parser.row_by_row(parser.rest, last=True)
    if stream.bytes.cut_off:
        yield Piece(layout, parser.table([]), [skip(parser.line, Reason.CUT_OFF)])


def split_lines(block: str) -> pl.Series:
    text = pl.Series("raw", [block.encode()[:-1]]).cast(pl.String)
    return text.str.split("\n").explode(empty_as_null=False)


def _separator(line: str) -> str:
    """Of a header. One with a single name gets a separator that no text holds."""
    outline = re.sub(f"[^{SEPARATORS}]+", "x", re.sub(r'"[^"]*"|\([^()]*\)', "x", line))[:200]
    return csv.Sniffer().sniff(outline, SEPARATORS).delimiter if outline.strip("x") else "\x1f"


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])[: limits.COLUMNS]


class Parser:
    def __init__(self, name: str, layout: Layout, separator: str, line: int) -> None:
        self.name, self.layout, self.separator = name, layout, separator
        self.line = line  # of the first row not yet parsed
        self.rest = ""  # a row whose quoted cell runs on into the next block
        self.width = max(place for place, cell in enumerate(layout.header) if cell) + 1
        mark = f"\\x{ord(separator):02x}"
        inside = r'[^"\t]' if separator == "\t" else '[^"]'
        cell = f'(?:"(?:{inside}|"")*"|[^"\\n{mark}]*)'
        self.well_formed = f"^{cell}(?:{mark}{cell}){{{len(layout.header) - 1}}}$"

    def parse(self, block: str) -> Piece:
        block, self.rest = self.rest + block, ""
        return self.at_once(block) or self.row_by_row(block)

    def at_once(self, block: str) -> Piece | None:
        try:
            lines = split_lines(block)
        except UnicodeError:
            return None
        odd = lines.str.count_matches('"', literal=True) % 2
        rows = lines.to_frame().with_columns(line=pl.int_range(self.line, self.line + pl.len()))
        rest = ""
        if odd.sum():
            inside = odd.cum_sum() % 2 == 1
            start = pl.when(~inside.shift(fill_value=False)).then("line").forward_fill()
            rows = (
                rows.group_by(start, maintain_order=True)
                .agg("raw")
                .with_columns(pl.col("raw").list.join("\n"))
            )
            if inside[-1]:
                rest, rows = rows["raw"][-1] + "\n", rows.head(-1)
        rows = rows.filter(pl.col("raw") != "")
        if rows.is_empty() and not rest:
            self.line += len(lines)
            return Piece(self.layout, self.table([]))
        # Beyond these the pattern outgrows the regex engine, or a quote was never closed.
        if rows.is_empty() or self.width != len(self.layout.header) or self.width > 300:
            return None
        if len(rest) > limits.CELL_CHARS or not rows["raw"].str.contains(self.well_formed).all():
            return None
        places = self.layout.positions
        cells = pl.read_csv(
            b"\n" + rows["raw"].str.join("\n").cast(pl.Binary).item() + b"\n",
            has_header=False,
            skip_lines=1,
            separator=self.separator,
            schema={str(place): pl.String for place in range(self.width)},
            columns=sorted(set(places.values())),
        )
        self.rest = rest
        self.line += len(lines) - rest.count("\n")
        ours = cells.select(**{name: pl.col(str(place)) for name, place in places.items()})
        return Piece(self.layout, ours.hstack(rows.select("line", "raw")))

    def row_by_row(self, block: str, last: bool = False) -> Piece:
        """A broken row costs its first line only: reading goes on with the line after it."""
        lines = [line + "\n" for line in block.split("\n")[:-1]]
        damaged = self._damaged(block)
        rows: list[Row] = []
        skipped: list[Skip] = []
        at, self.rest = 0, ""
        while at < len(lines):
            origin = at
            reader = csv.reader(
                map(lines.__getitem__, range(at, len(lines))),
                delimiter=self.separator,
                skipinitialspace=True,
                strict=True,
            )
            try:
                for row in reader:
                    end = origin + reader.line_num
                    raw = lines[at] if end == at + 1 else "".join(lines[at:end])
                    if any(map(str.strip, row)):
                        if not self._fits(row) or (end > at + 1 and self._own_rows(lines[at:end])):
                            break
                        if damaged and UNDECODED.search(raw):
                            skipped.append(skip(self.line + at, Reason.BAD_BYTES, raw))
                        else:
                            rows.append((row, self.line + at, raw))
                    at = end
                else:
                    break
            except csv.Error as error:
                if "unexpected end" in str(error) and not last:
                    self.rest = "".join(lines[at:])
                    break
            if (cells := self._loose(lines[at])) and not UNDECODED.search(lines[at]):
                rows.append((cells, self.line + at, lines[at]))
            else:
                skipped.append(skip(self.line + at, Reason.BAD_ROW, lines[at]))
            at += 1
        self.line += at
        return Piece(self.layout, self.table(rows), skipped)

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

    def _damaged(self, block: str) -> bool:
        """Stray bytes cost their rows. Where most accents are stray, the file has another encoding."""
        found = UNDECODED.search(block)
        if found and len(UNDECODED.findall(block)) > len(re.findall("[^\x00-\x7f\udc80-\udcff]", block)):
            line = self.line + block.count("\n", 0, found.start())
            raise InputError(
                f"{self.name}, line {line}: the text is not UTF-8 or UTF-16. Save the file as UTF-8, or name "
                "its encoding, such as --encoding cp1252 for Excel's plain CSV in Western Europe and America."
            )
        return bool(found)
