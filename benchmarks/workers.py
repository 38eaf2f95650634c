"""The wall time of a full run on two Celery workers, against one worker on one core.

    python -m benchmarks.workers [--posts 30000]

It needs a quiet machine. Every run scores every post. Neo4j and Redis run on the same machine, so on two
cores they have one to themselves beside one worker, and none beside two.
"""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

import polars as pl

from benchmarks.incremental import marginals
from benchmarks.inputs import Inputs
from benchmarks.measuring import measure
from benchmarks.sites import INGESTED, Site, forget_settings
from tests.workers.processes import until


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=30_000)
    parser.add_argument("--text-model", default="default")
    arguments = parser.parse_args()
    forget_settings()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Site(Path(folder), "neo4j", Inputs(Path(folder), arguments.posts))) as site,
    ):
        site.reach(INGESTED)
        graph, cluster = site.graph, site.cluster
        workers = [cluster.worker(), cluster.worker()]
        until(lambda: site.board.workers() == 2)

        def timed(name: str, model: str = arguments.text_model) -> float:
            with graph.store.writing() as writer:
                writer.update_nodes("Post", writer.nodes("Post", "id").with_columns(model=pl.lit(None)))
                writer.remove_nodes("State")
            cost = measure(lambda: site.on_workers("infer", {"text_model": model}))
            print(f"{name}: {cost}", flush=True)
            return cost.seconds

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
