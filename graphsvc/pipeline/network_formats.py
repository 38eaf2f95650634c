"""GraphML and GEXF, written from columns. NetworkX would first build every element in memory.

`nodes` have `id` and `label`. `edges` have `source`, `target`, `weight` and `start`. Any other column is an
attribute.
"""

from collections.abc import Iterable
from typing import IO

import polars as pl

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
# Elements, or spans, that are in memory as text at once.
ROWS = 20_000


def write_graphml(file: IO[bytes], nodes: pl.DataFrame, edges: pl.DataFrame) -> None:
    of_nodes, of_edges = _types(nodes.drop("id")), _types(edges.drop("source", "target"))
    keys = "".join(
        f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
        for owner, types in (("node", of_nodes), ("edge", of_edges))
        for name, kind in types.items()
    )

    def data(names: Iterable[str]) -> pl.Expr:
        return _joined(pl.format(f'<data key="{name}">{{}}</data>', name) for name in names)

    root = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    file.write(f'{DECLARATION}{root}\n{keys}<graph edgedefault="directed">\n'.encode())
    _write(file, nodes, pl.format('<node id="{}">{}</node>', "id", data(of_nodes)))
    _write(
        file, edges, pl.format('<edge source="{}" target="{}">{}</edge>', "source", "target", data(of_edges))
    )
    file.write(b"</graph>\n</graphml>\n")


def write_gexf(file: IO[bytes], nodes: pl.DataFrame, edges: pl.DataFrame, spans: pl.DataFrame) -> None:
    """`spans` hold the attributes of the node `id` from `start` to `end`. Both tables are sorted by `id`."""
    of_nodes = _types(nodes.drop("id", "label"))
    of_spans = _types(spans.drop("id", "start", "end"))
    of_edges = _types(edges.drop("source", "target", "weight", "start"))
    head = (
        f'{DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        '<graph defaultedgetype="directed" mode="dynamic" timeformat="date">\n'
        f"{_declared('node', 'static', of_nodes)}{_declared('node', 'dynamic', of_spans)}"
        f"{_declared('edge', 'static', of_edges)}<nodes>\n"
    )
    file.write(head.encode())

    during = pl.format(' start="{}" end="{}"', "start", "end").alias("during")
    node = pl.format(
        '<node id="{}" label="{}"><attvalues>{}</attvalues></node>',
        "id",
        "label",
        _joined([_attvalues(of_nodes), pl.col("timeline")]),
    )
    for some in nodes.iter_slices(max(1, ROWS * nodes.height // (nodes.height + spans.height + 1))):
        first = spans["id"].search_sorted(some["id"][0], "left")
        last = spans["id"].search_sorted(some["id"][-1], "right")
        texts = spans[first:last].with_columns(during).select("id", timeline=_attvalues(of_spans, "during"))
        timelines = some.select("id").join(
            texts.group_by("id").agg(pl.col("timeline").str.join()), "id", "left", maintain_order="left"
        )
        _write_lines(file, _escaped(some).with_columns(timelines["timeline"]), node)

    file.write(b"</nodes>\n<edges>\n")
    edge = pl.format(
        '<edge id="{}" source="{}" target="{}" weight="{}"{}><attvalues>{}</attvalues></edge>',
        *("index", "source", "target", "weight"),
        pl.format(' start="{}"', "start").fill_null(""),
        _attvalues(of_edges),
    )
    _write(file, edges.with_row_index(), edge)
    file.write(b"</edges>\n</graph>\n</gexf>\n")


def _types(attributes: pl.DataFrame) -> dict[str, str]:
    return {
        name: "long" if dtype.is_integer() else "double" if dtype.is_float() else "string"
        for name, dtype in attributes.schema.items()
    }


def _declared(owner: str, mode: str, types: dict[str, str]) -> str:
    each = "".join(f'<attribute id="{name}" title="{name}" type="{kind}"/>\n' for name, kind in types.items())
    return f'<attributes class="{owner}" mode="{mode}">\n{each}</attributes>\n'


def _attvalues(names: Iterable[str], *more: str) -> pl.Expr:
    """The columns `more` hold further XML attributes."""
    return _joined(
        pl.concat_str(pl.format(f'\n<attvalue for="{name}" value="{{}}"', name), *more, pl.lit("/>"))
        for name in names
    )


def _joined(parts: Iterable[pl.Expr]) -> pl.Expr:
    """A part that holds a null value is left out."""
    return pl.concat_str(parts, ignore_nulls=True)


def _escaped(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.String).str.replace_all(NOT_XML, "\ufffd").str.replace_many(ESCAPES))


def _write(file: IO[bytes], table: pl.DataFrame, element: pl.Expr) -> None:
    for some in table.iter_slices(ROWS):
        _write_lines(file, _escaped(some), element)


def _write_lines(file: IO[bytes], table: pl.DataFrame, line: pl.Expr) -> None:
    file.write(table.select(line).write_csv(include_header=False, quote_style="never").encode())
