"""Serves the application with waitress.

Left alone, waitress stores a whole body before the application sees its token or its size.
"""

import copy
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import waitress
from flask import Flask, request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.task import ErrorTask
from werkzeug.exceptions import HTTPException

from graphsvc.errors import GraphsvcError
from graphsvc.web import limits
from graphsvc.web.app import admit, too_large
from graphsvc.web.replies import error_json

LINGER_SECONDS = 5
_lingering = threading.Semaphore(16)


class Parser(HTTPRequestParser):
    """Asks the application, as soon as the headers are in, whether it wants the body."""

    app: Flask
    adj: Any
    refusal: HTTPException | None = None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is None:
            return
        environ = {
            "REQUEST_METHOD": self.command,
            "PATH_INFO": self.path,
            "CONTENT_LENGTH": str(self.content_length),
            "HTTP_AUTHORIZATION": self.headers.get("AUTHORIZATION", ""),
            "SERVER_NAME": "localhost",
            "wsgi.url_scheme": "http",
        }
        self.adj = copy.copy(self.adj)
        with self.app.request_context(environ):
            try:
                admit()
                self.adj.max_request_body_size = (request.max_content_length or 0) + 1
            except HTTPException as refusal:
                self.refusal, self.adj.max_request_body_size, self.expect_continue = refusal, 0, False


class Refusal(ErrorTask):
    """Gives waitress's own errors as JSON."""

    def execute(self) -> None:
        parsed: Any = self.request
        refusal = parsed.refusal
        if refusal is None and parsed.error.code == 413:
            refusal = too_large(parsed.adj.max_request_body_size - 1)
        if refusal is None:
            code, reason, message = parsed.error.code, parsed.error.reason, f"{parsed.error.reason}."
        else:
            code, reason, message = refusal.code, refusal.name, refusal.description
        body = error_json(code, message)
        self.status, self.content_length = f"{code} {reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        if code == 401:
            self.response_headers.append(("WWW-Authenticate", "Bearer"))
        self.set_close_on_finish()
        self.channel.refused = True
        self.write(body)


class Channel(HTTPChannel):
    error_task_class = Refusal
    refused = False

    def handle_close(self) -> None:
        if self.refused and self.socket and _lingering.acquire(blocking=False):
            threading.Thread(target=_linger, args=(self.socket.dup(),), daemon=True).start()
        super().handle_close()


def _linger(connection: socket.socket) -> None:
    """Discard what the client is still sending. Closing on it would reset it before it reads the reply."""
    deadline = time.monotonic() + LINGER_SECONDS
    with connection, suppress(OSError):
        connection.settimeout(1)
        connection.shutdown(socket.SHUT_WR)
        while connection.recv(limits.MIB) and time.monotonic() < deadline:
            pass
    _lingering.release()


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the second for a name that cannot be encoded
        raise GraphsvcError(
            f"Cannot listen on {host}, port {port}: {error}. Set --port or --host."
        ) from error


def create_server(app: Flask, listener: socket.socket) -> Any:
    """`run()` serves until KeyboardInterrupt."""
    server: Any = waitress.create_server(
        app,
        sockets=[listener],
        threads=limits.THREADS,
        connection_limit=limits.CONNECTIONS,
        max_request_header_size=limits.HEADER_BYTES,
        recv_bytes=limits.MIB // 8,
        ident="graphsvc",
        asyncore_use_poll=True,
    )
    server.channel_class = type(
        "Channel", (Channel,), {"parser_class": type("Parser", (Parser,), {"app": app})}
    )
    return server
