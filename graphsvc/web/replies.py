"""JSON in and out, and every error as JSON with its status."""

import errno
import logging
from typing import Any

import orjson
from flask import Response, request
from flask.json.provider import JSONProvider
from werkzeug.exceptions import BadRequest, HTTPException

from graphsvc.errors import BusyError, GraphsvcError, NotFoundError, StoreError
from graphsvc.plain import jsonable
from graphsvc.web import limits
from graphsvc.web.job_queue import QueueFull, WrongStatus

# The first that matches.
STATUSES = {
    NotFoundError: 404,
    BusyError: 409,
    WrongStatus: 409,
    QueueFull: 429,
    StoreError: 503,
    GraphsvcError: 400,
}
TOO_DEEP = f"The body is nested more than {limits.NESTING} deep."

log = logging.getLogger(__name__)


class Json(JSONProvider):
    def dumps(self, obj: Any, **kwargs: Any) -> str:
        return dumps(obj).decode()

    def loads(self, s: str | bytes, **kwargs: Any) -> Any:
        try:
            value = orjson.loads(s)
        except orjson.JSONDecodeError as error:
            raise BadRequest(
                TOO_DEEP if "depth" in error.msg else f"The body is not JSON: {error}."
            ) from None
        level = [value]
        for _ in range(limits.NESTING + 1):
            if not (nested := [item for item in level if isinstance(item, dict | list)]):
                return value
            level = [
                inner for item in nested for inner in (item.values() if isinstance(item, dict) else item)
            ]
        raise BadRequest(TOO_DEEP)


def dumps(value: Any) -> bytes:
    return orjson.dumps(value, _plain, orjson.OPT_UTC_Z | orjson.OPT_NAIVE_UTC | orjson.OPT_NON_STR_KEYS)


def _plain(value: Any) -> Any:
    return value.to_dicts() if hasattr(value, "to_dicts") else jsonable(value)


def json_reply(body: bytes, status: int = 200) -> Response:
    return Response(body, status, mimetype="application/json")


def error_json(status: int, message: str) -> bytes:
    return dumps({"error": message.encode(errors="replace").decode(), "status": status})


def error_reply(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status = error.code or 500
        reply = json_reply(error_json(status, error.description or error.name), status)
        reply.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
        return reply
    if isinstance(error, GraphsvcError):
        status, message = next(code for kind, code in STATUSES.items() if isinstance(error, kind)), str(error)
    elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
        status, message = 507, "The server's disk is full. Nothing was stored."
    else:
        log.error("%s %s failed.", request.method, request.url_rule, exc_info=error)
        status, message = 500, "The server failed. Its log has the cause."
    reply = json_reply(error_json(status, message), status)
    if isinstance(error, StoreError | QueueFull):
        reply.headers["Retry-After"] = "5"
    return reply
