"""Install graphsvc in a new environment outside the checkout, and run demo, analyze and serve from it.

    python3 scripts/check_install.py
    python3 scripts/check_install.py --full --source git --versions lowest

Needs uv. --full also installs each extra by the command that graphsvc names for it, then cuts off the
network and runs a worker too. For that it needs Linux (unshare and ip), redis-server, Java and Maven.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from local_neo4j import LocalNeo4j, fetch_jars, free_port, listening

ROOT = Path(__file__).resolve().parents[1]
BIN = Path("venv", "Scripts" if os.name == "nt" else "bin")
PYTHON, GRAPHSVC = BIN / "python", BIN / "graphsvc"
PACKAGES = {"graphsvc": "graphsvc", "cypher": "graphsvc/cypher", "workers": "graphsvc/workers"}
# The packages of the `hub` extra are never missing, as tokenizers brings them.
EXTRAS = {"pages": "trafilatura", "papers": "spacy", "py2neo": "py2neo", "workers": "celery"}
VERSIONS = {
    "tested": dict.fromkeys(("UV_CONSTRAINT", "PIP_CONSTRAINT"), "constraints.txt"),
    "lowest": {"UV_RESOLUTION": "lowest-direct"},
    "newest": {},
}
SAMPLE = """from graphsvc.sample import generate
posts, edges = generate(users=30, days=8)
posts.write_csv("posts.csv"), edges.write_csv("edges.csv")"""
STATES = "MATCH (s:State) RETURN count(*) AS n"


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def run(*command: Any) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, encoding="utf-8").stdout


@contextmanager
def running(*command: Any, port: int | None = None) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while port and not listening(port) and process.poll() is None:
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def build_wheel() -> Path:
    run("uv", "build", "--quiet", "--out-dir", "dist", ROOT)
    [wheel] = Path("dist").glob("*.whl")
    wanted = {
        f"{installed}/{file.relative_to(ROOT / folder).as_posix()}"
        for folder, installed in PACKAGES.items()
        for file in (ROOT / folder).rglob("[!.]*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        missing = sorted(wanted - set(archive.namelist()))
    expect(not missing, " ".join(["the wheel holds every file of the packages", *missing]))
    return wheel


def install(options: argparse.Namespace) -> None:
    source = build_wheel() if options.source == "wheel" else f"git+{ROOT.as_uri()}"
    shutil.copy(ROOT / "constraints.txt", ".")
    os.environ.update(VERSIONS[options.versions])
    if options.pip:
        run(options.python, "-m", "venv", "venv")
        run(PYTHON, "-m", "pip", "install", source)
    else:
        run("uv", "venv", "--quiet", "--python", options.python, "venv")
        # Naming the dependencies makes them direct ones, whose lowest versions uv can then choose.
        direct = ["--requirements", ROOT / "pyproject.toml"] if options.versions == "lowest" else []
        run("uv", "pip", "install", "--quiet", "--python", "venv", source, *direct)


def install_extras() -> None:
    for extra, module in EXTRAS.items():
        code = f"from graphsvc.errors import import_extra; import_extra({module!r}, {extra!r})"
        use = [str(PYTHON), "-c", code]
        message = subprocess.run(use, capture_output=True, encoding="utf-8").stderr
        command = message.strip().rpartition("\n")[2].partition("Install it with: ")[2]
        subprocess.run(command, shell=True, capture_output=True)
        expect(command and not subprocess.run(use).returncode, f"{extra} is installed by: {command}")


def check_commands() -> None:
    run(GRAPHSVC, "demo")
    expect(Path("graphsvc-demo", "report.html").is_file(), "demo writes its report")
    run(PYTHON, "-c", SAMPLE)
    run(GRAPHSVC, "analyze", "posts.csv", "edges.csv")
    states = json.loads(run(GRAPHSVC, "query", STATES, "--json"))
    expect(states[0]["n"], "analyze infers States")

    port, token = free_port(), secrets.token_hex(12)
    os.environ["GRAPHSVC_TOKEN"] = token

    def fetch(path: str, body: Any = None) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
            return reply.read()

    with running(GRAPHSVC, "serve", "--port", str(port), port=port):
        expect(b"importmap" in fetch("/") and fetch("/plotly.min.js"), "serve has the dashboard")
        expect(json.loads(fetch("/openapi.json"))["paths"], "serve describes its API")
        expect(json.loads(fetch("/api/query", {"cypher": STATES}))["rows"] == states, "serve answers a query")


def check_worker() -> None:
    neo4j, port = LocalNeo4j(Path("neo4j"), free_port(), secrets.token_hex(12), memory="1g"), free_port()
    os.environ.update(
        GRAPHSVC_DB=neo4j.url, GRAPHSVC_BROKER=f"redis://127.0.0.1:{port}/0", NEO4J_PASSWORD=neo4j.password
    )
    os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1"  # starts sooner
    try:
        neo4j.start()
        run(GRAPHSVC, "ingest", "posts.csv", "edges.csv")
        with (
            running("redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", port=port),
            running(GRAPHSVC, "worker", "--concurrency", "1"),
        ):
            run("timeout", "300", GRAPHSVC, "submit", "infer")
        expect(json.loads(run(GRAPHSVC, "query", STATES, "--json"))[0]["n"], "a worker infers States")
    finally:
        neo4j.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", default=sys.executable, help="a name on the PATH, or a full path")
    parser.add_argument("--source", choices=["wheel", "git"], default="wheel", help="git takes HEAD")
    parser.add_argument("--versions", choices=list(VERSIONS), default="tested", help="of the dependencies")
    parser.add_argument("--pip", action="store_true", help="install with pip instead of uv")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--in-namespace", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.pip and options.versions == "lowest":
        parser.error("pip cannot choose the lowest versions")
    if options.in_namespace:
        run("ip", "link", "set", "lo", "up")
        check_commands()
        return check_worker()

    for name in [name for name in os.environ if name.startswith(("GRAPHSVC_", "NEO4J_", "PYTHONPATH"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        install(options)
        if not options.full:
            return check_commands()
        install_extras()
        fetch_jars()
        script = ROOT / "scripts" / "check_install.py"
        offline = ["unshare", "--net", "--map-root-user", sys.executable, str(script), "--in-namespace"]
        sys.exit(subprocess.run(offline).returncode)


if __name__ == "__main__":
    main()
