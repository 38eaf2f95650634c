import dataclasses

import numpy as np
import pytest

from benchmarks.contagion_worlds import World, simulate
from graphsvc.analysis.bursts import find_bursts

SEED = 5000
COMMUNITY = np.arange(800) // 100


@pytest.fixture(scope="module")
def calm():
    return simulate(World(800, 40, homophily=0.05), SEED)[0]


def bursts_after(panel, change):
    shares = panel.shares.copy()
    shares[:, 2] = (shares[:, 2] + change).clip(0, 1)
    found = find_bursts(dataclasses.replace(panel, shares=shares), COMMUNITY)
    return [(b.emotion, b.community, b.direction, b.first, b.last) for b in found]


def test_sampling_noise_and_slow_drift_are_no_bursts(calm):
    assert bursts_after(calm, 0) == []
    assert bursts_after(calm, calm.interval * 0.005) == []


def test_a_burst_everywhere_is_reported_once(calm):
    assert bursts_after(calm, np.isin(calm.interval, [20, 21]) * 0.3) == [("fear", None, "up", 20, 21)]
    assert bursts_after(calm, (calm.interval == 0) * -0.2) == [("fear", None, "down", 0, 0)]


def test_a_burst_in_one_community_names_it(calm):
    change = ((calm.interval == 39) & (COMMUNITY[calm.user] == 3)) * 0.35
    assert bursts_after(calm, change)[0] == ("fear", 3, "up", 39, 39)


def test_one_users_outburst_of_a_rare_emotion_is_no_burst(calm):
    quiet = dataclasses.replace(calm, shares=calm.shares * 0)
    assert bursts_after(quiet, np.arange(len(calm.user)) == 5) == []
    assert bursts_after(quiet, (calm.interval == 5) & (calm.user < 15))[0][1:] == (0, "up", 5, 5)


def test_too_few_intervals_have_no_baseline():
    panel, _ = simulate(World(800, 4), SEED)
    assert bursts_after(panel, (panel.interval == 2) * 0.5) == []
