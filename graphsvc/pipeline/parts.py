"""The tables of a run's parts, and the networks that inference takes from them.

A part is a range of intervals. Ties link states within an interval, so only users' own histories cross from
one part to another, and only at its rim: each user's first and last state in it.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from graphsvc.inference.features import REACH
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.network import StateNetwork, Ties
from graphsvc.pipeline.network import index_of, state_network
from graphsvc.pipeline.scratch import Scratch
from graphsvc.pipeline.settings import Settings
from graphsvc.pipeline.spans import CELL, spans_between
from graphsvc.store.schema import TIES
from graphsvc.vocabulary import EMOTIONS

INPUTS = [*CELL, "posts", *(f"{emotion}_{kind}" for emotion in EMOTIONS for kind in ("text", "known"))]
INTERVAL = pl.col("interval")
# Without the text factor, links pass over states that are not fully labelled. So both kinds have a history.
HISTORY = "user", pl.all_horizontal(pl.col(f"{emotion}_known") >= 0 for emotion in EMOTIONS).alias("labelled")


class Parts:
    def __init__(self, scratch: Scratch, settings: Settings, cuts: list[int]) -> None:
        self.scratch, self.clock, self.cuts = scratch, settings.clock, cuts
        self.spans = spans_between(self.clock, cuts)
        # The collective classifiers link a user's states however far apart they are.
        self.reach = REACH if settings.method == FACTOR_GRAPH else np.inf

    def on_rim(self, part: int) -> pl.Expr:
        span = self.spans[part]
        first = pl.lit(False) if span.low is None else span.low + self.reach > INTERVAL
        last = pl.lit(False) if span.high is None else span.high - self.reach <= INTERVAL
        return (first & (INTERVAL.min().over(HISTORY) == INTERVAL)) | (
            last & (INTERVAL.max().over(HISTORY) == INTERVAL)
        )

    def neighbours(self, part: int) -> list[int]:
        """The parts that links can reach."""
        others = (other for other in range(len(self.spans)) if other != part)
        return [o for o in others if self.cuts[max(o, part) - 1] - self.cuts[min(o, part)] < self.reach]

    def with_halo(self, part: int) -> pl.DataFrame:
        """The part's states, and its users' nearest states before and after it, each with its `part`."""
        own = self.scratch.frame(f"states/{part}", INPUTS).with_columns(part=part)
        halo, earlier = own.clear(), pl.col("part") < part
        nearness = pl.when(earlier).then(INTERVAL).otherwise(-INTERVAL)
        for other in self.neighbours(part):
            rim = self.scratch.frame(f"rim/{other}").join(own, on="user", how="semi").with_columns(part=other)
            halo = pl.concat([halo, rim]).filter(nearness == nearness.max().over(*HISTORY, earlier))
        return pl.concat([own, halo]).sort(CELL)

    def network(self, summary: pl.DataFrame) -> StateNetwork:
        """These states, and the ties of their users."""
        users = self.scratch.frame("users")
        network, present = state_network(summary, pl.DataFrame(schema=TIES), self.clock)
        numbers = index_of(present, users["id"])
        ties = self.scratch.frame("ties").filter(pl.any_horizontal(pl.col("source", "target").is_in(numbers)))
        return replace(
            network,
            users=users.height,
            user=numbers[network.user],
            ties=Ties(**{column.name: column.to_numpy(writable=True) for column in ties}),
            keys=users["key"].to_numpy(),
        )

    def put_words(self, part: int, summary: pl.DataFrame, counts: Any, terms: list[str]) -> None:
        """`counts` has a row for each state of the summary, and a column for each term."""
        found, vocabulary = counts.tocoo(), pl.Series("term", terms, pl.String)
        cells = summary.select(*CELL, rim=self.on_rim(part))
        words = cells[found.row].with_columns(term=vocabulary[found.col], count=found.data)
        self.scratch.put_frame(f"words/{part}", words)
        self.scratch.put_frame(f"rim words/{part}", words.filter("rim"))
        self.scratch.put_frame(f"vocabulary/{part}", vocabulary.to_frame())

    def join_vocabularies(self) -> None:
        terms = pl.concat(self.scratch.frame(f"vocabulary/{part}") for part in range(len(self.spans)))
        self.scratch.put_frame("vocabulary", terms.unique().sort("term"))

    def words(self, part: int, loaded: pl.DataFrame) -> Any:
        """The term counts of `with_halo`, over the vocabulary of all parts."""
        from scipy import sparse

        rows, terms = loaded.select(CELL).with_row_index("state"), self.scratch.frame("vocabulary")["term"]
        names = f"words/{part}", *(f"rim words/{other}" for other in self.neighbours(part))
        table = pl.concat(self.scratch.frame(name).join(rows, on=CELL) for name in names)
        cells = table["state"].to_numpy(), index_of(table["term"], terms)
        return sparse.csr_array((table["count"].to_numpy(), cells), (loaded.height, len(terms)))
