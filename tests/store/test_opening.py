"""What a store refuses to open, and what the embedded one does to stay whole."""

import json
import os

import neo4j
import polars as pl
import pytest

from graphsvc.errors import StoreError
from graphsvc.store import open_store
from tests.conftest import free_port


def add_user(store, name):
    with store.writing() as writer:
        writer.add_nodes("User", pl.DataFrame({"id": [name]}))


def on_server(url, cypher):
    with neo4j.GraphDatabase.driver(url, auth=("neo4j", os.environ["NEO4J_PASSWORD"])) as driver:
        return driver.execute_query(cypher).records


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(StoreError, match="other files"):
        open_store(tmp_path)
    with pytest.raises(StoreError, match="is a file"):
        open_store(tmp_path / "thesis.tex")
    with pytest.raises(StoreError, match="no graph at"):
        open_store(tmp_path / "absent", create=False)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_newer_or_damaged_folder_is_refused(tmp_path):
    add_user(open_store(tmp_path), "a")
    pointer = tmp_path / "graphsvc.json"
    pointer.write_text(json.dumps({"format": 99}))
    with pytest.raises(StoreError, match="format 99"):
        open_store(tmp_path)
    pointer.unlink()
    with pytest.raises(StoreError, match="missing"):
        open_store(tmp_path)
    assert list(tmp_path.glob("*.lbug"))


def test_a_failed_write_is_never_published(tmp_path):
    store = open_store(tmp_path)
    add_user(store, "a")
    with pytest.raises(StoreError), store.writing() as writer:
        writer.add_nodes("User", pl.DataFrame({"id": ["b"]}))
        writer.add_nodes("User", pl.DataFrame({"id": ["a"]}))
    with store.reading() as earlier:
        add_user(store, "c")
        with store.reading() as later:
            assert (earlier.count("User"), later.count("User")) == (1, 2)
    assert len(list(tmp_path.glob("graph-*"))) == 1


def test_a_database_with_other_data_is_left_alone(neo4j_url):
    on_server(neo4j_url, "CREATE (:User {name: 'theirs'})")
    with pytest.raises(StoreError, match="not a graphsvc graph"):
        open_store(neo4j_url)
    assert on_server(neo4j_url, "MATCH (n) RETURN count(n)")[0][0] == 1


def test_a_newer_database_is_refused(neo4j_url):
    on_server(neo4j_url, "CREATE (:Meta {id: 'graphsvc.format', value: '99'})")
    with pytest.raises(StoreError, match="format 99"):
        open_store(neo4j_url)


def test_a_wrong_password_is_named_and_not_shown(neo4j_url, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not the one")
    with pytest.raises(StoreError, match="NEO4J_PASSWORD") as refusal:
        open_store(neo4j_url)
    assert "not the one" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("bolt://127.0.0.1:{port}", "Cannot reach"),
        ("http://127.0.0.1:{port}", "not a Neo4j URL"),
        ("bolt://neo4j:secret@127.0.0.1:{port}", "^Give the login in NEO4J_USERNAME"),
    ],
)
def test_a_bad_url_is_named(url, message):
    with pytest.raises(StoreError, match=message):
        open_store(url.format(port=free_port()))
