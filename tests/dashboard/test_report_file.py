"""Where a report is written, and when it is replaced or removed."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from graphsvc.cli import main

POSTS = "id,user,time,text\n1,ann,2024-05-01,So happy about my garden\n2,bob,2024-05-02,I hate this rain\n"
DEFAULT = Path("graphsvc-data", "report.html")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def analyze(*more):
    return run("analyze", "posts.csv", "--text-model", "fast", *more)


@pytest.fixture(autouse=True)
def analysed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts.csv").write_text(POSTS, encoding="utf-8")
    return analyze()


def test_analyze_ends_with_a_report_that_does_not_say_where_the_graph_is(analysed):
    assert analysed.stdout.rstrip().endswith(str(DEFAULT.absolute()))
    page = DEFAULT.read_bytes()
    assert b"my garden" in page and b"graphsvc-data" not in page and len(page) < 3_000_000
    assert json.loads(analyze("--json").stdout)["report"] == str(DEFAULT.absolute())


def test_a_named_file_is_replaced_only_when_asked():
    assert run("report", "mine.html").exit_code == 0
    assert "--overwrite" in run("report", "mine.html").stderr
    assert run("report", "mine.html", "--overwrite").exit_code == 0


def test_another_file_in_the_default_place_is_left_alone():
    DEFAULT.write_text("mine", encoding="utf-8")
    again = analyze()
    assert again.exit_code == 0 and "left alone" in again.stderr
    assert run("report").exit_code == 1
    assert run("forget", "ann").exit_code == 0
    assert DEFAULT.read_text(encoding="utf-8") == "mine"


def test_forget_removes_the_report_and_the_next_has_nothing_of_the_user():
    run("forget", "ann")
    assert not DEFAULT.exists()
    run("report")
    page = DEFAULT.read_bytes()
    assert b"this rain" in page and b"my garden" not in page and b'"ann"' not in page
