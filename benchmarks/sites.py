"""A graph to time, with its servers. They are the benchmark's own, and start when they are first used."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import neo4j
from graphsvc.workers.client import Jobs

import graphsvc
from benchmarks.inputs import Inputs
from benchmarks.measuring import Finished, run
from graphsvc.graph import Graph
from graphsvc.pipeline.job_record import OPEN
from scripts.local_neo4j import LocalNeo4j
from tests.conftest import free_port
from tests.web.serving import Server
from tests.workers.processes import GRAPHSVC, Cluster, until

# What the graph holds. ALTERED has States of other settings, and UNKNOWN is what a job that was cut off left.
EMPTY, INGESTED, INFERRED, ALTERED, UNKNOWN = "empty", "ingested", "inferred", "altered", "unknown"
# From this size on, each load gets a new Neo4j, so that none gains from a warmer one.
LARGE = 100_000


def forget_settings() -> None:
    """A benchmark must never reach the graph or broker that the shell points to."""
    for name in list(os.environ):
        if name.startswith(("GRAPHSVC_", "NEO4J_", "CELERY_")):
            del os.environ[name]


@contextmanager
def neo4j_server(home: Path, posts: int) -> Iterator[str]:
    """Gives the URL, and puts the login in the environment."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (kept := home / "password").exists():
        kept.write_text(secrets.token_hex(12), encoding="utf-8")
    os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=kept.read_text(encoding="utf-8"))
    gigabytes = min(2 + posts // 500_000, 8)  # of heap, and again of page cache
    server = LocalNeo4j(home, free_port(), os.environ["NEO4J_PASSWORD"], f"{gigabytes}g")
    try:
        server.start()
        yield server.url
    finally:
        server.stop()


class Site:
    """`folder` may hold the graph of an earlier run."""

    def __init__(self, folder: Path, store: str, inputs: Inputs) -> None:
        self.folder, self.store, self.inputs = folder, store, inputs
        self.home, self.out = folder / "graph", folder / "out"
        self.out.mkdir(parents=True, exist_ok=True)
        self._server, self._clients = ExitStack(), ExitStack()
        self.chosen: Any = None  # what a feature's preparation hands to the feature

    @cached_property
    def db(self) -> str:
        if self.store == "embedded":
            return str(self.home)
        return self._started("db", neo4j_server(self.home, self.inputs.size), self._server)

    @cached_property
    def graph(self) -> Graph:
        return self._started("graph", graphsvc.open(self.db))

    @cached_property
    def driver(self) -> neo4j.Driver:
        url, login = self.db, ("neo4j", os.environ["NEO4J_PASSWORD"])
        return self._started(
            "driver", neo4j.GraphDatabase.driver(url, auth=login, notifications_min_severity="OFF")
        )

    @cached_property
    def http(self) -> Server:
        return self._started("http", Server(self.db, self.out))

    @cached_property
    def cluster(self) -> Cluster:
        """Redis, without a worker."""
        return self._started("cluster", closing(Cluster(self.out, self.db)))

    @cached_property
    def board(self) -> Jobs:
        return self._started("board", closing(Jobs(self.cluster.broker, self.graph.store)))

    def start(self, interface: str) -> None:
        """So that no feature pays for starting a server."""
        getattr(self, {"python": "graph", "http": "http"}.get(interface, "db"))
        if interface == "workers" and not self.board.workers():
            self.cluster.graphsvc("worker")
            until(self.board.workers)

    def _started(self, name: str, context: Any, stack: ExitStack | None = None) -> Any:
        stack = stack or self._clients
        started = stack.enter_context(context)
        stack.callback(vars(self).pop, name)
        return started

    def disconnect(self) -> None:
        """Stop everything but Neo4j."""
        self._clients.close()
        shutil.rmtree(self.out)
        self.out.mkdir()

    def close(self) -> None:
        self.disconnect()
        self._server.close()

    def cli(self, *arguments: object) -> Finished:
        os.environ["GRAPHSVC_DB"] = self.db
        return run(*GRAPHSVC, *arguments)

    def on_server(self, job: dict[str, Any]) -> None:
        """Wait for a job of `serve`, asking less often the longer it takes."""
        start = time.monotonic()
        while job["status"] in OPEN:
            time.sleep(min(0.5, 0.02 + (time.monotonic() - start) / 50))
            job = self.http.get(f"/api/jobs/{job['id']}")
        assert job["status"] == "completed", job["error"]

    def on_workers(self, kind: str, params: dict[str, Any]) -> None:
        job = self.board.wait(self.board.submit(kind, params).id)
        assert job.status == "completed", job.error

    @property
    def stage(self) -> str:
        file = self.folder / "stage"
        return file.read_text(encoding="utf-8") if file.exists() else UNKNOWN

    @stage.setter
    def stage(self, stage: str) -> None:
        (self.folder / "stage").write_text(stage, encoding="utf-8")

    def reach(self, wanted: str) -> None:
        """Bring the graph to EMPTY, INGESTED or INFERRED, with as little work as that takes."""
        while (stage := self.stage) != wanted:
            self.stage = UNKNOWN
            if stage == EMPTY:
                self.cli("ingest", *self.inputs.files)
                self.stage = INGESTED
            elif stage in (INGESTED, ALTERED) and wanted == INFERRED:
                self.cli("infer", "--text-model", "fast", "--method", "factor-graph")
                self.stage = INFERRED
            else:
                self._erase()
                self.stage = EMPTY

    def _erase(self) -> None:
        if self.store == "neo4j" and self.inputs.size < LARGE:
            self.driver.execute_query("MATCH (n) DETACH DELETE n")
            self.disconnect()
        else:
            self.close()
            shutil.rmtree(self.home, ignore_errors=True)
        # Neo4j's constraints and indexes, which the bare load and the glued job get for nothing too.
        if self.store == "neo4j":
            with self.graph.store.writing():
                pass
