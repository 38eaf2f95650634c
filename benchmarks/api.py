"""How fast `graphsvc serve` gives a user's emotions: alone, to eight clients, and beside a run.

Each request is for a random user, and this route keeps no cache.
"""

import http.client
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote

import numpy as np

from benchmarks import bare
from benchmarks.measuring import measure
from benchmarks.sites import Site
from graphsvc.pipeline.queries import named_queries
from graphsvc.store.reader import EARLIEST, LATEST
from graphsvc.store.statements import statement
from tests.web.serving import TOKEN

CLIENTS, REQUESTS, CROWD_SECONDS = 8, 1000, 5
EMPTY_SERVER = """
import flask, waitress
app = flask.Flask("empty")
app.add_url_rule("/", "empty", lambda: {})
server = waitress.create_server(app, host="127.0.0.1", port=0)
print(server.effective_port, flush=True)
server.run()
"""


class Client(http.client.HTTPConnection):
    """Lighter than `requests`, which would take longer than the server."""

    def __init__(self, port: int) -> None:
        super().__init__("127.0.0.1", port)

    def ask(self, path: str) -> tuple[int, bytes]:
        self.request("GET", path, headers={"Authorization": f"Bearer {TOKEN}"})
        reply = self.getresponse()
        return reply.status, reply.read()

    def emotions(self, user: str) -> bool:
        status, body = self.ask(f"/api/users/{quote(user, safe='')}/emotions")
        return status == 200 and b'"anger_share"' in body


@contextmanager
def empty_server() -> Iterator[Client]:
    with subprocess.Popen([sys.executable, "-c", EMPTY_SERVER], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            with closing(Client(int(process.stdout.readline()))) as client:
                yield client
        finally:
            process.terminate()


def alone(ask: Callable[[str], Any], users: list[str]) -> tuple[float, float]:
    """Median milliseconds of one request at a time, and mean CPU milliseconds of the client and servers."""
    seconds: list[float] = []

    def each() -> None:
        for user in users:
            start = time.perf_counter()
            ask(user)
            seconds.append(time.perf_counter() - start)

    each()  # so that no side pays for reading the file
    cpu = measure(each).cpu
    return 1000 * float(np.median(seconds[len(users) :])), 1000 * cpu / len(users)


def crowd(port: int, users: list[str], wait: Callable[[], Any], pause: float = 0) -> str:
    """Each client sends its next request `pause` seconds after the last reply, until `wait` returns."""
    seconds: list[float] = []
    going = True

    def client(seed: int) -> int:
        choose, errors = random.Random(seed).choice, 0
        with closing(Client(port)) as connection:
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


def _users(site: Site) -> list[str]:
    return site.graph.query("MATCH (s:State) RETURN DISTINCT s.user AS user ORDER BY user")["user"].to_list()


def emotions(site: Site) -> None:
    users = _users(site)
    chosen = random.Random(0).choices(users, k=REQUESTS)
    dialect = "ladybug" if site.store == "embedded" else "neo4j"
    queries = {
        "bare user_timeline": (named_queries()["user_timeline"].cypher, {"since": EARLIEST, "until": LATEST}),
        "the same, unsorted and unfiltered": (statement("lookups.user_states", dialect), {}),
    }
    with bare.asking(site) as ask:

        def query(cypher: str, params: dict[str, Any], user: str) -> Any:
            return ask(cypher, {**params, "user": user})

        rows = {name: alone(partial(query, *asked), chosen) for name, asked in queries.items()}
    with empty_server() as client:
        rows["empty Flask route"] = alone(lambda _: client.ask("/"), chosen)
    with closing(Client(site.http.port)) as client:
        assert client.emotions(chosen[0])
        rows["a user's emotions"] = served = alone(client.emotions, chosen)
    for name, (wall, cpu) in rows.items():
        print(f"  {name:34} median {wall:.2f} ms, CPU {cpu:.2f} ms")
    for name in queries:
        wall, cpu = served / np.add(rows[name], rows["empty Flask route"])
        print(f"  Against {name}, plus the empty route: {wall:.2f}x in time, {cpu:.2f}x in CPU")
    print(
        f"  {CLIENTS} clients:", crowd(site.http.port, users, lambda: time.sleep(CROWD_SECONDS)), flush=True
    )


def beside_run(site: Site) -> None:
    """Clients that never paused would take the cores from the run, which has a lower priority."""

    def infer() -> None:
        site.on_server(site.http.post("/api/jobs", {"kind": "infer"}, 202))

    print(
        f"  {CLIENTS} clients that pause 50 ms:", crowd(site.http.port, _users(site), infer, 0.05), flush=True
    )
