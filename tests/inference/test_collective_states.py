from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from graphsvc.errors import InputError
from graphsvc.inference.collective_classifiers import BY_NAME
from graphsvc.inference.collective_inference import infer
from graphsvc.inference.collective_names import CLASSIFIERS, INFERENCES
from graphsvc.inference.collective_states import infer_collective, state_graph
from graphsvc.inference.collective_trial import Label, Trial
from graphsvc.inference.sample import state_draws
from tests.inference.planted import log_loss, make_network, planted, with_labels


def some_words(network):
    return sparse.random_array((len(network.user), 30), density=0.2, rng=0)


@pytest.mark.parametrize("inference", INFERENCES)
@pytest.mark.parametrize("method", CLASSIFIERS)
def test_the_network_helps_where_it_has_signal_and_does_no_harm_elsewhere(method, inference):
    for effect, bound in (0, 1.005), (3, 1):
        network, truth = planted(k=2, social=effect, temporal=effect)
        network, hidden = with_labels(network, truth, 0.7)
        marginals = infer_collective(network, method, inference, some_words(network)).marginals
        np.testing.assert_array_equal(marginals[~hidden], truth[~hidden])
        assert log_loss(truth[hidden], marginals[hidden]) < bound * log_loss(
            truth[hidden], network.text[hidden]
        )


def test_without_labels_confident_text_seeds_the_rest_and_stays_a_probability():
    network, truth = planted(users=1000, ties=2000, k=1, temporal=4)
    silent = np.arange(len(truth)) % 7 == 0
    network = replace(network, text=np.where(silent[:, None], np.nan, network.text))
    estimate = infer_collective(network, "wvrn")
    seeds = np.abs(network.text - 0.5) > 0.301
    open_ = np.abs(network.text - 0.5) < 0.299
    assert estimate.parameters["labels"][0]["seeds"] >= seeds.sum() > 0
    np.testing.assert_allclose(estimate.marginals[seeds], network.text[seeds])
    assert log_loss(truth[open_], estimate.marginals[open_]) < log_loss(truth[open_], network.text[open_])
    assert log_loss(truth[silent], estimate.marginals[silent]) < log_loss(truth[silent], truth.mean())


def test_each_label_is_its_own_problem():
    network, truth = planted(k=2, social=3)
    network, _ = with_labels(network, truth, 0.5)
    alone = replace(network, text=network.text[:, :1], known=network.known[:, :1])
    np.testing.assert_array_equal(
        infer_collective(network, "no-bayes").marginals[:, :1], infer_collective(alone, "no-bayes").marginals
    )


def swept(method, inference, sweeps):
    """A trial on a graph with a few labels, its problem, and its beliefs after so many sweeps."""
    network, _ = with_labels(*planted(users=60, ties=150, k=1, temporal=3), 0.2)
    label = Label.of(network.text[:, 0], network.known[:, 0], state_draws(network), False, 0.3, 1)
    problem = label.problem(state_graph(network))
    model = BY_NAME[method](problem.examples(problem.labelled))
    trial = Trial(label, problem.links, np.ones(len(network.user), bool), model, inference)
    beliefs = trial.start()
    for number in range(sweeps):
        beliefs[:, trial.rows], unsettled = trial.sweep(beliefs, number)
    return trial, problem, beliefs, unsettled


@pytest.mark.parametrize("method", ["wvrn", "no-bayes"])
def test_states_relax_as_the_nodes_of_any_graph_do(method):
    trial, problem, beliefs, _ = swept(method, "relaxation", 5)
    trial.pulls(beliefs)
    expected = infer(problem, method, "relaxation", max_sweeps=6, tol=0).beliefs
    np.testing.assert_allclose(trial.scorer(trial.messages), expected, atol=1e-5)


@pytest.mark.parametrize("method", ["wvrn", "no-bayes"])
def test_iterative_sweeps_end_where_no_state_would_change(method):
    trial, _, beliefs, unsettled = swept(method, "iterative", 40)
    assert not unsettled and (beliefs != trial.start()).any()
    np.testing.assert_array_equal(trial.scorer(trial.messages).argmax(0), beliefs[:, trial.rows].argmax(0))


def test_links_are_ties_within_an_interval_and_steps_in_time():
    network = make_network([0, 0, 1], [0, 1, 1], [[0.5]] * 3, pairs=[(0, 1), (1, 0)])
    links = state_graph(network, {"follow": 3, "next": 0.5})
    assert links.toarray().tolist() == [[0, 0.5, 0], [0.5, 0, 6], [0, 6, 0]]


@pytest.mark.parametrize("method", CLASSIFIERS)
@pytest.mark.parametrize("text", [[], [np.nan] * 3, [0, 0, 0], [0, 1, 0.5], [0.1, 0.1, 0.9, 0.9, np.nan]])
def test_tiny_networks_give_probabilities(method, text):
    n = len(text)
    network = make_network(
        range(n), [0] * n, np.reshape(text, (n, 1)), pairs=[(i, i + 1) for i in range(n - 1)]
    )
    marginals = infer_collective(network, method, words=sparse.csr_array((n, 0))).marginals
    assert marginals.shape == (n, 1) and ((marginals >= 0) & (marginals <= 1)).all()


def test_similarity_needs_words():
    with pytest.raises(InputError, match="term counts"):
        infer_collective(planted(users=10)[0], "no-bayes-avgsim")
