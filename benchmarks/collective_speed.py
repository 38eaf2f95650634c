"""CPU seconds of collective classification and ReliefF, beside their peers.

pip install scikit-network skrebate
python -m benchmarks.collective_speed [--skip-relieff]
"""

import sys
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.measuring import best_cpu_seconds
from graphsvc.inference import classify_nodes
from graphsvc.inference.collective_names import CLASSIFIERS, SIMILARITY
from graphsvc.inference.selection import best, relieff

NODES, EDGES, CLASSES, SWEEPS, TERMS = 100_000, 1_000_000, 6, 99, 800
seconds = partial(best_cpu_seconds, repeats=5)


def classifiers(random: np.random.Generator) -> None:
    from sknetwork.classification import DiffusionClassifier

    truth = np.arange(NODES) % CLASSES
    source, target = random.integers(NODES - CLASSES, size=(2, EDGES))
    target = np.where(random.random(EDGES) < 0.5, target - truth[target] + truth[source], target)
    one_way = sparse.csr_matrix((np.ones(EDGES), (source, target)), (NODES, NODES))
    adjacency = one_way + one_way.T
    labels = np.where(random.random(NODES) < 0.1, truth, -1)
    tokens = np.arange(NODES).repeat(12), (TERMS * random.random(12 * NODES) ** 2).astype(int)
    words = sparse.csr_array((np.ones(12 * NODES), tokens))

    peer = seconds(lambda: DiffusionClassifier(n_iter=SWEEPS).fit(adjacency, labels))
    print(f"scikit-network DiffusionClassifier: {peer:.2f} s")
    times = {}
    for method in CLASSIFIERS:
        features = words if method in SIMILARITY else None
        times[method] = seconds(
            partial(classify_nodes, adjacency, labels, features, method, max_sweeps=SWEEPS, tol=0)
        )
        ours = times[method]
        print(f"{method}: {ours:.2f} s, {peer / ours:.1f}x as fast, {ours / times['wvrn']:.1f}x wvrn")


def feature_selection(random: np.random.Generator) -> None:
    from skrebate import ReliefF

    label = random.random(2000) < 0.3
    words = random.random((2000, 1000)) < 0.02 + 0.2 * np.outer(label, np.arange(1000) < 10)
    peer = ReliefF(n_neighbors=10)
    theirs = seconds(lambda: peer.fit(words.astype(float), label.astype(int)), repeats=1)
    run = partial(relieff, sparse.csr_array(words), label[:, None].astype(np.int8))
    ours = seconds(run)
    shared = len(set(best(run()[0], 10)) & set(best(peer.feature_importances_, 10)))
    print(
        f"ReliefF: {ours:.3f} s, skrebate {theirs:.1f} s, {theirs / ours:.0f}x; {shared} of the top 10 agree"
    )


if __name__ == "__main__":
    classifiers(np.random.default_rng(0))
    if "--skip-relieff" not in sys.argv:
        feature_selection(np.random.default_rng(0))
