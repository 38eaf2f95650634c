"""Tokens, and the limits on a request."""

import http.client
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from click.testing import CliRunner

import graphsvc
from graphsvc.cli import main
from graphsvc.web import limits
from tests.web.serving import READ_TOKEN, TOKEN, Server
from tests.workers.processes import until

JSON = {"Content-Type": "application/json"}


def operations(server):
    for path, methods in server.get("/openapi.json")["paths"].items():
        yield from ((method.upper(), re.sub(r"\{\w+\}", "x", path)) for method in methods)


def status_of(server, method, path, token):
    headers = {"Authorization": token and f"Bearer {token}"}
    return server.session.request(method, server.url + path, headers=headers).status_code


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1], TOKEN + "x", "é"])
def test_only_health_answers_without_the_token(served, token):
    asked = [*operations(served), ("GET", "/openapi.json"), ("GET", "/"), ("GET", "/api/nothing")]
    assert [line for line in asked if status_of(served, *line, token) != 401] == [("GET", "/health")]


def test_a_token_in_the_url_does_not_count(served):
    assert status_of(served, "GET", f"/api/timeline?token={TOKEN}", None) == 401


def test_the_read_token_can_do_all_that_reads_and_nothing_else(served):
    reading = [("POST", "/api/query"), ("POST", "/api/classify")]
    for method, path in operations(served):
        refused = status_of(served, method, f"{path}?limit=0", READ_TOKEN) in (401, 403)
        assert refused == (method != "GET" and (method, path) not in reading), path
    assert (
        served.call("GET", "/api/status", headers={"Authorization": f"Bearer {READ_TOKEN}"})["access"]
        == "read"
    )


def test_listens_on_loopback_and_shows_no_token_that_it_was_given(served):
    sockets = psutil.Process(served.process.pid).net_connections()
    assert {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    served.query("RETURN 1")
    assert TOKEN not in served.output() and READ_TOKEN not in served.output()
    assert TOKEN not in str([helper.environ() for helper in served.helpers()])


def test_a_token_is_made_and_printed_if_none_is_set(tmp_path):
    with Server(tmp_path / "new", tmp_path, token="") as server:
        token = until(lambda: re.search(r"Token: (\S{32})\s", server.output()))[1]
        server.get("/api/timeline", 401)
        server.session.headers["Authorization"] = f"Bearer {token}"
        assert server.get("/api/timeline") == {"items": [], "next_offset": None}
        assert "infer" in server.get("/api/contagion", 404)["error"]
    assert server.process.returncode == 0 or psutil.WINDOWS


@pytest.mark.parametrize(
    ("options", "environment", "cause"),
    [
        ([], {"GRAPHSVC_TOKEN": "same", "GRAPHSVC_READ_TOKEN": "same"}, "must differ"),
        ([], {"GRAPHSVC_TOKEN": "two words"}, "without spaces"),
        (["--schedule", "sometimes"], {}, "sometimes"),
        ([], {}, "Cannot listen"),
    ],
)
def test_a_server_that_cannot_start_says_why(served, tmp_path, options, environment, cause):
    arguments = ["serve", "--db", str(tmp_path / "new"), "--port", str(served.port), *options]
    result = CliRunner().invoke(main, arguments, env=environment)
    assert result.exit_code == 1 and cause in result.output


@pytest.mark.parametrize(
    ("path", "token", "size", "status"),
    [
        ("/api/query", TOKEN, limits.BODY_BYTES + 1, 413),
        ("/api/posts", TOKEN, limits.BULK_BYTES + 1, 413),
        ("/api/files", TOKEN, 2 * limits.MIB + 1, 413),
        ("/api/files", "wrong", 1000, 401),
        ("/api/files", READ_TOKEN, 1000, 403),
    ],
)
def test_a_body_is_refused_before_any_of_it_is_sent(served, path, token, size, status):
    with closing(http.client.HTTPConnection("127.0.0.1", served.port, timeout=60)) as connection:
        headers = {"Authorization": f"Bearer {token}", "Content-Length": size, "Expect": "100-continue"}
        connection.request("POST", path, headers=headers)
        reply = connection.getresponse()
        assert reply.status == json.load(reply)["status"] == status


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_keeps_sending_still_reads_the_refusal(served, chunked):
    pieces = [b" " * limits.MIB] * 20
    with closing(http.client.HTTPConnection("127.0.0.1", served.port, timeout=60)) as connection:
        body = iter(pieces) if chunked else b"".join(pieces)
        connection.request("POST", "/api/query", body, {**JSON, "Authorization": f"Bearer {TOKEN}"})
        assert "at most 1 MiB" in json.load(connection.getresponse())["error"]


def test_a_malformed_request_gets_json_too(served):
    with socket.create_connection(("127.0.0.1", served.port), timeout=60) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nContent-Length: many\r\n\r\n")
        assert json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])["status"] == 400


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"cypher": "RETURN $a", "params": {"a": ' + "[" * 19 + "]" * 19 + "}}", "nested"),
        ("[" * 400_000 + "]" * 400_000, "nested"),
        ('{"cypher": ', "not JSON"),
        ('{"cypher": "\\ud800"}', "not JSON"),
        (b"\xff\xfe", "not JSON"),
        ("[]", "object"),
        ("{}", "cypher: Field required"),
    ],
    ids=range(7),
)
def test_bad_json_is_refused(served, body, cause):
    assert cause in served.call("POST", "/api/query", 400, data=body, headers=JSON)["error"]


def test_a_body_of_another_type_is_refused(served):
    assert "application/json" in served.call("POST", "/api/query", 415, data={"cypher": "RETURN 1"})["error"]


def test_a_client_cannot_name_a_folder_or_download_as_the_model(served, tmp_path):
    served.post("/api/classify", {"text": "hello", "text_model": str(tmp_path)}, 400)
    served.post("/api/jobs", {"kind": "infer", "params": {"text_model": str(tmp_path)}}, 400)
    served.post("/api/jobs", {"kind": "ingest", "params": {"files": [str(tmp_path)]}}, 400)


def test_slow_requests_past_the_limit_are_refused_and_quick_ones_still_answer(served):
    extra = 3
    url, asking = f"{served.url}/api/contagion?wait=60", limits.SLOW_REQUESTS + extra
    # The lock keeps the findings from being worked out.
    with ThreadPoolExecutor(asking) as pool, graphsvc.open(served.db) as graph, graph.store.writing():
        asked = [pool.submit(served.session.get, url) for _ in range(asking)]
        until(lambda: sum(reply.done() for reply in asked) >= extra)
        assert served.get("/health") and served.get("/api/users/user0003/emotions")["items"]
        (job,) = served.get("/api/jobs")["items"]
        served.post(f"/api/jobs/{job['id']}/cancel")
        statuses = sorted(reply.result().status_code for reply in asked)
    assert statuses == [409] * limits.SLOW_REQUESTS + [429] * extra
