"""How fast `graphsvc serve` gives a user's emotions: alone, to eight clients, and beside a run.

    python benchmarks/api.py --db FOLDER     # an analysed embedded graph; a copy of it is served
    python benchmarks/api.py --users 2000    # or a generated one, with 48 posts a user

Run `graphsvc infer` on the folder first, or the run may have every post to score again.
Each request is for a random user, and this route keeps no cache.
"""

import argparse
import http.client
import json
import os
import random
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import ladybug
import numpy as np
import psutil

import graphsvc
from graphsvc.pipeline.queries import named_queries
from graphsvc.sample import generate
from graphsvc.store.embedded_folder import Folder
from graphsvc.store.embedded_session import open_database
from graphsvc.store.statements import statement

TOKEN = secrets.token_hex(16)
CLIENTS = 8
EMPTY_SERVER = """
import flask, waitress
app = flask.Flask("empty")
app.add_url_rule("/", "empty", lambda: {})
server = waitress.create_server(app, host="127.0.0.1", port=0)
print(f"http://127.0.0.1:{server.effective_port}/", flush=True)
server.run()
"""


class Client(http.client.HTTPConnection):
    def ask(self, path: str, body: Any = None) -> tuple[int, bytes]:
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        self.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        reply = self.getresponse()
        return reply.status, reply.read()

    def emotions(self, user: str) -> bool:
        status, body = self.ask(f"/api/users/{quote(user, safe='')}/emotions")
        return status == 200 and b'"anger_share"' in body


@contextmanager
def started(*arguments: str) -> Iterator[tuple[psutil.Process, Callable[[], Client]]]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GRAPHSVC_")}
    command, environment["GRAPHSVC_TOKEN"] = [sys.executable, *arguments], TOKEN
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = int(process.stdout.readline().rpartition(":")[2].strip("/\n"))
            yield psutil.Process(process.pid), lambda: Client("127.0.0.1", port)
        finally:
            process.terminate()


def alone(ask: Callable[[str], Any], users: list[str], process: psutil.Process) -> tuple[float, float]:
    """Median milliseconds of one request at a time, and the mean CPU milliseconds of `process`."""
    for user in users:  # so that no side pays for reading the file
        ask(user)
    seconds, used = [], sum(process.cpu_times()[:2])
    for user in users:
        start = time.perf_counter()
        ask(user)
        seconds.append(time.perf_counter() - start)
    return 1000 * float(np.median(seconds)), 1000 * (sum(process.cpu_times()[:2]) - used) / len(users)


def crowd(connect: Callable[[], Client], users: list[str], wait: Callable[[], Any], pause: float = 0) -> str:
    """Each client sends its next request `pause` seconds after the last reply, until `wait` returns."""
    seconds: list[float] = []
    going = True

    def client(seed: int) -> int:
        choose, errors = random.Random(seed).choice, 0
        with closing(connect()) as connection:
            while going:
                start = time.perf_counter()
                errors += not connection.emotions(choose(users))
                seconds.append(time.perf_counter() - start)
                time.sleep(pause)
        return errors

    with ThreadPoolExecutor(CLIENTS) as pool:
        start, errors = time.perf_counter(), pool.map(client, range(CLIENTS))
        try:
            wait()
        finally:
            going = False
    p50, p95, p99 = 1000 * np.percentile(seconds, [50, 95, 99])
    rate = len(seconds) / (time.perf_counter() - start)
    return (
        f"median {p50:.1f} ms, p95 {p95:.1f} ms, p99 {p99:.1f} ms, {rate:,.0f} a second, "
        f"{sum(errors)} errors in {len(seconds):,}"
    )


def bare_query(folder: Path, cypher: str, **params: Any) -> Callable[[str], Any]:
    """On LadybugDB itself, with one connection and its plan kept."""
    files = Folder(folder)
    connection: Any = ladybug.Connection(open_database(files.file(files.published()[1]), read_only=True))
    return lambda user: connection.execute(cypher, {**params, "user": user}).get_all()


def run_job(client: Client, most_seconds: float) -> None:
    start = time.monotonic()
    job = json.loads(client.ask("/api/jobs", {"kind": "infer"})[1])
    while job["status"] in ("queued", "running") and time.monotonic() < start + most_seconds:
        time.sleep(0.5)
        job = json.loads(client.ask(f"/api/jobs/{job['id']}")[1])
    detail = job["error"] or job["stage"] or ""
    print(f"The run: {job['status']} after {time.monotonic() - start:.0f} s. {detail}")


def measure(folder: Path, requests: int, seconds: float, run_seconds: float) -> None:
    with graphsvc.open(folder) as graph:
        users = graph.query("MATCH (s:State) RETURN DISTINCT s.user AS user ORDER BY user")["user"].to_list()
        print("{posts:,} posts, {states:,} states".format(**graph.status()))
    chosen = random.Random(0).choices(users, k=requests)
    named, period = (
        named_queries()["user_timeline"].cypher,
        {"since": datetime(1900, 1, 1), "until": datetime(9999, 1, 1)},
    )
    queries = {
        "bare user_timeline": bare_query(folder, named, **period),
        "the same, unsorted and unfiltered": bare_query(folder, statement("lookups.user_states", "ladybug")),
    }
    rows = {name: alone(ask, chosen, psutil.Process()) for name, ask in queries.items()}
    with started("-c", EMPTY_SERVER) as (process, connect), closing(connect()) as client:
        rows["empty Flask route"] = alone(lambda _: client.ask("/"), chosen, process)
    serve = "-m", "graphsvc", "serve", "--db", str(folder), "--port", "0"
    with started(*serve) as (process, connect), closing(connect()) as client:
        assert client.emotions(chosen[0])
        rows["a user's emotions"] = served = alone(client.emotions, chosen, process)
        for name, (wall, cpu) in rows.items():
            print(f"{name:34} median {wall:.2f} ms, CPU {cpu:.2f} ms")
        for name in queries:
            wall, cpu = served / np.add(rows[name], rows["empty Flask route"])
            print(f"Against {name}, plus the empty route: {wall:.2f}x in time, {cpu:.2f}x in CPU")
        print(f"{CLIENTS} clients:", crowd(connect, users, lambda: time.sleep(seconds)))
        if run_seconds:
            # Clients that never paused would take the cores from the run, which has a lower priority.
            beside = crowd(connect, users, lambda: run_job(client, run_seconds), pause=0.05)
            print(f"{CLIENTS} clients that pause 50 ms, beside the run:", beside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--db", type=Path)
    parser.add_argument("--users", type=int, default=2000)
    parser.add_argument("--requests", type=int, default=2000, help="of one client")
    parser.add_argument("--seconds", type=float, default=10, help="of eight clients")
    parser.add_argument("--run-seconds", type=float, default=80, help="at most, beside the run; 0 for none")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "graph")
        if arguments.db:
            shutil.copytree(arguments.db, folder)
        else:
            with graphsvc.open(folder) as graph:
                graph.ingest(*generate(arguments.users))
                graph.infer(text_model="fast")
        measure(folder, arguments.requests, arguments.seconds, arguments.run_seconds)


if __name__ == "__main__":
    main()
