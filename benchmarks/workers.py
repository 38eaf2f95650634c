"""The wall time of a full run on two Celery workers, against one worker on one core.

    python -m benchmarks.workers [--posts 30000]

It needs a quiet machine. Every run scores every post. Neo4j and Redis run on the same machine, so on two
cores they have one to themselves beside one worker, and none beside two.
"""

import argparse
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks.incremental import marginals, measured, network, on_neo4j, on_workers
from tests.workers.processes import until


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=30_000)
    parser.add_argument("--text-model", default="default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, on_neo4j(Path(folder)) as (graph, cluster, jobs):
        posts, edges = network(arguments.posts)
        workers = [cluster.worker(), cluster.worker()]
        graph.ingest(posts, edges)
        until(lambda: jobs.workers() == 2)

        def timed(name: str, model: str = arguments.text_model) -> float:
            with graph.store.writing() as writer:
                writer.update_nodes("Post", posts.select("id", model=pl.lit(None)))
                writer.remove_nodes("State")
            start = time.perf_counter()
            measured(name, lambda: on_workers(jobs, {"text_model": model}))
            return time.perf_counter() - start

        for _ in range(2):
            timed("warming up Neo4j and the workers", "fast")
        two = timed("two workers")  # first, so that it is not the one to gain from a warmer Neo4j
        cluster.kill(workers[1])
        print(f"two workers are {timed('one worker') / two:.2f} times as fast as one")

        in_parts = marginals(graph)
        graph.infer()
        error = abs(in_parts - marginals(graph))
        print(f"differences from a single process: mean {error.mean():.1e}, largest {error.max():.1e}")


if __name__ == "__main__":
    main()
