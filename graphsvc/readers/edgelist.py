"""Edge lists as SNAP, KONECT and NetworkX write them: two nodes a line, with no header."""

import re
from collections.abc import Iterator

import polars as pl

from graphsvc.errors import InputError
from graphsvc.readers.columns import EDGE_TABLE, Layout, Matcher, Piece
from graphsvc.readers.files import UNDECODED, Stream
from graphsvc.readers.reasons import Reason, skip

COMMENT = r"\s*(#|%|//|```|$)"
GAP = r"[\s,;]+"
NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
NUMBERED = rf"\s*\d+{GAP}\d+({GAP}({NUMBER}|RT|MT|RE)){{0,3}}({GAP}\{{.*\}})?[\s,;]*"
NAMED = rf"\s*[^\s,;\"]+\s+[^\s,;\"]+(\s+{NUMBER}){{0,2}}(\s+\{{.*\}})?\s*"
# SNAP's names for the first column, where they are not in a comment.
HEADER = r"(?i)\s*(source|src|from)\w*\s+(target|dst|to)"


def _sample(stream: Stream) -> list[str]:
    lines = stream.start.split("\n")[:500]
    return [line for line in (lines[:-1] if len(lines) == 500 else lines) if not re.match(COMMENT, line)]


def is_edge_list(stream: Stream) -> bool:
    """Named nodes could be any words, so they need a file name or attributes that say so."""
    lines = _sample(stream)
    if not lines or (re.match(HEADER, lines[0]) and "\t" in lines[0]):
        return False
    if re.match(HEADER, lines[0]):
        return True
    said = re.search(r"\.(edge_?list|edges|ncol|el)\b|edge\w*\.txt", stream.file.basename) or "{'" in lines[0]
    pattern = f"{NUMBERED}|{NAMED}" if said else NUMBERED
    fits = [bool(re.fullmatch(pattern, line[:1000])) for line in lines]
    # Above the numbers, a line with separators is a table's header, and one without is a title.
    header = any(re.search("[,;\t|]", line) for line in lines[: fits.index(True)]) if any(fits) else True
    return not header and sum(fits) > len(fits) / 2


def _roles(stream: Stream, matcher: Matcher, lines: list[str]) -> dict[str, int]:
    """What the columns after the nodes hold, told from their values. `--map` counts columns from 1."""
    rows = [re.split(GAP, line.partition("{")[0].strip(" \t,;")) for line in lines]
    width = sorted(map(len, rows))[len(rows) // 2]
    roles = {"source": 0, "target": 1}
    for place in range(2, width):
        cells = [row[place] for row in rows if len(row) > place]
        if sum(cell.isalpha() for cell in cells) > len(cells) / 2:
            roles.setdefault("type", place)
        elif sum(bool(re.fullmatch(r"\d{9,13}(\.\d+)?", cell)) for cell in cells) > len(cells) / 2:
            roles.setdefault("time", place)
        else:
            roles.setdefault("weight", place)
    roles.setdefault("weight", max(width, 2))
    for ours in (*EDGE_TABLE.required, *EDGE_TABLE.optional):
        if (theirs := matcher.mapping.get(ours)) == "" and ours in EDGE_TABLE.optional:
            roles.pop(ours, None)
        elif theirs and theirs.isdecimal():
            if not 1 <= int(theirs) <= width:
                raise InputError(f"{stream.name} has no column {theirs}: it has {width}, counted from 1.")
            roles = {name: at for name, at in roles.items() if at != int(theirs) - 1 or at < 2}
            roles[ours] = int(theirs) - 1
    return roles


def pieces(stream: Stream, matcher: Matcher) -> Iterator[Piece]:
    sample = _sample(stream)
    roles = _roles(stream, matcher, sample)
    numbered = sum(bool(re.match(rf"\s*\d+{GAP}\d", line)) for line in sample) > 0.9 * len(sample) - 1
    numbered = numbered and any(re.fullmatch(NUMBERED, line[:1000]) for line in sample)
    kind = re.search("retweet|reply|mention", stream.file.basename)
    layout = Layout(EDGE_TABLE, [f"column {n + 1}" for n in range(max(roles.values()) + 1)], roles)
    raw, line = pl.col("raw"), 1
    cells = pl.col("cells").list
    for block in stream.lines():
        block = block if block.isascii() else UNDECODED.sub("\ufffd", block)
        rows = pl.Series("raw", [block[:-1]]).str.split("\n").explode(empty_as_null=False).to_frame()
        rows = rows.with_columns(line=pl.int_range(line, line + pl.len()))
        line += len(rows)
        rows = rows.filter(~raw.str.contains(f"^{COMMENT}"), ~raw.str.contains(f"^(?:{HEADER})"))
        words = raw.str.extract_all(r"[^\s,;]+")
        if attributes := "{" in block:
            words = raw.str.replace(r"\{.*", "").str.extract_all(r"[^\s,;]+")
        whole = raw.str.contains(rf"^\s*\d+{GAP}\d+({GAP}|$)" if numbered else r"\S\s+\S")
        whole &= ~raw.str.contains(r"\{[^}]*$|\x{fffd}")
        skipped = [skip(at, Reason.BAD_ROW, text) for text, at in rows.filter(~whole).rows()]
        rows = rows.filter(whole).with_columns(cells=words)
        rows = rows.select("raw", "line", **{n: cells.get(at, null_on_oob=True) for n, at in roles.items()})
        if attributes and "weight" in roles:
            rows = rows.with_columns(
                weight=pl.coalesce(raw.str.extract(r"""weight["']: *([^,}]+)"""), "weight")
            )
        if kind and "type" not in roles:
            rows = rows.with_columns(type=pl.lit(kind[0]))
        yield Piece(layout, rows, skipped)
    if stream.bytes.cut_off:
        empty = pl.DataFrame(schema=dict.fromkeys(roles, pl.String) | {"line": pl.Int64})
        yield Piece(layout, empty, [skip(line, Reason.CUT_OFF)])
