"""Time every feature through every interface, on both stores, and rank the gaps.

    python -m benchmarks --posts 1000
    python -m benchmarks --posts 1000000 --store embedded --interface cli --feature ingest infer load
    python -m benchmarks --posts 1000000 --interface python --feature 'query:*' --keep FOLDER

It starts its own Neo4j and Redis, and needs the `test` extra and a Unix system. CPU seconds include the
servers'. Memory is the peak of a whole command. A quick feature that only reads is timed on its second call.
"""

import argparse
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, contextmanager
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import api, bare, scheduled
from benchmarks.features import FEATURES, Feature
from benchmarks.inputs import Inputs
from benchmarks.measuring import measure, run
from benchmarks.results import INTERFACES, Key, Results, heading
from benchmarks.sites import EMPTY, INFERRED, LARGE, UNKNOWN, Site, forget_settings

STORES = ("embedded", "neo4j")
STUDIES = {
    "load": "the bare load of the rows that ingest and infer write",
    "glued": "ingest and infer glued together from other libraries: on Neo4j, with --peer",
    "emotions": "a user's emotions over HTTP, to one client and to eight",
    "emotions-beside-run": "the same while the server infers",
    "schedule": "scheduled runs in a row: under `serve` on the embedded store, on the workers with Neo4j",
}
NAMES = [*(feature.name for feature in FEATURES), *STUDIES]
# A call that takes longer is not made twice: warming up is a small part of it.
WARM_SECONDS = 5


class Benchmark:
    def __init__(self, folder: Path, arguments: argparse.Namespace) -> None:
        self.folder, self.arguments = folder, arguments
        self.results, self.failures = Results(folder / "results.jsonl"), 0

    def wants(self, name: str) -> bool:
        chosen, skipped = self.arguments.feature, self.arguments.skip
        return any(fnmatch(name, p) for p in chosen) and not any(fnmatch(name, p) for p in skipped)

    @contextmanager
    def trying(self, site: Site, name: str, interface: str) -> Iterator[Key]:
        """One failure does not end a long run."""
        key = site.inputs.size, site.store, name, interface
        try:
            yield key
        except Exception:
            self.failures += 1
            print(f"{heading(key)}FAILED\n{traceback.format_exc(limit=-3)}", flush=True)

    def time(self, key: Key, work: Callable[[], Any], warm: bool = False) -> None:
        first = measure(work)
        if warm and first.seconds < WARM_SECONDS:
            self.results.add(key, measure(work), f"  (first call {first.seconds:.3f} s)")
        else:
            self.results.add(key, first)

    def feature(self, site: Site, feature: Feature, interface: str, with_bare: bool) -> None:
        with self.trying(site, feature.name, interface) as key:
            if feature.needs:
                site.reach(feature.needs)
            site.chosen = feature.before and feature.before(site)
            site.start(interface)
            work, stage = feature.through(interface, site), site.stage
            site.stage = UNKNOWN if feature.leaves else stage
            self.time(key, work, feature.warm and (interface != "cli" or not feature.needs))
            site.stage = feature.leaves or stage
            if feature.bare and with_bare:
                with bare.asking(site, columnar=not feature.warm) as ask:
                    self.time((*key[:3], "bare"), partial(feature.bare, ask, site), feature.warm)

    def features(self, site: Site) -> None:
        """Each interface takes a graph of its own from empty to finished, unless the features need less."""
        timed = set()
        for interface in self.arguments.interface:
            for feature in FEATURES:
                if self.wants(feature.name) and feature.offers(interface, site):
                    self.feature(site, feature, interface, feature.name not in timed)
                    timed.add(feature.name)
                if feature.name == "infer" and self.wants("load") and site.stage == INFERRED:
                    self.keep_tables(site)
            site.disconnect()

    def keep_tables(self, site: Site) -> None:
        """Before later features add to them."""
        if site.store == "embedded":
            with self.trying(site, "load", "bare"):
                bare.tables(site)

    def studies(self, site: Site) -> None:
        interfaces = self.arguments.interface
        scheduler = "http" if site.store == "embedded" else "workers"
        for name, interface, study in (
            ("emotions", "http", api.emotions),
            ("emotions-beside-run", "http", api.beside_run),
            ("schedule", scheduler, partial(scheduled.in_a_row, runs=self.arguments.runs)),
        ):
            if self.wants(name) and interface in interfaces:
                with self.trying(site, name, interface) as key:
                    site.reach(INFERRED)
                    print(heading(key), flush=True)
                    study(site)
                site.disconnect()

    def peers(self, inputs: Inputs, store: str) -> None:
        """Each on an empty store of its own, so that a kept graph stays."""
        peer, script = self.arguments.peer, Path(__file__).with_name("glued.py")
        with (
            tempfile.TemporaryDirectory(dir=self.folder) as scratch,
            closing(Site(Path(scratch), store, inputs)) as site,
        ):
            if self.wants("load"):
                with self.trying(site, "load", "bare") as key:
                    tables = bare.tables(site)
                    site.reach(EMPTY)
                    site.stage = UNKNOWN
                    self.time(key, partial(bare.load, site, tables))
            if self.wants("glued") and peer and store == "neo4j" and inputs.size <= LARGE:
                with self.trying(site, "glued", "bare") as key:
                    model = Path(scratch, "model.joblib")
                    run(peer, script, "fit", model, inputs.labelled)
                    site.reach(EMPTY)
                    self.time(key, partial(run, peer, script, "run", model, *inputs.files, site.db))

    def run(self) -> None:
        for posts in self.arguments.posts:
            inputs = Inputs(self.folder / str(posts), posts)
            for store in self.arguments.store:
                with closing(Site(inputs.folder / store, store, inputs)) as site:
                    self.features(site)
                    self.studies(site)
                self.peers(inputs, store)


def parse() -> argparse.Namespace:
    listed = [", ".join(feature.name for feature in FEATURES), *map(": ".join, STUDIES.items())]
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="\n  ".join(["features:", *listed]),
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("--posts", nargs="+", type=int, default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--store", nargs="+", choices=STORES, default=STORES)
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--feature", nargs="+", default=["*"], help="names, or patterns such as 'query:*'")
    parser.add_argument("--skip", nargs="+", default=[], metavar="FEATURE")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep and reuse inputs, graphs and results"
    )
    parser.add_argument("--peer", type=lambda path: Path(path).absolute(), help="a Python for glued.py")
    parser.add_argument("--runs", type=int, default=50, help="of `schedule`")
    arguments = parser.parse_args()
    for pattern in (*arguments.feature, *arguments.skip):
        if not any(fnmatch(name, pattern) for name in NAMES):
            parser.error(f"there is no feature {pattern!r}: see --help")
    if "glued" in arguments.feature and not arguments.peer:
        parser.error("glued needs --peer: see benchmarks/glued.py")
    return arguments


def main() -> None:
    arguments = parse()
    forget_settings()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        benchmark = Benchmark(folder, arguments)
        try:
            with chdir(scratch):
                benchmark.run()
        except KeyboardInterrupt:
            sys.exit("Stopped before the end.")
        finally:
            for posts in arguments.posts:
                for store in arguments.store:
                    benchmark.results.summarise(posts, store)
    sys.exit(f"{benchmark.failures} failed" if benchmark.failures else 0)


if __name__ == "__main__":
    main()
