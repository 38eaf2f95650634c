"""The commands as a user runs them."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from graphsvc.cli import main
from tests.graphs import posts
from tests.shared_data import shared


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def printed(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = posts("1|42|2024-03-01T10:00Z|So happy \x1b[2J today", "2|7|2024-03-01T11:00Z|@42 I am terrified")
    table.write_csv("posts.csv")


def test_the_demo_finds_what_was_planted():
    found = printed("demo")
    assert [row["emotion"] for row in found["contagion"]["emotions"] if row["spreads"]] == ["anger"]
    assert (found["bursts"]["bursts"][0]["emotion"], found["bursts"]["bursts"][0]["direction"]) == (
        "fear",
        "up",
    )
    assert found["infer"]["converged"]


def test_the_demo_keeps_out_of_a_real_graph(monkeypatch):
    monkeypatch.setenv("GRAPHSVC_DB", "mine")
    run("ingest", "posts.csv")
    assert "holds a graph" in run("demo").stderr
    assert printed("status")["posts"] == 2


def test_analyze_then_query(db, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_DB", db)
    result = run("analyze", "posts.csv", "--text-model", "fast")
    assert result.exit_code == 0 and "Inferred 2 states" in result.stdout
    again = printed("ingest", "posts.csv")
    assert {name: again[name] for name in ("posts", "reposts", "authors", "new", "skipped")} == {
        "posts": 2, "reposts": 0, "authors": 2, "new": 0, "skipped": {}
    }  # fmt: skip
    cypher = """MATCH (:User {id: $who})-[:HAS_STATE]->(s:State)
                WHERE s.joy > $p AND s.start >= $t RETURN s.start AS day"""
    values = "--param", "who=42", "--param", "p=0.3", "--param", "t=2024-03-01"
    assert printed("query", cypher, *values) == [{"day": "2024-03-01T00:00:00Z"}]
    assert run("query", cypher, *values, "--csv").stdout == "day\n2024-03-01T00:00:00Z\n"
    table = run("query", "--name", "user_posts", "--param", "user=42").stdout
    assert "So happy" in table and "\x1b" not in table
    assert "\x1b[2J" in run("query", "--name", "user_posts", "--param", "user=42", "--csv").stdout
    assert "completed: converged" in run("status").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ingest", "absent.csv"], "absent.csv"),
        (["ingest", "empty.csv"], "empty.csv"),
        (["infer", "--interval", "soon"], "--interval"),
        (["infer", "--text-model", "./absent"], "absent"),
        (["query", "MATCH (n RETURN n"], "query failed"),
        (["query", "RETURN timestamp('200000-01-01')"], "query failed"),
        (["query", "UNWIND range(1, 2000) AS i RETURN timestamp('200000-01-01')"], "year"),
        (["query", "RETURN 1 AS a, 2 AS a"], "query failed"),
        (["query", "--name", "top_users", "--param", "since=0001-01-01T00:00+02:00"], "years 1 to 9999"),
        (["serve", "--host", "é.."], "Cannot listen"),
        (["export", "posts", "posts.csv/all.csv"], "Cannot write in the folder posts.csv"),
        (["query", "--name", "nothing"], "no named query"),
        (["restore", "posts.csv"], "not a graphsvc backup"),
        (["forget", "nobody"], "nobody"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, arguments, message):
    (tmp_path / "empty.csv").touch()
    run("ingest", "posts.csv")
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: ") and message in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "query --name runs",
        "explain ann",
        "contagion",
        "bursts",
        "topics",
        "pages",
        "recommend",
        "evaluate",
        "train",
        "report",
        "export posts p.csv",
        "backup b.zip",
        "infer",
        "forget ann --yes",
    ],
)
def test_a_mistyped_db_is_named_and_not_created(tmp_path, command):
    result = run(*command.split(), "--db", "absent")
    assert "no graph at absent" in result.stderr
    assert result.exit_code == (0 if command == "status" else 1)
    assert [path.name for path in tmp_path.iterdir()] == ["posts.csv"]


def test_results_are_utf8_whatever_the_locale(monkeypatch):
    run("ingest", "posts.csv")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "graphsvc", "query", "RETURN '\U0001f600' AS face", "--csv"]
    assert subprocess.run(command, capture_output=True).stdout.decode().split() == ["face", "\U0001f600"]


def test_help_loads_nothing_heavy():
    script = "import sys, graphsvc.cli as c; c.main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "analyze" in words
    assert not {"numpy", "polars", "flask", "celery", "neo4j", "ladybug"} & set(words)


def test_congress():
    folder = shared("data/congress")
    found = printed("analyze", folder / "posts.csv.gz", folder / "edges.csv.gz", "--text-model", "fast")
    assert [found["ingest"][name] for name in ("posts", "authors", "new_edges")] == [64_749, 510, 53_336]
    assert found["infer"]["converged"]
    peak_days = {row["emotion"]: row["peak"][:10] for row in found["emotions"]}
    # Justice Scalia's death, Nancy Reagan's death, or the Brussels attacks.
    assert peak_days["sadness"] in ("2016-02-13", "2016-02-14", "2016-03-06", "2016-03-22")
