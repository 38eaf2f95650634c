"""Collective classification in parts, against the same states as one part."""

from functools import cache

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphsvc.inference import collective_leader, collective_part, collective_trial
from graphsvc.inference.collective_leader import CollectiveLeader
from graphsvc.inference.collective_names import CLASSIFIERS, INFERENCES
from graphsvc.inference.collective_part import CollectivePart, put_part
from graphsvc.inference.collective_states import infer_collective, state_graph
from graphsvc.inference.shelf import LocalShelf
from tests.inference.planted import planted, with_labels

WEIGHTS = {"next": 3}


@cache
def example(share):
    network, truth = planted(200, 12, k=2, ties=600, social=2, temporal=3, habit=3, active=0.6)
    network, _ = with_labels(network, truth, share)
    random = np.random.default_rng(1)
    network.text[:] = (network.text + truth) / 2
    network.text[random.random(len(truth)) < 0.05] = np.nan
    network.posts[:] = random.integers(1, 4, len(truth))
    words = sparse.csr_array(random.poisson(0.1 + 0.3 * np.tile(truth, 20)), dtype=np.float32)
    links = state_graph(network, WEIGHTS)
    degree = np.diff(links.indptr)
    assert connected_components(links)[0] == 1 and degree.max() > 5 * np.median(degree)
    return network, words, links


def in_parts(network, words, links, owner, method, inference):
    shelf, parts = LocalShelf(), range(owner.max() + 1)
    for number in parts:
        rows = np.flatnonzero((owner == number) | (links @ (owner == number) > 0))
        assert len(rows) < len(owner)
        put_part(shelf, number, network.select(rows), owner[rows], links[rows][:, rows], words[rows])
    workers = [CollectivePart(shelf, number) for number in parts]
    leader = CollectiveLeader(
        shelf, lambda step, *given: [getattr(part, step)(*given) for part in workers], method, inference
    )
    learned, marginals = leader.lead(), np.empty_like(network.text)
    for part in workers:
        marginals[owner == part.number] = part.marginals()
    return marginals, learned


@pytest.mark.parametrize("share", [0, 0.6])
@pytest.mark.parametrize("inference", INFERENCES)
@pytest.mark.parametrize("method", CLASSIFIERS)
def test_parts_give_the_result_of_the_whole(method, inference, share, monkeypatch):
    """Every sample is smaller than the graph. One part is empty, and one interval is split by users."""
    monkeypatch.setattr(collective_trial, "SAMPLE", 700)
    monkeypatch.setattr(collective_leader, "ENOUGH", 400)
    monkeypatch.setattr(collective_leader, "MOST_SWEEPS", 8)
    monkeypatch.setattr(collective_leader, "TERMS", 10)
    monkeypatch.setattr(collective_part, "CUT_SAMPLE", 1000)
    network, words, links = example(share)
    owner = np.searchsorted([3, 3, 7.5], network.interval + network.user / network.users)
    whole = infer_collective(network, method, inference, words, WEIGHTS)
    marginals, learned = in_parts(network, words, links, owner, method, inference)
    np.testing.assert_allclose(marginals, whole.marginals, atol=1e-5)
    for found, expected in zip(learned, whole.parameters["labels"], strict=True):
        assert found == pytest.approx(expected, abs=1e-4)
    assert any(label["network_without_text"] for label in learned)
