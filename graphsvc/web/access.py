"""Who may do what. A route needs a token, and unless it is a GET the full one, until it says otherwise."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from flask import current_app, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from graphsvc.errors import InputError

Access = Literal["read", "write"]


@dataclass(frozen=True)
class Tokens:
    write: str = field(repr=False)
    read: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.write == self.read:
            raise InputError("GRAPHSVC_READ_TOKEN must differ from GRAPHSVC_TOKEN.")
        if not all(re.fullmatch("[!-~]+", token) for token in (self.write, self.read) if token is not None):
            raise InputError("A token must be printable ASCII without spaces, as it travels in a header.")

    def access(self, authorization: str) -> Access | None:
        scheme, _, token = authorization.partition(" ")
        given = token.strip().encode(errors="replace")
        if scheme.lower() != "bearer":
            return None
        if secrets.compare_digest(given, self.write.encode()):
            return "write"
        return "read" if self.read and secrets.compare_digest(given, self.read.encode()) else None


def public[View: Callable[..., Any]](view: View) -> View:
    """For a view that shows nothing of the graph."""
    vars(view)["needs"] = None
    return view


def reads_only[View: Callable[..., Any]](view: View) -> View:
    """For a POST that changes nothing."""
    vars(view)["needs"] = "read"
    return view


def signed_in() -> Access | None:
    tokens: Tokens = current_app.extensions["tokens"]
    return tokens.access(request.headers.get("Authorization", ""))


def check_access() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    is_safe = view is None or request.method in ("GET", "HEAD", "OPTIONS")
    needs = getattr(view, "needs", "read" if is_safe else "write")
    if needs is None:
        return
    access = signed_in()
    if access is None:
        message = "Send the server's token in the header `Authorization: Bearer TOKEN`."
        raise Unauthorized(message, www_authenticate=WWWAuthenticate("Bearer"))
    if needs == "write" and access != "write":
        raise Forbidden("This token may only read.")
