"""The docs' examples run, their links lead somewhere, and every command and query is in them."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import graphsvc
from graphsvc.cli import main
from graphsvc.pipeline.queries import named_queries
from graphsvc.sample import generate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/graph.md", "docs/export.md"])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for table, name in zip(generate(users=20, days=5), ("posts.csv", "edges.csv"), strict=True):
        table.write_csv(name)
    with graphsvc.open("graphsvc-demo") as graph:
        graph.ingest("posts.csv", "edges.csv")
        graph.infer(text_model="fast")

    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert (program, result.exit_code) == ("graphsvc", 0), f"{line}: {result.output}"


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


def test_every_command_and_query_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    assert not [name for name in main.list_commands(None) if f"graphsvc {name}" not in text]
    assert not [name for name in named_queries() if f"`{name}`" not in text]
