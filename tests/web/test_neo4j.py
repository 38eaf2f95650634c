"""What the server does differently on Neo4j, which may be down, and does not tell of changes."""

import socket
from contextlib import closing

import neo4j

from graphsvc.pipeline import topics
from graphsvc.store import open_store
from graphsvc.web.access import Tokens
from graphsvc.web.app import create_app
from graphsvc.web.job_queue import JobQueue
from graphsvc.web.limits import Limits
from graphsvc.web.service import Service

ROUTES = ["runs", "runs/x", "topics", "items", "pages", "contagion", "status", "users/a/emotions"]


def test_every_route_answers_503_without_retrying(neo4j_url, caplog):
    with (
        closing(open_store(neo4j_url)) as store,
        closing(Service(store, JobQueue(store), Limits())) as service,
        socket.socket() as deaf,
    ):
        client = create_app(service, Tokens("token")).test_client()
        client.environ_base["HTTP_AUTHORIZATION"] = "Bearer token"
        assert client.get("/api/runs").status_code == 200
        deaf.bind(("127.0.0.1", 0))
        store.close()
        store._driver = neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{deaf.getsockname()[1]}")
        replies = [client.get(f"/api/{route}") for route in ROUTES]
        replies.append(client.post("/api/items", json={"items": [{"title": "A", "emotions": "joy"}]}))
    assert {(reply.status_code, reply.headers["Retry-After"]) for reply in replies} == {(503, "5")}
    assert "will be retried" not in caplog.text


def test_new_topics_are_not_hidden_by_the_cache(neo4j_url):
    with (
        closing(open_store(neo4j_url)) as store,
        closing(Service(store, JobQueue(store), Limits())) as service,
    ):
        for seed in (1, 2):
            with store.writing() as writer:
                writer.put_note(topics.NOTE, {"settings": {"seed": seed}})
            assert service.cached("summary", lambda: seed) == seed  # noqa: B023
