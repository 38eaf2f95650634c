"""docker-compose.yml, as Compose reads it, and its commands and settings run as plain processes.

No container runs. Host names and ports become loopback ones, and Neo4j comes from scripts/local_neo4j.py.
"""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest

from graphsvc.plain import jsonable
from scripts import local_neo4j
from tests.conftest import free_port, unavailable
from tests.workers.networks import network
from tests.workers.processes import Processes, until

ROOT = Path(__file__).parents[2]
SECRETS = {name: secrets.token_hex(12) for name in ("NEO4J_PASSWORD", "REDIS_PASSWORD", "GRAPHSVC_TOKEN")}


def compose_config(**variables):
    for command in ["docker", "compose"], ["docker-compose"]:
        if (
            shutil.which(command[0])
            and not subprocess.run([*command, "version"], capture_output=True).returncode
        ):
            arguments = ["--env-file", ".env.example", "config", "--format", "json"]
            return subprocess.run(
                [*command, *arguments], cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
            )
    unavailable("neither `docker compose` nor `docker-compose` is on the PATH")


def services_of(**variables):
    done = compose_config(**SECRETS, **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace("$$", "$"))["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = compose_config(**{name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode and missing in done.stderr


def test_every_service_is_checked_unprivileged_and_on_loopback():
    services = services_of()
    assert set(services) == {"neo4j", "redis", "api", "worker", "beat"}
    image_user = re.findall(r"^USER (\S+)$", (ROOT / "Dockerfile").read_text(encoding="utf-8"), re.M)[-1]
    for name, service in services.items():
        assert service["healthcheck"]["test"]
        assert (image_user if "build" in service else service["user"]) not in ("root", "0")
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert bool(service.get("volumes")) == (name in ("neo4j", "redis", "api"))
        assert not any(secret in str(service.get("command")) for secret in SECRETS.values())
    assert "deploy" not in services["beat"]


def start_neo4j(service, home, port, monkeypatch):
    """The image turns NEO4J_a_b__c into the setting a.b_c. An unknown setting stops the server."""
    variables = dict(service["environment"])
    password = variables.pop("NEO4J_AUTH").removeprefix("neo4j/")
    lines = [f"{name[6:].replace('_', '.').replace('..', '_')}={value}" for name, value in variables.items()]
    monkeypatch.setattr(
        local_neo4j, "CONFIG", "\n".join([*lines, "server.bolt.listen_address=127.0.0.1:{port}"])
    )
    monkeypatch.setenv("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
    server = local_neo4j.LocalNeo4j(home, port, password, "512m")
    server.start()
    return server


def test_the_stack_infers_uploaded_posts_on_its_schedule(tmp_path, monkeypatch, request):
    if tool := local_neo4j.missing_tool() or (not shutil.which("redis-server") and "redis-server"):
        unavailable(f"`{tool}` is not on the PATH")
    bolt, redis, http = free_port(), free_port(), free_port()
    moved = {
        "neo4j:7687": f"127.0.0.1:{bolt}",
        "redis:6379": f"127.0.0.1:{redis}",
        "--port 6379": f"--port {redis} --bind 127.0.0.1",
        "-p 6379": f"-p {redis}",
        '"0.0.0.0"': '"127.0.0.1"',
        '"8000"': f'"{http}"',
        ":8000/": f":{http}/",
    }
    text = json.dumps(
        services_of(GRAPHSVC_SCHEDULE="1s", GRAPHSVC_CONTAGION_SCHEDULE="2s", NEO4J_MEMORY="256m")
    )
    services = json.loads(re.sub("|".join(map(re.escape, moved)), lambda found: moved[found[0]], text))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    request.addfinalizer(start_neo4j(services.pop("neo4j"), tmp_path / "neo4j", bolt, monkeypatch).stop)

    def is_healthy(name):
        assert all(process.poll() is None for process in stack.started), stack.log()
        form, *test = services[name]["healthcheck"]["test"]
        environment = os.environ | services[name]["environment"]
        return not subprocess.run(
            test, shell=form == "CMD-SHELL", env=environment, capture_output=True
        ).returncode

    def call(path, body=None):
        headers = {"Authorization": f"Bearer {SECRETS['GRAPHSVC_TOKEN']}", "Content-Type": "application/json"}
        data = body and json.dumps(jsonable(body)).encode()
        with urllib.request.urlopen(
            urllib.request.Request(f"http://127.0.0.1:{http}{path}", data, headers)
        ) as reply:
            return json.load(reply)

    def done(kind):
        found = [job for job in call("/api/jobs")["items"] if job["kind"] == kind]
        assert not any(job["status"] == "failed" for job in found), found
        return [job["result"] for job in found if job["status"] == "completed"]

    with closing(Processes(tmp_path)) as stack:
        for names in ["redis"], ["api", "worker", "beat"]:
            assert not is_healthy(names[-1])
            for service in (services[name] for name in names):
                for _ in range(service.get("deploy", {}).get("replicas", 1)):
                    stack.start(service["command"], **service["environment"])
            for name in names:
                until(lambda name=name: is_healthy(name))

        posts, edges = network(30, 8)
        call("/api/posts", {"posts": posts[:-5], "edges": edges})
        until(lambda: done("infer"))
        call("/api/posts", {"posts": posts[-5:]})
        until(lambda: len(done("infer")) == 2 and done("contagion"))
        second, first = (result["counts"] for result in done("infer"))
        assert (first["incremental"], first["new"]) == (False, posts.height - 5) and first["parts"] > 1
        assert (second["incremental"], second["new"]) == (True, 5)
        assert call("/api/users/user0001/emotions")["items"]
        assert not any(secret in stack.log() for secret in SECRETS.values())
