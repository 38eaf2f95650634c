"""Time `graphsvc analyze` on the congress tweets, and compare the marginals of the two stores.

    python -m benchmarks.congress [--text-model default] [--neo4j URL_OF_AN_EMPTY_DATABASE]

Needs a Unix system.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import graphsvc
from benchmarks.measuring import run
from graphsvc.vocabulary import EMOTIONS


def analyze(files: list[Path], db: str, model: str) -> pl.DataFrame:
    cost, output = run(sys.executable, "-m", "graphsvc", "analyze", *files, "--db", db, "--text-model", model)
    print(f"{output.decode()}\n== {db}: {cost}\n", flush=True)
    with graphsvc.open(db) as graph, graph.store.reading() as reader:
        return reader.states("id", *EMOTIONS).sort("id")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--text-model", default="fast")
    parser.add_argument("--neo4j")
    arguments = parser.parse_args()
    files = [(arguments.data / "congress" / f"{table}.csv.gz").resolve() for table in ("posts", "edges")]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        embedded = analyze(files, "embedded", arguments.text_model)
        if arguments.neo4j:
            server = analyze(files, arguments.neo4j, arguments.text_model)
            gap = np.abs(embedded.drop("id").to_numpy() - server.drop("id").to_numpy()).max()
            print(f"same States: {embedded['id'].equals(server['id'])}; largest difference: {gap:g}")


if __name__ == "__main__":
    main()
