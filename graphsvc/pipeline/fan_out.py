"""Leads a run that is spread over workers: cuts it into pieces, and learns the couplings once for all."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

from graphsvc.inference.baselines import Totals
from graphsvc.inference.factor_graph import fit
from graphsvc.inference.methods import FACTOR_GRAPH
from graphsvc.inference.sample import Sample
from graphsvc.pipeline import estimates
from graphsvc.pipeline.intervals import Clock
from graphsvc.pipeline.pieces import Piece, Plan
from graphsvc.pipeline.runs import Run
from graphsvc.pipeline.scratch import Scratch
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Writer
from graphsvc.store.neo4j_store import Neo4jWriter
from graphsvc.store.reader import EARLIEST
from graphsvc.store.schema import COUNT, TEXT, TIME
from graphsvc.store.writer import INTERVAL
from graphsvc.vocabulary import EMOTIONS

# Gets each piece done at least once, and returns their results in order. Calls back with how many are done.
Workers = Callable[[Plan, list[Piece], Callable[[int], None]], list[Any]]

SHARDS, SMALLEST_SHARD, LARGEST_SHARD = 100, 500, 10_000  # of posts to score
FEWEST_PARTS, PART_POSTS = 8, 125_000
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
        self.parts = range(len(self.plan.cuts) + 1)

    def lead(self) -> None:
        writer, run = self.writer, self.run
        with run.timing("score"):
            run.counts["new"], shards = _shards(writer, run.versions["text_model"])
            self._do("scoring posts", [("number_users",), *shards])
        with run.timing("read"):
            run.counts["states"] = sum(self._each_part("reading the graph", "summarise"))
        run.counts["parts"] = len(self.parts)
        with run.timing("infer"):
            in_parts = estimates.solves_in_parts(run.settings) and run.counts["states"]
            solutions = self._propagate() if in_parts else self._solve_by_label()
        self.progress("writing states", 0, None)
        self.progress = silent  # a cancellation from here on would leave the States of two runs
        with run.timing("write"):
            self._write(solutions)

    def _do(self, stage: str, pieces: list[Piece]) -> list[Any]:
        return self.workers(self.plan, pieces, lambda done: self.progress(stage, done, len(pieces)))

    def _each_part(self, stage: str, step: str, *arguments: Any) -> list[Any]:
        return self._do(stage, [(step, part, *arguments) for part in self.parts])

    def _propagate(self) -> list[str]:
        """Fit the factor graph, then let the parts exchange beliefs until none moves."""
        scratch, run = Scratch(self.writer), self.run
        totals = reduce(add, (Totals(**scratch.arrays(f"totals/{part}")) for part in self.parts))
        scratch.put_arrays("totals", vars(totals))
        self._each_part("learning couplings", "sample")
        samples = [Sample(**scratch.arrays(f"sample/{part}")) for part in self.parts]
        run.parameters = fit(samples, totals, run.settings.factors).parameters()
        run.save(self.writer)
        for turn in range(1, MOST_TURNS + 1):
            solved = self._each_part(f"inferring states, round {turn}", "exchange", turn)
            settled = max(s["moved"] for s in solved) < (
                ROUGHLY_SETTLED if run.counts["incremental"] else SETTLED
            )
            if settled:
                break
        self._note_convergence(solved, settled)
        run.counts["rounds"] = turn
        return [str(turn)]

    def _solve_by_label(self) -> list[str]:
        """The collective classifiers take each emotion on its own. Per-user weights need them together."""
        run = self.run
        groups = [list(EMOTIONS)] if run.settings.method == FACTOR_GRAPH else [[e] for e in EMOTIONS]
        solved = self._do("inferring states", [("solve_labels", labels) for labels in groups])
        self._note_convergence(solved)
        run.parameters = solved[0]["parameters"]
        if "labels" in run.parameters:
            run.parameters["labels"] = [label for s in solved for label in s["parameters"]["labels"]]
        return [labels[0] for labels in groups]

    def _note_convergence(self, solved: list[dict[str, Any]], settled: bool = True) -> None:
        self.run.converged = settled and all(s["converged"] for s in solved)
        self.run.sweeps = max(s["sweeps"] for s in solved)

    def _write(self, solutions: list[str]) -> None:
        writer, run, interval = self.writer, self.run, self.run.settings.clock.key
        staged = writer.begin_states(interval)
        run.counts["written"] = sum(self._each_part("writing states", "write", solutions, staged))
        if not run.counts["incremental"]:
            writer.end_states(run.id, staged)
        self._each_part("linking states", "link", len(self.parts))
        writer.put_note(INTERVAL, interval)


def _shards(reader: Reader, model: str) -> tuple[int, list[Piece]]:
    """How many posts are unscored, and ranges of ids that cover them."""
    total = reader.fetch("runs.count_unscored", {"total": COUNT}, model=model).item()
    size = min(max(total // SHARDS, SMALLEST_SHARD), LARGEST_SHARD)
    shards, last = [], ""
    for _ in range(0, total, size):
        found = reader.fetch(
            "runs.next_shard", {"first": TEXT, "last": TEXT}, after=last, size=size, model=model
        )
        first, last = found.row(0)
        shards.append(("score", first, last))
    return total, shards


def _cuts(reader: Reader, clock: Clock) -> list[int]:
    """Intervals at which to cut the posts into parts of about equal size. No interval is divided."""
    size = min(reader.count("Post") // FEWEST_PARTS + 1, PART_POSTS)
    cuts: list[int] = []
    since = EARLIEST
    while (found := reader.fetch("runs.nth_time", {"time": TIME}, since=since, skip=size)).height:
        cut = clock.index_of(found.item())
        cuts.append(max(cut, cuts[-1] + 1) if cuts else cut)
        since = clock.start_of(cuts[-1])
    return cuts
