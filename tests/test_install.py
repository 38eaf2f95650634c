"""What an install needs of the package. scripts/check_install.py tries real ones."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from graphsvc.errors import GraphsvcError, import_extra

ROOT = Path(__file__).parents[1]


def test_a_missing_extra_names_its_own_packages_and_this_python():
    with pytest.raises(GraphsvcError, match="`lint` extra") as refusal:
        import_extra("not_installed", "lint")
    words = shlex.split(str(refusal.value).partition("Install it with: ")[2])
    assert sys.executable in words
    assert [word.partition("<")[0] for word in words if "<" in word] == ["mypy", "ruff"]


def test_python_started_in_a_clone_finds_the_cypher_without_an_editable_install():
    code = "from graphsvc import cypher; print(cypher.__file__)"
    found = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=ROOT, encoding="utf-8")
    assert Path(found.strip()).parent == ROOT / "cypher"
