"""Uploads, jobs and the schedule, in a server without a broker."""

import gzip
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

import graphsvc
from graphsvc.pipeline.job_book import ATTEMPTS, JobBook
from tests.conftest import unavailable
from tests.web.serving import Server
from tests.workers.processes import Cluster, until

CSV = "id,user,time,text\nn1,newcomer,2024-03-16,I am so happy\nn2,newcomer,never,Lost\n"
POST = {"id": 7, "user": "a/b", "time": "2024-03-16T10:00:00Z", "text": "Hm", "labels": ["fear", "anger"]}


def upload(server, content=CSV, name="posts.csv", **fields):
    return server.call("POST", "/api/files", 202, files={"file": (name, content)}, data=fields)


def stored_uploads(db):
    return [path for path in (db / "jobs" / "uploads").rglob("*") if path.is_file()]


def test_posts_are_uploaded_and_inferred_while_the_server_answers(served):
    served.get("/api/users/a/b/emotions", 404)
    days = len(served.get("/api/timeline")["items"])
    body = {"posts": [POST], "edges": [{"source": "a/b", "target": "user0001"}], "infer": True}
    with ThreadPoolExecutor(1) as pool:
        ingest = served.post("/api/posts", body, 202)
        inferred = pool.submit(lambda: served.job({"id": served.job(ingest)["result"]["next_job"]}))
        until(lambda: served.get("/api/users/user0003/emotions")["items"] and inferred.done())
    assert inferred.result()["status"] == "completed"
    (state,) = served.get("/api/users/a/b/emotions")["items"]
    assert (state["evidence"], state["fear"], state["anger_share"], state["joy"]) == ("label", 1, 1, 0)
    assert served.get("/api/users/a/b/neighbours")["items"][0]["user"] == "user0001"
    assert len(served.get("/api/timeline")["items"]) == days + 1
    assert served.get("/api/jobs", limit=1)["items"] == [inferred.result()]


def test_files_are_ingested_and_then_deleted(served):
    content = gzip.compress(CSV.replace("text", "Tweet").encode())
    job = served.job(upload(served, content, "../../данные.csv.gz", mapping='{"text": "Tweet"}'))
    assert (job["result"]["new"], sum(job["result"]["skipped"].values())) == (1, 1)
    until(lambda: not stored_uploads(served.db))
    served.call("DELETE", f"/api/jobs/{job['id']}", 204)
    served.get(f"/api/jobs/{job['id']}", 404)


def test_a_bad_upload_fails_with_the_cause(served):
    job = served.job(upload(served, strict="true"))
    assert job["status"] == "failed" and job["error"].startswith("posts.csv, line 3")
    served.post(f"/api/jobs/{job['id']}/retry", status=409)
    until(lambda: not stored_uploads(served.db))
    assert "posts.0.user" in served.post("/api/posts", {"posts": [{"id": 1}]}, 400)["error"]
    assert "soon" in served.post("/api/jobs", {"kind": "infer", "params": {"interval": "soon"}}, 400)["error"]


def test_findings_are_worked_out_once_and_again_after_a_run(served):
    assert served.get("/api/contagion", 202, wait=0)["kind"] == "contagion"
    first = until(
        lambda: "emotions" in (found := served.session.get(f"{served.url}/api/contagion").json()) and found
    )
    with graphsvc.open(served.db) as graph:
        expected = graph.contagion(details=False)["emotions"]
        assert [row["effect"] for row in first["emotions"]] == pytest.approx(
            [row["effect"] for row in expected]
        )
        assert served.get("/api/bursts")["computed"] == served.get("/api/communities")["computed"]
        assert served.get("/api/bursts")["computed"] == first["computed"]
        graph.infer()
    assert served.get("/api/contagion", wait=0) == {**first, "stale": True}
    until(lambda: not served.get("/api/contagion")["stale"])


def test_topics_are_found_by_a_job(served):
    job = served.job(served.post("/api/jobs", {"kind": "topics", "params": {"count": 3}}, 202))
    topics = served.get("/api/topics", emotion="anger")["items"]
    assert len(topics) == job["result"]["found"] > 1 and topics[0]["anger"] >= topics[1]["anger"]
    assert len(served.get(f"/api/topics/{topics[0]['id']}/posts", limit=2)["items"]) == 2


def test_running_and_queued_jobs_can_be_cancelled(served):
    before = served.get("/api/status")
    with graphsvc.open(served.db) as graph, graph.store.writing():  # so that no job can finish
        running = served.job(upload(served, CSV.replace("n1", "n3")), "running")
        queued = served.post("/api/jobs", {"kind": "infer"}, 202)
        until(lambda: served.get(f"/api/jobs/{running['id']}")["stage"] == "reading")
        served.call("DELETE", f"/api/jobs/{running['id']}", 409)
        assert served.post(f"/api/jobs/{queued['id']}/cancel")["status"] == "cancelled"
        served.post(f"/api/jobs/{running['id']}/cancel")
        assert served.job(running)["status"] == "cancelled"
    assert served.get("/api/status") == before
    until(lambda: not stored_uploads(served.db))


def test_an_acknowledged_upload_survives_kill_9(db, tmp_path):
    with graphsvc.open(db) as graph:
        with graph.store.writing(), Server(db, tmp_path) as server:  # the lock keeps the jobs from finishing
            jobs = [upload(server), server.post("/api/posts", {"posts": [POST]}, 202)]
            until(lambda: server.get(f"/api/jobs/{jobs[0]['id']}")["stage"] == "reading")
            (helper,) = server.helpers()
            server.process.kill()
            until(lambda: not _lives(helper))
        assert graph.status()["posts"] == 0
        with Server(db, tmp_path) as server:
            assert [server.job(job)["status"] for job in jobs] == ["completed"] * 2
        assert sorted(graph.query("MATCH (p:Post) RETURN p.id AS id")["id"]) == ["7", "n1"]


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_upload_whose_process_keeps_dying_fails_and_keeps_its_files(tmp_path):
    db = tmp_path / "graph"
    with graphsvc.open(db) as graph, Server(db, tmp_path) as server:
        with graph.store.writing():
            job = upload(server)
            for _ in range(ATTEMPTS):
                (helper,) = until(server.helpers)
                helper.kill()
                until(lambda: not _lives(helper))  # noqa: B023
            assert "killed" in server.job(job)["error"]
        assert [path.read_text(encoding="utf-8") for path in stored_uploads(db)] == [CSV]
        assert server.job(server.post(f"/api/jobs/{job['id']}/retry", status=202))["result"]["new"] == 1


def test_the_schedule_runs_only_when_something_is_new(copy, tmp_path):
    with Server(copy, tmp_path, "--schedule", "1s") as server:
        server.job(upload(server))
        until(lambda: server.get("/api/users/newcomer/emotions")["items"])
        until(lambda: server.get("/api/jobs")["items"][0]["status"] == "completed")
        assert [job["kind"] for job in server.get("/api/jobs")["items"]] == ["infer", "ingest"]
        assert server.get("/api/status")["up_to_date"]


def test_an_upload_that_breaks_off_leaves_nothing(tmp_path):
    class Broken:
        def read(self, size):
            raise OSError("No space left")

    book = JobBook(tmp_path / "jobs")
    with pytest.raises(OSError, match="No space"):
        book.add("ingest", {}, [("posts.csv", Broken())])
    assert not book.recent() and not stored_uploads(tmp_path)


def test_with_a_broker_the_workers_infer_and_the_server_ingests(neo4j_url, tmp_path):
    if not shutil.which("redis-server"):
        unavailable("`redis-server` is not on the PATH")
    with (
        closing(Cluster(tmp_path, neo4j_url)) as cluster,
        Server(neo4j_url, tmp_path, **cluster.settings) as server,
    ):
        ingest = server.job(upload(server, infer="true"))
        first = server.get(f"/api/jobs/{ingest['result']['next_job']}")
        assert first["status"] == "queued"  # there is no worker yet
        assert server.post(f"/api/jobs/{first['id']}/cancel")["status"] == "cancelled"
        cluster.worker()
        second = server.job(
            server.post("/api/jobs", {"kind": "infer", "params": {"text_model": "fast"}}, 202)
        )
        assert second["status"] == "completed" and server.get("/api/users/newcomer/emotions")["items"]
        assert [job["id"] for job in server.get("/api/jobs")["items"]] == [
            second["id"],
            first["id"],
            ingest["id"],
        ]
        cluster.kill(cluster.redis)
        assert "Redis" in server.post("/api/jobs", {"kind": "infer"}, 503)["error"]
        assert server.job(upload(server))["status"] == "completed"
