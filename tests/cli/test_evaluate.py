import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from graphsvc.analysis.evaluation import predict
from graphsvc.analysis.evaluation_data import splits
from graphsvc.analysis.evaluation_plan import COMPARED, Plan
from graphsvc.cli import main
from graphsvc.errors import InputError
from graphsvc.inference.methods import FACTORS
from graphsvc.pipeline.evaluate import load_files

QUICK = ("--method", "text", "--method", "factor-graph", "--no-ablation")


def tables(names=("positive", "negative"), n=600, users=30):
    """Each user leans to one label and follows others who lean the same way. Words hint at the label."""
    random = np.random.default_rng(0)
    user = random.integers(users, size=n)
    kind = np.where(random.random(n) < 0.7, user % 2, random.integers(3, size=n))
    hint = np.where(random.random(n) < 0.6, kind, random.integers(3, size=n))
    posts = {
        "id": [f"p{i:03}" for i in range(n)],
        "user": [f"u{u}" for u in user],
        "time": [datetime(2024, 1, 1) + timedelta(minutes=37 * i) for i in range(n)],
        "text": [
            f"{['I am so happy', 'I am so angry', 'It is a bus'][h]} w{random.integers(40)}" for h in hint
        ],
        "labels": np.array([*names, "neutral"])[kind],
    }
    edges = {
        "source": [f"u{u}" for u in range(users)],
        "target": [f"u{(u + 2) % users}" for u in range(users)],
    }
    return pl.DataFrame(posts), pl.DataFrame(edges)


def save(folder, *frames):
    paths = [str(folder / f"{i}.csv") for i in range(len(frames))]
    for frame, path in zip(frames, paths, strict=True):
        frame.write_csv(path)
    return paths


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return save(tmp_path_factory.mktemp("network"), *tables())


@pytest.fixture(scope="module")
def data(files):
    return load_files(files)


def run(*arguments):
    return CliRunner().invoke(main, ["evaluate", *arguments], catch_exceptions=False)


def result(*arguments):
    outcome = run(*arguments, "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)


@pytest.mark.parametrize("kind", ["random", "time", "kfold"])
def test_splits_divide_the_labelled_states(data, kind):
    parts = splits(data, kind)
    for split in parts:
        assert sorted([*split.train, *split.test]) == data.labelled.tolist()
        assert len(split.train) / len(data.labelled) == pytest.approx(
            0.8 if kind == "kfold" else 0.7, abs=0.04
        )
    if kind == "time":
        assert data.network.interval[parts[0].train].max() < data.network.interval[parts[0].test].min()
    if kind == "kfold":
        assert sorted(np.concatenate([split.test for split in parts])) == data.labelled.tolist()


@pytest.mark.parametrize(
    ("settings", "features"),
    [({}, None), ({"split": "time", "baseline_input": "words", "hide_text": True, "sets": "likeliest"}, 5)],
)
def test_shuffling_held_out_labels_changes_no_prediction(data, settings, features):
    plan, (posts, edges) = Plan(**settings), tables()
    split = splits(data, plan.split)[0]

    def predictions_after_shuffling(states):
        labels, rows = posts["labels"].to_numpy().copy(), np.isin(data.post_state, states)
        labels[rows] = np.random.default_rng(0).permutation(labels[rows])
        shuffled = load_files([posts.with_columns(labels=pl.Series(labels, dtype=pl.String)), edges])
        assert (shuffled.network.known != data.network.known).any()
        return predict(shuffled, splits(shuffled, plan.split), plan, features)

    expected = predict(data, [split], plan, features)
    np.testing.assert_equal(predictions_after_shuffling(split.test), expected)
    moved = predictions_after_shuffling(split.train)
    assert not any(np.array_equal(moved[variant][0], expected[variant][0]) for variant in expected)


def test_a_state_is_labelled_only_when_all_its_posts_are():
    posts = pl.DataFrame(
        {
            "id": list("abcdef"),
            "user": list("uuvvww"),
            "time": ["2024-01-01"] * 6,
            "text": ["word"] * 6,
            "labels": ["joy;positive", "anger", "joy", None, "neutral", "negative"],
        }
    )
    emotions = load_files([posts])
    assert emotions.labels == ("anger", "joy")
    assert emotions.network.known.tolist() == [[1, 1], [-1, -1], [-1, -1]]
    assert load_files([posts], labels=["Negative"]).network.known.tolist() == [[-1], [-1], [1]]
    with pytest.raises(InputError, match="too few to split"):
        splits(emotions)


def test_the_default_report_has_every_method_and_ablation(files):
    report = result(*files)
    rows = {(row["method"], row["without"]): row for row in report["scores"]}
    assert report["labels"] == ["negative", "positive"]
    assert list(rows) == [(m, None) for m in COMPARED] + [("factor-graph", f) for f in FACTORS]
    assert all(row["auc_low"] < row["auc"] < row["auc_high"] for row in rows.values())
    assert rows["factor-graph", "text"]["log_loss"] > rows["factor-graph", None]["log_loss"]
    assert report["differences"][0]["method"] == "text" and report["differences"][0]["log_loss_low"] > 0


def test_the_network_alone_finds_what_users_lean_to(files):
    text, graph = result(*files, *QUICK, "--hide-text")["scores"]
    assert text["auc"] == pytest.approx(0.5) and graph["auc"] > 0.7


def test_sweeps_cross_sizes_with_features(files):
    rows = result(
        *files, "--method", "text", "--sweep", "train-share", "--features", "1", "--features", "20"
    )["scores"]
    assert [(round(r["train_share"], 1), r["features"]) for r in rows[:3]] == [(0.4, 1), (0.4, 20), (0.5, 1)]
    assert len(rows) == 10 and rows[-1]["auc"] > rows[-2]["auc"]


def test_a_graph_gives_the_same_result_as_its_files(db, graph, files):
    graph.ingest(*files)
    arguments = *QUICK, "--folds", "2"
    assert result("--db", db, *arguments) == result(*files, *arguments)


def test_a_ready_model_needs_no_training_labels(tmp_path):
    paths = save(tmp_path, *tables(("joy", "anger")))
    report = result(*paths, "--text-model", "fast", "--train-share", "0", "--no-ablation")
    assert report["scores"][0]["tested"] == report["states"] and report["scores"][0]["auc"] > 0.6
    assert "ml-knn" not in [row["method"] for row in report["scores"]]


def test_any_names_serve_as_labels_and_tables_print(tmp_path):
    paths = save(tmp_path, *tables(("user", "^time$")))
    assert "Labels: ^time$, user." in run(*paths, *QUICK).stdout
    assert pl.read_csv(run(*paths, *QUICK, "--csv").stdout.encode())["method"].to_list() == [
        "text",
        "factor-graph",
    ]


def test_posts_without_any_words(tmp_path):
    paths = save(tmp_path, tables()[0].head(15).with_columns(text=pl.lit("%")))
    assert all(row["log_loss"] < 2 for row in result(*paths, "--features", "3")["scores"])


def test_text_models_are_compared_by_the_other_task(files):
    first, *_ = result("--task", "text", files[0], "--text-model", "fast").values()
    assert len(first) == 1 and "fast" in first[0].values()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--train-share", "70"], "such as 0.7"),
        (["--train-share", "0"], "--text-model"),
        (["--folds", "1"], "from 2 to"),
        (["--label", "joy"], "negative, positive"),
        (["--interval", "1y", "--split", "time"], "one interval"),
        (["--text-model", "fast"], "no probability for 'negative'"),
        (["--target", "polarity"], "does not apply"),
    ],
)
def test_bad_settings_are_named(files, arguments, message):
    outcome = run(*files, *arguments)
    assert outcome.exit_code and message in outcome.stderr


def test_unlabelled_posts_are_refused(tmp_path):
    outcome = run(*save(tmp_path, tables()[0].drop("labels")))
    assert outcome.exit_code == 1 and "No post has a label" in outcome.stderr
