"""The communities job: groups the users by their ties, and stores each one's group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from graphsvc.pipeline.listing import handles
from graphsvc.pipeline.panel import StoredPanel, load_panel
from graphsvc.store import Reader, Store, Writer

LEADERS = 3
LISTED = 100


def communities(store: Store) -> dict[str, Any]:
    """Set `User.community`, null for a user without ties, and describe the largest communities."""
    with store.writing() as writer:
        return write_communities(writer, load_panel(writer))


def write_communities(writer: Writer, stored: StoredPanel) -> dict[str, Any]:
    found = pl.DataFrame({"id": stored.users, "found": stored.community}).filter(pl.col("found") >= 0)
    users = writer.nodes("User", "id", "community").join(found, on="id", how="left")
    changed = users.filter(pl.col("found").ne_missing(pl.col("community")))
    writer.update_nodes("User", changed.select("id", community="found"))

    sizes, posting = (np.bincount(stored.community + 1, part)[1:] for part in (None, stored.panel.states > 0))
    rows = [
        {"community": number, "users": int(sizes[number]), "posting": int(posting[number]), "leaders": names}
        for number, names in leaders(writer, stored, range(min(len(sizes), LISTED))).items()
    ]
    return {"found": len(sizes), "communities": rows}


def leaders(reader: Reader, stored: StoredPanel, wanted: Iterable[int]) -> dict[int, list[str]]:
    """To know a community by: the members, posting ones first, whom most ties from within it point to."""
    ties, community = stored.ties, stored.community
    inside = community[ties.source] == community[ties.target]
    order = np.lexsort(
        (-np.bincount(ties.target[inside], minlength=len(community)), stored.panel.states == 0)
    )
    ranked = community[order]
    ids = {number: stored.users.gather(order[ranked == number][:LEADERS]).to_list() for number in wanted}
    names = handles(reader, (user for some in ids.values() for user in some))
    return {number: [names.get(user, user) for user in some] for number, some in ids.items()}
