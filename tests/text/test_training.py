import json
import random

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

from graphsvc.cli import main
from graphsvc.errors import InputError
from graphsvc.text import classify, load_model, targets
from graphsvc.text.hashtags import EMOTION_TAGS, label_by_hashtags
from graphsvc.text.loading import TRAINABLE
from tests.shared_data import shared

GERMAN = {"anger": ["wütend", "sauer"], "joy": ["glücklich", "froh"], "neutral": ["zuhause", "unterwegs"]}
ENGLISH = {"joy": ["happy", "glad"], "bored": ["waiting", "queueing"], "neutral": ["indoors", "outdoors"]}


def posts(cues=GERMAN, frame="Ich bin heute wirklich {} und schreibe den Brief Nummer {}", count=90):
    draw = random.Random(0)
    labels = draw.choices(list(cues), k=count)
    texts = [frame.format(draw.choice(cues[label]), i) for i, label in enumerate(labels)]
    return pl.DataFrame({"text": texts, "labels": labels})


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture
def train(tmp_path):
    def train(table, *options):
        table.write_csv(tmp_path / "posts.csv")
        return run("train", tmp_path / "posts.csv", "-o", tmp_path / "model", "--json", *options)

    return train


def macro(result):
    return json.loads(result.stdout)["scores"][-1]


def test_a_model_learns_another_language_and_is_plain_data(train, tmp_path):
    result = train(posts(), "--stem", "--stop-words")
    assert macro(result)["f1"] == 1 and macro(result)["posts"] == 18
    assert "disgust, fear, sadness, surprise" in result.stderr
    model = load_model(tmp_path / "model")
    assert (model.id, model.languages) == (json.loads(result.stdout)["model"], ("de",))
    scores = classify(["Ich bin so wütend", "Ich bin so glücklich", "I am so happy with all of this"], model)
    assert scores["labels"].to_list() == [["anger"], ["joy"], None]
    assert scores["polarity"][0] < 0 < scores["polarity"][1]
    with np.load(tmp_path / "model" / "weights.npz", allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= {"f", "i"}


def test_english_adds_other_labels_to_the_default_models_emotions(train, tmp_path):
    assert macro(train(posts(ENGLISH, "I have been {} since letter number {}")))["f1"] == 1
    texts = ["I have been queueing since noon", "I am terrified"]
    scores = classify(texts, tmp_path / "model")
    assert "bored" in scores["labels"][0] and scores["p_bored"][0] > scores["p_bored"][1]
    assert scores["fear"].to_list() == classify(texts)["fear"].to_list()
    assert_frame_equal(scores[1], classify(texts[1], tmp_path / "model"), abs_tol=1e-6)


def test_a_language_that_the_detector_does_not_know_is_still_scored(tmp_path):
    posts().write_csv(tmp_path / "posts.csv")
    result = run("train", tmp_path / "posts.csv", "-o", tmp_path / "model", "--language", "tpi")
    assert "posts in any" in result.stderr and "90 posts (any language)" in result.stdout
    assert classify("Ich bin so wütend", tmp_path / "model")["labels"].to_list() == [["anger"]]


def test_held_out_scores_cannot_come_from_copies_of_training_posts(train):
    noise = posts(count=300).with_columns(pl.col("labels").shuffle(seed=0))
    assert macro(train(pl.concat([noise] * 4)))["auc"] < 0.7


def rated(*spellings):
    return posts().select("text", valence=pl.col("labels").replace(list(GERMAN), spellings))


@pytest.mark.parametrize(
    "spellings", [("-3", "2", "0"), ("-1,5", "0,8", "0,0"), ("Negative", "positive", "neutral")]
)
def test_ratings_teach_polarity(train, spellings):
    result = json.loads(train(rated(*spellings)).stdout)
    assert result["polarity_r"] > 0.9
    assert [row["label"] for row in result["scores"]] == ["negative", "neutral", "positive", "macro"]
    assert result["scores"][0]["auc"] == 1


def test_a_score_alone_teaches_polarity_unless_it_counts_votes(train):
    assert "name it `valence`" in train(rated("-3", "250", "1").rename({"valence": "score"})).stderr
    assert json.loads(train(rated("-3", "2", "0").rename({"valence": "score"})).stdout)["polarity_r"] > 0.9


def test_a_missing_rating_does_not_cost_the_others():
    table = pl.DataFrame({"labels": [["joy"], ["joy"], ["anger"]], "valence": ["-4", "2", "NA"]})
    assert targets.polarity(table).tolist() == [-1, 0.5, -0.4]


def test_ratings_of_a_side_alone_are_not_strong():
    table = pl.DataFrame({"labels": [["joy"]] * 3, "polarity": ["-1", "0", "1"]})
    assert targets.polarity(table).tolist() == [-0.4, 0, 0.4]


def test_ratings_without_a_neutral_zero_are_not_passed_over_in_silence(train):
    stars = rated("1", "5", "3")
    assert "nothing to learn: ratings must run from below 0" in train(stars).stderr
    assert "'valence' is not used" in train(stars.with_columns(posts()["labels"])).stderr


def test_a_mistyped_setting_is_refused(train):
    assert "It has smoothing" in train(posts(), "--kind", "emotion-term", "--set", "smothing=2").stderr


def test_the_emotion_models_need_emotions(train):
    assert "at least two emotions" in train(rated("-3", "2", "0"), "--kind", "emotion-term").stderr


def test_a_column_for_each_emotion_serves_as_labels(train):
    wide = posts().select(
        "text", anger=pl.col("labels") == "anger", joy=(pl.col("labels") == "joy").cast(pl.Int8)
    )
    assert train(wide).stdout == train(posts(), "--force").stdout
    assert macro(train(wide, "--force", "--kind", "emotion-term"))["f1"] == 1


def test_hashtags_become_labels_and_leave_the_text():
    table = pl.DataFrame(
        {
            "text": ["ne gün #UZGUN #pazartesi", "#Angry and #yay", "#sadly no", "#sad"],
            "labels": [None, None, None, ["joy"]],
        }
    )
    assert label_by_hashtags(table, EMOTION_TAGS | {"#yay": "joy"}).rows() == [
        ("ne gün  #pazartesi", ["sadness"]),
        ("and", ["anger", "joy"]),
        ("#sadly no", None),
        ("", ["joy"]),
    ]


def test_a_model_cannot_read_its_labels_from_the_hashtags(train):
    tags = pl.col("labels").shuffle(seed=0).replace({"anger": "#wut", "joy": "#freude", "neutral": "#egal"})
    result = train(
        posts(count=400).select(pl.col("text") + " " + tags), "--hashtags", "--hashtag", "egal=neutral"
    )
    assert json.loads(result.stdout)["posts"] == 400 and macro(result)["auc"] < 0.7


def test_a_graph_trains_a_model_that_then_rescores_it(tmp_path):
    table = (
        posts().with_row_index("id").with_columns(user=pl.col("id") % 5, time=pl.lit("2024-01-01T10:00:00Z"))
    )
    table.write_csv(tmp_path / "posts.csv")
    db = ("--db", tmp_path / "graph")
    run("ingest", tmp_path / "posts.csv", *db)

    def scored(model):
        run("infer", "--text-model", model, *db)
        return run("query", "MATCH (p:Post) RETURN count(p.joy) AS n", "--csv", *db).stdout.split()[-1]

    assert scored("fast") == "0"
    assert "Trained on 90 posts (de)" in run("train", "-o", tmp_path / "model", *db).stdout
    assert scored(tmp_path / "model") == "90"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (posts(count=10), [], "at least 20"),
        (posts().drop("labels"), [], "no posts with both text and labels"),
        (posts().with_columns(labels=pl.lit("joy")), [], "nothing to learn"),
        (posts().with_columns(labels="text"), [], "90 different labels"),
        (posts(), ["--language", "ja", "--stem"], "no stemmer"),
    ],
)
def test_unusable_posts_are_refused(train, tmp_path, table, options, message):
    result = train(table, *options)
    assert result.exit_code == 1 and message in result.stderr
    assert not (tmp_path / "model").exists()


def test_nothing_is_overwritten_unasked(train, tmp_path):
    first = json.loads(train(posts()).stdout)["model"]
    assert "--force" in train(posts(count=60)).stderr
    assert load_model(tmp_path / "model").id == first
    assert json.loads(train(posts(count=60), "--force").stdout)["model"] != first
    assert "something other" in train(posts(), "--force", "-o", tmp_path).stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "weights.npz").write_bytes(b"PK\x03\x04"), "damaged"),
        (lambda folder: np.savez(folder / "weights.npz", terms=np.array([{}])), "damaged"),
        (lambda folder: (folder / "model.json").write_text('{"format": 99}', encoding="utf-8"), "newer"),
    ],
)
def test_a_damaged_or_pickled_model_is_refused(train, tmp_path, damage, message):
    train(posts())
    damage(tmp_path / "model")
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model")


def test_the_command_offers_every_kind():
    assert "|".join(TRAINABLE) in run("train", "--help").stdout


def test_real_spanish_posts(tmp_path):
    folder = shared("data/brighter_esp")
    result = run(
        "train", folder / "train.csv", "--test", folder / "dev.csv", "-o", tmp_path / "model", "--json"
    )
    assert macro(result)["f1"] > 0.7
