import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from graphsvc.errors import InputError
from graphsvc.inference import infer_states
from graphsvc.inference.label_tree import best_sets, both_hold, build_tree, fit_couplings
from graphsvc.inference.links import link_states
from graphsvc.inference.methods import FACTORS
from graphsvc.inference.model import Model
from graphsvc.inference.odds import logit, sigmoid
from tests.inference.planted import log_loss, make_network, make_ties, planted, with_labels

NAN = float("nan")


def relative_loss(network, truth, hidden, **settings):
    marginals = infer_states(network, **settings).marginals
    return log_loss(truth[hidden], marginals[hidden]) / log_loss(truth[hidden], network.text[hidden])


def test_links_match_a_search_of_all_pairs():
    network, _ = planted(users=20, intervals=12, ties=40, active=0.5)
    pairs = np.column_stack([network.ties.source, network.ties.target])
    since = np.random.default_rng(0).integers(-3, 12, len(pairs))
    links = link_states(replace(network, ties=make_ties(pairs, since)))
    row = {state: i for i, state in enumerate(zip(network.user, network.interval, strict=True))}
    expected = [
        [row[a, t], row[b, t], tie]
        for tie, (a, b) in enumerate(pairs)
        for t in range(since[tie], 12)
        if (a, t) in row and (b, t) in row
    ]
    assert np.column_stack([links.social, links.tie]).tolist() == expected
    assert links.temporal.tolist() == [
        [i - 1, i] for (u, _), i in row.items() if i and network.user[i - 1] == u
    ]


@pytest.mark.parametrize(
    ("effect", "factor"), [({"social": 3, "ties": 300}, "social"), ({"temporal": 3}, "temporal")]
)
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_planted_coupling_is_found_and_helps(effect, factor, share):
    network, truth = planted(users=600, **effect)
    network, hidden = with_labels(network, truth, share)
    assert min(infer_states(network).parameters["coupling"][factor]) > 0.05
    others = [name for name in FACTORS if name != factor]
    assert relative_loss(network, truth, hidden) < min(
        1, relative_loss(network, truth, hidden, factors=others)
    )


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_graph_without_signal_does_no_harm(share):
    network, truth = planted(users=1000, ties=3000)
    network, hidden = with_labels(network, truth, share)
    assert np.abs(list(infer_states(network).parameters["coupling"].values())).max() < 0.15
    assert relative_loss(network, truth, hidden) < 1.003


@pytest.mark.parametrize("effect", [{"social": 3}, {"temporal": 3}, {"habit": 2}])
def test_errors_that_texts_share_do_little_harm(effect):
    """Linked texts look alike, while the truth is independent."""
    network, _ = planted(users=600, **effect)
    random = np.random.default_rng(5)
    truth, error = random.random(network.text.shape) < 0.3, logit(network.text)
    noise = ((error - error.mean()) / error.std() + random.normal(size=truth.shape)) / np.sqrt(2)
    text = sigmoid(logit(0.3) + 1.3 * (1.3 * (truth - 0.5) + noise)).astype(np.float32)
    assert relative_loss(replace(network, text=text), truth, slice(None)) < 1.005


def test_labels_recalibrate_text_and_count_posts():
    random = np.random.default_rng(0)
    posts = random.integers(1, 20, 4000).astype(np.int32)
    truth = (random.random((4000, 2)) < 1 - 0.85 ** posts[:, None]).astype(np.int8)
    network = make_network(np.arange(4000), np.zeros(4000), random.uniform(0.01, 0.99, (4000, 2)))
    network, hidden = with_labels(replace(network, posts=posts), truth, 0.7)
    marginals = infer_states(network).marginals
    assert np.abs(marginals[hidden] - (1 - 0.85 ** posts[hidden, None])).mean() < 0.03
    np.testing.assert_array_equal(marginals[~hidden], truth[~hidden])


def test_partly_labelled_states_do_not_teach_that_everything_holds():
    network, truth = planted()
    known = np.where((truth == 1) & (truth.sum(axis=1, keepdims=True) == 1), 1, -1).astype(np.int8)
    assert infer_states(replace(network, known=known)).parameters["own"]["bias"] == [0, 0, 0]


def test_with_only_the_text_factor_marginals_are_the_text():
    network, _ = planted(social=2, temporal=2)
    np.testing.assert_allclose(infer_states(network, factors=["text"]).marginals, network.text, atol=1e-3)


@pytest.mark.parametrize("factor", FACTORS)
def test_each_factor_can_be_switched_off(factor):
    network, truth = planted(social=2, temporal=2, habit=1)
    posts = np.random.default_rng(0).integers(1, 5, len(truth)).astype(np.int32)
    network, _ = with_labels(replace(network, posts=posts), truth, 0.5)
    without = infer_states(network, factors=set(FACTORS) - {factor})
    assert np.abs(without.marginals - infer_states(network).marginals).max() > 1e-3
    for part in ("own", "coupling", "network"):
        assert factor == "text" or not any(without.parameters[part].get(factor, []))


def test_per_user_weights_reach_states_far_from_any_label():
    network, truth = planted(k=1, ties=0, habit=2)
    network = replace(network, known=np.where(network.interval[:, None] < 10, truth, -1).astype(np.int8))
    shift = infer_states(network, per_user=True).marginals - infer_states(network).marginals
    assert np.median(np.abs(shift[network.interval > 15])) > 1e-3


def test_per_user_weights_learn_whose_text_misleads():
    network, truth = planted(users=40, intervals=150)
    ironic = (network.user % 4 == 0)[:, None]
    text = np.where(ironic, sigmoid(-2 - logit(network.text)), network.text)
    network, hidden = with_labels(replace(network, text=text), truth, 0.7)
    assert relative_loss(network, truth, hidden, per_user=True) < 0.95 * relative_loss(network, truth, hidden)


def test_states_without_text_are_estimated_from_the_network():
    network, truth = planted(social=1.5, temporal=1.5, habit=1)
    network, hidden = with_labels(network, truth, 0.7)
    network.text[hidden] = NAN
    marginals = infer_states(network).marginals
    assert log_loss(truth[hidden], marginals[hidden]) < 0.95 * log_loss(truth[hidden], truth.mean())


@pytest.mark.parametrize("share", [0, 0.05, 0.7])
def test_results_repeat_and_ignore_rounding(share):
    network, truth = planted(social=2, temporal=2, habit=1, k=6)
    network, _ = with_labels(network, truth, share)
    network.text[::50] = np.round(network.text[::50])
    first, second = infer_states(network), infer_states(network)
    assert first.converged and first.parameters == json.loads(json.dumps(second.parameters))
    np.testing.assert_array_equal(first.marginals, second.marginals)
    noise = np.random.default_rng(0).uniform(-1e-7, 1e-7, network.text.shape)
    noisy = replace(network, text=np.clip(network.text + noise, 0, 1).astype(np.float32))
    np.testing.assert_allclose(infer_states(noisy).marginals, first.marginals, atol=5e-6)


@pytest.mark.parametrize("per_user", [False, True])
@pytest.mark.parametrize(
    "network",
    [
        make_network([], [], np.empty((0, 6))),
        make_network([0], [5], [[0.3]]),
        make_network([0, 1], [0, 0], [[NAN, NAN], [NAN, NAN]], pairs=[(0, 1)]),
        make_network(
            [0, 1], [0, 0], [[NAN, NAN], [0, 1]], [[1, -1], [-1, -1]], pairs=[(0, 1), (1, 0), (0, 7)]
        ),
        make_network([0, 0, 1], [-1, 0, 0], np.full((3, 9), 0.5), np.ones((3, 9)), pairs=[(0, 1)]),
        make_network([0, 0, 1], [0, 1, 0], np.full((3, 2), NAN), [[0, 0], [0, 0], [-1, -1]], pairs=[(0, 1)]),
    ],
)
def test_tiny_networks(network, per_user):
    estimate = infer_states(network, per_user=per_user)
    given = network.known >= 0
    assert estimate.converged and estimate.marginals.shape == network.known.shape
    assert ((estimate.marginals[~given] > 0) & (estimate.marginals[~given] < 1)).all()
    np.testing.assert_array_equal(estimate.marginals[given], network.known[given])
    json.dumps(estimate.parameters, allow_nan=False)


def test_unknown_names_are_refused():
    network = make_network([0], [0], [[0.5]])
    with pytest.raises(InputError, match="Choose from: factor-graph"):
        infer_states(network, "guess")
    with pytest.raises(InputError, match="no factor 'weather'"):
        infer_states(network, factors=["weather"])


def test_a_malformed_network_is_refused():
    with pytest.raises(InputError, match="sorted"):
        infer_states(make_network([0, 0], [1, 0], [[0.5], [0.5]]))
    with pytest.raises(InputError, match="from 0 to 1"):
        infer_states(make_network([0, 1], [0, 0], [[0.5], [0.5]], pairs=[(0, 9)], users=2))


def test_the_tree_takes_the_commonest_pairs_and_may_be_a_forest():
    labels = np.repeat([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 1]], [5, 4, 3, 2], 0)
    assert build_tree(labels).tolist() == [[0, 1], [2, 3], [3, 4]]


def test_a_label_coupling_is_recovered():
    random = np.random.default_rng(0)
    marginals = random.uniform(0.1, 0.9, (20_000, 2))
    both = both_hold(*marginals.T, np.array(0.8))
    first = random.random(20_000) < marginals[:, 0]
    chance = np.where(first, both / marginals[:, 0], (marginals[:, 1] - both) / (1 - marginals[:, 0]))
    labels = np.column_stack([first, random.random(20_000) < chance]).astype(float)
    assert fit_couplings(np.array([[0, 1]]), labels, marginals, np.zeros(1)) == pytest.approx([0.8], abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_most_probable_set_matches_enumeration(seed):
    random = np.random.default_rng(seed)
    pairs, coupling = np.array([[2, 0], [3, 4], [2, 1], [1, 5]]), random.normal(0, 1.5, 4)
    worlds = np.array(list(itertools.product((0, 1), repeat=6)))
    score = (
        random.normal(size=(50, 6)) @ worlds.T + (worlds[:, pairs[:, 0]] == worlds[:, pairs[:, 1]]) @ coupling
    )
    marginals = np.exp(score) @ worlds / np.exp(score).sum(axis=1, keepdims=True)
    np.testing.assert_array_equal(best_sets(marginals, pairs, coupling), worlds[score.argmax(axis=1)])


def test_labels_that_exclude_each_other_are_learned():
    network, truth = planted(k=1)
    truth = np.hstack([truth, 1 - truth])
    network = replace(network, text=np.hstack([network.text, 1 - network.text]))
    estimate = infer_states(with_labels(network, truth, 0.5)[0])
    chosen = Model.from_parameters(estimate.parameters).most_probable(np.array([[0.55, 0.52]]))
    assert chosen.tolist() == [[True, False]]
