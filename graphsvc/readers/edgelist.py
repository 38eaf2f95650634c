"""Edge lists as SNAP, KONECT and NetworkX write them: two nodes a line, with no header."""

import re
from collections.abc import Iterator
from itertools import takewhile

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers.columns import EDGE_TABLE, Layout, Matcher, Piece
from graphsvc.readers.delimited import split_lines
from graphsvc.readers.files import Stream
from graphsvc.readers.reasons import Reason, skip

COMMENT = r'^[\s"]*(#|%|//)|^[\s,;]*$'
HEADER = r"(?i)^\s*(source|src|from)\w* +(target|dst|to)"
NODE = r"\d+(\.0)?"
NUMBERED = rf'^\s*"?{NODE}"?[\s,;]+"?{NODE}"?([\s,;]|$)'
# After the nodes: numbers, the Higgs data's kinds of activity, NetworkX's attributes.
TAIL = r'([-+\d.,;eE"\s]|RT|MT|RE)*(\{.*\})?\s*$'
# Several cells, of which the first is not a node, as it is in a damaged edge.
TABLE_HEADER = rf'(?!\s*"?{NODE}"?[\s,;]).*[^\s,;|] *[,;\t|]\s*[^\s,;|]'
NAMED = r'^\s*[^\s,;"]+\s+[^\s,;"]+(\s|$)'
SAMPLE_LINES = 500
RAGGED = 5  # lines of more different lengths than this list each node's neighbours
ZERO = ("0", "0.0")


def _sample(stream: Stream) -> list[str]:
    lines = stream.start.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    return [line[:1000] for line in lines if not re.match(COMMENT, line)]


def _mostly(pattern: str, texts: list[str]) -> bool:
    return sum(bool(re.match(pattern, text)) for text in texts) > len(texts) / 2


def is_edge_list(stream: Stream, matcher: Matcher) -> bool:
    """Named nodes could be any words, so they need a header, a file name or attributes that say so."""
    lines = _sample(stream)
    if not lines or re.match(HEADER, lines[0]):
        return bool(lines)
    if _mostly(NUMBERED + TAIL, lines):
        above = takewhile(lambda line: not re.match(NUMBERED, line), lines)
        return not any(re.match(TABLE_HEADER, line) for line in above)
    by_name = re.search(r"\.(edge_?list|edges|ncol|el)\b|edge\w*\.txt", stream.file.basename)
    said = bool(by_name) or any("{'" in line for line in lines[:2])
    return said and _mostly(NAMED + TAIL, lines) and not matcher.fits(lines[0].split("\t"))


def _cells(raw: pl.Series) -> pl.Series:
    """White space parts the cells, as does a comma or semicolon that comes right after the first."""
    text = pl.col("raw")
    if not raw.str.contains(r'[,;"{]|\t.* ').any():
        return raw.str.extract_all(r"\S+")
    text = text.str.replace(r"\{.*", "").str.replace_all('"', "").str.strip_chars()
    cells = pl.coalesce(
        pl.when(text.str.contains(r"^[^\s,;]+;")).then(text.str.split(";")),
        pl.when(text.str.contains(r"^[^\s,;]+,")).then(text.str.split(",")),
        pl.when(text.str.contains(r"^\S+\t\S+\t")).then(text.str.split("\t")),
        text.str.extract_all(r"\S+"),
    )
    return raw.to_frame("raw").select(cells).to_series()


def _refuse_adjacency(stream: Stream, rows: list[list[str]]) -> None:
    """Its first two columns would pass for edges, and the rest would be lost."""
    widths = set(map(len, rows))
    square = len(rows) > 3 and widths == {len(rows)} and all(row[n] in ZERO for n, row in enumerate(rows))
    binary = (
        len(rows) > 2 and min(widths) > 2 and all(cell in (*ZERO, "1", "1.0") for row in rows for cell in row)
    )
    if square or binary or len(widths) > RAGGED or ".adjlist" in stream.file.basename:
        raise InputError(
            f"{stream.name} looks like an adjacency matrix or list. Save it with one edge on each line."
        )


def _roles(stream: Stream, matcher: Matcher, lines: list[str]) -> dict[str, int]:
    """What the columns after the nodes hold, told from their values. `--map` counts columns from 1."""
    rows = _cells(pl.Series("raw", lines)).to_list()
    _refuse_adjacency(stream, rows)
    width = max(2, sorted(map(len, rows))[len(rows) // 2])
    roles = {"source": 0, "target": 1}
    for place in range(2, width):
        cells = [row[place].strip() for row in rows if len(row) > place]
        timed = _mostly(r"\d{9,13}(\.\d+)?$|\d{4}-\d\d-", cells)
        roles.setdefault("time" if timed else "type" if _mostly("[A-Za-z]+$", cells) else "weight", place)
    roles.setdefault("weight", width)
    for ours in (*EDGE_TABLE.required, *EDGE_TABLE.optional):
        if (theirs := matcher.mapping.get(ours)) == "" and ours in EDGE_TABLE.optional:
            roles.pop(ours, None)
        elif theirs and theirs.isdecimal():
            if not 1 <= int(theirs) <= width:
                raise InputError(f"{stream.name} has no column {theirs}: it has {width}, counted from 1.")
            roles = {name: at for name, at in roles.items() if at != int(theirs) - 1 or at < 2}
            roles[ours] = int(theirs) - 1
    if roles["source"] == roles["target"]:
        raise InputError(f"To reverse the edges of {stream.name}, give both --map source=2 --map target=1.")
    return roles


def pieces(stream: Stream, matcher: Matcher) -> Iterator[Piece]:
    sample = _sample(stream)
    roles = _roles(stream, matcher, sample)
    # Among numbered nodes, a line of words is a title or damage.
    pair = NUMBERED if _mostly(NUMBERED, sample) else NAMED
    kind = re.search("retweet|reply|mention", stream.file.basename)
    layout = Layout(EDGE_TABLE, [f"column {n + 1}" for n in range(max(roles.values()) + 1)], roles)
    raw, line = pl.col("raw"), 1
    for block in stream.lines():
        block = block if block.isascii() else block.decode(errors="replace").encode()
        rows = split_lines(block).to_frame()
        rows = rows.with_columns(line=pl.int_range(line, line + pl.len()))
        line += len(rows)
        rows = rows.filter(~raw.str.contains(COMMENT), ~raw.str.contains(HEADER))
        rows = rows.with_columns(whole=raw.str.contains(pair) & ~raw.str.contains(r"\{[^}]*$|\x{fffd}"))
        skipped = [skip(at, Reason.BAD_ROW, text) for text, at, _ in rows.filter(~pl.col("whole")).rows()]
        rows = rows.filter("whole").drop("whole")
        cells = _cells(rows["raw"]).list
        rows = rows.with_columns(**{name: cells.get(at, null_on_oob=True) for name, at in roles.items()})
        if b"{" in block and "weight" in roles:
            rows = rows.with_columns(
                weight=pl.coalesce(raw.str.extract(r"""['"]weight["']: *([^,}]+)"""), "weight")
            )
        if kind and "type" not in roles:
            rows = rows.with_columns(type=pl.lit(kind[0]))
        yield Piece(layout, rows, skipped)
    if stream.bytes.cut_off:
        empty = pl.DataFrame(schema=dict.fromkeys(roles, pl.String) | {"line": pl.Int64})
        yield Piece(layout, empty, [skip(line, Reason.CUT_OFF)])
