"""Prints each result as it comes, keeps it in a file, and in the end ranks the gaps."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Cost

INTERFACES = ("python", "cli", "http", "workers")
Key = tuple[int, str, str, str]  # posts, store, feature, interface
JOB, SHOWN = "ingest and infer", 12


class Results:
    """Those of earlier runs in the same file count too, unless they are measured again."""

    def __init__(self, file: Path) -> None:
        self.file = file
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        self.costs: dict[Key, Cost] = {tuple(key): Cost(*cost) for key, cost in map(json.loads, lines)}

    def add(self, key: Key, cost: Cost, remark: str = "") -> None:
        self.costs[key] = cost
        with self.file.open("a", encoding="utf-8") as file:
            print(json.dumps([key, cost]), file=file)
        print(f"{heading(key)}{cost}{remark}", flush=True)

    def summarise(self, posts: int, store: str) -> None:
        found = {key[2:]: cost for key, cost in self.costs.items() if key[:2] == (posts, store)}
        if not found:
            return
        print(f"\n{posts:,} posts, {store}")
        for interface in INTERFACES:
            if job := self._job(posts, store, interface):
                found[JOB, interface] = job
                facts = [f"{job.seconds:.1f} s", *([f"{job.megabytes:,.0f} MB"] if job.megabytes else [])]
                if load := found.get(("load", "bare")):
                    facts.append(f"{job.seconds / load.seconds:.2f}x the bare load")
                if glued := found.get(("glued", "bare")):
                    facts.append(f"{glued.seconds / job.seconds:.1f}x as fast as the glued job")
                if tenth := self._job(posts // 10, store, interface):
                    facts.append(f"{job.seconds / tenth.seconds:.1f}x the time of a tenth of the posts")
                print(f"  {JOB}, {interface}: {', '.join(facts)}")
        if load := found.get(("load", "bare")):
            found["restore", "bare"] = found[JOB, "bare"] = load
        for title, against in (("the bare store", "bare"), ("the Python call", "python")):
            if gaps := sorted(_gaps(found, against), reverse=True)[:SHOWN]:
                print(f"  The largest gaps to {title}:")
            for lost, ratio, feature, interface in gaps:
                print(f"    {feature:28}{interface:8}{lost:+9.3f} s {ratio:8.1f}x")

    def _job(self, posts: int, store: str, interface: str) -> Cost | None:
        ingest, infer = (self.costs.get((posts, store, step, interface)) for step in ("ingest", "infer"))
        if not ingest or not infer:
            return None
        peak = max(ingest.megabytes or 0, infer.megabytes or 0)
        return Cost(ingest.seconds + infer.seconds, ingest.cpu + infer.cpu, peak)


def heading(key: Key) -> str:
    return "{:>10,} {:9}{:28}{:8}".format(*key)


def _gaps(found: dict[tuple[str, str], Cost], against: str) -> Iterator[tuple[float, float, str, str]]:
    """Ranked by seconds lost, since a ratio would put every quick command first for starting Python."""
    for (feature, interface), cost in found.items():
        base = found.get((feature, against))
        if base and interface != "bare" and (interface == "python") == (against == "bare"):
            yield cost.seconds - base.seconds, cost.seconds / base.seconds, feature, interface
