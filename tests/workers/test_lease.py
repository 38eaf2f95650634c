"""One writer at a time on Neo4j, whatever becomes of it."""

import sys
from contextlib import closing

import polars as pl
import pytest

from graphsvc.errors import BusyError, StoreError
from graphsvc.store import neo4j_lease, neo4j_store, open_store
from tests.workers.processes import Processes, until

ANN = pl.DataFrame({"id": ["ann"]})
HOLDER = """
import sys, time, graphsvc
with graphsvc.open(sys.argv[1]).store.writing():
    print("holding", flush=True)
    time.sleep(600)
"""


@pytest.fixture
def store(neo4j_url):
    with closing(open_store(neo4j_url)) as opened:
        yield opened


def test_a_killed_writer_does_not_block_the_next(store, tmp_path):
    with closing(Processes(tmp_path)) as processes:
        processes.start([sys.executable, "-c", HOLDER, store.location])
        until(lambda: "holding" in processes.log())
        with pytest.raises(BusyError), store.writing(wait=0):
            pass
    with store.writing(wait=neo4j_lease.LAPSE_SECONDS / 3) as writer:
        writer.add_nodes("User", ANN)
        assert writer.count("User") == 1


def test_a_silent_writer_is_replaced_and_then_writes_nothing(store, monkeypatch):
    with store.writing() as silent, store.joining(silent.lease) as its_worker:
        monkeypatch.setattr(neo4j_lease, "LAPSE_SECONDS", 0)
        with store.writing(wait=0) as successor:
            for writer in silent, its_worker:
                with pytest.raises(StoreError, match="lost its lease"):
                    writer.add_nodes("User", ANN)
            assert successor.count("User") == 0


def test_the_heartbeat_renews_the_lease(store, monkeypatch):
    monkeypatch.setattr(neo4j_lease, "RENEW_SECONDS", 0.05)
    renewed = "MATCH (lock:Meta {id: 'graphsvc.lock'}) RETURN lock.renewed"
    with store.writing(), store.reading() as reader:
        first = reader.query(renewed, {}).rows.item()
        until(lambda: reader.query(renewed, {}).rows.item() > first)


def test_workers_and_their_data_do_not_outlast_the_lease(store, monkeypatch):
    monkeypatch.setattr(neo4j_store, "SCRATCH_BYTES", 7)
    with store.writing() as writer, store.joining(writer.lease) as worker:
        worker.put_scratch("part", bytes(range(100)))
        assert writer.scratch("part") == bytes(range(100))
    with pytest.raises(StoreError, match="lost its lease"), store.joining(writer.lease):
        pass
    with store.writing() as later, pytest.raises(StoreError, match="is gone"):
        later.scratch("part")
