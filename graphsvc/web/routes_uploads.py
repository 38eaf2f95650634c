"""Routes that take posts and files, and queue their ingest."""

import io
from collections.abc import Sequence
from typing import Annotated, Literal

import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Json, WithJsonSchema
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import BadRequest
from werkzeug.utils import secure_filename

from graphsvc.pipeline.job_book import Upload
from graphsvc.web import limits, shapes
from graphsvc.web.paging import Strict
from graphsvc.web.routes_jobs import Accepted, accepted, routes
from graphsvc.web.service import service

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


def _ingest(options: Ingest, uploads: list[Upload]) -> Accepted:
    params = options.model_dump(exclude={"file", "posts", "edges"}, exclude_defaults=True)
    return accepted(service().jobs.submit("ingest", params, uploads))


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
