"""Writes the user network, with emotions and weights, for Gephi, Cytoscape and NetworkX."""

from datetime import timedelta
from typing import IO, Any

import networkx
import polars as pl

from graphsvc.pipeline.network import stored_clock
from graphsvc.pipeline.pseudonyms import Pseudonyms
from graphsvc.pipeline.states import DIGITS, dominant
from graphsvc.store import Reader
from graphsvc.vocabulary import EDGE_TYPES, EMOTIONS, SHARES

MOMENT = "%Y-%m-%dT%H:%M:%SZ"
NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def write_network(reader: Reader, file: IO[bytes], form: str, pseudonyms: Pseudonyms | None) -> int:
    """A node has its mean shares. In GEXF it also has each State's values for that State's time."""
    users = reader.nodes("User", "id", "handle", "community")
    states = reader.states("user", "start", "posts", *EMOTIONS, *SHARES)
    tables = [users, states, reader.ties()]
    if pseudonyms:
        tables = [pseudonyms.apply(table, "user") for table in tables]
    users, states, ties = (
        t.with_columns(pl.col(pl.String).str.replace_all(NOT_XML, "\ufffd")) for t in tables
    )

    graph = networkx.DiGraph()
    nodes = users.join(_means(states), left_on="id", right_on="user", how="left").sort("id")
    label = pl.coalesce(name for name in ("handle", "id") if name in nodes.columns)
    for row in nodes.with_columns(label=label).iter_rows(named=True):
        graph.add_node(row.pop("id"), **_present(row))
    for row in _pairs(ties).iter_rows(named=True):
        graph.add_edge(row.pop("source"), row.pop("target"), **_present(row))
    if form == "graphml":
        networkx.write_graphml(graph, file)
    else:
        graph.graph["mode"] = "dynamic"
        if states.height:
            _add_timelines(graph, reader, states)
        networkx.write_gexf(graph, file)
    return users.height


def _present(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _means(states: pl.DataFrame) -> pl.DataFrame:
    means = {
        f"mean_{share}": (pl.col(share).dot("posts") / pl.sum("posts")).round(DIGITS) for share in SHARES
    }
    return states.group_by("user").agg(pl.sum("posts"), **means).with_columns(dominant=dominant(list(means)))


def _pairs(ties: pl.DataFrame) -> pl.DataFrame:
    """One edge per source and target, with the weight of each type."""
    by_type = {kind: pl.col("weight").filter(pl.col("type") == kind).sum() for kind in EDGE_TYPES}
    start = pl.when(~pl.col("since").has_nulls()).then(pl.min("since")).dt.strftime(MOMENT)
    return (
        ties.group_by("source", "target")
        .agg(pl.sum("weight"), start=start, **by_type)
        .sort("source", "target")
    )


def _add_timelines(graph: networkx.DiGraph, reader: Reader, states: pl.DataFrame) -> None:
    clock = stored_clock(reader)
    # GEXF's spans include their end.
    end = clock.start(clock.index(pl.col("start")) + 1) - timedelta(seconds=1)
    spans = states.with_columns(end=end).with_columns(pl.col("start", "end").dt.strftime(MOMENT))
    for row in spans.sort("start").group_by("user").agg(pl.all()).iter_rows(named=True):
        for name in (*EMOTIONS, *SHARES):
            graph.nodes[row["user"]][name] = list(zip(row[name], row["start"], row["end"], strict=True))
