"""Imports run one way: front ends, pipeline, then the store, readers and methods."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PARTS = {
    "analysis",
    "cli",
    "graph",
    "inference",
    "ogm",
    "pipeline",
    "readers",
    "store",
    "text",
    "web",
    "workers",
}
# The parts that each part may import, and the only parts that may import each library.
MAY_IMPORT = {
    "inference": set(),
    "readers": set(),
    "store": set(),
    "text": {"readers"},
    "analysis": {"inference", "text"},
    "pipeline": {"analysis", "inference", "readers", "store", "text"},
    "workers": {"inference", "pipeline", "store", "text"},
    "web": {"graph", "inference", "pipeline", "store", "text", "workers"},
    "cli": PARTS - {"ogm"},
}
LIBRARIES = {
    "ladybug": {"store"},
    "neo4j": {"store"},
    "celery": {"workers"},
    "flask": {"web"},
    "py2neo": set(),
    "torch": set(),
}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_run_one_way(part):
    files = list((ROOT / "workers" if part == "workers" else ROOT / "graphsvc" / part).rglob("*.py"))
    assert files
    wrong = [
        f"{file.name} imports {'.'.join(name)}"
        for file in files
        for name in imports(file)
        if part not in LIBRARIES.get(name[0], {part})
        or (name[0] == "graphsvc" and set(name[1:2]) & (PARTS - MAY_IMPORT[part] - {part}))
    ]
    assert not wrong
