"""The dashboard's one page. Served, it fetches its data; as a report, it holds the data and Plotly."""

import gzip
import secrets
from base64 import b64encode
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import orjson

from graphsvc.plain import jsonable

# No script runs but the page's own, and nothing is loaded from elsewhere. Plotly sets styles inline.
POLICY = (
    "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data: blob:; "
    "connect-src {connect}; base-uri 'none'; form-action 'none'"
)


def plotly_file() -> Path:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def render(report: dict[str, Any] | None = None) -> tuple[str, str]:
    """The page, and its content security policy."""
    web, nonce = files("graphsvc.web"), secrets.token_urlsafe(16)
    policy = POLICY.format(nonce=nonce, connect="data:" if report else "'self'")
    assets = {file.name: file.read_bytes() for file in (web / "static").iterdir()}
    # An import map of data URLs lets separate modules travel in one file, without a bundler.
    modules = {
        name.removesuffix(".js"): _data_url("text/javascript", code + f"//# sourceURL={name}".encode())
        for name, code in assets.items()
        if name.endswith(".js")
    }
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies |= {"json.dumps_function": _json, "json.dumps_kwargs": {}}
    page = environment.from_string((web / "templates" / "page.html").read_text(encoding="utf-8")).render(
        nonce=nonce,
        policy=policy,
        styles="".join(code.decode() for name, code in sorted(assets.items()) if name.endswith(".css")),
        modules={"imports": modules},
        report=report,
        plotly=report and _data_url("application/gzip", gzip.compress(plotly_file().read_bytes(), 3)),
    )
    return page, policy


def _json(value: Any) -> str:
    return orjson.dumps(value, jsonable, orjson.OPT_UTC_Z).decode()


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
