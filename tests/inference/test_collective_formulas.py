"""The fast classifiers against loops over nodes, and against NetKit's saved output."""

import numpy as np
import polars as pl
import pytest

from benchmarks import cora as benchmark
from graphsvc.inference import classify_nodes, collective_classifiers, collective_inference
from graphsvc.inference.collective_classifiers import BY_NAME, imagined_links
from graphsvc.inference.collective_problem import Problem, as_links, as_matrix
from graphsvc.inference.collective_similarity import link_cosines
from tests.shared_data import shared

K = 3


def weighted_graph(seed, n=40):
    random = np.random.default_rng(seed)
    upper = np.triu((random.random((n, n)) < 0.1) * random.uniform(0.2, 2, (n, n)), 1) + np.eye(n, k=1)
    labels = np.where(np.arange(n) % 2, random.integers(K, size=n), -1)
    return upper + upper.T, labels


def unit(vector):
    return vector / vector.sum()


def slow_classifier(method, weights, labels):
    """A function from a node and the beliefs of those who have one to its class probabilities."""
    labelled = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[labelled])
    counts = imagined_links(Problem(as_links(weights, len(labels)), labels, K).examples(labelled)).astype(
        float
    )
    means = counts.copy()
    for i in labelled:
        around = np.bincount(labels[labelled], weights[i, labelled], K)
        counts[:, labels[i]] += around
        means[:, labels[i]] += unit(around) if around.any() else 0
    likelihood = counts / counts.sum(axis=0)

    def classify(i, beliefs):
        near = [(j, weights[i, j], q) for j, q in beliefs.items() if weights[i, j]]
        if method in ("wvrn", "cdrn-norm-cos"):
            r = unit(sum(w * q for _, w, q in near))
            return r if method == "wvrn" else unit(r @ means / np.linalg.norm(means, axis=0))
        product = np.ones(K) if method == "prn" else unit(sizes + 1)
        for j, w, q in near:
            if method == "no-bayes":
                factor = (q / (likelihood @ unit(sizes))) @ likelihood
            elif labels[j] >= 0:
                factor = np.maximum(q, 1e-6)
            else:
                yes, no = np.maximum(q, 1e-6), np.maximum(1 - q, 1e-6)
                factor = np.array([yes[c] * np.delete(no, c).prod() for c in range(K)])
            product = unit(product * factor**w)
        return product

    return classify


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sweeps", [1, 6])
@pytest.mark.parametrize("method", ["wvrn", "prn", "cdrn-norm-cos", "no-bayes"])
def test_null_and_relaxation_match_a_loop(method, sweeps, seed, monkeypatch):
    monkeypatch.setattr(collective_inference, "BLOCK", 7)
    weights, labels = weighted_graph(seed)
    classify, unknown = slow_classifier(method, weights, labels), np.flatnonzero(labels < 0)
    start = unit(np.bincount(labels[labels >= 0]))
    beliefs = {i: np.eye(K)[c] if c >= 0 else start for i, c in enumerate(labels)}
    for sweep in range(sweeps):
        step = 0.99**sweep if sweep < sweeps - 1 else 1
        beliefs |= {i: step * classify(i, beliefs) + (1 - step) * beliefs[i] for i in unknown}
    inference = "null" if sweeps == 1 else "relaxation"
    result = classify_nodes(weights, labels, None, method, inference, max_sweeps=6, tol=0)
    # prn takes the logarithm of one minus a belief, which float32 holds coarsely near one.
    np.testing.assert_allclose(
        result.marginals, list(beliefs.values()), atol=5e-3 if method == "prn" else 1e-5
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["wvrn", "prn", "cdrn-norm-cos", "no-bayes"])
def test_iterative_classification_ends_where_no_node_would_change(method, seed):
    weights, labels = weighted_graph(seed)
    result = classify_nodes(weights, labels, None, method, "iterative")
    classify, hard = slow_classifier(method, weights, labels), dict(enumerate(np.eye(K)[result.labels]))
    assert result.converged
    for i in np.flatnonzero(labels < 0):
        np.testing.assert_allclose(result.marginals[i], classify(i, hard), atol=1e-4)


def test_iterative_classification_lets_no_guess_spread():
    weights = np.eye(9, k=1)
    weights[0, 1] = weights[1, 2] = weights[6, 7] = (
        0  # 0 and 1 stand alone, 2 to 6 are a path, 7 and 8 a pair
    )
    result = classify_nodes(weights, [0, 0, -1, -1, -1, -1, 1, -1, -1], None, "wvrn", "iterative")
    assert result.labels[2:7].tolist() == [1] * 5
    np.testing.assert_allclose(result.marginals[7:], [[2 / 3, 1 / 3]] * 2)


def test_link_cosines_match_a_dense_product():
    weights, _ = weighted_graph(0)
    words = np.random.default_rng(0).poisson(0.3, (40, 8))
    scaled = words / np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1)
    cosines = link_cosines(as_links(weights, 40), as_matrix(words, "words"))
    np.testing.assert_allclose(cosines, (scaled @ scaled.T)[weights > 0], atol=1e-6)


@pytest.fixture(scope="module")
def cora():
    return benchmark.load(shared("data/cora"))


@pytest.mark.parametrize("method", ["wvrn", "cdrn-norm-cos", "nolb-lr-distrib", "prn"])
def test_formulas_give_netkits_probabilities_under_its_schedule(cora, method, monkeypatch):
    """NetKit's null inference visits one node at a time, and it fits its models without imagined links."""
    folder = shared("data/cora")
    monkeypatch.setattr(collective_classifiers, "IMAGINED_LINKS", 1e-9)
    problem = Problem(as_links(cora.adjacency, len(cora.truth)), cora.labels[10], 7)
    examples = problem.examples(problem.labelled)
    model = BY_NAME["wvrn" if method.startswith("nolb") else method](examples)
    predictor = BY_NAME[method](examples)
    if method.startswith("nolb"):
        saved = pl.read_csv(folder / "netkit_lr_coefficients_10.csv").drop("term").to_numpy()
        predictor.intercepts, predictor.coefficients = np.hsplit(np.pad(saved, ((0, 0), (0, 1))).T, [1])
    messages = problem.messages(model.labelled_message(problem.truth))
    messages[problem.unlabelled, :7] = model.message(problem.frequency).T
    ours = np.zeros((len(cora.truth), 7))
    for node in pl.read_csv(folder / "netkit_visit_order_10.csv").to_numpy():
        belief = predictor.predict(problem.totals(problem.links_of(node), messages))
        messages[node, :7], ours[node] = model.message(belief).T, belief.T
    netkit = pl.read_csv(folder / "netkit_probabilities_10.csv.gz").filter(
        classifier=method, inference="null"
    )
    errors = np.abs(ours[netkit["id"]] - netkit.drop("classifier", "inference", "id").to_numpy()).max(axis=1)
    if method == "prn":  # NetKit underflows at well-connected nodes, which also misleads their neighbours
        assert (errors < 0.01).mean() > 0.97
    else:
        assert errors.max() < 1e-3


@pytest.mark.parametrize(
    ("share", "method", "inference", "words", "least"),
    [
        (10, "auto", "relaxation", True, 0.84),
        (10, "auto", "relaxation", False, 0.762),
        (50, "auto", "relaxation", False, 0.86),
        (10, "wvrn", "relaxation", False, 0.762),
        (10, "wvrn", "iterative", False, 0.7),
        (10, "no-bayes", "relaxation", False, 0.7),
    ],
)
def test_accuracy_on_cora(cora, share, method, inference, words, least):
    assert benchmark.accuracy(cora, share, method, inference, words) >= least
