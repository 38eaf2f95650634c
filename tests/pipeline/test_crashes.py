"""A job that stops at any point leaves a graph that opens, and that running it again completes."""

import itertools
import subprocess
import sys

import pytest

import graphsvc
from graphsvc.store.neo4j_lease import FencedSession
from tests.graphs import assert_same, content, edges, posts

FIRST = posts(
    "1|bo|2024-03-01T10:00Z|so happy, @ann", "2|bo|2024-03-02T10:00Z|I am sad|3", "0|cy|2024-03-02|RT @bo: hi"
)
SECOND = posts("3|Ann|2024-03-01T11:00Z|@bo how awful||fear", "4|bo|2024-03-01T12:00Z|wow @dee")
EDGES = edges("cy|bo|retweet|0", "Ann|cy|follow")

# Runs a command, and ends its own process, with no clean-up, after a number of calls that write.
KILLED = """
import os, signal, sys
from graphsvc.cli import main
from graphsvc.store.embedded_folder import Folder
from graphsvc.store.embedded_session import EmbeddedSession
from graphsvc.store.neo4j_lease import FencedSession

left = int(sys.argv[1])

def counted(method):
    def call(*arguments, **keywords):
        global left
        result = method(*arguments, **keywords)
        left -= 1
        if not left:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return result
    return call

embedded = [(EmbeddedSession, "run"), (EmbeddedSession, "_copy"), (Folder, "publish")]
for owner, name in [*embedded, (FencedSession, "run")]:
    setattr(owner, name, counted(getattr(owner, name)))
main(sys.argv[2:])
"""


def start(graph):
    graph.ingest(FIRST)
    graph.infer(text_model="fast")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with graphsvc.open(tmp_path_factory.mktemp("graph")) as graph:
        start(graph)
        graph.ingest(SECOND, EDGES)
        graph.infer("1h")
        return content(graph)


def test_killed_jobs_complete_when_run_again(graph, db, undisturbed, tmp_path):
    start(graph)
    SECOND.write_csv(tmp_path / "posts.csv")
    EDGES.write_csv(tmp_path / "edges.csv")
    for job in (["ingest", tmp_path / "posts.csv", tmp_path / "edges.csv"], ["infer", "--interval", "1h"]):
        for writes in (2, 5, 0):
            command = [sys.executable, "-c", KILLED, str(writes), *job, "--db", db]
            done = subprocess.run(command, capture_output=True, text=True)
            assert (done.returncode == 0) == (writes == 0) and "Error" not in done.stderr
            assert graph.status()["states"] >= 2
    assert_same(content(graph), undisturbed)


@pytest.mark.parametrize("db", ["neo4j"], indirect=True)
def test_neo4j_jobs_may_stop_after_any_write(graph, undisturbed, tmp_path, monkeypatch):
    start(graph)
    graph.backup(tmp_path / "start.zip")
    run = FencedSession.run

    def jobs():
        graph.ingest(SECOND, EDGES)
        graph.infer("1h")

    for stop in itertools.count(1):
        graph.restore(tmp_path / "start.zip", replace=True)
        writes = itertools.count(1)

        def stopping(*arguments, stop=stop, writes=writes, **keywords):
            run(*arguments, **keywords)
            if next(writes) == stop:
                raise KeyboardInterrupt

        try:
            with monkeypatch.context() as patch:
                patch.setattr(FencedSession, "run", stopping)
                jobs()
            break
        except KeyboardInterrupt:
            jobs()
        assert_same(content(graph), undisturbed)
    assert stop > 15
