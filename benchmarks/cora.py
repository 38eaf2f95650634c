"""Accuracy on the Cora citation graph's unlabelled nodes, beside NetKit's.

python -m benchmarks.cora [DATA]
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from graphsvc.inference import classify_nodes
from graphsvc.inference.collective_names import CLASSIFIERS, INFERENCES, SIMILARITY


@dataclass(frozen=True)
class Cora:
    adjacency: sparse.csr_array
    words: sparse.csr_array
    truth: np.ndarray  # classes in alphabetical order
    labels: dict[int, np.ndarray]  # by the percentage labelled


def load(folder: Path) -> Cora:
    nodes, splits = pl.read_csv(folder / "nodes.csv.gz"), pl.read_csv(folder / "splits.csv")
    edges = pl.read_csv(folder / "edges.csv").to_numpy()
    words = nodes.select("id", pl.col("words").str.split(" ").cast(pl.List(pl.Int64))).explode("words")
    truth = np.unique(nodes["label"].to_numpy(), return_inverse=True)[1]
    one_way = sparse.csr_array((np.ones(len(edges)), edges.T), (len(nodes), len(nodes)))
    return Cora(
        one_way + one_way.T,
        sparse.csr_array((np.ones(len(words)), words.to_numpy().T)),
        truth,
        {share: np.where(splits[f"labelled_{share}"], truth, -1) for share in (10, 50)},
    )


def accuracy(
    cora: Cora, share: int, method: str, inference: str = "relaxation", words: bool = False
) -> float:
    labels = cora.labels[share]
    result = classify_nodes(cora.adjacency, labels, cora.words if words else None, method, inference)
    return (result.labels == cora.truth)[labels < 0].mean()


def main(data: str = "../shared/data") -> None:
    folder = Path(data) / "cora"
    cora = load(folder)
    netkit = {row[:3]: f"{row[3]:.3f}" for row in pl.read_csv(folder / "netkit_results.csv").iter_rows()}
    print("| method | inference | 10%: links | NetKit | with words | 50%: links | NetKit | with words |")
    print("|---" * 8 + "|")
    for method, inference in [("auto", "relaxation"), *((m, i) for m in CLASSIFIERS for i in INFERENCES)]:
        cells = [method, inference]
        for share in cora.labels:
            cells += [
                "" if method in SIMILARITY else f"{accuracy(cora, share, method, inference):.3f}",
                netkit.get((method, inference, share / 100), ""),
                f"{accuracy(cora, share, method, inference, words=True):.3f}",
            ]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
