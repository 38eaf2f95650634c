import pytest


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    """So that the tests' small graphs are divided too."""
    monkeypatch.setenv("GRAPHSVC_PART_POSTS", "180")
