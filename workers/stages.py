"""Shares the pieces of one stage of a run among the workers.

The leader sends a task for each piece, and then does any piece that nobody has claimed. So a run needs no
spare process, and survives lost messages and dead workers.
"""

import json
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from redis import RedisError

from graphsvc.errors import GraphsvcError, StoreError
from graphsvc.pipeline.pieces import Piece, Plan, do_piece
from graphsvc.store.neo4j_store import Neo4jStore

from .claims import claim
from .client import Board

ATTEMPTS = 3
POLL_SECONDS = 0.02
KEEP_SECONDS = 86_400

log = logging.getLogger(__name__)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, GraphsvcError) else f"{type(error).__name__}: {error}"


def share(
    board: Board, store: Neo4jStore, plan: Plan, pieces: list[Piece], report: Callable[[int], None]
) -> list[Any]:
    if not pieces:
        return []
    stage = board.key("stage", secrets.token_hex(8))
    results: dict[int, Any] = {}
    try:
        with claim(board.redis, stage):
            board.send("piece", *((stage, n, vars(plan), piece) for n, piece in enumerate(pieces)))
            while len(results) < len(pieces):
                for number in [n for n in range(len(pieces)) if n not in results]:
                    if outcome := attempt(board, store, stage, number, plan, pieces[number]):
                        results[number] = _result(outcome, pieces[number])
                    report(len(results))
                time.sleep(POLL_SECONDS)
    finally:
        with suppress(RedisError):
            board.redis.delete(*(f"{stage}:{number}" for number in range(len(pieces))))
    return [results[number] for number in range(len(pieces))]


def attempt(
    board: Board, store: Neo4jStore, stage: str, number: int, plan: Plan, piece: Piece
) -> dict[str, str] | None:
    """Do a piece unless it is claimed or settled. Returns its record once it is settled."""
    redis, key = board.redis, f"{stage}:{number}"
    with claim(redis, f"{key}:claim") as mine:
        if not mine:
            return None
        record: dict[str, str] = redis.hgetall(key)
        attempts = int(record.get("attempts", 0))
        if "result" in record or attempts >= ATTEMPTS:
            return record
        # Noted first, in case this process does not live to say otherwise.
        record = {"attempts": str(attempts + 1), "error": "its worker died, perhaps for lack of memory"}
        redis.pipeline().hset(key, mapping=record).expire(key, KEEP_SECONDS).execute()
        try:
            record["result"] = json.dumps(do_piece(store, plan, piece))
        except Exception as error:
            log.warning("Piece %s failed: %s", piece[0], error, exc_info=not isinstance(error, GraphsvcError))
            record |= {"error": describe(error), "store": "1" if isinstance(error, StoreError) else ""}
        redis.pipeline().hset(key, mapping=record).expire(key, KEEP_SECONDS).execute()
        return record if "result" in record else None


def _result(record: dict[str, str], piece: Piece) -> Any:
    if "result" not in record:
        kind = StoreError if record.get("store") else GraphsvcError
        raise kind(f"A piece of the run ({piece[0]}) failed {ATTEMPTS} times: {record['error']}")
    return json.loads(record["result"])
