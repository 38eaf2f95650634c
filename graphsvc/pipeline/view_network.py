"""The network view and the rankings of users. They are slow to gather, so the graph keeps them."""

from typing import Any

import numpy as np
import polars as pl

from graphsvc.analysis.layout import pack, spiral
from graphsvc.pipeline.communities import leaders
from graphsvc.pipeline.findings import kept_findings
from graphsvc.pipeline.listing import handles
from graphsvc.pipeline.panel import StoredPanel
from graphsvc.pipeline.queries import run_named
from graphsvc.pipeline.shares import mean_shares
from graphsvc.pipeline.view_posts import shortened
from graphsvc.pipeline.view_steps import as_rows, step_times, step_width
from graphsvc.store import Reader, Writer
from graphsvc.vocabulary import EMOTIONS

NOTE = "result.network"
PEOPLE, COMMUNITIES, STEPS, RANKED = 400, 60, 100, 5
LINKS_EACH = 2  # of a node's strongest ties


def kept_views(reader: Reader) -> dict[str, Any] | None:
    """The kept findings, with `network` and `ranked`. None if any of them is missing."""
    findings, mine = kept_findings(reader), reader.note(NOTE)
    if not (findings and mine):
        return None
    for burst in findings["bursts"]["bursts"]:
        if burst["posts"]:
            burst["posts"] = pl.DataFrame(burst["posts"]).with_columns(shortened("text")).to_dicts()
    views: dict[str, Any] = findings | mine
    return views


def kept_rankings(reader: Reader) -> dict[str, list[dict[str, Any]]]:
    """By emotion, the first rows of the query `top_users`."""
    note = reader.note(NOTE)
    return note["ranked"] if note else {}


def keep_network(writer: Writer, stored: StoredPanel) -> None:
    if not len(stored.panel.user):
        return writer.put_note(NOTE, {"network": None, "ranked": {}})
    ranked = {e: run_named(writer, "top_users", {"emotion": e, "limit": RANKED}).rows for e in EMOTIONS}
    writer.put_note(NOTE, {"network": network_view(writer, stored), "ranked": ranked})


def network_view(reader: Reader, stored: StoredPanel) -> dict[str, Any]:
    """The best-connected people, and the largest communities. Only users who wrote are counted.

    Each level has `nodes`, `links` as pairs of nodes, and for each step `rows` of node, posts and shares.
    """
    panel = stored.panel
    width = step_width(pl.Series(panel.interval), STEPS)
    states = pl.DataFrame(panel.shares, EMOTIONS, orient="row").with_columns(
        user=panel.user, posts=panel.posts, step=panel.interval // width
    )
    steps = states.select(pl.col("step").unique().sort()).with_columns(**step_times(stored.clock, width))
    states = states.with_columns(pl.col("step").rank("dense") - 1)

    wrote = panel.states > 0
    both = wrote[stored.ties.source] & wrote[stored.ties.target]
    pairs = np.sort(np.column_stack([stored.ties.source[both], stored.ties.target[both]]), axis=1)
    pairs = pl.DataFrame(pairs, ["a", "b"], orient="row").unique().to_numpy()
    degree = np.bincount(pairs.ravel(), minlength=panel.users)
    writers = np.lexsort((-panel.states, -degree, ~wrote))[: wrote.sum()]

    # As on the timeline, each State counts once in a community, so that no busy account can colour it.
    levels = {"people": (_people, pl.col("posts")), "communities": (_communities, pl.lit(1))}
    view: dict[str, Any] = {"steps": steps.drop("step"), "width": width, "writers": len(writers)}
    for level, (choose, weight) in levels.items():
        nodes, node_of = choose(reader, stored, writers, pairs)
        ties = _ties_between(node_of[pairs], nodes.height)
        rows = _rows(states.with_columns(node=node_of[panel.user], weight=weight), steps.height)
        view[level] = {"nodes": nodes.with_columns(pl.col("x", "y").round(2)), "links": _links(ties), **rows}
    return view


def _people(
    reader: Reader, stored: StoredPanel, writers: np.ndarray, pairs: np.ndarray
) -> tuple[pl.DataFrame, np.ndarray]:
    """Each community is a disc, with its best-connected members in the middle."""
    users = writers[:PEOPLE]
    node_of = _numbered(users, stored.panel.users)
    community = stored.community[users]
    groups, sizes = _by_size(community)
    group = _numbered(groups + 1, community.max() + 2)[community + 1]
    ties = _ties_between(np.append(group, -1)[node_of[pairs]], len(groups))
    places = pack(np.sqrt(sizes) + np.minimum(0.3 * sizes, 1.3), ties)[group]
    for number, size in enumerate(sizes):
        places[group == number] += spiral(size)
    ids = stored.users.gather(users)
    nodes = {"user": ids, "handle": ids.replace(handles(reader, ids)), "community": community}
    return pl.DataFrame({**nodes, "x": places[:, 0], "y": places[:, 1]}).with_columns(radius=0.7), node_of


def _communities(
    reader: Reader, stored: StoredPanel, writers: np.ndarray, pairs: np.ndarray
) -> tuple[pl.DataFrame, np.ndarray]:
    """Users without ties count as the community -1."""
    groups, sizes = (column[:COMMUNITIES] for column in _by_size(stored.community[writers]))
    node_of = _numbered(groups + 1, stored.community.max() + 2)[stored.community + 1]
    radius = np.sqrt(np.maximum(sizes / sizes[0], 0.02))
    places = pack(radius + 0.3, _ties_between(node_of[pairs], len(groups)))
    names = list(leaders(reader, stored, groups.tolist()).values())
    nodes = {"community": groups, "members": sizes, "leaders": names, "radius": radius.round(3)}
    return pl.DataFrame({**nodes, "x": places[:, 0], "y": places[:, 1]}), node_of


def _by_size(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, sizes = np.unique(labels, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    return distinct[order], sizes[order]


def _numbered(chosen: np.ndarray, size: int) -> np.ndarray:
    """For each index below `size`, its place in `chosen`, or -1."""
    place = np.full(size, -1)
    place[chosen] = np.arange(len(chosen))
    return place


def _ties_between(pairs: np.ndarray, nodes: int) -> np.ndarray:
    """How many pairs join each two different nodes."""
    a, b = pairs[(pairs >= 0).all(axis=1) & (pairs[:, 0] != pairs[:, 1])].T
    counts = np.bincount(a * nodes + b, minlength=nodes * nodes).reshape(nodes, nodes)
    return counts + counts.T


def _links(ties: np.ndarray) -> np.ndarray:
    """Each node's strongest ties, and among equals those to the least connected: hubs have enough."""
    strength = ties + 1 / (2 + ties.sum(axis=0))
    strongest = np.argsort(-strength, axis=1, kind="stable")[:, :LINKS_EACH]
    kept = np.zeros(ties.shape, bool)
    np.put_along_axis(kept, strongest, True, axis=1)
    return np.argwhere(np.triu((kept | kept.T) & (ties > 0)))


def _rows(states: pl.DataFrame, steps: int) -> dict[str, Any]:
    """Each node's mean shares: in each step, and in the whole period."""
    shown = states.filter(pl.col("node") >= 0)
    means = mean_shares("weight"), pl.sum("posts")
    stepped = shown.group_by("step", "node").agg(means).sort("node").group_by("step", maintain_order=True)
    found = dict(stepped.agg(as_rows("node", "posts")).rows())
    whole = shown.group_by("node").agg(means).sort("node").select(as_rows("node", "posts"))
    return {"rows": [found.get(step, []) for step in range(steps)], "whole": whole.to_series().to_list()}
