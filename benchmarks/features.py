"""Every feature, and how each interface offers it. They are timed in this order."""

import secrets
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import polars as pl

from benchmarks.bare import LABELS, LINKS, Ask, whole
from benchmarks.inputs import FEW
from benchmarks.sites import ALTERED, EMPTY, INFERRED, INGESTED, Site
from graphsvc.graph import Graph
from graphsvc.pipeline.job_kinds import is_due
from graphsvc.pipeline.queries import NamedQuery, named_queries

Work = Callable[[Site], Any]
COUNT = "MATCH (s:State) RETURN s.dominant AS mood, count(*) AS states"


@dataclass(frozen=True)
class Feature:
    """In `cli` and in a path for `http`, {s} is the Site and {i} its Inputs."""

    name: str
    python: Callable[[Graph, Site], Any] | None = None
    cli: str | None = None
    http: Work | str | None = None
    job: Callable[[Site], tuple[str, dict[str, Any]]] | None = None  # for both `serve` and the workers
    bare: Callable[[Ask, Site], Any] | None = None
    needs: str | None = INFERRED
    leaves: str | None = None
    before: Work | None = None  # not timed; what it returns becomes the Site's `chosen`
    warm: bool = False  # time a second call
    most_posts: float = float("inf")

    def through(self, interface: str, site: Site) -> Callable[[], Any] | None:
        """Call it after `before`, so that the words of a command or path are ready when the clock starts."""
        python, http, job = self.python, self.http, self.job

        def filled(words: str) -> list[str]:
            return [word.format(s=site, i=site.inputs) for word in shlex.split(words)]

        if interface == "python" and python:
            return lambda: python(site.graph, site)
        if interface == "cli" and self.cli:
            words = filled(self.cli)
            return lambda: site.cli(*words)
        if interface == "http" and isinstance(http, str):
            paths = filled(http)
            return lambda: [site.http.get(path) for path in paths]
        if interface == "http" and callable(http):
            return lambda: http(site)
        if interface == "http" and job:
            body = dict(zip(("kind", "params"), job(site), strict=True))
            return lambda: site.on_server(site.http.post("/api/jobs", body, 202))
        if interface == "workers" and job:
            return lambda: site.on_workers(*job(site))
        return None

    def offers(self, interface: str, site: Site) -> bool:
        ways = {"python": self.python, "cli": self.cli, "http": self.http or self.job, "workers": self.job}
        # What uses no graph is timed once, beside the embedded store, which has no workers.
        possible = interface != "workers" if site.store == "embedded" else bool(self.needs or self.leaves)
        return bool(ways[interface]) and possible and site.inputs.size <= self.most_posts


def upload(site: Site) -> None:
    with ExitStack() as stack:
        files = [("file", stack.enter_context(file.open("rb"))) for file in site.inputs.files]
        site.on_server(site.http.call("POST", "/api/files", 202, files=files))


def named(query: NamedQuery) -> Feature:
    """A user is the one for whom the query has most to read."""
    who = "hub" if query.name.startswith("neighbour") else "author"
    takes_user = any(parameter.kind == "user" for parameter in query.parameters)

    def bound(site: Site) -> dict[str, Any]:
        with site.graph.store.reading() as reader:
            values = query.bind(reader, {"user": getattr(site.inputs, who)} if takes_user else {})
        return {k: v.replace(tzinfo=UTC) if isinstance(v, datetime) else v for k, v in values.items()}

    return Feature(
        f"query:{query.name}",
        lambda g, s: g.query(name=query.name, params={"user": s.chosen["user"]} if takes_user else {}),
        f"query --json --name {query.name}" + " --param user={s.chosen[user]}" * takes_user,
        f"/api/queries/{query.name}" + "?user={s.chosen[user]}" * takes_user,
        bare=lambda ask, s: ask(query.cypher, s.chosen),
        before=bound,
        warm=True,
    )


def classify(name: str, model: str, file: str) -> Feature:
    def python(graph: Graph, site: Site) -> None:
        from graphsvc import text

        text.classify(site.chosen, model)

    def http(site: Site) -> None:
        for part in site.chosen.to_frame().iter_slices(FEW):
            site.http.post("/api/classify", {"texts": part["text"].to_list(), "text_model": model})

    return Feature(
        name,
        python,
        f"classify {{i.{file}}} --csv --text-model {model}",
        http,
        needs=None,
        before=lambda s: pl.read_csv(getattr(s.inputs, file), columns=["text"])["text"],
    )


def with_findings(site: Site) -> str:
    if is_due(site.graph.store, "contagion"):
        site.graph.findings()
    return site.inputs.hub


def dashboard(graph: Graph, site: Site) -> None:
    from graphsvc.pipeline.view_network import kept_views
    from graphsvc.pipeline.view_summary import POINTS, summary
    from graphsvc.pipeline.view_users import user_pages

    summary(graph.store)
    with graph.store.reading() as reader:
        kept_views(reader)
        user_pages(reader, [site.chosen], POINTS, neighbours=15, posts=10)


def evaluate(graph: Graph, site: Site) -> None:
    from graphsvc.pipeline.evaluate import evaluate_store, temporary_store

    with temporary_store([site.chosen, site.inputs.edges]) as (store, _):
        evaluate_store(store, methods=["factor-graph", "text"], ablation=False)


def train(graph: Graph, site: Site) -> None:
    from graphsvc.pipeline.train import read_labelled, save
    from graphsvc.text import training

    save(training.train(read_labelled([site.chosen])).model, site.out / "model")


def backed_up(site: Site) -> Any:
    """Empties the graph, once there is a backup of it."""
    if not (file := site.folder / "backup.zip").exists():
        site.reach(INFERRED)
        site.graph.backup(file)
    site.reach(EMPTY)
    return file


FEATURES = [
    Feature(
        "ingest",
        lambda g, s: g.ingest(*s.chosen),
        "ingest {i.posts} {i.edges}",
        upload,
        needs=EMPTY,
        leaves=INGESTED,
        before=lambda s: s.inputs.files,
    ),
    Feature(
        "infer",
        lambda g, s: g.infer(text_model="fast"),
        "infer --text-model fast",
        job=lambda s: ("infer", {"text_model": "fast"}),
        needs=INGESTED,
        leaves=INFERRED,
    ),
    Feature("status", lambda g, s: g.status(), "status", "/api/status"),
    Feature(
        "explain",
        lambda g, s: g.explain(s.chosen),
        "explain {s.chosen}",
        "/api/users/{s.chosen}/explanation",
        before=lambda s: s.inputs.hub,
        warm=True,
    ),
    Feature("contagion", lambda g, s: g.contagion(), "contagion"),
    Feature("bursts", lambda g, s: g.bursts(), "bursts"),
    Feature("communities", lambda g, s: g.communities()),
    Feature("findings", lambda g, s: g.findings(), job=lambda s: ("contagion", {})),
    Feature("kept-findings", http="/api/contagion /api/bursts /api/communities", before=with_findings),
    Feature(
        "topics",
        lambda g, s: g.find_topics(seed=s.chosen),
        "topics --seed {s.chosen}",
        job=lambda s: ("topics", {"seed": s.chosen}),
        before=lambda s: 1 + secrets.randbelow(2**30),  # with the last seed there would be nothing to do
    ),
    *map(named, named_queries().values()),
    Feature(
        "cypher",
        lambda g, s: g.query(COUNT),
        f"query '{COUNT}'",
        lambda s: s.http.query(COUNT),
        bare=lambda ask, s: ask(COUNT, {}),
        warm=True,
    ),
    Feature(
        "dashboard",
        dashboard,
        http="/views/summary /views/findings /views/user?name={s.chosen}",
        before=with_findings,
    ),
    Feature(
        "report",
        lambda g, s: g.report(s.out / "report.html", overwrite=True),
        "report {s.out}/report.html --overwrite",
        before=with_findings,
    ),
    Feature(
        "recommend",
        lambda g, s: g.recommend(user=s.chosen),
        "recommend --user {s.chosen}",
        "/api/recommendations?user={s.chosen}",
        before=lambda s: (s.graph.add_items(s.inputs.items), s.inputs.author)[1],
        warm=True,
    ),
    Feature("pages", lambda g, s: g.add_pages(s.chosen), "pages {s.chosen}", before=lambda s: s.inputs.page),
    Feature(
        "export",
        lambda g, s: g.export("states", s.out / "states.parquet", overwrite=True),
        "export states {s.out}/states.parquet --overwrite",
        bare=lambda ask, s: ask(whole("State"), {}),
    ),
    Feature(
        "export-network",
        lambda g, s: g.export("network", s.out / "network.gexf", overwrite=True),
        "export network {s.out}/network.gexf --overwrite",
    ),
    Feature(
        "backup",
        lambda g, s: g.backup(s.folder / "backup.zip", overwrite=True),
        "backup {s.folder}/backup.zip --overwrite",
        bare=lambda ask, s: [len(ask(whole(table), {})) for table in (*LABELS, *LINKS)],
    ),
    Feature(
        "incremental",
        lambda g, s: g.refresh(),
        "infer --incremental",
        job=lambda s: ("infer", {"incremental": True}),
        before=lambda s: s.graph.ingest(s.inputs.new_posts(s.inputs.size // 100)),
    ),
    Feature(
        "forget",
        lambda g, s: g.forget(s.chosen),
        "forget {s.chosen} --yes",
        before=lambda s: s.graph.query("MATCH (u:User) RETURN max(u.id)").item(),
    ),
    Feature(
        "collective",
        lambda g, s: g.infer(method="wvrn"),
        "infer --method wvrn",
        job=lambda s: ("infer", {"method": "wvrn"}),
        leaves=ALTERED,
    ),
    Feature(
        "restore",
        lambda g, s: g.restore(s.chosen),
        "restore {s.chosen}",
        needs=None,
        leaves=INFERRED,
        before=backed_up,
    ),
    classify("classify", "fast", "posts"),
    classify("classify-1000-default", "default", "few"),
    Feature(
        "evaluate",
        evaluate,
        "evaluate {s.chosen} {i.edges} --method factor-graph --method text --no-ablation",
        needs=None,
        before=lambda s: s.inputs.labelled,
    ),
    Feature(
        "train",
        train,
        "train {s.chosen} --output {s.out}/model --force",
        needs=None,
        before=lambda s: s.inputs.labelled,
    ),
    Feature("help", cli="--help", needs=None, warm=True, most_posts=FEW),
    Feature("demo", cli="demo --db {s.out}/demo", needs=None, most_posts=FEW),
    Feature("analyze", cli="analyze {i.posts} {i.edges}", needs=EMPTY, leaves=ALTERED, most_posts=FEW),
]
