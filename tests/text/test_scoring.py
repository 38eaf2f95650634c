import multiprocessing
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from graphsvc.errors import InputError
from graphsvc.text import TextModel, classify, language_advice, load_model, score
from graphsvc.text.loading import WEIGHTS_FOLDER
from graphsvc.text.model import Card
from graphsvc.text.tokens import clean, words
from graphsvc.vocabulary import EMOTIONS, INTENSITIES

NUMBERS = [*EMOTIONS, "polarity"]
PLAIN = "The shop opens at nine on Mondays. "
EXAMPLES = {
    "anger": "They cancelled my booking again and I am absolutely furious",
    "disgust": "There was mould all over the bread, so disgusting",
    "fear": "I'm really scared about the operation tomorrow",
    "joy": "Had such a wonderful day with you all, thank you!",
    "sadness": "I feel so sad and lonely since she died",
    "surprise": "Wow, I am so surprised, I had no idea",
}


@pytest.fixture(params=["default", "fast"])
def model(request):
    return load_model(request.param)


class Recorder(TextModel):
    def predict(self, texts, threads=1):
        self.seen = texts.to_list()
        return np.tile(texts.str.len_chars().to_numpy()[:, None] / 100, 7)


def test_each_emotion_is_found(model):
    scores = classify([*EXAMPLES.values(), PLAIN], model)
    assert [EMOTIONS[i] for i in scores[:-1].select(EMOTIONS).to_numpy().argmax(1)] == list(EXAMPLES)
    assert all(emotion in labels for emotion, labels in zip(EXAMPLES, scores["labels"], strict=False))
    assert scores.row(-1, named=True)["labels"] == ["neutral"]
    assert scores["intensity"][3, 4, 6].to_list() == ["strongly_positive", "strongly_negative", "neutral"]


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        ("I am not happy with the new chair", "I am happy with the new chair"),
        ("off to the airport 😢", "off to the airport 😍"),
        ("the match starts at three #gutted", "the match starts at three #delighted"),
    ],
)
def test_negation_emoji_and_hashtags_decide_the_sign(model, worse, better):
    low, high = classify([worse, better], model)["polarity"]
    assert low < 0 < high


def test_a_score_does_not_depend_on_its_batch(model):
    texts = pl.Series([f"{PLAIN * (i % 13)}{text} {i}" for i, text in enumerate([*EXAMPLES.values()] * 5)])
    together = score(texts, model, threads=2)
    alone = pl.concat(score(texts[i : i + 1], model, threads=1) for i in range(len(texts)))
    assert_frame_equal(together, alone, rel_tol=0, abs_tol=1e-5)


def test_the_end_of_a_long_post_counts(model):
    plain, afraid = classify([PLAIN * 80, PLAIN * 80 + "I am terrified, so scared and afraid."], model)[
        "fear"
    ]
    assert plain < model.thresholds[2] < afraid


def test_repeats_are_scored_once_and_rows_keep_their_order():
    recorder = Recorder(Card("recorder"), {})
    scores = classify(
        ["good day https://a.example", None, "hello", "good day", "@a @b http://b.example"], recorder
    )
    assert recorder.seen == ["good day", "hello"]
    assert scores["joy"].to_list() == [0.08, None, 0.05, 0.08, None]
    assert scores["skipped"].to_list() == [None, "empty", None, None, "empty"]
    assert scores.row(1) == (None,) * 9 + ("empty",)


@settings(max_examples=25)
@given(st.lists(st.none() | st.text(max_size=30), max_size=6))
def test_any_text_gets_a_row(texts):
    for name in ("default", "fast"):
        scores = classify(texts, name, ["en"] * len(texts))
        assert scores.schema == classify("hello", name).schema and len(scores) == len(texts)
        scored = scores.filter(pl.col("skipped").is_null())
        values = scored.select(NUMBERS).to_numpy()
        assert (values[:, :-1] >= 0).all() and (np.abs(values) <= 1).all()
        assert set(scored["intensity"]) <= set(INTENSITIES)


def test_short_english_is_kept_and_foreign_posts_are_not():
    english = ["lol no", "😭", "ok", "?!", "omg yesss", "nah bruh", "#tbt", "@sam ugh", "WHAT A GOAL"]
    foreign = [
        "no me gusta nada este día",
        "Das ist wirklich schade",
        "çok mutluyum",
        "今日は楽しかった",
        "빠넝김 뾔잣",
    ]
    assert classify(english + foreign, "fast")["skipped"].to_list() == [None] * 9 + ["language"] * 5


def test_the_platforms_tag_is_trusted():
    texts = ["what a lovely day", "no me gusta nada este día"] * 2
    assert classify(texts, "fast", ["de", "en-GB", "und", None])["skipped"].to_list() == [
        "language",
        None,
        None,
        "language",
    ]


def test_advice_is_given_when_most_posts_are_skipped(model):
    assert language_advice(5, 10, model) is None
    assert "graphsvc train" in language_advice(6, 10, model)


@pytest.mark.parametrize(
    "arguments", [([{"text": "a"}],), (["a"], "fast", ["en", "en"]), (["a"], "no such model")]
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        classify(*arguments)


def test_cleaning_and_words():
    cleaned = clean(
        pl.Series(["@a @b.bsky.social Awww.. sooooo GOOD &amp; don’t 👍🏽:) https://a.example/x me@x.org"])
    )
    assert cleaned.item() == "@ Aww.. soo GOOD & don't 👍:)   me@x.org"
    assert words(cleaned)[0][:8].to_list() == ["@", "aww", "..", "soo", "good", "don't", "👍", ":)"]
    assert words(pl.Series(["KIRMIZI ve KİTAPLAR"]), stem="tr", stop="tr").to_list() == [["kırmız", "kitap"]]
    assert words(pl.Series(["好き ok"])).to_list() == [["好", "き", "ok"]]


def test_the_shipped_models_are_small_and_differ():
    assert sum(file.stat().st_size for file in WEIGHTS_FOLDER.rglob("*") if file.is_file()) < 35e6
    assert load_model("default").id != load_model("fast").id


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_worker_can_score_with_a_model_loaded_before():
    script = """
import os
from graphsvc.text import classify, load_model
model = load_model()
model.id, model.session
if os.fork() == 0:
    print(classify("so happy today", model)["labels"].item().to_list(), flush=True)
    os._exit(0)
os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout.strip() == "['joy']"
