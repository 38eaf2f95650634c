"""The pieces of a run that any worker can do. Each may be repeated, and takes and returns a little JSON."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from graphsvc import text
from graphsvc.errors import InputError
from graphsvc.inference.baselines import Totals, count_totals
from graphsvc.inference.factor_graph import Part, part_lessons, sample_part
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.model import Model
from graphsvc.inference.network import Array, StateNetwork
from graphsvc.inference.per_user import Lessons, Personal
from graphsvc.pipeline import estimates, states
from graphsvc.pipeline.network import tie_arrays, user_keys
from graphsvc.pipeline.parts import INPUTS, Parts
from graphsvc.pipeline.runs import find_run
from graphsvc.pipeline.scoring import score_chunk
from graphsvc.pipeline.scratch import Scratch
from graphsvc.pipeline.spans import CELL
from graphsvc.store.neo4j_store import Neo4jStore, Neo4jWriter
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


class Worker:
    def __init__(self, writer: Neo4jWriter, plan: Plan) -> None:
        self.writer, self.scratch = writer, Scratch(writer)
        self.run = find_run(writer, plan.run)
        self.settings, self.incremental = self.run.settings, self.run.counts["incremental"]
        self.parts = Parts(self.scratch, self.settings, plan.cuts)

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
        span = self.parts.spans[part]
        summary = span.summary(self.writer, self.incremental)
        rim = summary.filter(self.parts.on_rim(part))
        self.scratch.put_frame(f"states/{part}", summary)
        self.scratch.put_frame(f"rim/{part}", rim.select(INPUTS))
        if self.settings.method == FACTOR_GRAPH:
            stored = (pl.col(e) if self.incremental else pl.lit(None).alias(e) for e in EMOTIONS)
            self.scratch.put_frame(
                f"beliefs/0/{part}", rim.select(*CELL, *(e.cast(pl.Float32) for e in stored))
            )
            totals = count_totals(self.parts.network(summary), self.settings.factors)
            self.scratch.put_arrays(f"totals/{part}", vars(totals))
        elif estimates.needs_words(self.settings):
            self.parts.put_words(part, summary, *estimates.state_words(self.writer, span, summary))
        return summary.height

    def sample(self, part: int) -> None:
        sample = sample_part(*self._inputs(part, self.parts.with_halo(part)), self.settings.factors)
        self.scratch.put_arrays(f"sample/{part}", vars(sample))

    def find_lessons(self, part: int) -> None:
        lessons = part_lessons(self._model(), *self._inputs(part, self.parts.with_halo(part)))
        self.scratch.put_arrays(f"lessons/{part}", vars(lessons))

    def fit_users(self, share: int) -> None:
        """The per-user weights of one share of the users. There are as many shares as parts."""
        parts = len(self.parts.spans)
        lessons = (Lessons(**self.scratch.arrays(f"lessons/{part}")) for part in range(parts))
        self.scratch.put_arrays(f"personal/{share}", vars(Personal.fit(lessons, share, parts)))

    def exchange(self, part: int, turn: int) -> dict[str, Any]:
        """Solve a part, given the beliefs on the rims after the turn before, and publish its own."""
        earlier = pl.concat(
            self.scratch.frame(f"beliefs/{turn - 1}/{p}") for p in (part, *self.parts.neighbours(part))
        )
        loaded = self.parts.with_halo(part).join(earlier, on=CELL, how="left", maintain_order="left")
        personal = Personal(**self.scratch.arrays("personal")) if self.settings.per_user else None
        problem = Part.of(self._model(), *self._inputs(part, loaded), personal)
        estimate = problem.solve(loaded.select(EMOTIONS).to_numpy())
        solved = pl.DataFrame(estimate.marginals, EMOTIONS, orient="row")
        self.scratch.put_frame(f"marginals/{turn}/{part}", solved)

        own = loaded.filter(part=part)
        rim = own.select(self.parts.on_rim(part)).to_series()
        self.scratch.put_frame(f"beliefs/{turn}/{part}", own.select(CELL).hstack(solved).filter(rim))
        moves = (solved - own.select(EMOTIONS)).filter(rim).fill_null(1).to_numpy()
        return {
            "moved": float(np.abs(moves).max(initial=0)),
            "converged": estimate.converged,
            "sweeps": estimate.sweeps,
        }

    def prepare_collective(self, part: int) -> None:
        from graphsvc.inference.collective_part import put_part
        from graphsvc.inference.collective_states import state_graph

        loaded = self.parts.with_halo(part)
        network = self.parts.network(loaded)
        words = self.parts.words(part, loaded) if estimates.needs_words(self.settings) else None
        links = state_graph(network, self.settings.type_weights)
        put_part(self.scratch, part, network, loaded["part"].to_numpy(), links, words)

    def collective(self, part: int, step: str, *arguments: Any) -> Any:
        """A step of CollectivePart."""
        from graphsvc.inference.collective_part import CollectivePart

        return getattr(CollectivePart(self.scratch, part), step)(*arguments)

    def write(self, part: int, turn: int, staged: bool) -> int:
        """Returns the States written."""
        summary, span = self.scratch.frame(f"states/{part}"), self.parts.spans[part]
        marginals = self._marginals(part, turn) if summary.height else np.empty((0, len(EMOTIONS)))
        if self.incremental:
            return span.write_changes(self.writer, summary, marginals, self.run.id)
        self.writer.put_states(states.state_rows(summary, marginals, span.clock, self.run.id), staged)
        return summary.height

    def link(self, share: int, shares: int) -> None:
        """Chain the States of one share of the users."""
        users = self.scratch.frame("changed users" if self.incremental else "users")["id"]
        self.writer.link_states(users.gather_every(shares, share))

    def _inputs(self, part: int, loaded: pl.DataFrame) -> tuple[StateNetwork, Array, Totals]:
        """What the factor graph's steps take: the network, the mask of the own states, and the totals."""
        totals = Totals(**self.scratch.arrays("totals"))
        return self.parts.network(loaded), loaded["part"].to_numpy() == part, totals

    def _model(self) -> Model:
        return Model.from_parameters(self.run.parameters)

    def _marginals(self, part: int, turn: int) -> Array:
        if self.settings.method == FACTOR_GRAPH:
            return self.scratch.frame(f"marginals/{turn}/{part}").to_numpy()
        return self.collective(part, "marginals")
