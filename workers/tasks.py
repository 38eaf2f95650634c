"""The Celery app that `graphsvc worker` runs. The main process forks, so it must not compute."""

import os
from contextlib import suppress
from functools import cache
from typing import Any

from celery import bootsteps
from redis import RedisError

from graphsvc.pipeline.pieces import Piece, Plan
from graphsvc.store.neo4j_store import Neo4jStore

from . import runner, stages
from .client import REPORT_SECONDS, Board

# How long a task waits for a Redis that is restarting.
PATIENCE_SECONDS = 60

_where = os.environ["GRAPHSVC_BROKER"], os.environ["GRAPHSVC_QUEUE"]
main_board = Board(*_where)
app = main_board.app


@cache
def _connections() -> tuple[Board, Neo4jStore]:
    return Board(*_where, PATIENCE_SECONDS), Neo4jStore(os.environ["GRAPHSVC_DB"])


@app.task(name="graphsvc.tick")
def tick(kind: str) -> None:
    runner.tick(*_connections(), kind)


@app.task(name="graphsvc.run_jobs")
def run_jobs() -> None:
    runner.run_jobs(*_connections())


@app.task(name="graphsvc.piece")
def piece(stage: str, number: int, plan: dict[str, Any], work: Piece) -> None:
    board, store = _connections()
    if board.redis.exists(stage):
        stages.attempt(board, store, stage, number, Plan(**plan), work)


class Watch(bootsteps.StartStopStep):
    """Reports that this worker lives, and has jobs taken up whose leader died or whose message was lost."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, consumer: Any) -> None:
        self.look()
        self.timer = consumer.timer.call_repeatedly(REPORT_SECONDS, self.look)

    def stop(self, consumer: Any) -> None:
        with suppress(AttributeError):  # it may never have started
            self.timer.cancel()

    shutdown = stop

    @staticmethod
    def look() -> None:
        redis, key = main_board.redis, main_board.key
        main_board.report_alive("worker")
        with suppress(RedisError):
            unled = redis.zcard(key("open")) and not redis.exists(key("leader"))
            if unled and redis.set(key("called"), 1, nx=True, ex=REPORT_SECONDS - 1):
                main_board.send("run_jobs")


app.steps["consumer"].add(Watch)
