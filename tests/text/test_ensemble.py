import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from graphsvc.errors import InputError
from graphsvc.text import classify, ensemble
from graphsvc.text.ensemble import COMBINATIONS, Ensemble
from graphsvc.text.knowledge import PARSER, weigh
from graphsvc.text.model import Options
from graphsvc.text.paper_targets import LEVELS, sides
from graphsvc.vocabulary import EMOTIONS
from tests.papers_data import for_training, needs, rated_posts


def balances(*texts):
    needs("spacy", PARSER)
    return weigh(pl.Series(texts))["balance"].to_list()


@pytest.fixture(scope="module")
def posts():
    needs("spacy", PARSER)
    return Ensemble.prepare(for_training(rated_posts(200)), Options())


@pytest.fixture(scope="module")
def counts():
    random = np.random.default_rng(0)
    stems = sparse.csr_matrix(random.random((200, 12)) < 0.3, dtype=float)
    return stems, stems @ random.normal(size=12) + random.normal(size=200) > 0


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("I am happy", 1),
        ("I am not happy", -1),
        ("I don't feel very happy", -1),
        ("I never enjoyed the trip", -1),
        ("I have no fear", 1),
        ("We left without regret", 1),
        ("I did not sleep, and I am furious", -1),
        ("The room was lovely but the food was disgusting", -1),
        ("The food was disgusting but the room was delightful", 1),
        ("back at last :)", 1),
        ("The train leaves at noon", 0),
        ("It looks like a box", 0),
        ("I met Joy Williams on Monday", 0),
    ],
)
def test_the_parse_decides_a_sentences_side(text, sign):
    assert np.sign(balances(text)) == sign


def test_quantifiers_and_the_one_who_feels_decide_the_strength():
    found = balances("I am extremely sad", "I am very sad", "I am sad", "She is sad", "I am slightly sad")
    assert (np.diff(found) > 0).all() and found[-1] < 0


def test_a_rule_votes_as_the_classifier_that_it_came_from(counts):
    stems, answers = counts
    rule = ensemble.naive_bayes(stems, answers, np.ones(200))
    said = ensemble.ballots(rule[None], stems, np.zeros(200))[:, 0] > 0
    assert (said == MultinomialNB().fit(stems, answers).predict(stems)).all()


def test_boosting_gives_a_say_by_merit(counts):
    stems, answers = counts
    right = np.where(answers, 1, -1)
    good, bad = (ensemble.boosting(stems, verdicts, answers, 1)[1] for verdicts in (right, -right))
    assert good[0] > good[1:].sum()
    assert bad[0] == 0 and (bad[1:] > 0).all()


def test_boosting_moves_weight_to_the_mistakes(counts, monkeypatch):
    stems, answers = counts
    seen = []

    def always_yes(stems, answers, weights):
        seen.append(weights[~answers].sum() / weights.sum())
        return np.r_[np.zeros(13), 1]

    monkeypatch.setattr(ensemble, "MEMBERS", {"yes": always_yes})
    monkeypatch.setattr(ensemble, "SHRINKAGE", 1)
    answers = np.arange(200) < 150
    say = ensemble.boosting(stems, np.zeros(200), answers, 2)[1]
    assert seen == pytest.approx([0.25, 0.5])
    assert say == pytest.approx([np.log(3), 0])


def test_bagging_gives_each_member_its_own_sample(counts):
    rules, say = ensemble.bagging(*counts, rounds=2, seed=0)
    assert len(np.unique(rules, axis=0)) == len(say) == 6


@pytest.mark.parametrize("combine", COMBINATIONS)
def test_both_stages_are_learned(posts, combine):
    model = Ensemble.train(posts[:150], Options(settings={"combine": combine}))
    side, (emotional, positive) = sides(posts[150:]).to_numpy(), model.stages(posts[150:]).T
    assert (emotional == (side != 0)).mean() > 0.85
    assert (positive == (side > 0))[side != 0].mean() > 0.85


def test_it_gives_the_side_and_borrows_the_emotions(posts):
    model = Ensemble.train(posts[:150], Options())
    ours, fast = (classify(posts["text"][150:], m) for m in (model, "fast"))
    assert ours.select(EMOTIONS).equals(fast.select(EMOTIONS))
    expected = [emotional * (1 if positive else -1) for emotional, positive in model.stages(posts[150:])]
    assert np.sign([LEVELS[name] for name in ours["intensity"]]).tolist() == expected
    assert set(expected) == {-1, 0, 1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"combine": "x"}, "one of"), ({"rounds": "1.5"}, "whole number"), ({}, "neutral")],
)
def test_bad_settings_and_posts_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Ensemble.train(for_training(rated_posts(2)), Options(settings=settings))
