"""Declares a route once, for Flask, for validation, and for the OpenAPI document."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import flask
from pydantic import BaseModel, ValidationError
from spectree import Response, SecurityScheme, SpecTree
from spectree.models import SecureType, SecuritySchemeData
from spectree.plugins.flask_plugin import FlaskPlugin
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from graphsvc.web import limits
from graphsvc.web.shapes import Error

ERRORS = (400, 401, 403, 404, 409, 413, 415, 429, 431, 503)


class Plugin(FlaskPlugin):
    def request_validation(
        self, request: flask.Request, query: Any, json: Any, form: Any, *rest: Any
    ) -> None:
        """Refuses a body that is of the wrong type or malformed, which the library would take as empty."""
        expected = "application/json" if json else "multipart/form-data" if form else request.mimetype
        if request.mimetype != expected:
            raise UnsupportedMediaType(f"Send the body with `Content-Type: {expected}`.")
        if json and not isinstance(request.get_json(), dict):
            raise BadRequest("The body must be a JSON object.")
        try:
            super().request_validation(request, query, json, form, *rest)
        except ValidationError as error:
            raise BadRequest(described(error)) from None

    def fill_form(self, request: flask.Request) -> dict[str, Any]:
        """Files always come as a list, even one."""
        return {**request.form.to_dict(), **request.files.to_dict(flat=False)}

    def validate_response(self, resp: Any, *rest: Any) -> tuple[Any, None]:
        """The tests hold replies to the document. Doing so on each request would only cost time."""
        return resp, None


def described(error: ValidationError) -> str:
    faults = error.errors(include_url=False, include_input=False)[:3]
    return " ".join(f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}." for fault in faults)


spec = SpecTree(
    "flask",
    backend=Plugin,
    title="graphsvc",
    description="Who in a social network feels what, when, and whether it spreads.",
    version=version("graphsvc"),
    mode="strict",
    validation_error_status=400,
    validation_error_model=Error,
    naming_strategy=lambda model: model.__name__.replace("[", "Of").replace("]", ""),
    nested_naming_strategy=lambda parent, child: child,
    security_schemes=[
        SecurityScheme(name="token", data=SecuritySchemeData(type=SecureType.HTTP, scheme="bearer"))
    ],
    security={"token": []},
)


class Routes(flask.Blueprint):
    def add(
        self,
        line: str,
        reply: type[BaseModel] | None,
        status: int = 200,
        *,
        body_bytes: int | None = limits.BODY_BYTES,
        others: dict[int, type[BaseModel]] | None = None,
    ) -> Callable[[Callable[..., Any]], None]:
        """`line` is a method and a path. Arguments named `query`, `json` or `form` arrive validated.

        `body_bytes=None` stands for the limit on uploads.
        """
        method, path = line.split()
        models = {status: reply, **dict.fromkeys(ERRORS, Error), **(others or {})}

        def register(view: Callable[..., Any]) -> None:
            vars(view)["body_bytes"] = body_bytes
            checked = spec.validate(
                resp=Response(**{f"HTTP_{code}": model for code, model in models.items()}),
                tags=[self.name],
                operation_id=view.__name__,
                security={} if getattr(view, "needs", "read") is None else None,
            )(view)
            self.add_url_rule(path, view_func=checked, methods=[method])

        return register
