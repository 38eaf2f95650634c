import doctest

import numpy as np
import pytest
from scipy import sparse

from graphsvc.errors import InputError
from graphsvc.inference import classify_nodes, collective
from graphsvc.inference.collective_names import CLASSIFIERS, INFERENCES

METHODS = ("auto", *CLASSIFIERS)


def blocks(n=600, k=3, shift=0, share=0.2, seed=0):
    """Most links join class c to class c + shift, and the words hint at the class."""
    random = np.random.default_rng(seed)
    truth = np.arange(n) % k
    source, target = random.integers(n, size=(2, 4 * n))
    target = np.where(
        random.random(4 * n) < 0.8, target - truth[target] + (truth[source] + shift) % k, target
    )
    adjacency = sparse.csr_array((np.ones(4 * n), (source, target)), (n, n))
    words = random.poisson(0.05 + 0.15 * (np.arange(60) % k == truth[:, None]))
    return adjacency, words, truth, np.where(random.random(n) < share, truth, -1)


def accuracy(result, truth, labels):
    return (result.labels == truth)[labels < 0].mean()


def test_the_example_in_the_docstring():
    assert doctest.testmod(collective) == (0, 2)


@pytest.mark.parametrize("inference", INFERENCES)
@pytest.mark.parametrize("method", CLASSIFIERS)
def test_every_combination_recovers_planted_classes(method, inference):
    adjacency, words, truth, labels = blocks()
    result = classify_nodes(adjacency, labels, words if "sim" in method else None, method, inference)
    assert accuracy(result, truth, labels) > (0.7 if inference == "null" else 0.9)
    np.testing.assert_allclose(result.marginals.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(result.marginals[labels >= 0], np.eye(3)[labels[labels >= 0]])


def test_auto_finds_that_opposites_attract():
    adjacency, _, truth, labels = blocks(k=2, shift=1)
    result = classify_nodes(adjacency, labels)
    assert accuracy(result, truth, labels) > 0.9
    assert accuracy(classify_nodes(adjacency, labels, method="wvrn"), truth, labels) < 0.4
    assert result.methods["no-bayes"] > result.methods.get("wvrn", 0)


@pytest.mark.parametrize("method", ["auto", "wvrn", "no-bayes"])
def test_features_decide_where_there_are_no_links(method):
    _, words, truth, labels = blocks()
    assert accuracy(classify_nodes(sparse.csr_array((600, 600)), labels, words, method), truth, labels) > 0.6


def test_dense_measurements_keep_their_size():
    _, _, truth, labels = blocks()
    result = classify_nodes(sparse.csr_array((600, 600)), labels, 100.0 + truth[:, None])
    assert accuracy(result, truth, labels) == 1


@pytest.mark.parametrize("method", ["no-bayes-vecsim", "no-bayes-avgsim"])
def test_similarity_alone_can_tell_the_class(method):
    """Partners in class 1 use the same word. Partners in class 0 do not. No partner is labelled."""
    pair = np.arange(400) // 2
    truth = pair % 2
    words = np.eye(400)[np.where(truth, 2 * pair, np.arange(400))]
    adjacency = pair[:, None] == pair
    labels = np.where(pair < 100, truth, -1)
    flat = np.ones((400, 2))
    result = classify_nodes(adjacency, labels, words, method, priors=flat)
    assert accuracy(result, truth, labels) == 1
    assert accuracy(classify_nodes(adjacency, labels, words, "no-bayes", priors=flat), truth, labels) == 0.5


def test_edge_and_type_weights_multiply():
    follow, reply = np.zeros((2, 3, 3))
    follow[0, 1], reply[2, 0] = 3, 1
    result = classify_nodes(
        {"follow": follow, "reply": reply}, [-1, 0, 1], None, "wvrn", type_weights={"reply": 9}
    )
    np.testing.assert_allclose(result.marginals[0], [0.25, 0.75])


def test_direction_self_loops_and_format_change_nothing():
    adjacency, _, _, labels = blocks()
    both = adjacency.maximum(adjacency.T)
    before = both.copy()
    expected = classify_nodes(both, labels, method="no-bayes").marginals
    for variant in adjacency, sparse.triu(both), both.toarray() + np.eye(600), sparse.coo_matrix(both):
        np.testing.assert_allclose(classify_nodes(variant, labels, method="no-bayes").marginals, expected)
    assert (both != before).nnz == 0


@pytest.mark.parametrize("inference", INFERENCES)
@pytest.mark.parametrize("method", CLASSIFIERS)
def test_an_isolated_node_keeps_its_prior(method, inference):
    adjacency, labels, words = np.diag([1, 1, 0], 1), [0, 0, 1, -1], np.eye(4)
    priors = [[1, 1], [1, 1], [1, 1], [1, 4]]
    result = classify_nodes(adjacency, labels, words, method, inference, priors=priors)
    np.testing.assert_allclose(result.marginals[3], [0.2, 0.8])


@pytest.mark.parametrize("method", CLASSIFIERS[:5])
def test_a_hub_with_a_million_neighbours_sides_with_their_majority(method):
    n = 1_000_001
    star = sparse.csr_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    labels = np.append(-1, np.arange(n - 1) % 10 < 7)
    hub = classify_nodes(star + star.T, labels, method=method, max_sweeps=3).marginals[0]
    assert hub[1] > hub[0] and hub.sum() == pytest.approx(1)
    if method == "wvrn":
        assert hub[1] == pytest.approx(0.7)


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_labels_give_probabilities(method):
    path, words = np.eye(4, k=1), np.zeros((4, 2))
    assert classify_nodes(path, [2, -1, -1, -1], words, method).marginals.tolist() == [[0, 0, 1]] * 4
    assert classify_nodes(path, [0, 1, 1, 0], words, method).labels.tolist() == [0, 1, 1, 0]
    sparse_classes = classify_nodes(path, [0, -1, -1, 3], words, method).marginals
    np.testing.assert_allclose(sparse_classes[:, [0, 3]].sum(axis=1), 1, atol=1e-6)


def test_more_classes_than_vector_lanes():
    adjacency, _, truth, labels = blocks(n=1100, k=11)
    assert accuracy(classify_nodes(adjacency, labels, method="no-bayes"), truth, labels) > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": [-1, -1, -1]}, "No node is labelled"),
        ({"labels": []}, "No node is labelled"),
        ({"labels": [0, 1]}, "there are 2 labels"),
        ({"labels": ["a", "b", "c"]}, "whole number"),
        ({"labels": [0, 0.5, 1]}, "whole number"),
        ({"labels": [0, 1, 10**9]}, "whole number"),
        ({"adjacency": -np.ones((3, 3))}, "between 0 and"),
        ({"adjacency": np.full((3, 3), np.nan)}, "finite"),
        ({"adjacency": "edges.csv"}, "matrix of numbers"),
        ({"features": np.ones((2, 5))}, "a row for each"),
        ({"priors": np.ones((3, 3))}, "3 by 2"),
        ({"priors": np.zeros((3, 2))}, "not all zero"),
        ({"method": "no-bayes-vecsim"}, "pass features"),
        ({"method": "svm"}, "Choose from"),
        ({"inference": "gibbs"}, "Choose from"),
        ({"type_weights": {"folow": 2}}, "folow"),
        ({"max_sweeps": 0}, "at least 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        classify_nodes(**{"adjacency": np.ones((3, 3)), "labels": [0, 1, -1], **arguments})
