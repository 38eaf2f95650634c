"""Verdicts in worlds where the truth is known. benchmarks/contagion_calibration.py measures the rates."""

import dataclasses
import json

import numpy as np
import pytest

from benchmarks.contagion_worlds import World, make_ties, simulate
from graphsvc.analysis.contagion import headline
from graphsvc.analysis.contagion_details import details, edge_types, followed_by, placebos
from graphsvc.analysis.influence import influential, susceptible
from graphsvc.analysis.observations import observations
from graphsvc.analysis.panel import Panel
from graphsvc.analysis.study import Study

SEED = 5000  # apart from the seeds of the published table
ANGER = (0.3, 0, 0, 0, 0, 0)


def verdicts(panel, ties):
    return [row["spreads"] for row in headline(Study(panel, ties))["emotions"]]


@pytest.fixture(scope="module")
def planted():
    world = World(600, 40, effect=ANGER, flipped=0, homophily=0.08, news=0.04, community=0.04)
    return Study(*simulate(world, SEED))


def test_planted_contagion_is_found_in_its_emotion_alone(planted):
    result = headline(planted)
    anger = result["emotions"][0]
    assert [row["spreads"] for row in result["emotions"]] == [True] + [False] * 5
    assert anger["effect"] == pytest.approx(0.3, abs=0.05)
    assert anger["naive"]["low"] > anger["high"]
    assert "shows for anger (an association" in result["summary"]


@pytest.mark.parametrize(
    "world",
    [
        World(500, 30, homophily=0.12),
        World(500, 30, news=0.1),
        World(500, 30, community=0.1),
        World(500, 30, circle=0.15),
        World(500, 30, circle=0.25, persistence=0.97),
        World(500, 30, follows=1, pair=0.2),
        World(500, 30, follows=3, to_hubs=0.5, mood=0.15, community=0.15),
        World(1500, 30, silent=0.8, circle=0.25),
        World(1500, 12, follows=2, mood=0.25, mood_ties=True),
    ],
)
def test_confounding_fools_the_naive_estimate_but_not_the_verdict(world):
    rows = headline(Study(*simulate(world, SEED)))["emotions"]
    assert any(row["naive"]["low"] > 0 for row in rows)
    assert [row["spreads"] for row in rows] == [False] * 6


def test_a_mood_shared_by_pairs_is_stopped_by_timing_alone():
    anger = headline(Study(*simulate(World(800, 40, follows=1, pair=0.25), SEED)))["emotions"][0]
    assert anger["low"] > 0 and anger["beyond_two_hops"]["low"] > 0
    assert anger["spreads"] is False and "same interval" in anger["reason"]


def test_a_mood_that_reaches_a_circle_first_is_stopped_by_two_hops_alone():
    panel, _ = simulate(World(1100, 40, silent=0), SEED)
    shares = panel.shares.reshape(100, 11, 40, 6).copy()  # each circle has ten members and one outsider
    shares[:, 10, 1:] += shares[:, :10, :-1].mean(1) - 0.3
    first = np.arange(0, 1100, 11)[:, None]
    member, other = np.triu_indices(10, 1)
    source = np.r_[np.repeat(first + 10, 3), (first + member).ravel()]
    target = np.r_[(first + np.arange(3)).ravel(), (first + other).ravel()]
    ties = make_ties(source, target, since=np.where(source % 11 == 10, 0, 40))
    study = Study(dataclasses.replace(panel, shares=shares.reshape(-1, 6)), ties, np.zeros(1100, int))
    anger = headline(study)["emotions"][0]
    assert anger["low"] > 0 and anger["beyond_same_time"]["low"] > 0
    assert anger["spreads"] is False and "two-hop" in anger["reason"]


def test_an_emotion_does_not_spread_by_being_confused_with_one_that_does():
    world = World(800, 40, base=0.15, flipped=0, confused=0.8, effect=(0.5, 0, 0.3, 0, 0, 0))
    rows = headline(Study(*simulate(world, SEED)))["emotions"]
    assert [row["spreads"] for row in rows] == [True, False, True, False, False, False]
    assert rows[1]["p"] < 0.05 and "once anger" in rows[1]["reason"]


def test_the_timing_test_is_centred_when_users_are_independent():
    rows = headline(Study(*simulate(World(1000, 40), SEED)))["emotions"]
    assert np.mean([row["beyond_same_time"]["effect"] for row in rows]) == pytest.approx(0, abs=0.02)


def test_emotion_travels_from_target_to_source():
    panel, _ = simulate(World(600, 30, silent=0, flipped=0), SEED)
    reader = np.repeat(np.arange(300), 3)
    read = np.random.default_rng(SEED).integers(300, 600, len(reader))
    shares = panel.shares.reshape(600, 30, 6).copy()
    shares[:300, 1:] = 0.7 * shares[:300, 1:] + 0.3 * shares[read, :-1].reshape(300, 3, 29, 6).mean(1)
    panel = dataclasses.replace(panel, shares=shares.reshape(-1, 6))
    assert verdicts(panel, make_ties(reader, read)) == [True] * 6
    assert True not in verdicts(panel, make_ties(read, reader))
    assert verdicts(panel, make_ties(reader, read, since=29)) == [None] * 6


@pytest.mark.parametrize("world", [World(600, 4), World(8, 200), World(30, 12), World(300, 30, silent=0.97)])
def test_too_little_data_cannot_tell(world):
    assert verdicts(*simulate(dataclasses.replace(world, effect=0.2), SEED)) == [None] * 6


def degenerate_inputs():
    panel, ties = simulate(World(60, 30), SEED)
    nobody = np.zeros(0, np.int32)
    everyone = np.nonzero(1 - np.eye(60))
    yield Panel(0, nobody, nobody, nobody, np.zeros((0, 6))), make_ties([], [])
    yield Panel(60, nobody, nobody, nobody, np.zeros((0, 6))), ties
    yield Panel(2, np.array([0]), np.array([7]), np.array([1]), np.ones((1, 6))), make_ties([0], [1])
    yield panel, make_ties([], [])
    yield panel, make_ties(*everyone)
    yield panel, make_ties(np.arange(60), np.arange(60) ^ 1)  # pairs: nobody is two hops away
    yield dataclasses.replace(panel, shares=np.full_like(panel.shares, 0.1)), ties
    yield dataclasses.replace(panel, interval=panel.interval * 2), ties


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("panel", "ties"), list(degenerate_inputs()))
def test_degenerate_input_gives_no_finding_and_no_nan(panel, ties):
    study = Study(panel, ties)
    result = headline(study)
    assert not any(row["spreads"] for row in result["emotions"])
    json.dumps([result, details(study), observations(panel, study.graph)], allow_nan=False)


def test_shuffled_times_lose_the_effect(planted):
    anger = placebos(planted)[0]
    assert anger["shuffled"]["effect"] == pytest.approx(0, abs=0.05)
    assert anger["future"]["high"] < 0.2


def test_the_effect_goes_to_the_type_of_tie_that_carries_it(planted):
    real = planted.ties
    source = np.r_[real.source, real.source]
    target = np.r_[real.target, (real.source + np.arange(len(real.source)) % 17 + 1) % 600]
    kind = np.repeat([0, 2], len(real.source))
    follow, mention = edge_types(Study(planted.panel, make_ties(source, target, kind=kind)))[0]
    assert (follow["type"], mention["type"]) == ("follow", "mention")
    assert (follow["effect"], mention["effect"]) == pytest.approx((0.3, 0), abs=0.05)


def with_response(study, emotion, response):
    shares = study.panel.shares.copy()
    shares[:, emotion] += np.nan_to_num(response)
    return Study(dataclasses.replace(study.panel, shares=shares), study.ties)


def test_one_emotion_following_another(planted):
    rows = followed_by(with_response(planted, 2, 0.2 * (planted.raw_exposure[:, 4] - 0.3)))
    clear = [(k, row["emotion"]) for k, found in enumerate(rows) for row in found if row["clear"]]
    assert clear == [(0, "anger"), (4, "fear")]


def test_susceptible_users_top_the_list_and_small_samples_do_not():
    panel, ties = simulate(World(300, 120, follows=3), SEED)
    kept = (panel.user >= 100) | (panel.interval < 10)
    study = Study(
        Panel(300, panel.user[kept], panel.interval[kept], panel.posts[kept], panel.shares[kept]), ties
    )
    keen = study.panel.user >= 290
    ranking = susceptible(with_response(study, 0, keen * (study.raw_exposure[:, 0] - 0.3)))
    assert {row["user"] for row in ranking[0]} == set(range(290, 300))
    assert all(row["effect"] < 0.15 for rows in ranking[1:] for row in rows)


def test_an_echoed_user_outranks_one_with_more_readers():
    panel, ties = simulate(World(300, 80, follows=3, silent=0), SEED)
    fans, crowd = np.arange(10, 300, 15), np.arange(11, 300, 5)
    source = np.r_[ties.source, fans, crowd]
    target = np.r_[ties.target, np.zeros_like(fans), np.ones_like(crowd)]
    echo = np.isin(panel.user, fans) * (panel.shares[panel.interval - 1, 0] - 0.3) * 0.3
    assert influential(with_response(Study(panel, make_ties(source, target)), 0, echo))[0][0]["user"] == 0
