"""Leads a run that is spread over workers: cuts it into pieces, and learns the couplings once for all."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import add
from typing import Any

from graphsvc.errors import InputError
from graphsvc.inference.baselines import Totals
from graphsvc.inference.factor_graph import fit
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.per_user import Personal
from graphsvc.inference.sample import Sample
from graphsvc.pipeline import estimates
from graphsvc.pipeline.intervals import Clock
from graphsvc.pipeline.job_record import Cancelled
from graphsvc.pipeline.parts import Parts
from graphsvc.pipeline.pieces import Piece, Plan
from graphsvc.pipeline.runs import Run
from graphsvc.pipeline.scratch import Scratch
from graphsvc.pipeline.spans import Span
from graphsvc.progress import Progress
from graphsvc.store import Reader, Writer
from graphsvc.store.neo4j_store import Neo4jWriter
from graphsvc.store.reader import EARLIEST
from graphsvc.store.schema import TEXT, TIME
from graphsvc.store.writer import INTERVAL

# Gets each piece done at least once, and returns their results in order. Calls back with how many are done.
Workers = Callable[[Plan, list[Piece], Callable[[int], None]], list[Any]]

WAVE_POSTS, SHARDS, SMALLEST_SHARD = 500_000, 100, 500  # of posts to score
# A part has an eighth of the posts, within these limits. A smaller one's tasks cost more than its work.
PARTS, SMALLEST_PART, LARGEST_PART = 8, 10_000, 125_000
# Parts exchange beliefs until none moves by this much. An incremental run keeps States that are nearly right.
SETTLED, ROUGHLY_SETTLED = 1e-4, 2e-3
MOST_TURNS = 40


def run_on_workers(writer: Writer, run: Run, workers: Workers, progress: Progress) -> None:
    assert isinstance(writer, Neo4jWriter)
    try:
        Leader(writer, run, workers, progress).lead()
    finally:
        writer.remove_scratch()


class Leader:
    def __init__(self, writer: Neo4jWriter, run: Run, workers: Workers, progress: Progress) -> None:
        self.writer, self.run, self.workers, self.progress = writer, run, workers, progress
        self.plan = Plan(writer.lease, run.id, _cuts(writer, run.settings.clock))
        self.scratch = Scratch(writer)
        self.unheeded: tuple[type[Exception], ...] = ()
        self.parts = range(len(self.plan.cuts) + 1)

    def lead(self) -> None:
        run = self.run
        with run.timing("score"):
            self._score()
        with run.timing("read"):
            run.counts["states"] = sum(self._each_part("reading the graph", "summarise"))
        run.counts["parts"] = len(self.parts)
        with run.timing("infer"):
            run.converged, run.sweeps, run.counts["rounds"] = True, 0, 0
            if run.counts["states"] and run.settings.method == FACTOR_GRAPH:
                self._learn()
                self._propagate()
            elif run.counts["states"]:
                self._classify()
        self.progress("writing states", 0, None)
        self.unheeded = (Cancelled,)  # to stop from here on would leave the States of two runs
        with run.timing("write"):
            self._write()

    def _do(self, stage: str, pieces: list[Piece]) -> list[Any]:
        def report(done: int) -> None:
            with suppress(*self.unheeded):
                self.progress(stage, done, len(pieces))

        return self.workers(self.plan, pieces, report)

    def _each_part(self, stage: str, step: str, *arguments: Any) -> list[Any]:
        return self._do(stage, [(step, part, *arguments) for part in self.parts])

    def _score(self) -> None:
        """Unscored posts are listed a wave at a time. The users are numbered meanwhile."""
        pieces: list[Piece] = [("number_users",)]
        model, self.run.counts["new"] = self.run.versions["text_model"], 0
        while True:
            ids = self.writer.fetch("runs.some_unscored", {"id": TEXT}, model=model, size=WAVE_POSTS)
            for shard in ids.iter_slices(max(ids.height // SHARDS, SMALLEST_SHARD)):
                pieces.append(("score", name := f"shard/{self.run.counts['new']}"))
                self.scratch.put_frame(name, shard)
                self.run.counts["new"] += shard.height
            self._do("scoring posts", pieces)
            if ids.height < WAVE_POSTS:
                return
            pieces = []

    def _learn(self) -> None:
        """Fit the factor graph's shared weights here, and each user's on the workers."""
        scratch, run = self.scratch, self.run
        totals = reduce(add, (Totals(**scratch.arrays(f"totals/{part}")) for part in self.parts))
        scratch.put_arrays("totals", vars(totals))
        self._each_part("learning couplings", "sample")
        samples = [Sample(**scratch.arrays(f"sample/{part}")) for part in self.parts]
        run.parameters = fit(samples, totals, run.settings.factors, run.settings.per_user).parameters()
        run.save(self.writer)
        if run.settings.per_user:
            for step in "find_lessons", "fit_users":
                self._each_part("learning each user's weights", step)
            shares = [Personal(**scratch.arrays(f"personal/{share}")) for share in self.parts]
            scratch.put_arrays("personal", vars(Personal.join(shares)))

    def _propagate(self) -> None:
        """Let the parts exchange beliefs until none moves."""
        run = self.run
        for turn in range(1, MOST_TURNS + 1):
            solved = self._each_part(f"inferring states, round {turn}", "exchange", turn)
            self.scratch.remove(f"marginals/{turn - 1}/")
            settled = max(s["moved"] for s in solved) < (
                ROUGHLY_SETTLED if run.counts["incremental"] else SETTLED
            )
            if settled:
                break
        run.converged = settled and all(s["converged"] for s in solved)
        run.sweeps, run.counts["rounds"] = max(s["sweeps"] for s in solved), turn

    def _classify(self) -> None:
        """Run a collective classifier, with a round for each sweep."""
        from graphsvc.inference.collective_leader import CollectiveLeader
        from graphsvc.inference.collective_states import report

        run, choices = self.run, (self.run.settings.method, self.run.settings.inference)

        def each_part(step: str, *arguments: Any) -> list[Any]:
            run.counts["rounds"] += step == "sweep"
            stage = f"inferring states, round {max(run.counts['rounds'], 1)}"
            return self._each_part(stage, "collective", step, *arguments)

        if estimates.needs_words(run.settings):
            Parts(self.scratch, run.settings, self.plan.cuts).join_vocabularies()
        self._each_part("reading the graph", "prepare_collective")
        learned = CollectiveLeader(self.scratch, each_part, *choices).lead()
        run.converged, run.sweeps, run.parameters = report(*choices, learned)

    def _write(self) -> None:
        writer, run, interval = self.writer, self.run, self.run.settings.clock.key
        staged = writer.begin_states(interval)
        run.counts["written"] = sum(self._each_part("writing states", "write", run.counts["rounds"], staged))
        if run.counts["incremental"]:
            cells = Span(run.settings.clock).changed_cells(writer)
            self.scratch.put_frame("changed users", cells.select(id="user").unique().sort("id"))
        else:
            writer.end_states(run.id, staged)
        self._each_part("linking states", "link", len(self.parts))
        writer.put_note(INTERVAL, interval)


def _cuts(reader: Reader, clock: Clock) -> list[int]:
    """Intervals at which to cut the posts into parts of about equal size. No interval is divided."""
    size = min(max(reader.count("Post") // PARTS + 1, SMALLEST_PART), _largest_part())
    cuts: list[int] = []
    since = EARLIEST
    while (found := reader.fetch("runs.nth_time", {"time": TIME}, since=since, skip=size)).height:
        cut = clock.index_of(found.item())
        cuts.append(max(cut, cuts[-1] + 1) if cuts else cut)
        since = clock.start_of(cuts[-1])
    return cuts


def _largest_part() -> int:
    given = os.environ.get("GRAPHSVC_PART_POSTS") or str(LARGEST_PART)
    if not given.isdecimal() or not int(given):
        raise InputError(f"GRAPHSVC_PART_POSTS must be a whole number above 0, not {given!r}.")
    return int(given)
