import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.stats import ttest_rel

from graphsvc.analysis.text_comparison import compare, intensity_scores, stage_scores, with_truth
from graphsvc.analysis.text_methods import from_polarity
from graphsvc.cli import main
from graphsvc.errors import InputError
from graphsvc.pipeline.evaluate_text import evaluate_text
from graphsvc.text.knowledge import PARSER
from graphsvc.text.model import Options
from tests.papers_data import for_training, needs, rated_posts


@pytest.fixture
def file(tmp_path):
    def file(posts, name="posts.csv"):
        posts.write_csv(tmp_path / name)
        return [tmp_path / name]

    return file


def test_significant_errors_count_levels_apart():
    found = intensity_scores(np.array([-2, -2, -2, -2, -1]), np.array([-2, -1, 1, 2, 1]))
    assert [found[name] for name in ("accuracy", "e1", "e2", "e3")] == [0.2, 0.8, 0.4, 0.2]


def test_a_neutral_verdict_takes_the_nearer_side_but_is_strictly_wrong():
    answers = from_polarity("intensity", np.array([-0.9, -0.05, 0.05, 0.3]), [-0.5, -0.1, 0.1, 0.5])
    found = intensity_scores(np.array([-2, -1, 1, 1]), answers)
    assert (found["accuracy"], found["strict"]) == (1, 0.5)


def test_the_ensemble_papers_measures():
    found = stage_scores(np.array([1, 1, 1, 1, 0], bool), np.array([1, 1, 0, 0, 1], bool))
    assert list(found.values()) == pytest.approx([5, 0.4, 2 / 3, 0.5, 0])


def test_folds_hide_the_answers_and_copies_and_are_paired():
    posts = with_truth(for_training(pl.concat([rated_posts(100)] * 2)), "intensity")
    truth, accuracies = dict(posts.select("text", "truth").iter_rows()), {-1: [], 2: []}

    def constant(level):
        def method(train, test, options):
            assert not set(train["text"]) & set(test["text"])
            assert not {"truth", "labels", "valence"} & set(test.columns)
            accuracies[level].append(np.mean([truth[text] == level for text in test["text"]]))
            return np.full(test.height, level)

        return method

    tables = compare(posts, "intensity", {"a": constant(-1), "b": constant(2)}, Options())
    assert tables["scores"].select("posts", "accuracy").rows() == [(160, 0.25)] * 2
    assert len(accuracies[2]) == 10
    test = tables["scores: t-tests"].filter(measure="accuracy")
    assert test["p"].item() == pytest.approx(ttest_rel(*accuracies.values()).pvalue)
    assert tables["scores: confusion"].filter(model="a")["negative"].to_list() == [1] * 4
    assert tables["direction: confusion"].filter(model="b")["positive"].to_list() == [1] * 2


def test_ratings_bring_the_comparison_of_intensity(file):
    needs("tomotopy")
    tables = evaluate_text(file(rated_posts(150)), folds=3)
    accuracy = dict(tables["scores"].select("model", "accuracy").iter_rows())
    assert list(accuracy) == ["fed", "svm", "slda"]
    assert min(accuracy["svm"], accuracy["slda"]) > 0.8
    assert tables["direction"].filter(pl.col("model").is_in(["fed", "direction-svm"]))["accuracy"].min() > 0.9


def test_polarity_is_compared_in_two_stages_on_a_test_file(file):
    needs("spacy", PARSER)
    train, test = (file(rated_posts(n, seed=n).drop("valence"), f"{n}.csv") for n in (100, 50))
    tables = evaluate_text(train, ["ensemble", "knowledge", "fast"], test=test)
    assert [table["posts"].to_list() for table in tables.values()] == [[50] * 3, [40] * 3]
    assert tables["positive or negative"]["accuracy"].min() > 0.7


def test_emotion_labels_bring_the_comparison_of_topic_models(file):
    scores = evaluate_text(file(rated_posts(150, emotions=True)), folds=2)["scores"]
    assert scores["model"].to_list() == ["emotion-topic", "emotion-term", "svm"]
    assert scores["accuracy"].min() > 0.8


@pytest.mark.parametrize(
    ("count", "settings", "message"),
    [
        (100, {"target": "mood"}, "no target"),
        (100, {"target": "emotion", "models": ["fed"]}, "gives no emotion"),
        (100, {"target": "intensity"}, "No post is strong"),
        (100, {"target": "emotion", "folds": 1}, "cannot be cut"),
        (10, {"target": "emotion", "folds": 2}, "20 or more"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(file, count, settings, message):
    with pytest.raises(InputError, match=message):
        evaluate_text(file(rated_posts(count).drop("valence")), **settings)


def test_the_command_reads_a_legacy_encoding(tmp_path):
    posts = rated_posts(50).with_columns(pl.col("text") + " café")
    (tmp_path / "old.csv").write_bytes(posts.write_csv().encode("cp1252"))
    options = ["--task", "text", "--text-model", "fast", "--encoding", "cp1252"]
    result = CliRunner().invoke(main, ["evaluate", str(tmp_path / "old.csv"), *options])
    assert result.exit_code == 0 and "fast" in result.stdout, result.output
