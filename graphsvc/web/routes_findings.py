"""Routes for contagion, bursts and communities, which a job works out and the graph keeps."""

import time

from pydantic import Field
from werkzeug.exceptions import Conflict

from graphsvc.errors import NotFoundError
from graphsvc.pipeline.findings import kept_findings
from graphsvc.pipeline.job_record import OPEN
from graphsvc.pipeline.runs import COMPLETED, last_run
from graphsvc.web import shapes
from graphsvc.web.paging import Strict
from graphsvc.web.routes_jobs import Accepted, Object, accepted, routes
from graphsvc.web.service import service


class Patience(Strict):
    wait: float = Field(20, ge=0, le=60, description="Seconds to wait for a result that is not yet there.")


def _kept(part: str) -> Object | None:
    with service().store.reading() as reader:
        if not last_run(reader, COMPLETED):
            raise NotFoundError("The graph has no States yet. Upload posts, and run the job `infer`.")
        kept = kept_findings(reader)
    return kept and {**kept[part], "computed": kept["computed"], "stale": kept["stale"]}


def _finding(part: str, wait: float) -> Object | Accepted:
    if (kept := _kept(part)) and not kept["stale"]:
        return kept
    jobs = service().jobs
    job, deadline = jobs.submit_once("contagion", {}, like=OPEN), time.monotonic() + wait
    with service().slow():
        while job.status in OPEN and time.monotonic() < deadline:
            time.sleep(0.1)
            job = jobs.get(job.id)
    if job.status in ("failed", "cancelled"):
        raise Conflict(job.error or f"The job {job.id} was cancelled.")
    return _kept(part) or accepted(job)


@routes.add("GET /contagion", shapes.Contagion, others={202: shapes.Job})
def contagion(query: Patience) -> Object | Accepted:
    """Whether each emotion spreads along ties.

    If the graph has changed, a job works it out again. Until that ends, the reply is the last result,
    marked `stale`, or else 202 with the job.
    """
    return _finding("contagion", query.wait)


@routes.add("GET /bursts", shapes.Bursts, others={202: shapes.Job})
def bursts(query: Patience) -> Object | Accepted:
    """The strongest bursts of emotion, with the words and posts behind them. Works as contagion does."""
    return _finding("bursts", query.wait)


@routes.add("GET /communities", shapes.Communities, others={202: shapes.Job})
def communities(query: Patience) -> Object | Accepted:
    """The largest communities, each with its best-known members. Works as contagion does."""
    return _finding("communities", query.wait)
