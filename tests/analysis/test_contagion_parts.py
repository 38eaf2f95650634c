"""The fast parts of the contagion analysis against slow, obvious versions."""

import dataclasses

import numpy as np
import pytest
from scipy.sparse import csgraph

from benchmarks.contagion_worlds import World, make_ties, simulate
from graphsvc.analysis.communities import find_communities, undirected
from graphsvc.analysis.exposure import TWO_HOP_SIZES, tie_feeds, two_hop_feeds
from graphsvc.analysis.hops import similarity_by_hops
from graphsvc.analysis.observations import observations
from graphsvc.analysis.panel import Panel
from graphsvc.analysis.regression import holm
from graphsvc.analysis.study import Study

SEED = 5000


@pytest.mark.parametrize("lag", [1, 0, -1])
@pytest.mark.parametrize(("rows", "cells"), [(5000, 5000), (1, 5000), (5000, 60)])
def test_exposure_is_the_mean_over_distinct_ties_formed_by_then(lag, rows, cells, monkeypatch):
    monkeypatch.setattr("graphsvc.analysis.exposure.BLOCK_ROWS", rows)
    monkeypatch.setattr("graphsvc.analysis.exposure.TABLE_CELLS", cells)
    panel, _ = simulate(World(20, 8), SEED)
    rng = np.random.default_rng(SEED)
    source = rng.integers(20, size=150)
    ties = make_ties(source, (source + rng.integers(1, 6, 150)) % 20, rng.integers(-2, 12, 150))
    share = {
        key: row for key, row in zip(zip(panel.user, panel.interval, strict=True), panel.shares, strict=True)
    }
    expected = []
    for user, interval in share:
        then = interval - lag
        targets = set(ties.target[(ties.source == user) & (ties.since <= then)])
        seen = [share[target, then] for target in targets if (target, then) in share]
        expected.append(np.mean(seen, axis=0) if seen else np.full(6, np.nan))
    np.testing.assert_allclose(tie_feeds(panel, ties).exposure(panel, lag), expected, atol=1e-6)


def test_the_effect_and_its_error_match_least_squares_with_dummies():
    panel, ties = simulate(World(40, 12, homophily=0.1, news=0.1), SEED)
    community = np.arange(40) // 20
    estimate = Study(panel, ties, community).slope.estimate()

    user, day, y = panel.user, panel.interval, panel.shares[:, 0].astype(float)
    dummies = np.c_[np.eye(40)[user], np.eye(24)[community[user] * 12 + day]]
    past = np.full((2, len(y)), np.nan)
    for row in range(len(y)):
        for i, earlier in enumerate([day == day[row] - 1, day < day[row] - 1]):
            if (found := y[(user == user[row]) & earlier]).size:
                past[i, row] = found[-1]
    columns = [tie_feeds(panel, ties).exposure(panel, 1)[:, 0], *past]
    for column in columns:  # a gap is filled with what the dummies predict
        gap = np.isnan(column)
        column[gap] = dummies[gap] @ np.linalg.lstsq(dummies[~gap], column[~gap])[0]
    design = np.c_[np.column_stack(columns), dummies]
    inverse = np.linalg.pinv(design, 1e-10)
    scores = inverse[0] * (y - design @ inverse @ y)
    clustered = max(np.linalg.norm(np.bincount(label, scores)) for label in (user, day))
    assert estimate.value[0] == pytest.approx(inverse[0] @ y, abs=1e-5)
    assert clustered <= estimate.error[0] < 1.5 * clustered


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9])


def test_two_hop_sets_are_exactly_two_hops_away_and_bounded_round_hubs():
    panel, ties = simulate(World(500, 3, follows=3, to_hubs=0.8), SEED)
    graph = undirected(500, ties)
    chosen = two_hop_feeds(panel, graph, tie_feeds(panel, ties)).starts
    distance = csgraph.shortest_path(graph)
    assert (distance[chosen.nonzero()] == 2).all()
    assert np.median(np.diff(chosen.indptr)) == np.diff(chosen.indptr).max() == TWO_HOP_SIZES[0]
    assert np.median((distance == 2).sum(1)) > 100


def test_communities_are_recovered_whatever_the_order_of_the_ties():
    _, ties = simulate(World(350, 1, in_circle=0, follows=12), SEED)
    community = find_communities(351, ties)
    assert community[350] == -1
    assert (np.diff(np.bincount(community[:350])) <= 0).all()
    blocks = [np.bincount(community[start : start + 100]) for start in (0, 100, 200)]
    assert len({block.argmax() for block in blocks}) == 3 and min(block.max() for block in blocks) > 90
    assert (find_communities(351, make_ties(ties.target[::-1], ties.source[::-1])) == community).all()


def test_similarity_fades_along_a_ring_and_matches_pearson():
    rng = np.random.default_rng(SEED)
    noise = rng.random((300, 6))
    shares = (noise + np.roll(noise, 1, 0) + np.roll(noise, 2, 0)) / 3  # alike up to two hops
    users = np.arange(300)
    panel = Panel(300, users, users * 0, users * 0 + 1, shares)
    rows = similarity_by_hops(panel, undirected(300, make_ties(users, (users + 1) % 300)))[0]
    for row in rows:
        assert row["similarity"] == pytest.approx(
            np.corrcoef(shares[:, 0], np.roll(shares[:, 0], row["hops"]))[0, 1]
        )
    assert [row["p"] < 0.01 for row in rows] == [True, True, False]


def test_observations_by_hand():
    anger, both, joy, none = [1, 0, 0, 0, 0, 0], [0.5, 0.5, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0], [0.1] * 6
    panel = Panel(2, np.repeat([0, 1], 3), np.array([0, 1, 2, 0, 1, 3]), np.full(6, 2), np.zeros((6, 6)))
    panel = dataclasses.replace(panel, shares=np.array([anger, both, joy, both, joy, none]))
    found = observations(panel, undirected(2, make_ties([0], [1])))
    assert found["label_counts"][:3] == pytest.approx([1 / 6, 3 / 6, 2 / 6])
    assert found["co_occurrence"][0] == pytest.approx(
        {"first": "anger", "second": "disgust", "share": 2 / 6, "lift": 2}
    )
    assert (found["friends"]["mean"], found["strangers"]["pairs"]) == (0.5, 0)
    assert found["lags"][0] == pytest.approx({"lag": 1, "pairs": 3, "mean": 1 / 6, "sd": np.std([0.5, 0, 0])})


def test_friends_agree_more_than_strangers_under_homophily():
    panel, ties = simulate(World(400, 20, base=0.05, flipped=0, homophily=0.15), SEED)
    found = observations(panel, undirected(400, ties))
    assert found["friends"]["mean"] > found["strangers"]["mean"] + 0.05
