import shutil

import polars as pl
import pytest

import graphsvc
from graphsvc.sample import generate
from tests.web.serving import Server

ODD_USERS = ["mastodon:https://example.org/users/a", "/leading", "émile ü?#%", "a/emotions", "two\nlines"]


def sample():
    posts, edges = generate(users=60, days=12, seed=1)
    odd = posts.head(len(ODD_USERS)).with_columns(id="odd" + pl.col("id"), user=pl.Series(ODD_USERS))
    return pl.concat([posts, odd]), edges


@pytest.fixture(scope="session")
def analysed(tmp_path_factory):
    """A small embedded graph with States. Copy it before writing."""
    folder = tmp_path_factory.mktemp("analysed") / "graph"
    with graphsvc.open(folder) as graph:
        graph.ingest(*sample())
        graph.infer(text_model="fast")
    return folder


@pytest.fixture
def copy(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "graph")


@pytest.fixture(scope="module")
def served(analysed, tmp_path_factory):
    """A server on its own copy of the graph, shared by a module's tests."""
    folder = tmp_path_factory.mktemp("served")
    db = shutil.copytree(analysed, folder / "graph")
    with Server(db, folder, "--query-seconds", "120", "--query-memory", "600", "--max-upload", "2") as server:
        server.db = db
        yield server
