"""Real servers and empty stores. Without a server its tests skip, except in CI, where they fail."""

import os
import secrets
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import neo4j
import pytest
from filelock import FileLock
from hypothesis import settings

import graphsvc
from graphsvc.store import open_store
from scripts.local_neo4j import LocalNeo4j, free_port, missing_tool

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that a parallel run does not end on one of them alone."""
    items.sort(key=lambda item: item.path.parent.name not in ("web", "workers"))


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def no_users_graph():
    """Tests must never reach the graph or broker that the developer's shell points to."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GRAPHSVC_", "NEO4J_", "CELERY_")):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """A server of the tests' own, which a test may stop and start."""
    if tool := missing_tool():
        unavailable(f"Neo4j needs `{tool}` on the PATH")
    server = LocalNeo4j(tmp_path_factory.mktemp("neo4j"), free_port(), secrets.token_hex(12), memory="1g")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")  # starts sooner
        try:
            server.start()
        except Exception as error:
            unavailable(f"Neo4j is not available: {error}")
        yield server
        server.stop()


@pytest.fixture
def neo4j_url(request, monkeypatch, tmp_path):
    """An empty Neo4j database, with its login in the environment.

    TEST_NEO4J_URL and TEST_NEO4J_PASSWORD name a running server to ERASE and use, which saves starting one.
    """
    url, password = os.environ.get("TEST_NEO4J_URL"), os.environ.get("TEST_NEO4J_PASSWORD")
    if not url:
        server = request.getfixturevalue("neo4j_server")
        url, password = server.url, server.password
    monkeypatch.setenv("NEO4J_USERNAME", "neo4j")
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    monkeypatch.chdir(tmp_path)
    with FileLock(Path(tempfile.gettempdir(), f"graphsvc-tests-{urlsplit(url).port}.lock")):
        with neo4j.GraphDatabase.driver(url, auth=("neo4j", password)) as driver:
            driver.execute_query("MATCH (n) DETACH DELETE n")
        yield url


@pytest.fixture(params=["embedded", "neo4j"])
def db(request, tmp_path):
    """The --db of an empty graph, on each store in turn."""
    return str(tmp_path / "graph") if request.param == "embedded" else request.getfixturevalue("neo4j_url")


@pytest.fixture
def store(db):
    opened = open_store(db)
    yield opened
    opened.close()


@pytest.fixture
def graph(db):
    with graphsvc.open(db) as opened:
        yield opened
