import io
import json

import polars as pl
import pytest
from click.testing import CliRunner

from graphsvc.cli import main
from graphsvc.cli.commands import classify
from graphsvc.vocabulary import EMOTIONS

POSTS = "id,text\n007,I am so happy today\nb,\nc,no me gusta nada este día\n007,This is terrifying\ne,ok\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(classify, "CHUNK", 2)

    def run(content, *options):
        (tmp_path / "posts.csv").write_text(content, encoding="utf-8")
        return CliRunner().invoke(
            main, ["classify", str(tmp_path / "posts.csv"), *options], catch_exceptions=False
        )

    return run


def test_csv_has_a_row_for_each_input_row(run):
    result = run(POSTS, "--csv")
    rows = pl.read_csv(io.StringIO(result.stdout), infer_schema=False)
    assert rows.columns == ["id", *EMOTIONS, "labels", "polarity", "intensity"]
    assert rows["id"].to_list() == ["007", "b", "c", "007", "e"]
    assert rows["labels"][:4].to_list() == ["joy", None, None, "fear"]
    assert "1 in another language, 1 without text" in result.stderr


def test_json_numbers_rows_that_have_no_id(run):
    rows = json.loads(run("Says\nso happy\nok then\nso sad\n", "--json", "--map", "text=Says").stdout)
    assert [(row["id"], row["labels"]) for row in rows[::2]] == [("1", ["joy"]), ("3", ["sadness"])]


def test_people_see_the_first_rows(run, monkeypatch):
    assert run(POSTS).stdout.count("\n007 ") == 2
    monkeypatch.setattr(classify, "SHOWN", 3)
    shown = run(POSTS).stdout
    assert shown.count("\n007 ") == 1 and "first 3 rows" in shown


def test_a_foreign_file_gets_advice(run):
    assert "graphsvc train" in run("text,lang\nhola,es\nadiós,es\nhello,en\n", "--csv").stderr


def test_a_missing_column_is_named(run):
    result = run("id,colour\n1,red\n", "--csv")
    assert result.exit_code == 1 and "'text'" in result.stderr and not result.stdout
