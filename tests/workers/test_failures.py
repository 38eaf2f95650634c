"""Runs on real workers, Redis and Neo4j, each of which fails in the middle of a task."""

import os
import shutil
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import neo4j
import pytest
from graphsvc.workers import runner, stages
from graphsvc.workers.client import Jobs

import graphsvc
from graphsvc.errors import GraphsvcError, NotFoundError
from graphsvc.pipeline.job_record import OPEN
from graphsvc.pipeline.pieces import Plan
from tests.conftest import unavailable
from tests.workers.networks import differences, network, snapshot
from tests.workers.processes import Cluster, until

FAST = {"text_model": "fast"}
POSTS, EDGES = network(60, 12, labelled=0.2)  # two shards


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    with graphsvc.open(tmp_path_factory.mktemp("single")) as graph:
        graph.ingest(POSTS, EDGES)
        graph.infer(**FAST)
        return snapshot(graph.store)


@pytest.fixture
def graph(request, monkeypatch):
    if "neo4j_server" in request.fixturenames:
        monkeypatch.delenv("TEST_NEO4J_URL", raising=False)
    with graphsvc.open(request.getfixturevalue("neo4j_url")) as opened:
        opened.ingest(POSTS, EDGES)
        yield opened


@pytest.fixture
def cluster(graph, tmp_path):
    if not shutil.which("redis-server"):
        unavailable("`redis-server` is not on the PATH")
    with closing(Cluster(tmp_path, graph.store.location)) as started:
        yield started
        print(started.log())


@pytest.fixture
def jobs(cluster, graph):
    with closing(Jobs(cluster.broker, graph.store)) as client:
        yield client


@contextmanager
def stalled(graph):
    """Locks the posts, so that tasks stop as they score them. Gives a function that awaits so many stops."""
    login = "neo4j", os.environ["NEO4J_PASSWORD"]
    with neo4j.GraphDatabase.driver(graph.store.location, auth=login) as driver, driver.session() as session:
        holder = session.begin_transaction()
        holder.run("MATCH (p:Post) SET p.held = true").consume()
        blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"
        yield lambda count: until(lambda: len(driver.execute_query(blocked).records) >= count)
        with suppress(neo4j.exceptions.DriverError, neo4j.exceptions.Neo4jError):
            holder.close()


def ended(jobs, job):
    def look():
        with suppress(NotFoundError):  # until its leader writes it again
            found = jobs.get(job.id)
            return found.status not in OPEN and found

    return until(look)


def assert_completed(jobs, job, graph, expected):
    job = ended(jobs, job)
    assert (job.status, job.error) == ("completed", None)
    error = differences(snapshot(graph.store), expected)
    assert error.mean() < 1e-4 and error.max() < 0.01
    assert graph.status()["up_to_date"]
    return job


def hasten_lapses(jobs):
    """A dead process's claims end in three seconds rather than twelve. The living renew theirs."""
    for key in [jobs.key("leader"), *jobs.redis.keys("*:claim")]:
        jobs.redis.expire(key, 3, xx=True)


def runs(graph):
    return graph.query("MATCH (r:Run) RETURN r.status, r.error ORDER BY r.started").rows()


def test_a_worker_is_killed_in_a_piece(graph, cluster, jobs, expected):
    with stalled(graph) as await_stalls:
        job = jobs.submit("infer", FAST)
        cluster.worker()
        await_stalls(1)
        helper = cluster.worker()
        await_stalls(2)
        cluster.kill(helper)
        hasten_lapses(jobs)
    assert assert_completed(jobs, job, graph, expected).attempts == 1


def test_the_leader_is_killed(graph, cluster, jobs, expected):
    with stalled(graph) as await_stalls:
        job = jobs.submit("infer", FAST)
        leader = cluster.worker()
        await_stalls(1)
        cluster.kill(leader)
        hasten_lapses(jobs)
    cluster.worker()
    assert assert_completed(jobs, job, graph, expected).attempts == 2
    (dead, cause), (second, _) = runs(graph)
    assert (dead, second) == ("failed", "completed") and "process ended" in cause


def test_every_task_is_delivered_twice(graph, cluster, jobs, expected):
    with stalled(graph) as await_stalls:
        job = jobs.submit("infer", FAST)
        messages = jobs.redis.lrange(jobs.queue, 0, -1)
        cluster.worker()
        await_stalls(1)
        messages += jobs.redis.lrange(jobs.queue, 0, -1)
        assert len(messages) > 2 and max(map(len, messages)) < 3000  # ids, and no posts
        jobs.redis.rpush(jobs.queue, *messages)
        cluster.worker(concurrency=2)
        await_stalls(2)
    assert_completed(jobs, job, graph, expected)
    assert runs(graph) == [("completed", None)]


def test_workers_match_one_process_under_other_methods(graph, cluster, jobs, tmp_path):
    cluster.worker(concurrency=2)
    with graphsvc.open(tmp_path / "single") as single:
        single.ingest(POSTS, EDGES)
        for settings in FAST | {"per_user": True, "interval": "4d"}, {"method": "cdrn-norm-cos"}:
            job = jobs.submit("infer", settings)
            single.infer(**settings)
            counts = assert_completed(jobs, job, graph, snapshot(single.store)).result["counts"]
            assert counts["parts"] > 2 and counts["rounds"] > 1


def test_redis_restarts_with_nothing_kept(graph, cluster, jobs, expected):
    with stalled(graph) as await_stalls:
        job = jobs.submit("infer", FAST)
        cluster.worker()
        await_stalls(1)
        cluster.kill(cluster.redis)
        with pytest.raises(GraphsvcError, match="Redis at"):
            jobs.get(job.id)
    until(lambda: graph.status()["scored"])
    cluster.start_redis()
    assert_completed(jobs, job, graph, expected)
    assert ended(jobs, jobs.submit("infer", {"incremental": True})).result == {"skipped": "nothing new"}


def test_neo4j_restarts(neo4j_server, graph, cluster, jobs, expected):
    with stalled(graph) as await_stalls:
        job = jobs.submit("infer", FAST)
        cluster.worker()
        await_stalls(1)
        neo4j_server.process.kill()
        neo4j_server.stop()
    neo4j_server.start()
    assert_completed(jobs, job, graph, expected)


def test_jobs_wait_for_another_writer_and_can_be_cancelled(graph, cluster, jobs):
    with stalled(graph) as await_stalls:
        with graph.store.writing():
            running, queued, bad = (
                jobs.submit("infer", given) for given in (FAST, FAST, {"interval": "soon"})
            )
            cluster.worker()
            until(lambda: jobs.get(running.id).stage == "waiting for another writer")
        await_stalls(1)
        assert [jobs.cancel(job.id).status for job in (queued, running)] == ["cancelled", "running"]
    assert "--interval 'soon'" in ended(jobs, bad).error
    assert [job.status for job in jobs.recent()] == ["failed", "cancelled", "cancelled"]
    assert runs(graph) == [("failed", "The job was cancelled.")]
    assert graph.status()["states"] == 0


def test_retries_are_capped(graph, jobs):
    with graph.store.writing() as writer, pytest.raises(GraphsvcError, match="3 times: There is no run 'x'"):
        stages.share(jobs, graph.store, Plan(writer.lease, "x", []), [("number_users",)], lambda done: None)
    job = jobs.submit("infer", FAST)
    jobs.save(replace(job, status="running", attempts=3))
    runner.run_jobs(jobs, graph.store)
    assert jobs.get(job.id).status == "failed" and "worker died" in jobs.get(job.id).error
    assert not runs(graph)


def test_a_tick_starts_only_what_is_due(graph, jobs):
    for kind in "contagion", "infer", "infer":
        runner.tick(jobs, graph.store, kind)
    assert [(job.kind, job.params) for job in jobs.waiting()] == [("infer", {"incremental": True})]
    jobs.cancel(jobs.waiting()[0].id)
    graph.infer(**FAST)
    for kind in "contagion", "infer":
        runner.tick(jobs, graph.store, kind)
    assert [job.kind for job in jobs.waiting()] == ["contagion"]
