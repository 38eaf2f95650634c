"""A graph solved a part at a time, against the same graph solved whole."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest

from graphsvc.inference import infer_states, sample
from graphsvc.inference.baselines import count_totals
from graphsvc.inference.factor_graph import Part, fit, part_lessons, sample_part
from graphsvc.inference.features import REACH
from graphsvc.inference.model import Model
from graphsvc.inference.per_user import Personal
from tests.inference.planted import planted, with_labels


def example(share, users=400, silent=0.05):
    network, truth = planted(users, 30, ties=4 * users, social=2, temporal=2.5, habit=1)
    network, _ = with_labels(network, truth, share)
    network.text[np.random.default_rng(1).random(len(truth)) < silent] = np.nan
    return network


def ranges(network, cuts):
    """For each range of intervals: the rows to load, and which of those are its own."""
    for low, high in zip(cuts, cuts[1:], strict=False):
        rows = np.flatnonzero((network.interval >= low - REACH) & (network.interval < high + REACH))
        yield rows, (network.interval[rows] >= low) & (network.interval[rows] < high)


@pytest.mark.parametrize("per_user", [False, True])
@pytest.mark.parametrize("share", [0, 0.3])
def test_parts_reach_the_result_of_the_whole(share, per_user, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_LABELS", 3000)
    network = example(share)
    whole = infer_states(network, per_user=per_user)
    loaded = list(ranges(network, [0, 7, 8, 9, 20, 30, 40]))

    totals = reduce(add, (count_totals(network.select(rows[own])) for rows, own in loaded))
    samples = [sample_part(network.select(rows), own, totals) for rows, own in loaded]
    assert 900 < sum(len(part.chosen) for part in samples) < 1100
    model = Model.from_parameters(fit(samples[::-1], totals).parameters())

    personal = None
    if per_user:
        lessons = [part_lessons(model, network.select(rows), own, totals) for rows, own in loaded]
        personal = Personal.join([Personal.fit(lessons, number, 3) for number in range(3)])

    parts = [(rows, Part.of(model, network.select(rows), own, totals, personal)) for rows, own in loaded]
    shared = np.full_like(network.text, np.nan)
    marginals, errors = shared.copy(), []
    for _ in range(12):
        for rows, part in parts:
            marginals[rows[part.own]] = part.solve(shared[rows]).marginals
        shared = marginals.copy()
        errors.append(np.abs(marginals - whole.marginals).max())
    assert errors[0] > errors[4] and errors[4] < 0.01 and errors[-1] < 2e-5


def test_the_sample_follows_keys_and_not_indexes(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_LABELS", 3000)
    network = example(0)
    ties = replace(network.ties, source=network.ties.source + 1, target=network.ties.target + 1)
    keys = np.append(999, np.arange(network.users)).astype(np.uint64)
    shifted = replace(network, users=network.users + 1, user=network.user + 1, ties=ties, keys=keys)
    np.testing.assert_allclose(infer_states(shifted).marginals, infer_states(network).marginals, atol=1e-6)
