from dataclasses import replace

import numpy as np
import pytest

from graphsvc.inference import infer_states
from graphsvc.inference.baselines import count_totals
from graphsvc.inference.explanation import explain_state
from graphsvc.inference.model import Model
from graphsvc.inference.odds import sigmoid
from tests.inference.planted import make_ties, planted, with_labels, with_states


@pytest.fixture(scope="module", params=[0, 0.4])
def solved(request):
    network, truth = planted(users=120, intervals=12, ties=200, social=2, temporal=2, habit=1)
    network, _ = with_labels(network, truth, request.param)
    network.text[::7], network.posts[::7], network.known[::7] = np.nan, 0, -1
    network.known[::11, 0] = 1
    estimate = infer_states(network)
    return network, Model.from_parameters(estimate.parameters), estimate.marginals


def explain(model, network, marginals, row):
    return explain_state(model, model.features(network, count_totals(network)), marginals, row)


def test_contributions_add_up_to_the_marginal(solved):
    network, model, marginals = solved
    for row in range(0, len(marginals), 5):
        free = network.known[row] < 0
        total = explain(model, network, marginals, row).log_odds
        np.testing.assert_allclose(sigmoid(total)[free], marginals[row, free], atol=1e-5)


def test_a_neighbourhood_explains_as_the_whole_graph_does(solved):
    network, model, marginals = solved
    pairs = np.column_stack([network.ties.source, network.ties.target])
    for row in range(100, 130):
        circle = np.append(pairs[(pairs == network.user[row]).any(axis=1)], network.user[row])
        rows = np.flatnonzero(np.isin(network.user, circle) | (network.interval == network.interval[row]))
        near = replace(network.select(rows), ties=make_ties(pairs[np.isin(pairs, circle).any(axis=1)]))
        local = explain(model, near, marginals[rows], np.searchsorted(rows, row))
        whole = explain(model, network, marginals, row)
        assert rows[local.states].tolist() == whole.states.tolist()
        np.testing.assert_allclose(local.log_odds, whole.log_odds, atol=1e-6)


def test_an_estimate_on_demand_equals_a_stored_one(solved):
    network, model, marginals = solved
    silent = np.isnan(network.text[:, 0]) & (network.known[:, 0] < 0)
    rest = network.select(~silent)
    user, interval = network.user[silent][::-1], network.interval[silent][::-1]
    extended, rows = with_states(rest, user, interval)
    estimates = [sigmoid(explain(model, extended, marginals, row).log_odds) for row in rows[:20]]
    np.testing.assert_allclose(estimates, marginals[silent][::-1][:20], atol=1e-5)


def test_a_stranger_in_an_empty_interval_gets_the_base_rate(solved):
    network, model, _ = solved
    network = replace(network, users=network.users + 1)
    extended, (row,) = with_states(network, np.array([network.users - 1]), np.array([500]))
    explanation = explain(model, extended, np.full_like(extended.text, 0.5), row)
    assert not len(explanation.states)
    assert not any(explanation.own[part].any() for part in ("user", "interval", "circle"))
    np.testing.assert_allclose(sigmoid(explanation.own["base"]), model.overall, atol=0.03)
