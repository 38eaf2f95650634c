"""The steps of collective classification that run on one part of the states. `collective_states` leads them.

A part holds its own states and its halo: the states of other parts that they are linked to. It keeps all on
the shelf, so any process can take any step, and may take it twice. A step leaves its result under its name.
A trial is a label and the fold that is held out of it, and is named like "3-0".
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from graphsvc.inference.collective_calibration import Calibration, Scored
from graphsvc.inference.collective_classifiers import BY_NAME
from graphsvc.inference.collective_names import SIMILARITY
from graphsvc.inference.collective_problem import only_rows
from graphsvc.inference.collective_similarity import CUT_SAMPLE, histograms, link_cosines, similarities
from graphsvc.inference.collective_trial import FOLDS, Label, Trial, priors, targets
from graphsvc.inference.links import state_ids
from graphsvc.inference.network import Array, StateNetwork
from graphsvc.inference.sample import state_draws
from graphsvc.inference.selection import count_presence
from graphsvc.inference.shelf import Arrays, Shelf

REAL = FOLDS  # no state is in this fold, so its trial holds nothing out


def put_part(
    shelf: Shelf,
    number: int,
    network: StateNetwork,
    owner: Array,
    links: sparse.csr_array,
    words: sparse.csr_array | None,
) -> None:
    """`owner` is the part of each state. All parts' `words` must have the same columns."""
    ids, own = state_ids(network.user, network.interval), owner == number
    links = only_rows(links, own)
    rim = np.flatnonzero(links @ (~own).astype(np.float32))
    states = {name: getattr(network, name) for name in ("posts", "text", "known")}
    states |= {"id": ids, "owner": owner, "draw": state_draws(network), "rim": rim, "links": _packed(links)}
    shelf.put_arrays(f"graph/{number}", states)
    if words is not None:
        shelf.put_arrays(f"term counts/{number}", _packed(words))


class CollectivePart:
    def __init__(self, shelf: Shelf, number: int) -> None:
        self.shelf, self.number = shelf, number
        self.states = shelf.arrays(f"graph/{number}")
        self.links, self.own = _unpacked(self.states["links"]), self.states["owner"] == number

    def count(self) -> None:
        """Sums over the own states: for each label, with the given labels alone and with seeds."""
        text, known, posts = (self.states[name][self.own] for name in ("text", "known", "posts"))
        counts: Arrays = {"states": len(posts), "links": self.links.nnz, "posted": (posts > 0).sum()}
        counts["log_posts"] = np.log(np.maximum(posts, 1)).sum()
        for name, seeded in ("given", False), ("seeded", True):
            target, classes = targets(text, known, seeded)
            counts[name] = {
                "classes": np.stack([(classes == 0).sum(axis=0), (classes == 1).sum(axis=0)]),
                "targets": np.isfinite(target).sum(axis=0),
                "sum": np.nansum(target, axis=0, dtype=float),
            }
        self._put("count", counts)

    def count_terms(self) -> None:
        counts = {}
        for name, label in self.labels.items():
            present, sizes = count_presence(self.words, np.where(self.own, label.classes, -1), 2)
            counts[name] = {"present": present, "sizes": sizes}
        self._put("count_terms", counts)

    def sample_similarities(self) -> None:
        chosen = self.states["draw"] * self.plan["links"] < CUT_SAMPLE
        values = self._similarities(only_rows(self.links, chosen))
        self._put("sample_similarities", {name: found[found > 0] for name, found in values.items()})

    def observe(self) -> None:
        cuts, method = self.shelf.arrays("cuts"), self.plan["method"]
        values = self._similarities(self.links)
        self._put(
            "observe", {name: histograms(method, self.links, values[name], cuts[name]) for name in cuts}
        )

    def sample_examples(self, trials: list[str]) -> None:
        examples = {}
        for trial in trials:
            label = self._without_fold(trial)
            rows = np.flatnonzero(self.own & (label.fold >= 0) & (label.classes >= 0))
            examples[trial] = {
                "id": self.states["id"][rows],
                **vars(label.problem(self.links).examples(rows)),
            }
        self._put("sample_examples", examples)

    def sweep(self, done: int, moving: list[str]) -> dict[str, float]:
        """One more sweep of the `moving` trials, after `done`. Returns each one's unsettled states."""
        beliefs, rim, unsettled = self._beliefs(done), self.states["rim"], {}
        for (name, trial), held in zip(self.trials.items(), beliefs, strict=True):
            if name in moving:
                held[:, trial.rows], unsettled[name] = trial.sweep(held, done)
        self._put(f"sweep/{done + 1}/own", {"beliefs": beliefs[self._inferred]})
        self._put(f"sweep/{done + 1}/rim", {"id": self.states["id"][rim], "beliefs": beliefs.take(rim, 2)})
        return unsettled

    def score(self, done: int) -> None:
        """The held-out states' scores go to the leader. The real ones stay, for `marginals`."""
        held, real = {}, {}
        for trial, beliefs in zip(self.trials, self._beliefs(done), strict=True):
            name, fold = trial.split("-")
            label, pulls = self.labels[name], self.trials[trial].pulls(beliefs)
            if int(fold) == REAL:
                real[name] = pulls
            else:
                rows = self.own & (label.fold == int(fold))
                held[trial] = {"id": self.states["id"][rows], "target": label.target[rows]}
                held[trial] |= vars(self._scored(label, pulls, rows))
        self._put("score", held)
        self._put("pulls", real)

    def marginals(self) -> Array:
        """(own states, labels), once the leader has finished."""
        known, base = self.states["known"], self.plan["base"]
        marginals = np.where(known >= 0, known, priors(self.states["text"], base)).astype(np.float32)
        pulls = self.shelf.arrays(f"pulls/{self.number}")
        for name, weights in self.shelf.arrays("calibrations").items():
            label = self.labels[name]
            rows = label.classes < 0
            marginals[rows, int(name)] = Calibration(**weights).marginals(
                self._scored(label, pulls[name], rows)
            )
        return marginals[self.own]

    @cached_property
    def plan(self) -> Arrays:
        return self.shelf.arrays("plan")

    @cached_property
    def labels(self) -> dict[str, Label]:
        """Those that have something to infer, by their column."""
        plan, text, known, draw = self.plan, *(self.states[name] for name in ("text", "known", "draw"))
        return {
            str(k): Label.of(
                text[:, k], known[:, k], draw, plan["seeded"][k], plan["base"][k], plan["targets"][k]
            )
            for k in np.flatnonzero(plan["open"])
        }

    @cached_property
    def words(self) -> sparse.csr_array:
        return _unpacked(self.shelf.arrays(f"term counts/{self.number}"))

    @cached_property
    def observed(self) -> Arrays:
        return self.shelf.arrays(f"observe/{self.number}") if self.plan["method"] in SIMILARITY else {}

    @cached_property
    def trials(self) -> dict[str, Trial]:
        kind, inference = BY_NAME[self.plan["method"]], self.plan["inference"]
        return {
            name: Trial(self._without_fold(name), self.links, self.own, kind.restore(fitted), inference)
            for name, fitted in self.shelf.arrays("classifiers").items()
        }

    def _without_fold(self, trial: str) -> Label:
        name, fold = trial.split("-")
        return replace(self.labels[name].without(int(fold)), observed=self.observed.get(name))

    @cached_property
    def _start(self) -> Array:
        return np.array([trial.start() for trial in self.trials.values()])

    @cached_property
    def _inferred(self) -> Array:
        """A mask of the beliefs that this part's sweeps change."""
        return np.array([[self.own & (trial.problem.labels < 0)] * 2 for trial in self.trials.values()])

    def _beliefs(self, done: int) -> Array:
        """(trials, 2, states) after so many sweeps: the own ones, and those on the other parts' rims."""
        beliefs = self._start.copy()
        if done:
            beliefs[self._inferred] = self.shelf.arrays(f"sweep/{done}/own/{self.number}")["beliefs"]
            for other in np.unique(self.states["owner"][~self.own]):
                rim = self.shelf.arrays(f"sweep/{done}/rim/{other}")
                _, here, there = np.intersect1d(self.states["id"], rim["id"], True, return_indices=True)
                beliefs[:, :, here] = rim["beliefs"][:, :, there]
        return beliefs

    def _similarities(self, links: sparse.csr_array) -> Arrays:
        return {
            name: similarities(self.plan["method"], links, link_cosines(links, self.words[:, terms]))
            for name, terms in self.shelf.arrays("terms").items()
        }

    def _scored(self, label: Label, pulls: Array, rows: Array) -> Scored:
        posts = self.states["posts"][rows]
        # Centred, so that a state without posts is taken to be of the usual size.
        log_posts = np.where(posts > 0, np.log(np.maximum(posts, 1)) - self.plan["log_posts"], 0)
        return Scored(pulls[rows], log_posts, label.prior[rows], label.written[rows])

    def _put(self, step: str, arrays: Arrays) -> None:
        self.shelf.put_arrays(f"{step}/{self.number}", arrays)


def _packed(matrix: sparse.csr_array) -> Arrays:
    return {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}


def _unpacked(packed: Arrays) -> sparse.csr_array:
    return sparse.csr_array((packed["data"], packed["indices"], packed["indptr"]), tuple(packed["shape"]))
