"""The Flask application."""

from typing import Any

from flask import Flask, Response, current_app, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.routing import BaseConverter

from graphsvc.web import (
    dashboard,
    limits,
    monitoring,
    routes_findings,  # noqa: F401 (adds to the routes of jobs)
    routes_graph,
    routes_jobs,
    routes_text,
    routes_uploads,  # noqa: F401 (likewise)
)
from graphsvc.web.access import Tokens, check_access
from graphsvc.web.replies import Json, error_reply
from graphsvc.web.service import Service
from graphsvc.web.spec import spec

BLUEPRINTS = [
    routes_graph.routes,
    routes_text.routes,
    routes_jobs.routes,
    monitoring.routes,
    dashboard.blueprint,
]
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class AnyId(BaseConverter):
    """An id may hold slashes, even doubled or leading ones."""

    regex = r"[\s\S]+?"
    part_isolating = False


def create_app(service: Service, tokens: Tokens) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json = Json(app)
    app.url_map.converters["path"] = AnyId
    app.url_map.merge_slashes = False
    app.extensions.update(graphsvc=service, tokens=tokens)
    monitoring.measure(app)
    app.before_request(admit)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, error_reply)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    app.add_url_rule("/openapi.json", view_func=openapi)
    return app


def openapi() -> dict[str, Any]:
    document: dict[str, Any] = spec.spec
    return document


def admit() -> None:
    """Refuse a request by its headers alone: for its token, or for the size of its body."""
    check_access()
    view = current_app.view_functions.get(request.endpoint or "")
    most = (
        getattr(view, "body_bytes", limits.BODY_BYTES)
        or current_app.extensions["graphsvc"].limits.upload_bytes
    )
    request.max_content_length = most
    if (request.content_length or 0) > most:
        raise too_large(most)


def too_large(most: int) -> RequestEntityTooLarge:
    return RequestEntityTooLarge(f"The body of this request may be at most {most / limits.MIB:g} MiB.")


def _add_headers(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
