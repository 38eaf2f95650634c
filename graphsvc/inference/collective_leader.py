"""Leads collective classification over parts of the states, and learns what they share.

The leader sees sums and bounded samples, never the states themselves. `collective_part` has the parts' steps.
"""

from collections.abc import Callable
from functools import reduce
from math import ceil
from typing import Any

import numpy as np

from graphsvc.inference.collective_calibration import Calibration, Scored
from graphsvc.inference.collective_classifiers import BY_NAME
from graphsvc.inference.collective_names import SIMILARITY
from graphsvc.inference.collective_part import REAL
from graphsvc.inference.collective_problem import Examples
from graphsvc.inference.collective_similarity import bin_cuts
from graphsvc.inference.collective_trial import FOLDS
from graphsvc.inference.selection import TERMS, best, gain_of
from graphsvc.inference.shelf import Arrays, Shelf

FEWEST_LABELS = 10  # of yes and of no; with fewer, confident text joins them as seeds
ENOUGH = 20_000  # held-out states after which more folds are not worth their time
MOST_SWEEPS = 30
RESTLESS = 0.001  # the share of the states that may still move when a trial counts as settled

# Has every part take a step of CollectivePart, with these arguments, and returns what each returned.
EachPart = Callable[..., list[Any]]


class CollectiveLeader:
    def __init__(self, shelf: Shelf, each_part: EachPart, method: str, inference: str) -> None:
        self.shelf, self.each_part, self.method, self.inference = shelf, each_part, method, inference

    def lead(self) -> list[dict[str, Any]]:
        """Returns what was learned of each label. The parts' `marginals` are then ready."""
        plan = self._plan()
        if self.method in SIMILARITY:
            self._compare_words()
        trials = self._fit_classifiers(plan)
        done, settled = self._sweep(trials, plan["states"])
        calibrations = self._calibrate(plan, done)
        learned = [{"seeds": int(seeds), "network": 0.0} for seeds in plan["seeds"]]
        for name, weights in calibrations.items():
            real = f"{name}-{REAL}"
            learned[int(name)] |= {
                "converged": real in settled,
                "sweeps": settled.get(real, done) + 1,  # scoring is the last
                "network": float(weights["sighted"][0]),
                "network_without_text": float(weights["blind"][0]),
            }
        return learned

    def _plan(self) -> Arrays:
        counts = self._gather(np.add, "count")
        given = counts["given"]
        seeded = given["classes"].min(axis=0) < FEWEST_LABELS
        used = {name: np.where(seeded, counts["seeded"][name], given[name]) for name in given}
        labelled = used["classes"].sum(axis=0)
        plan = {
            "method": self.method,
            "inference": self.inference,
            "states": counts["states"],
            "links": counts["links"],
            "log_posts": counts["log_posts"] / max(counts["posted"], 1),
            # The rest have a value for each label.
            "seeded": seeded,
            "seeds": labelled - given["classes"].sum(axis=0),
            "targets": used["targets"],
            "base": (used["sum"] + 0.5) / (used["targets"] + 1),
            "open": used["classes"].all(axis=0) & (labelled < counts["states"]),
        }
        self.shelf.put_arrays("plan", plan)
        return plan

    def _compare_words(self) -> None:
        counts = self._gather(np.add, "count_terms")
        terms = {name: np.sort(best(gain_of(**found), TERMS)) for name, found in counts.items()}
        self.shelf.put_arrays("terms", terms)
        values = self._gather(_append, "sample_similarities")
        self.shelf.put_arrays("cuts", {name: bin_cuts(np.sort(found)) for name, found in values.items()})
        self.each_part("observe")

    def _fit_classifiers(self, plan: Arrays) -> list[str]:
        """Returns the trials that have examples of both classes."""
        wanted = [
            f"{k}-{fold}"
            for k in np.flatnonzero(plan["open"])
            for fold in (*range(FOLDS)[: ceil(FOLDS * ENOUGH / plan["targets"][k])], REAL)
        ]
        fitted = {}
        for trial, found in self._gather(_append, "sample_examples", wanted).items():
            examples = Examples(**_in_order(found))
            if examples.truth.any(axis=1).all():
                fitted[trial] = vars(BY_NAME[self.method](examples))
        self.shelf.put_arrays("classifiers", fitted)
        return list(fitted)

    def _sweep(self, moving: list[str], states: int) -> tuple[int, dict[str, int]]:
        """Returns the number of sweeps, and the sweep at which each trial settled, if it did."""
        if self.inference == "null":
            return 0, dict.fromkeys(moving, 0)
        settled: dict[str, int] = {}
        done = 0
        while moving and done < MOST_SWEEPS:
            unsettled = self.each_part("sweep", done, moving)
            self.shelf.remove(f"sweep/{done}/")
            done += 1
            settled |= {t: done for t in moving if sum(part[t] for part in unsettled) <= RESTLESS * states}
            moving = [trial for trial in moving if trial not in settled]
        return done, settled

    def _calibrate(self, plan: Arrays, done: int) -> Arrays:
        held: Arrays = {}
        for trial, found in self._gather(_append, "score", done).items():
            name = trial.split("-")[0]
            held[name] = _merge(_append, held[name], found) if name in held else found
        calibrations = {}
        for name, found in held.items():
            scored, k = _in_order(found), int(name)
            if len(target := scored.pop("target")):
                fitted = Calibration.fit(Scored(**scored), target, plan["base"][k], plan["seeded"][k])
                calibrations[name] = vars(fitted)
        self.shelf.put_arrays("calibrations", calibrations)
        return calibrations

    def _gather(self, combine: Callable[[Any, Any], Any], step: str, *arguments: Any) -> Arrays:
        """Have the parts take a step, and combine their results, array by array."""
        parts = range(len(self.each_part(step, *arguments)))
        results = (self.shelf.arrays(f"{step}/{part}") for part in parts)
        return reduce(lambda first, second: _merge(combine, first, second), results)


def _merge(combine: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    if isinstance(first, dict):
        return {name: _merge(combine, first[name], second[name]) for name in first}
    return combine(first, second)


def _append(first: Any, second: Any) -> Any:
    return np.concatenate([first, second], axis=-1)


def _in_order(columns: Arrays) -> Arrays:
    """By the states' ids, so that sums round alike however the parts were cut."""
    order = np.argsort(columns["id"])
    return {name: column.take(order, -1) for name, column in columns.items() if name != "id"}
