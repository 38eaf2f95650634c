"""The API while Neo4j is down."""

import socket
from contextlib import closing

import neo4j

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
