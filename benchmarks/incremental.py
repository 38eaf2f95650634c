"""The CPU cost of an incremental run after 1% new posts, against a full run, and how well the two agree.

    python -m benchmarks.incremental [--posts 1000000] [--store neo4j] [--text-model default]

Half of the new posts are the latest, and half are late ones from all over the past. 1% of the follows are new
too. On Neo4j a Celery worker does the runs, and the CPU seconds include those of Neo4j and Redis.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.inputs import Inputs
from benchmarks.measuring import measure
from benchmarks.networks import tables
from benchmarks.sites import Site, forget_settings
from graphsvc.graph import Graph
from graphsvc.pipeline.job_kinds import run_job
from graphsvc.vocabulary import EMOTIONS


def marginals(graph: Graph) -> np.ndarray:
    with graph.store.reading() as reader:
        return reader.states("id", *EMOTIONS).sort("id").drop("id").to_numpy()


def timed_run(site: Site, name: str, **params: Any) -> float:
    if site.store == "neo4j":
        cost = measure(lambda: site.on_workers("infer", params))
    else:
        cost = measure(lambda: run_job(site.graph.store, "infer", params))
    run = site.graph.status()["last_run"]
    print(f"{name}: {cost}, {run['counts']['written']:,} States written, {run['timings']}", flush=True)
    return cost.cpu


def compare(site: Site, size: int, model: str) -> None:
    graph, (posts, edges) = site.graph, tables(size)
    row = pl.int_range(pl.len())
    new_post, new_edge = (row % 200 == 0) | (row >= pl.len() * 0.995), row % 100 == 0
    print(f"{posts.height:,} posts, {edges.height:,} follows, {site.store} store, {model} model")
    print("ingest of 99% of the posts:", measure(lambda: graph.ingest(posts.filter(~new_post))))
    print("ingest of 99% of the follows:", measure(lambda: graph.ingest(edges.filter(~new_edge))))
    site.start("workers" if site.store == "neo4j" else "python")
    full = timed_run(site, "full run, scoring every post", text_model=model)
    graph.ingest(posts.filter(new_post), edges.filter(new_edge))
    incremental = timed_run(site, "incremental run", incremental=True)
    found = marginals(graph)
    timed_run(site, "full run, with every post already scored")
    error = np.abs(found - marginals(graph))
    print(f"incremental / full: {incremental / full:.1%}")
    print(f"differences in the marginals: mean {error.mean():.5f}, largest {error.max():.5f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--text-model", default="fast", help="a slower one makes the ratio smaller")
    parser.add_argument("--store", choices=["embedded", "neo4j"], default="embedded")
    arguments = parser.parse_args()
    forget_settings()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Site(Path(folder), arguments.store, Inputs(Path(folder), arguments.posts))) as site,
    ):
        compare(site, arguments.posts, arguments.text_model)


if __name__ == "__main__":
    main()
