"""Routes that start and watch jobs: uploads, inference, and the slow analyses."""

import io
import time
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Json, RootModel, WithJsonSchema
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest, Conflict
from werkzeug.utils import secure_filename

from graphsvc.errors import NotFoundError
from graphsvc.inference.methods import INFERENCES, METHODS
from graphsvc.pipeline import topics
from graphsvc.pipeline.findings import kept_findings
from graphsvc.pipeline.job_book import Upload
from graphsvc.pipeline.job_record import OPEN, Job
from graphsvc.pipeline.runs import COMPLETED, last_run, next_settings
from graphsvc.web import limits, shapes
from graphsvc.web.paging import Paged, Strict
from graphsvc.web.routes_text import ShippedModel
from graphsvc.web.service import service
from graphsvc.web.spec import Routes

routes = Routes("jobs", __name__, url_prefix="/api")
Object = dict[str, Any]
Accepted = tuple[Object, int, dict[str, str]]

# A table's cell. A number becomes text, as it would in a file.
Cell = Annotated[
    str,
    BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value),
    WithJsonSchema({"type": ["string", "number"]}),
]
Labels = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
File = Annotated[FileStorage, WithJsonSchema({"type": "string", "format": "binary"})]


class NewPost(BaseModel):
    id: Cell
    user: Cell
    time: Cell = Field(examples=["2024-03-01T12:00:00Z"])
    text: str
    reply_to: Cell | None = None
    labels: Labels | None = None
    lang: str | None = None


class NewEdge(BaseModel):
    source: Cell
    target: Cell
    type: str | None = None
    time: Cell | None = None
    weight: Cell | None = None
    post_id: Cell | None = None


class Ingest(Strict):
    strict: bool = Field(False, description="Load nothing if any row is bad.")
    date_order: Literal["dmy", "mdy"] | None = None
    infer: bool = Field(False, description="Then bring the States up to date, as the job `next_job`.")


class NewRows(Ingest):
    posts: list[NewPost] = []
    edges: list[NewEdge] = []


class NewFiles(Ingest):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    file: list[File] = Field(min_length=1, max_length=limits.FILES)
    mapping: Json[dict[str, str]] | None = Field(None, description='Our column to theirs: {"text": "Tweet"}')
    encoding: str | None = Field(None, max_length=40)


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


class Patience(Strict):
    wait: float = Field(20, ge=0, le=60, description="Seconds to wait for a result that is not yet there.")


def _accepted(job: Job) -> Accepted:
    return vars(job), 202, {"Location": f"/api/jobs/{job.id}"}


def _ingest(options: Ingest, uploads: list[Upload]) -> Accepted:
    params = options.model_dump(exclude={"file", "posts", "edges"}, exclude_defaults=True)
    return _accepted(service().jobs.submit("ingest", params, uploads))


def _table(rows: Sequence[BaseModel]) -> io.BytesIO:
    cells = {name: [getattr(row, name) for row in rows] for name in type(rows[0]).model_fields}
    if "labels" in cells:
        cells["labels"] = [";".join(labels) if labels else None for labels in cells["labels"]]
    file = io.BytesIO()
    pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).write_parquet(file)
    file.seek(0)
    return file


@routes.add("POST /posts", shapes.Job, 202, body_bytes=limits.BULK_BYTES)
def upload_posts(json: NewRows) -> Accepted:
    """Add posts and edges. They are on disk before the reply is sent."""
    tables: dict[str, Sequence[BaseModel]] = {"posts": json.posts, "edges": json.edges}
    if not any(tables.values()):
        raise BadRequest("Give at least one post or edge.")
    return _ingest(json, [(name, _table(rows)) for name, rows in tables.items() if rows])


@routes.add("POST /files", shapes.Job, 202, body_bytes=None)
def upload_files(form: NewFiles) -> Accepted:
    """Add files in any format that `graphsvc ingest` reads. They are on disk before the reply is sent."""
    names = [secure_filename(file.filename or "")[-100:] or "upload" for file in form.file]
    with service().slow():
        return _ingest(form, [(name, file.stream) for name, file in zip(names, form.file, strict=True)])


@routes.add("POST /jobs", shapes.Job, 202)
def start_job(json: NewJob) -> Accepted:
    """Queue a job. Jobs run one at a time, in order."""
    kind, params = json.root.kind, json.root.params.model_dump(exclude_defaults=True)
    if kind == "infer":  # refuse a bad setting now, and not when its turn comes
        with service().store.reading() as reader:
            next_settings(reader, **{name: value for name, value in params.items() if name != "incremental"})
    return _accepted(service().jobs.submit(kind, params))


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
    return _accepted(service().jobs.retry(job))


@routes.add("DELETE /jobs/<job>", None, 204)
def remove_job(job: str) -> tuple[str, int]:
    """Remove a finished job, and the files that it still holds."""
    service().jobs.remove(job)
    return "", 204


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
    return _kept(part) or _accepted(job)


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
