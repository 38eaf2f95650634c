"""Made 0.1.0.tar.xz: what a user of that release had on disk, from generated posts.

Install the release (commit dd05068) from its checkout, and run there: PYTHONPATH=. python make.py ARCHIVE
Never remake an archive with newer code. Add one for a later release.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import polars as pl

import graphsvc
from graphsvc.pipeline.job_book import ATTEMPTS, JobBook
from graphsvc.pipeline.queries import named_queries
from graphsvc.pipeline.runs import now
from graphsvc.plain import jsonable
from graphsvc.sample import generate
from graphsvc.text import classify, load_model
from tests.graphs import edges, posts
from tests.web.serving import Server

USER, FORGOTTEN = "user0001", "user0007"
TEXTS = ["I am furious about the bus fares", "So happy about the summer festival"]
PAGE = (
    "<html><title>Flood</title><body><article><p>"
    + "We are terrified of the rising river, and afraid for our homes. " * 8
    + "</p></article></body></html>"
)


def tables():
    written, follows = generate(users=12, days=5)
    others = posts(
        "reply|user0002|2024-03-05T10:00Z|@user0001 what a mess|post0|anger;shame",
        "repost|user0003|2024-03-05T11:00Z|RT @user0002 what a mess",
        "foreign|user0004|2024-03-06T10:00Z|Heute regnet es schon wieder|||de",
        "mention|user0004|2024-03-06T11:00Z|Lovely to meet @stranger",
        "named|Ann|2024-03-07T09:00Z|@user0001 I am so scared",
        "bad|user0005|soon|a row without a time",
    )
    return written, follows, others, edges("user0001|user0002|retweet||2024-03-05T12:00Z")


def answers(graph, queries):
    """What the reading calls give."""
    found = {name: graph.query(name=name, params=params) for name, params in queries.items()}
    found["status"] = {
        key: value for key, value in graph.status().items() if key not in ("store", "location")
    }
    found["explain"] = graph.explain(USER).emotions
    found["topics"], found["topic_posts"] = graph.topics(), graph.topic_posts("t1")
    found["pages"], found["recommend"] = graph.pages().drop("time"), graph.recommend(emotion="joy")
    with tempfile.TemporaryDirectory() as folder:
        graph.export("users", Path(folder, "users.parquet"), pseudonymise=True)
        found["pseudonyms"] = pl.read_parquet(Path(folder, "users.parquet"))["id"].sort().to_list()
    return jsonable(found)


def fill(graph):
    graph.ingest(*tables())
    graph.infer("12h", time_zone="Europe/Berlin", text_model="fast")
    graph.forget(FORGOTTEN)
    graph.infer()
    graph.findings()
    graph.find_topics(count=4)
    Path("flood.html").write_text(PAGE, encoding="utf-8")
    graph.add_pages("flood.html")
    graph.add_items([{"title": "Open Road", "emotions": ["joy"]}, {"title": "Rain", "lyrics": "I am so sad"}])


def use_server(graph):
    """Leaves four uploads: loaded, refused, failed but kept for a retry, and waiting."""

    def upload(name, user, time="2024-03-09T12:00Z"):
        post = {"id": name, "user": user, "time": time, "text": "I am so glad to be here"}
        return server.post("/api/posts", {"posts": [post]}, 202)

    with Server("graph", Path.cwd()) as server:
        server.job(upload("loaded", USER))
        server.job(upload("refused", USER, time="soon"))
        findings = {part: server.get(f"/api/{part}") for part in ("contagion", "bursts", "communities")}
        with graph.store.writing():  # keeps the next two from being loaded
            kept, _ = upload("kept", "user0002"), upload("waiting", "user0003")
            server.__exit__()
    failed = {
        "status": "failed",
        "attempts": ATTEMPTS,
        "stage": None,
        "finished": now(),
        "error": "Disk full.",
    }
    JobBook(Path("graph/jobs")).update(kept["id"], **failed)  # as the server does after the last try
    return findings


def train():
    tables()[0].select("text", labels="planted").write_csv("labelled.csv")
    subprocess.run([sys.executable, "-m", "graphsvc", "train", "labelled.csv", "-o", "model"], check=True)
    return {"id": load_model("model").id, "scores": classify(TEXTS, "model")}


def main(archive):
    queries = {
        name: {part.name: USER for part in query.parameters if part.name == "user"}
        for name, query in named_queries().items()
    }
    with graphsvc.open("graph") as graph:
        fill(graph)
        given = {"findings": use_server(graph), "queries": queries, "answers": answers(graph, queries)}
        graph.backup("backup.zip")
    given |= {"jobs": JobBook(Path("graph/jobs")).recent(), "model": train()}
    Path("given.json").write_text(json.dumps(jsonable(given)), encoding="utf-8")
    with tarfile.open(archive, "w:xz", preset=9) as packed:
        for name in ("graph", "backup.zip", "model", "given.json"):
            packed.add(name)


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(target)
