"""The pieces of a run that any worker can do. Each may be repeated, and takes and returns a little JSON.

A part is a range of intervals. Ties link states within an interval, so only users' own histories cross from
one part to another, and only at its rim: each user's first and last state in it.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from graphsvc import text
from graphsvc.errors import InputError
from graphsvc.inference.baselines import Totals, count_totals
from graphsvc.inference.factor_graph import Part, sample_part
from graphsvc.inference.features import REACH
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array, StateNetwork, Ties
from graphsvc.pipeline import estimates, states
from graphsvc.pipeline.network import index_of, state_network, tie_arrays, user_keys
from graphsvc.pipeline.runs import find_run
from graphsvc.pipeline.scoring import score_chunk
from graphsvc.pipeline.scratch import Scratch
from graphsvc.pipeline.spans import CELL, Span
from graphsvc.store.neo4j_store import Neo4jStore, Neo4jWriter
from graphsvc.store.schema import TIES
from graphsvc.vocabulary import EMOTIONS

# A method of Worker, and its arguments.
Piece = tuple[Any, ...]


@dataclass(frozen=True)
class Plan:
    """All that a worker is told of a run. The rest is in the graph."""

    lease: str
    run: str
    cuts: list[int]  # the first interval of each part but the first


def do_piece(store: Neo4jStore, plan: Plan, piece: Piece) -> Any:
    with store.joining(plan.lease) as writer:
        return getattr(Worker(writer, plan), piece[0])(*piece[1:])


@lru_cache(maxsize=1)
def _text_model(name: str, wanted: str) -> text.TextModel:
    model = text.load_model(name)
    if model.id != wanted:
        raise InputError(f"The text model {name} is not the same on all workers.")
    return model


def _inputs(labels: Any = EMOTIONS) -> list[str]:
    return [*CELL, "posts", *(f"{label}_{kind}" for label in labels for kind in ("text", "known"))]


class Worker:
    def __init__(self, writer: Neo4jWriter, plan: Plan) -> None:
        self.writer, self.scratch = writer, Scratch(writer)
        self.run = find_run(writer, plan.run)
        self.settings, self.incremental = self.run.settings, self.run.counts["incremental"]
        ends = zip([None, *plan.cuts], [*plan.cuts, None], strict=True)
        self.spans = [Span(self.settings.clock, low, high) for low, high in ends]

    def score(self, shard: str) -> None:
        model = _text_model(self.settings.text_model, self.run.versions["text_model"])
        score_chunk(self.writer, self.scratch.frame(shard)["id"], model)

    def number_users(self) -> None:
        """All parts use one numbering of the users."""
        users = self.writer.nodes("User", "id")["id"].sort()
        self.scratch.put_frame("users", pl.DataFrame({"id": users, "key": user_keys(users)}))
        ties = tie_arrays(self.writer.ties(), users, self.settings.clock)
        self.scratch.put_frame("ties", pl.DataFrame(vars(ties)))

    def summarise(self, part: int) -> int:
        """Returns the number of states."""
        span = self.spans[part]
        summary = span.summary(self.writer, self.incremental)
        self.scratch.put_frame(f"states/{part}", summary)
        if estimates.solves_in_parts(self.settings):
            rim = summary.filter(_on_rim(span))
            self.scratch.put_frame(f"rim/{part}", rim.select(_inputs()))
            stored = (pl.col(e) if self.incremental else pl.lit(None).alias(e) for e in EMOTIONS)
            self.scratch.put_frame(
                f"beliefs/0/{part}", rim.select(*CELL, *(e.cast(pl.Float32) for e in stored))
            )
            totals = count_totals(self._network(summary), self.settings.factors)
            self.scratch.put_arrays(f"totals/{part}", vars(totals))
        elif estimates.needs_words(self.settings):
            counts, terms = estimates.state_words(self.writer, span, summary)
            found = counts.tocoo()
            term = pl.Series(terms, dtype=pl.String)[found.col]
            table = summary.select(CELL)[found.row].with_columns(term=term, count=found.data)
            self.scratch.put_frame(f"words/{part}", table)
        return summary.height

    def sample(self, part: int) -> None:
        loaded = self._with_neighbours(part)
        sample = sample_part(
            self._network(loaded), loaded["own"].to_numpy(), self._totals(), self.settings.factors
        )
        self.scratch.put_arrays(f"sample/{part}", vars(sample))

    def exchange(self, part: int, turn: int) -> dict[str, Any]:
        """Solve a part, given the beliefs on the rims after the turn before, and publish its own."""
        earlier = pl.concat(
            self.scratch.frame(f"beliefs/{turn - 1}/{p}") for p in (part, *self._neighbours(part))
        )
        loaded = self._with_neighbours(part).join(earlier, on=CELL, how="left", maintain_order="left")
        model = Model.from_parameters(self.run.parameters)
        problem = Part.of(model, self._network(loaded), loaded["own"].to_numpy(), self._totals())
        estimate = problem.solve(loaded.select(EMOTIONS).to_numpy())
        solved = _frame(estimate.marginals, EMOTIONS)
        self.scratch.put_frame(f"marginals/{turn}/{part}", solved)

        own = loaded.filter("own")
        rim = own.select(_on_rim(self.spans[part])).to_series()
        self.scratch.put_frame(f"beliefs/{turn}/{part}", own.select(CELL).hstack(solved).filter(rim))
        moves = (solved - own.select(EMOTIONS)).filter(rim).fill_null(1).to_numpy()
        return {
            "moved": float(np.abs(moves).max(initial=0)),
            "converged": estimate.converged,
            "sweeps": estimate.sweeps,
        }

    def solve_labels(self, labels: list[str]) -> dict[str, Any]:
        """For methods that cannot be solved in parts: these labels of all states."""
        parts = range(len(self.spans))
        frames = (self.scratch.frame(f"states/{p}", _inputs(labels)).with_columns(part=p) for p in parts)
        summary = pl.concat(frames).sort(CELL)
        words = self._words(summary) if estimates.needs_words(self.settings) else None
        estimate = estimates.estimate(self._network(summary, labels), self.settings, words)
        solved = _frame(estimate.marginals, labels)
        for part in parts:
            self.scratch.put_frame(f"marginals/{labels[0]}/{part}", solved.filter(summary["part"] == part))
        return {"converged": estimate.converged, "sweeps": estimate.sweeps, "parameters": estimate.parameters}

    def write(self, part: int, solutions: list[str], staged: bool) -> int:
        """`solutions` are a turn, or the first label of each group. Returns the States written."""
        marginals = np.hstack(
            [self.scratch.frame(f"marginals/{name}/{part}").to_numpy() for name in solutions]
        )
        summary, span = self.scratch.frame(f"states/{part}"), self.spans[part]
        if self.incremental:
            return span.write_changes(self.writer, summary, marginals, self.run.id)
        self.writer.put_states(states.state_rows(summary, marginals, span.clock, self.run.id), staged)
        return summary.height

    def link(self, share: int, shares: int) -> None:
        """Chain the States of one share of the users."""
        users = self.scratch.frame("changed users" if self.incremental else "users")["id"]
        self.writer.link_states(users.gather_every(shares, share))

    def _neighbours(self, part: int) -> list[int]:
        def gap(earlier: Span, later: Span) -> int:
            assert earlier.high is not None and later.low is not None
            return later.low - earlier.high

        others = (other for other in range(len(self.spans)) if other != part)
        return [o for o in others if gap(self.spans[min(o, part)], self.spans[max(o, part)]) < REACH]

    def _with_neighbours(self, part: int) -> pl.DataFrame:
        """The part's `own` states, and those of other parts that they can be linked to."""
        own = self.scratch.frame(f"states/{part}", _inputs())
        rims = [self.scratch.frame(f"rim/{other}") for other in self._neighbours(part)]
        near = [rim.join(own, on="user", how="semi").with_columns(own=False) for rim in rims]
        return pl.concat([own.with_columns(own=True), *near]).sort(CELL)

    def _network(self, summary: pl.DataFrame, labels: Any = EMOTIONS) -> StateNetwork:
        """These states, and the ties of their users."""
        users = self.scratch.frame("users")
        network, present = state_network(summary, pl.DataFrame(schema=TIES), self.settings.clock, labels)
        numbers = index_of(present, users["id"])
        ties = self.scratch.frame("ties").filter(pl.any_horizontal(pl.col("source", "target").is_in(numbers)))
        return replace(
            network,
            users=users.height,
            user=numbers[network.user],
            ties=Ties(**{column.name: column.to_numpy(writable=True) for column in ties}),
            keys=users["key"].to_numpy(),
        )

    def _totals(self) -> Totals:
        return Totals(**self.scratch.arrays("totals"))

    def _words(self, summary: pl.DataFrame) -> Any:
        from scipy import sparse

        table = pl.concat(self.scratch.frame(f"words/{part}") for part in range(len(self.spans)))
        table = table.join(summary.select(CELL).with_row_index("state"), on=CELL)
        cells = table["state"].to_numpy(), table["term"].rank("dense").to_numpy() - 1
        return sparse.csr_array(
            (table["count"].to_numpy(), cells), (summary.height, table["term"].n_unique())
        )


def _on_rim(span: Span) -> pl.Expr:
    """Without the text factor, links pass over states that are not fully labelled. So keep both kinds."""
    interval = pl.col("interval")
    kind = "user", pl.all_horizontal(pl.col(f"{emotion}_known") >= 0 for emotion in EMOTIONS)
    first = pl.lit(False) if span.low is None else interval < span.low + REACH
    last = pl.lit(False) if span.high is None else interval >= span.high - REACH
    return (first & (interval == interval.min().over(kind))) | (
        last & (interval == interval.max().over(kind))
    )


def _frame(marginals: Array, labels: Any) -> pl.DataFrame:
    return pl.DataFrame(marginals.astype(np.float32), list(labels), orient="row")
