"""Each paper's model, from `train` through `classify` and `infer` into the graph."""

import json

import polars as pl
import pytest
from click.testing import CliRunner

import graphsvc
from graphsvc.cli import main
from graphsvc.text.knowledge import PARSER
from tests.papers_data import needs, rated_posts

NEEDS = {"fed": ["tomotopy"], "ensemble": ["spacy", PARSER], "emotion-topic": [], "emotion-term": []}


@pytest.mark.parametrize("kind", NEEDS)
def test_a_trained_model_scores_files_and_graphs(kind, tmp_path, monkeypatch):
    needs(*NEEDS[kind])
    monkeypatch.chdir(tmp_path)
    rated_posts(100, emotions=kind.startswith("emotion")).write_csv("train.csv")
    texts = ["The film was horrible and awful", "The garden was wonderful and superb"]
    pl.DataFrame({"id": ["1", "2"], "user": "ada", "time": "2024-03-01", "text": texts}).write_csv(
        "posts.csv"
    )

    def run(line):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    trained = json.loads(run(f"train train.csv --kind {kind} --output model --json"))
    assert trained["model"].startswith(kind)
    bad, good = json.loads(run("classify posts.csv --text-model model --json"))
    assert bad["intensity"].endswith("negative") and good["intensity"].endswith("positive")
    assert bad["anger"] > good["anger"] and good["joy"] > bad["joy"]
    run("ingest posts.csv")
    run("infer --text-model model")
    with graphsvc.open() as graph:
        stored = graph.query("MATCH (p:Post) RETURN p.intensity, p.model ORDER BY p.id")
    assert stored.rows() == [(row["intensity"], trained["model"]) for row in (bad, good)]
