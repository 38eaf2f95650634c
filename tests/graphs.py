"""Small tables for tests, and a graph's whole content for comparing two."""

import polars as pl
from polars.testing import assert_frame_equal

from graphsvc.store.schema import LINKS, NODES


def posts(*rows):
    """Rows are `id|user|time|text`, then optionally `|reply_to|labels|lang`."""
    names = ["id", "user", "time", "text", "reply_to", "labels", "lang"]
    cells = [[cell or None for cell in (row.split("|") + [""] * 3)[:7]] for row in rows]
    return pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row")


def edges(*rows):
    """Rows are `source|target|type`, then optionally `|post_id|time`."""
    cells = [[cell or None for cell in (row.split("|") + [""] * 2)[:5]] for row in rows]
    return pl.DataFrame(
        cells, dict.fromkeys(["source", "target", "type", "post_id", "time"], pl.String), orient="row"
    )


def content(graph, runs=False):
    """Every table, sorted. Without `runs`, nothing that depends on when a job ran."""
    with graph.store.reading() as reader:
        labels = [label for label in NODES if label != "Meta" and (runs or label != "Run")]
        tables = {label: reader.nodes(label).sort("id") for label in labels}
        tables |= {name: reader.links(name).sort(pl.all()) for name in LINKS}
        tables["owned"] = pl.DataFrame({name: [reader.count(name)] for name in ("POSTED", "HAS_STATE")})
    return tables if runs else {name: table.drop("run", strict=False) for name, table in tables.items()}


def assert_same(one, other):
    assert one.keys() == other.keys()
    for name in one:
        assert_frame_equal(one[name], other[name], rel_tol=0, abs_tol=1e-5)
