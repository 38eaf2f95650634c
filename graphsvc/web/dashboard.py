"""Serves the dashboard. The routes under /views/ belong to its page, and are no part of the API."""

from typing import Any

from flask import Blueprint, Response, request, send_file
from pydantic import AwareDatetime, BaseModel, ValidationError
from werkzeug.exceptions import BadRequest

from graphsvc.pipeline.job_record import OPEN
from graphsvc.pipeline.topics import topic_posts
from graphsvc.pipeline.view_network import kept_views
from graphsvc.pipeline.view_posts import strongest_posts, topic_quotes
from graphsvc.pipeline.view_summary import POINTS, summary
from graphsvc.pipeline.view_users import user_pages
from graphsvc.web.access import public, signed_in
from graphsvc.web.page import plotly_file, render
from graphsvc.web.paging import Emotion
from graphsvc.web.service import service
from graphsvc.web.spec import described

blueprint = Blueprint("dashboard", __name__)
Json = dict[str, Any]
QUOTES = 10


class Point(BaseModel):
    emotion: Emotion
    start: AwareDatetime
    end: AwareDatetime


@blueprint.get("/")
@public
def page() -> tuple[str, int, dict[str, str]]:
    """It holds nothing of the graph. A browser shows it under either status, and it asks for the token."""
    html, policy = render()
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'", "WWW-Authenticate": "Bearer"}
    return html, 200 if signed_in() else 401, headers


@blueprint.get("/plotly.min.js")
@public
def plotly() -> Response:
    return send_file(plotly_file(), "text/javascript; charset=utf-8")


@blueprint.get("/views/summary")
def summary_view() -> Json:
    return {**service().cached("summary", lambda: summary(service().store)), "access": signed_in()}


@blueprint.get("/views/findings")
def findings_view() -> Json:
    """What is kept, at once. If that is nothing or stale, also the job that renews it."""
    with service().store.reading() as reader:
        kept = kept_views(reader)
    if kept and not kept["stale"]:
        return {"findings": kept, "job": None}
    return {"findings": kept, "job": vars(service().jobs.submit_once("contagion", {}, like=OPEN))}


@blueprint.get("/views/posts")
def posts_view() -> Json:
    try:
        point = Point.model_validate(request.args.to_dict())
    except ValidationError as error:
        raise BadRequest(described(error)) from None
    with service().scanning(), service().store.reading() as reader:
        found = strongest_posts(reader, [point.start], point.end, QUOTES, [point.emotion])
    return {"items": found[point.emotion][0]}


@blueprint.get("/views/user")
def user_view() -> Json:
    with service().scanning(), service().store.reading() as reader:
        user = reader.find_user(request.args["name"])
        return user_pages(reader, [user], POINTS, neighbours=15, posts=QUOTES)[user]


@blueprint.get("/views/topic")
def topic_view() -> Json:
    store = service().store
    with service().scanning(), store.reading() as reader:
        posts = topic_posts(store, request.args["topic"], request.args.get("emotion") or None, QUOTES)
        return {"items": topic_quotes(reader, posts)}
