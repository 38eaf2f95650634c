"""Routes that start, watch and stop jobs."""

from typing import Annotated, Any, Literal

from pydantic import Field, RootModel

from graphsvc.inference.methods import INFERENCES, METHODS
from graphsvc.pipeline import topics
from graphsvc.pipeline.job_record import Job
from graphsvc.pipeline.runs import next_settings
from graphsvc.web import shapes
from graphsvc.web.paging import Paged, Strict
from graphsvc.web.routes_text import ShippedModel
from graphsvc.web.service import service
from graphsvc.web.spec import Routes

# Uploads and findings share it: its name is part of their OpenAPI tag and of their `route` in the metrics.
routes = Routes("jobs", __name__, url_prefix="/api")
Object = dict[str, Any]
Accepted = tuple[Object, int, dict[str, str]]


class Inference(Strict):
    incremental: bool = False
    interval: str | None = Field(None, max_length=40)
    time_zone: str | None = Field(None, max_length=80)
    text_model: ShippedModel | None = None
    method: Literal[METHODS] | None = None  # type: ignore[valid-type]
    inference: Literal[INFERENCES] | None = None  # type: ignore[valid-type]
    type_weights: dict[str, float] | None = None
    without: list[str] | None = None
    per_user: bool | None = None


class TopicSearch(Strict):
    count: int | None = Field(None, ge=0, le=topics.MOST_TOPICS)
    method: Literal[topics.METHODS] | None = None  # type: ignore[valid-type]
    seed: int | None = Field(None, ge=0, lt=2**32)


class InferJob(Strict):
    kind: Literal["infer"]
    params: Inference = Inference.model_construct()


class ContagionJob(Strict):
    kind: Literal["contagion"]
    params: Strict = Strict()


class TopicsJob(Strict):
    kind: Literal["topics"]
    params: TopicSearch = TopicSearch.model_construct()


class NewJob(RootModel[Annotated[InferJob | ContagionJob | TopicsJob, Field(discriminator="kind")]]):
    pass


def accepted(job: Job) -> Accepted:
    return vars(job), 202, {"Location": f"/api/jobs/{job.id}"}


@routes.add("POST /jobs", shapes.Job, 202)
def start_job(json: NewJob) -> Accepted:
    """Queue a job. Jobs run one at a time, in order."""
    kind, params = json.root.kind, json.root.params.model_dump(exclude_defaults=True)
    if kind == "infer":  # refuse a bad setting now, and not when its turn comes
        with service().store.reading() as reader:
            next_settings(reader, **{name: value for name, value in params.items() if name != "incremental"})
    return accepted(service().jobs.submit(kind, params))


@routes.add("GET /jobs", shapes.Jobs)
def list_jobs(query: Paged) -> Object:
    """Recent jobs, newest first."""
    return query.page(service().jobs.recent())


@routes.add("GET /jobs/<job>", shapes.Job)
def get_job(job: str) -> Object:
    """A job's status and progress, and in the end its result or error."""
    return vars(service().jobs.get(job))


@routes.add("POST /jobs/<job>/cancel", shapes.Job)
def cancel_job(job: str) -> Object:
    """Cancel a job. One that is running takes a few seconds to stop."""
    return vars(service().jobs.cancel(job))


@routes.add("POST /jobs/<job>/retry", shapes.Job, 202)
def retry_job(job: str) -> Accepted:
    """Queue a failed job again. An upload keeps its files for this, unless they were at fault."""
    return accepted(service().jobs.retry(job))


@routes.add("DELETE /jobs/<job>", None, 204)
def remove_job(job: str) -> tuple[str, int]:
    """Remove a finished job, and the files that it still holds."""
    service().jobs.remove(job)
    return "", 204
