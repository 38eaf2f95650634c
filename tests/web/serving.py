"""A real `graphsvc serve` on loopback."""

import os
import re
import subprocess
import sys

import psutil
import requests

from tests.workers.processes import until

TOKEN, READ_TOKEN = "full-token-of-the-tests", "read-token-of-the-tests"


class Server:
    def __init__(self, db, folder, *options, token=TOKEN, **environment):
        self.log = folder / "serve.log"
        variables = {**os.environ, "GRAPHSVC_TOKEN": token, "GRAPHSVC_READ_TOKEN": READ_TOKEN, **environment}
        command = [sys.executable, "-m", "graphsvc", "serve", "--db", str(db), "--port", "0", *options]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
        self.url = until(self._announced)[1]
        self.port = int(self.url.rpartition(":")[2])
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"

    def _announced(self):
        assert self.process.poll() is None, self.output()
        return re.search(r"Serving .* at (http://\S+)/\s", self.output())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.session.close()
        self.process.terminate()
        self.process.wait()

    def output(self):
        return self.log.read_text(encoding="utf-8")

    def helpers(self):
        """The processes that run jobs and queries."""
        children = psutil.Process(self.process.pid).children()
        return [
            c for c in children if c.status() != psutil.STATUS_ZOMBIE and "spawn_main" in str(c.cmdline())
        ]

    def call(self, method, path, status=200, **request):
        reply = self.session.request(method, self.url + path, timeout=180, **request)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content else None

    def get(self, path, status=200, **params):
        return self.call("GET", path, status, params=params)

    def post(self, path, body=None, status=200):
        return self.call("POST", path, status, json=body)

    def query(self, cypher, status=200, **more):
        return self.post("/api/query", {"cypher": cypher, **more}, status)

    def job(self, job, *statuses):
        """The job, once it has one of `statuses`, or else has ended."""
        wanted = (*statuses, "completed", "failed", "cancelled")
        return until(lambda: (found := self.get(f"/api/jobs/{job['id']}"))["status"] in wanted and found)
