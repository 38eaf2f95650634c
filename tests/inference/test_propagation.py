import itertools

import numpy as np
import pytest

from graphsvc.errors import InputError
from graphsvc.inference import belief_propagation, propagation
from graphsvc.inference.odds import logit, sigmoid
from graphsvc.inference.propagation import propagate


def enumerated(log_odds, edges, coupling):
    """Exact marginals of one label."""
    worlds = np.array(list(itertools.product((0, 1), repeat=len(log_odds))))
    score = worlds @ log_odds + (worlds[:, edges[:, 0]] == worlds[:, edges[:, 1]]) @ coupling
    weight = np.exp(score - score.max())
    return weight @ worlds / weight.sum()


def slow_propagation(log_odds, edges, coupling, sweeps=200):
    """The textbook schedule in double precision."""
    sender, receiver = np.vstack([edges, edges[:, ::-1]]).T
    strength = np.vstack([coupling, coupling])
    messages = np.zeros_like(strength)
    for _ in range(sweeps):
        beliefs = log_odds.copy()
        np.add.at(beliefs, receiver, messages)
        cavity = beliefs[sender] - np.roll(messages, len(edges), axis=0)
        messages = np.logaddexp(cavity + strength, 0) - np.logaddexp(cavity, strength)
    return sigmoid(beliefs)


def random_graph(n, m, k, strength):
    random = np.random.default_rng(0)
    edges = np.unique(np.sort(random.integers(n, size=(m, 2))), axis=0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    return random.normal(size=(n, k)), edges, random.uniform(-strength, strength, (len(edges), k))


@pytest.mark.parametrize(("k", "strength"), [(1, 1), (6, 3), (8, 15), (11, 1)])
def test_exact_on_trees(k, strength):
    random = np.random.default_rng(k)
    edges = random.permutation([(node, random.integers(node)) for node in range(1, 10)])
    log_odds, coupling = strength * random.normal(size=(10, k)), random.uniform(-strength, strength, (9, k))
    beliefs = belief_propagation(log_odds, edges, coupling)
    exact = [enumerated(log_odds[:, label], edges, coupling[:, label]) for label in range(k)]
    assert beliefs.converged
    np.testing.assert_allclose(beliefs.marginals.T, exact, atol=1e-5)


def test_loops_reach_the_textbook_fixed_point_near_the_truth():
    log_odds, edges, coupling = random_graph(10, 25, 3, 0.6)
    marginals = belief_propagation(log_odds, edges, coupling).marginals
    np.testing.assert_allclose(marginals, slow_propagation(log_odds, edges, coupling), atol=1e-5)
    np.testing.assert_allclose(marginals[:, 0], enumerated(log_odds[:, 0], edges, coupling[:, 0]), atol=5e-3)


def test_repeated_edges_add_up_and_self_loops_do_nothing():
    log_odds, coupling = np.array([1.0, -0.5, 0.2]), np.array([1, 0.7, 3, -1])
    edges = np.array([[0, 1], [1, 0], [2, 2], [1, 2]])
    marginals = belief_propagation(log_odds[:, None], edges, coupling).marginals
    np.testing.assert_allclose(marginals[:, 0], enumerated(log_odds, edges, coupling), atol=1e-6)


def test_known_labels_stay_certain():
    marginals = belief_propagation([[np.inf, -np.inf], [0, 0]], [[0, 1]], np.log(3)).marginals
    assert marginals[0].tolist() == [1, 0]
    np.testing.assert_allclose(marginals[1], [0.75, 0.25], atol=1e-6)


def test_a_hub_weighs_a_million_neighbours():
    """Its odds pass e ** 200,000 on the way to a near tie."""
    leaves = 1_000_000
    log_odds = np.concatenate([[1.0], np.full(leaves // 2, np.inf), np.full(leaves // 2, -np.inf)])[:, None]
    edges = np.column_stack([np.zeros(leaves, int), np.arange(1, leaves + 1)])
    beliefs = belief_propagation(log_odds, edges, np.log(2))
    assert beliefs.converged
    assert beliefs.marginals[0, 0] == pytest.approx(sigmoid(1.0), abs=1e-3)


def test_threads_do_not_change_the_result(monkeypatch):
    graph = random_graph(500, 3000, 6, 0.5)
    monkeypatch.setattr(propagation, "THREADED_SIZE", 100)
    results = []
    for cores in (1, 7):
        monkeypatch.setattr(propagation.os, "cpu_count", lambda cores=cores: cores)
        results.append(belief_propagation(*graph).marginals)
    np.testing.assert_array_equal(*results)
    np.testing.assert_allclose(results[0], slow_propagation(*graph, sweeps=40), atol=1e-5)


def test_convergence_is_reported():
    graph = random_graph(50, 200, 2, 0.8)
    short, full = belief_propagation(*graph, max_sweeps=2), belief_propagation(*graph, max_sweeps=60, tol=0.0)
    assert (short.sweeps, short.converged, full.sweeps, full.converged) == (2, False, 60, True)
    assert belief_propagation(*graph).sweeps < 60


def test_without_edges_the_evidence_stands():
    np.testing.assert_allclose(
        belief_propagation([[0.0, 2.0]], [], []).marginals, [[0.5, sigmoid(2.0)]], 1e-6
    )
    assert belief_propagation(np.empty((0, 3)), [], []).marginals.shape == (0, 3)


def test_centred_factors_and_label_tree_match_enumeration():
    """Two nodes joined in their first label, each with a chain of three labels."""
    random = np.random.default_rng(1)
    centre, pairs, strengths = (
        random.uniform(0.1, 0.9, (2, 3)),
        np.array([[0, 1], [1, 2]]),
        np.array([1, -0.7]),
    )
    edges, coupling = np.array([[0, 1]]), np.array([[0.9, 0.0, 0.0]])

    def solve(log_odds):
        return propagate(log_odds, edges, coupling, centre=centre, tree=(pairs, strengths, centre)).marginals

    np.testing.assert_allclose(solve(logit(centre)), centre, atol=1e-6)

    flat_edges, flat_coupling = np.vstack([[0, 3], pairs, pairs + 3]), np.r_[0.9, strengths, strengths]
    resting = np.zeros(6)
    for _ in range(200):  # the fields under which the plain model has the centre as its marginals
        resting += 0.5 * (logit(centre.ravel()) - logit(enumerated(resting, flat_edges, flat_coupling)))
    evidence = random.normal(size=(2, 3))
    exact = enumerated(resting + evidence.ravel(), flat_edges, flat_coupling)
    np.testing.assert_allclose(solve(logit(centre) + evidence).ravel(), exact, atol=1e-5)


@pytest.mark.parametrize(
    ("log_odds", "edges", "coupling", "complaint"),
    [
        ([0.0, 0.0], [[0, 1]], [1.0], "shape"),
        ([[0.0], [0.0]], [[0, 2]], [1.0], "from 0 to 1"),
        ([[0.0], [0.0]], [[0, -1]], [1.0], "from 0 to 1"),
        ([[0.0], [0.0]], [[0.5, 1]], [1.0], "integers"),
        ([[0.0], [0.0]], [[0, 1]], [1.0, 2.0], "coupling must have the shape"),
        ([[np.nan], [0.0]], [[0, 1]], [1.0], "NaN"),
        ([["a"], [0.0]], [[0, 1]], [1.0], "numbers"),
    ],
)
def test_bad_input_is_named(log_odds, edges, coupling, complaint):
    with pytest.raises(InputError, match=complaint):
        belief_propagation(log_odds, edges, coupling)
