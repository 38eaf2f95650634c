"""Health, and Prometheus metrics."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from flask import Flask, Response, current_app, g, request
from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from graphsvc.errors import StoreError
from graphsvc.pipeline.job_record import Status
from graphsvc.pipeline.job_runner import is_reachable
from graphsvc.pipeline.runs import COMPLETED, last_run
from graphsvc.web import shapes
from graphsvc.web.access import public
from graphsvc.web.service import service
from graphsvc.web.spec import Routes

routes = Routes("monitoring", __name__)


@routes.add("GET /health", shapes.Health, others={503: shapes.Health})
@public
def health() -> tuple[dict[str, str], int]:
    """Whether the store answers. Needs no token."""
    return ({"status": "ok"}, 200) if is_reachable(service().store) else ({"status": "unavailable"}, 503)


@routes.add("GET /metrics", None)
def metrics() -> Response:
    """Metrics in the text format of Prometheus."""
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return Response(encode(current_app.extensions["metrics"]), content_type=content_type)


def measure(app: Flask) -> None:
    registry = app.extensions["metrics"] = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(GraphCollector())
    seconds = Histogram(
        "graphsvc_request_seconds", "Time to answer a request.", ["route", "status"], registry=registry
    )

    @app.before_request
    def begin() -> None:
        g.began = time.perf_counter()

    @app.after_request
    def end(response: Response) -> Response:
        # The route's name, never the path: that holds users' ids, and has no bound.
        seconds.labels(request.endpoint or "none", response.status_code).observe(
            time.perf_counter() - g.began
        )
        return response


class GraphCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        store, jobs = service().store, service().jobs
        is_up = is_reachable(store)
        yield GaugeMetricFamily("graphsvc_store_up", "Whether the store answers.", is_up)
        with suppress(StoreError):
            counts = Counter(job.status for job in jobs.recent())
            yield _by("graphsvc_jobs", "Recent jobs.", "status", {s: counts[s] for s in get_args(Status)})
            if jobs.broker:
                yield GaugeMetricFamily("graphsvc_workers", "Live workers.", jobs.broker.workers())
        if not is_up:
            return
        with store.reading() as reader:
            sizes = {label: reader.count(label) for label in ("User", "Post", "State", "Change")}
            run = last_run(reader, COMPLETED)
        yield _by("graphsvc_nodes", "Nodes. A Change awaits the next run.", "label", sizes)
        if run and run.finished:
            ended = run.finished.timestamp()
            yield GaugeMetricFamily("graphsvc_last_run_timestamp_seconds", "When it completed.", ended)
            yield _by("graphsvc_last_run_seconds", "How long it took.", "stage", run.timings)


def _by(name: str, meaning: str, label: str, values: dict[str, float] | dict[str, int]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
