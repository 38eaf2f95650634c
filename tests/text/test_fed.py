import numpy as np
import polars as pl
import pytest

from graphsvc.errors import InputError
from graphsvc.text import classify
from graphsvc.text.fed import Fed, Representatives, level_score
from graphsvc.text.lexicon import sentiment_scores, sentiment_terms
from graphsvc.text.model import Options
from graphsvc.text.paper_targets import LEVELS, levels, sides, votes
from graphsvc.text.slda import fit_slda
from graphsvc.text.training import train
from graphsvc.vocabulary import EMOTIONS
from tests.papers_data import FEELINGS, for_training, needs, rated_posts

# The terms and scores of the worked examples in Tai, Tan and Chang (2016).
NEGATIVE = Representatives(
    strong={"hate": -1, "fighting": 0, "normal": -0.186, "divorced": 0.25, "rejected": -0.5},
    general={"mum": 0.128, "understand": 0.163, "hospital": 0.125, "today": 0.235, "hurt": -1.081},
)


@pytest.fixture(scope="module")
def model():
    needs("tomotopy")
    return Fed.train(for_training(rated_posts(300)), Options(settings={"terms": "4"}))


def test_the_papers_first_example():
    assert level_score(NEGATIVE.strong) == pytest.approx(-0.287, abs=5e-4)
    assert level_score(NEGATIVE.general) == pytest.approx(-0.086, abs=5e-4)


def test_the_papers_second_example():
    terms = {"fighting", "normal", "hate", "divorced", "understand"}
    assert NEGATIVE.post_score(terms) == pytest.approx(-0.7162)
    assert NEGATIVE.is_strong(terms)


def test_a_post_nearer_the_general_score_or_without_representatives_is_general():
    assert not NEGATIVE.is_strong({"understand", "today"})
    assert NEGATIVE.post_score({"table"}) is None
    assert not NEGATIVE.is_strong({"table"})


def test_terms_are_sentiwordnets_with_inflections_undone():
    found = sentiment_terms(pl.Series(["It was the friends I hated, qzxv!", "?", ""])).to_list()
    assert found == [["friend", "hated"], [], []]
    assert [sentiment_scores()[word] for word in ("hate", "divorced", "rejected")] == [-1, 0.25, -0.5]
    assert sentiment_terms(pl.Series([""])).to_list() == [[]]


def test_it_learns_the_direction_and_calls_the_further_topic_strong(model):
    posts = for_training(rated_posts(100, seed=1)).filter(pl.col("valence") != "0")
    found = model.levels(posts["text"])
    assert (np.sign(found) == sides(posts).to_numpy()).all()
    assert set(found) == {-2, -1, 1, 2}
    for direction, sign in (("negative", -1), ("positive", 1)):
        learned = Representatives(**model.card.settings[direction])
        assert sign * level_score(learned.strong) > sign * level_score(learned.general)
        # Which of the two planted groups is the strong one is for SentiWordNet to say.
        planted = [set(FEELINGS[sign * rating][1]) for rating in (1, 3)]
        assert sorted([set(learned.strong), set(learned.general)], key=min) == sorted(planted, key=min)


def test_emotions_and_neutral_posts_come_from_the_fast_model(model):
    texts = rated_posts(50, seed=2)["text"].append(pl.Series(["The meeting is in room 4", "It is a table"]))
    ours, fast = classify(texts, model), classify(texts, "fast")
    assert ours.select(*EMOTIONS, "labels").equals(fast.select(*EMOTIONS, "labels"))
    neutral = (fast["intensity"] == "neutral").to_numpy()
    assert 0 < neutral.sum() < len(texts)
    assert [LEVELS[name] for name in ours["intensity"]] == np.where(neutral, 0, model.levels(texts)).tolist()


def test_one_direction_is_not_enough():
    with pytest.raises(InputError, match="both positive and negative"):
        Fed.train(for_training(rated_posts(50).filter(labels="positive")), Options())


@pytest.mark.parametrize(
    ("labels", "side"),
    [
        ("joy", 1),
        ("guilt", -1),
        ("surprise", 0),
        ("joy;surprise", 1),
        ("fear;surprise", -1),
        ("neutral", 0),
        ("strongly_positive", 1),
        ("joy;anger", None),
        ("sarcasm", None),
    ],
)
def test_labels_map_to_polarity_by_russells_model(labels, side):
    assert sides(for_training(pl.DataFrame({"labels": [labels]}))).to_list() == [side]


def test_votes_outrank_labels_and_settle_a_mixed_post():
    table = {"labels": ["fear;joy", "fear;joy", "joy"], "joy": ["66", "51", None], "fear": ["52", "80", None]}
    posts = for_training(pl.DataFrame(table))
    assert sides(posts).to_list() == [1, -1, 1]
    assert votes(posts).rows() == [(52, 66), (80, 51), (0, 1)]


def test_a_rating_of_two_is_strong_and_a_neutral_label_stays_neutral():
    labels = ["negative", "negative", "neutral", "positive", "strongly_positive"]
    posts = for_training(pl.DataFrame({"labels": labels, "score": ["-2", "-1.9", "0.1", "2.0", None]}))
    assert levels(posts).to_list() == [-2, -1, 0, 2, 2]
    for rating, message in (("87", "within ±5"), ("high", "not a number"), ("inf", "not a number")):
        with pytest.raises(InputError, match=message):
            levels(posts.with_columns(valence=pl.col("score").fill_null(rating)))


def test_votes_and_stars_are_not_ratings():
    labels = [["positive"], ["negative"], ["positive"], ["negative"]]
    for column in ({"score": ["-2", "900", "3", "4"]}, {"valence": ["5", "1", "4", "2"]}):
        assert levels(pl.DataFrame({"labels": labels, **column})).to_list() == [1, -1, 1, -1]
    rated = pl.DataFrame({"labels": labels, "polarity": ["3", "-1", "1", "-2"]})
    assert levels(rated).to_list() == [2, -1, 1, -2]


def test_fed_is_measured_on_the_sides_that_it_decides():
    needs("tomotopy")
    scores = train(for_training(rated_posts(100)), "fed").scores
    assert scores["label"].to_list()[0] == "negative" and scores["f1"][0] > 0.8


def test_posts_without_a_known_term_are_refused():
    with pytest.raises(InputError, match="needs posts in English"):
        fit_slda(pl.Series([[], []], dtype=pl.List(pl.String)), np.array([[True], [False]]), Options())
