"""The user network, with emotions and weights, for Gephi, Cytoscape and NetworkX."""

from datetime import timedelta
from typing import IO

import polars as pl

from graphsvc.pipeline.network import stored_clock
from graphsvc.pipeline.network_formats import write_gexf, write_graphml
from graphsvc.pipeline.pseudonyms import Pseudonyms
from graphsvc.pipeline.states import DIGITS, dominant
from graphsvc.store import Reader
from graphsvc.vocabulary import EDGE_TYPES, EMOTIONS, SHARES

MOMENT = "%Y-%m-%dT%H:%M:%SZ"


def write_network(reader: Reader, file: IO[bytes], form: str, pseudonyms: Pseudonyms | None) -> int:
    """A node has its mean shares. In GEXF it also has each State's values for that State's time."""
    users = reader.nodes("User", "id", "handle", "community")
    states, ties = reader.states("user", "start", "posts", *EMOTIONS, *SHARES), reader.ties()
    if pseudonyms:
        users, states, ties = (pseudonyms.apply(table, "user") for table in (users, states, ties))
    label = pl.coalesce(name for name in ("handle", "id") if name in users.columns)
    nodes = users.join(_means(states), left_on="id", right_on="user", how="left")
    nodes = nodes.with_columns(label=label).sort("id")
    if form == "graphml":
        write_graphml(file, nodes, _pairs(ties))
    else:
        write_gexf(file, nodes, _pairs(ties), _spans(reader, states))
    return users.height


def _means(states: pl.DataFrame) -> pl.DataFrame:
    means = {
        f"mean_{share}": (pl.col(share).dot("posts") / pl.sum("posts")).round(DIGITS) for share in SHARES
    }
    return states.group_by("user").agg(pl.sum("posts"), **means).with_columns(dominant=dominant(list(means)))


def _pairs(ties: pl.DataFrame) -> pl.DataFrame:
    """One edge per source and target, with the weight of each type."""
    by_type = {kind: pl.col("weight") * (pl.col("type") == kind) for kind in EDGE_TYPES}
    return (
        ties.with_columns(**by_type)
        .group_by("source", "target")
        .agg(pl.sum("weight", *EDGE_TYPES), start=pl.min("since"), undated=pl.col("since").null_count())
        .with_columns(pl.when(undated=0).then("start").dt.strftime(MOMENT))
        .drop("undated")
        .sort("source", "target")
    )


def _spans(reader: Reader, states: pl.DataFrame) -> pl.DataFrame:
    end = pl.col("start")
    if states.height:
        clock = stored_clock(reader)
        end = clock.start(clock.index(pl.col("start")) + 1) - timedelta(seconds=1)  # a span includes its end
    times = states.select(pl.col("start").unique()).select(
        moment="start", start=pl.col("start").dt.strftime(MOMENT), end=end.dt.strftime(MOMENT)
    )
    spans = states.select(*EMOTIONS, *SHARES, id="user", moment="start").join(times, "moment")
    return spans.sort("id", "moment").drop("moment")
