"""Time ingest, infer and the named queries on a generated network, beside a bare load of the same rows.

    python benchmarks/pipeline.py --posts 1000000
    python benchmarks/pipeline.py --posts 100000 --db bolt://127.0.0.1:7687    # an empty database

The bare load writes the finished graph's rows straight through the store's bulk statements: no parsing,
checking, scoring or inference. On Neo4j the benchmark empties the database again after each load.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import graphsvc
from graphsvc.graph import Graph
from graphsvc.pipeline.queries import named_queries
from graphsvc.sample import generate
from graphsvc.store.schema import LINKS

DAYS = 30
seconds: dict[str, float] = {}


@contextmanager
def timed(name: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    seconds[name] = time.perf_counter() - wall
    print(f"{name:<24}{seconds[name]:8.2f} s  ({time.process_time() - cpu:.2f} CPU s here)", flush=True)


def run_job(graph: Graph, files: list[Path]) -> None:
    with timed("ingest"):
        graph.ingest(*files)
    with timed("infer"):
        run = graph.infer(text_model="fast")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(
        f"  {run.counts['posts']:,} posts, {run.counts['states']:,} states, {run.timings}, peak {peak:.1f} GB"
    )


def run_queries(graph: Graph) -> None:
    for name, query in named_queries().items():
        user = {p.name: "user0007" for p in query.parameters if p.kind == "user" and p.default is None}
        graph.query(name=name, **user)  # so that planning and cold pages are not counted
        with timed(name):
            graph.query(name=name, **user)


def bare_load(graph: Graph, target: Graph) -> None:
    with graph.store.reading() as reader:
        nodes = {label: reader.nodes(label) for label in ("User", "Post", "State")}
        links = {name: reader.links(name) for name in LINKS}
    with target.store.writing() as writer:
        writer.clear()
    with timed("bare load"), target.store.writing() as writer:
        for label, rows in nodes.items():
            writer.add_nodes(label, rows)
        for name, rows in links.items():
            writer.add_links(name, rows)
    with target.store.writing() as writer:
        writer.clear()
    ratio = (seconds["ingest"] + seconds["infer"]) / seconds["bare load"]
    print(f"ingest and infer take {ratio:.1f}x the bare load")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--db", help="an empty graph to use; a folder is kept afterwards")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        graphsvc.open(arguments.db or Path(scratch, "graph")) as graph,
    ):
        if graph.status()["users"]:
            sys.exit("--db must be empty.")
        files = [Path(scratch, "posts.csv"), Path(scratch, "edges.csv")]
        tables = generate(arguments.posts // 10, DAYS, 10 / DAYS, follows=10, seed=arguments.seed)
        for table, file in zip(tables, files, strict=True):
            table.write_csv(file)
        del tables, table
        run_job(graph, files)
        run_queries(graph)
        bare_load(graph, graph if graph.store.kind == "neo4j" else graphsvc.open(Path(scratch, "bare")))


if __name__ == "__main__":
    main()
