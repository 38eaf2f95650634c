"""The CPU cost of an incremental run after 1% new posts, against a full run, and how well the two agree.

    python -m benchmarks.incremental [--posts 1000000] [--neo4j]

Half of the new posts are the latest, and half are late ones from all over the past. 1% of the follows are new
too. With --neo4j, a Celery worker does the runs, and the CPU seconds include those of Neo4j and Redis.
"""

import argparse
import os
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil
from graphsvc.workers.client import Jobs

import graphsvc
from graphsvc.graph import Graph
from graphsvc.pipeline.job_kinds import run_job
from graphsvc.sample import generate
from graphsvc.vocabulary import EMOTIONS
from scripts.local_neo4j import LocalNeo4j
from tests.conftest import free_port
from tests.workers.processes import Cluster, cpu_seconds

DAYS, POSTS_PER_DAY = 50, 1.0


def network(posts: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    return generate(round(posts / DAYS / POSTS_PER_DAY), DAYS, POSTS_PER_DAY, follows=10)


@contextmanager
def on_neo4j(folder: Path) -> Iterator[tuple[Graph, Cluster, Jobs]]:
    """A Neo4j and a Redis of the benchmark's own."""
    os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_DATABASE="neo4j", NEO4J_PASSWORD=secrets.token_hex(12))
    server = LocalNeo4j(folder / "neo4j", free_port(), os.environ["NEO4J_PASSWORD"])
    try:
        server.start()
        with graphsvc.open(server.url) as graph, closing(Cluster(folder, server.url)) as cluster:
            yield graph, cluster, Jobs(cluster.broker, graph.store)
    finally:
        server.stop()


def on_workers(jobs: Jobs, params: dict[str, Any]) -> dict[str, Any]:
    job = jobs.wait(jobs.submit("infer", params).id)
    assert job.result, job.error
    return job.result


def measured(name: str, work: Callable[[], Any]) -> float:
    cpu, wall = cpu_seconds(os.getpid()), time.perf_counter()
    servers = [child.pid for child in psutil.Process().children() if child.name() == "java"]
    neo4j = cpu_seconds(*servers)
    result = work()
    cpu, wall, neo4j = (
        cpu_seconds(os.getpid()) - cpu,
        time.perf_counter() - wall,
        cpu_seconds(*servers) - neo4j,
    )
    print(f"{name}: {cpu:.1f} CPU s ({neo4j:.1f} in Neo4j), {wall:.1f} s", flush=True)
    if isinstance(result, dict):
        counts = {key: result["counts"].get(key) for key in ("new", "states", "written", "parts", "rounds")}
        print(f"  {counts} {result['timings']}", flush=True)
    return cpu


def marginals(graph: Graph) -> np.ndarray:
    with graph.store.reading() as reader:
        return reader.states("id", *EMOTIONS).sort("id").drop("id").to_numpy()


def compare(graph: Graph, infer: Callable[[dict[str, Any]], Any], size: int, model: str) -> None:
    posts, edges = network(size)
    row = pl.int_range(pl.len())
    new_post, new_edge = (row % 200 == 0) | (row >= pl.len() * 0.995), row % 100 == 0
    print(f"{posts.height:,} posts, {edges.height:,} follows, {graph.store.kind} store, {model} model")
    measured("ingest of 99% of the posts", lambda: graph.ingest(posts.filter(~new_post)))
    measured("ingest of 99% of the follows", lambda: graph.ingest(edges.filter(~new_edge)))
    full = measured("full run, scoring every post", lambda: infer({"text_model": model}))
    with graph.store.reading() as reader:
        measured(f"  of which reading {reader.ties().height:,} ties", reader.ties)
    graph.ingest(posts.filter(new_post), edges.filter(new_edge))
    incremental = measured("incremental run", lambda: infer({"incremental": True}))
    found = marginals(graph)
    measured("full run, with every post already scored", lambda: infer({}))
    error = np.abs(found - marginals(graph))
    print(f"incremental / full: {incremental / full:.1%}")
    print(f"differences in the marginals: mean {error.mean():.5f}, largest {error.max():.5f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--text-model", default="fast", help="a slower one makes the ratio smaller")
    parser.add_argument("--neo4j", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if arguments.neo4j:
            graph, cluster, jobs = stack.enter_context(on_neo4j(folder))
            cluster.worker()
            infer = partial(on_workers, jobs)
        else:
            graph = stack.enter_context(graphsvc.open(folder / "graph"))
            infer = partial(run_job, graph.store, "infer")
        compare(graph, infer, arguments.posts, arguments.text_model)


if __name__ == "__main__":
    main()
