"""Belief propagation against PGMax: the same factors and sweeps, each in a process of its own.

    python3.12 -m venv /tmp/pgmax && /tmp/pgmax/bin/pip install pgmax==0.6.1 jax==0.4.30 jaxlib==0.4.30
    python -m benchmarks.belief_propagation --peer /tmp/pgmax/bin/python

graphsvc is timed from arrays to marginals. PGMax is timed on its compiled sweeps alone.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

LABELS, SWEEPS, REPEATS = 6, 20, 3


def problem(nodes: int, factors: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    first, second = random.integers(nodes, size=(2, factors // LABELS * 2))
    keys = np.unique((first * nodes + second)[first < second])
    edges = np.column_stack(np.divmod(random.permutation(keys), nodes))
    return random.normal(size=(nodes, LABELS)), edges, random.uniform(0, 0.2, (len(edges), LABELS))


def graphsvc(log_odds: np.ndarray, edges: np.ndarray, coupling: np.ndarray) -> Callable[[], np.ndarray]:
    from graphsvc.inference import belief_propagation

    return lambda: belief_propagation(log_odds, edges, coupling, max_sweeps=SWEEPS, tol=0.0).marginals


def pgmax(log_odds: np.ndarray, edges: np.ndarray, coupling: np.ndarray) -> Callable[[], np.ndarray]:
    import jax
    from pgmax import fgraph, fgroup, infer, vgroup

    variables = vgroup.NDVarArray(num_states=2, shape=log_odds.shape)
    graph = fgraph.FactorGraph(variable_groups=variables)
    pairs = [[variables[i, label], variables[j, label]] for i, j in edges.tolist() for label in range(LABELS)]
    potentials = coupling.reshape(-1, 1, 1) * np.eye(2)
    graph.add_factors(
        fgroup.PairwiseFactorGroup(variables_for_factors=pairs, log_potential_matrix=potentials)
    )
    solver = infer.build_inferer(graph.bp_state, backend="bp")
    start = solver.init(evidence_updates={variables: np.stack([np.zeros_like(log_odds), log_odds], axis=2)})
    run = jax.jit(lambda arrays: solver.run(arrays, num_iters=SWEEPS, damping=0.0, temperature=1.0))
    return lambda: np.asarray(infer.get_marginals(solver.get_beliefs(run(start)))[variables])[:, :, 1]


def measure(arguments: argparse.Namespace) -> None:
    log_odds, edges, coupling = problem(arguments.nodes, arguments.factors)
    solve = {"graphsvc": graphsvc, "pgmax": pgmax}[arguments.only](log_odds, edges, coupling)
    np.save(arguments.out, solve())
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        solve()
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({"factors": coupling.size, "seconds": min(seconds), "megabytes": peak}))


def compare(arguments: argparse.Namespace) -> None:
    results, marginals = {}, []
    with tempfile.TemporaryDirectory() as folder:
        for name, python in (("graphsvc", sys.executable), ("pgmax", arguments.peer)):
            out = Path(folder) / f"{name}.npy"
            command = [python, __file__, *sys.argv[1:], "--only", name, "--out", str(out)]
            results[name] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            marginals.append(np.load(out))
            print(
                name, "{factors:,} factors: {seconds:.3f} CPU s, {megabytes:.0f} MB".format(**results[name])
            )
    ours, theirs = results.values()
    speed, memory = theirs["seconds"] / ours["seconds"], ours["megabytes"] / theirs["megabytes"]
    print(f"{speed:.1f} times as fast, in {memory:.0%} of the memory")
    print(f"marginals differ by at most {np.abs(marginals[0] - marginals[1]).max():.1e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", default=sys.executable, help="a Python that has PGMax")
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--factors", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["graphsvc", "pgmax"], help=argparse.SUPPRESS)
    parser.add_argument("--out", help=argparse.SUPPRESS)
    parsed = parser.parse_args()
    (measure if parsed.only else compare)(parsed)
