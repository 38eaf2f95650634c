"""The title and main text of a web page, fetched or saved. The server never calls this."""

import http.client
import os
import threading
import urllib.request
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from string import punctuation
from typing import Any
from urllib.parse import quote, urldefrag, urlsplit

from graphsvc.errors import InputError, import_extra

MOST_BYTES = 5 << 20
MOST_SECONDS = 20.0  # for the whole fetch, with its redirects
MOST_ELEMENTS = 100_000
MOST_CHARACTERS = 200_000  # of the main text; the rest is cut
HTML_TYPES = ("text/html", "application/xhtml+xml")


def read_page(source: str | os.PathLike[str]) -> dict[str, str]:
    """`id` (the URL, or the file's full path), `title` and `text`."""
    trafilatura = import_extra("trafilatura", "pages")
    name = os.fspath(source)
    content: bytes | str
    if "://" in name:
        name = _checked(name.strip())
        content = _fetch(name)
    else:
        name = str(Path(name).expanduser().resolve())
        with Path(name).open("rb") as file:
            content = _within_limit(name, file.read(MOST_BYTES + 1))
    tree = trafilatura.load_html(content)
    if tree is None:
        raise InputError(f"{name} is not an HTML page.")
    if tree.xpath("count(//*)") > MOST_ELEMENTS:
        raise InputError(f"{name} has more than {MOST_ELEMENTS:,} elements.")
    title = trafilatura.extract_metadata(tree, extensive=False).title
    text = trafilatura.extract(tree, include_comments=False)
    if not text:
        raise InputError(f"{name} has no main text. If scripts write it, save the page from a browser.")
    return {"id": name, "title": (title or name)[:300], "text": text[:MOST_CHARACTERS]}


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"That is not a usable URL: {error}.") from error
    if "@" in parts.netloc:
        raise InputError("A URL must not hold a login, since it is stored. Save the page and add the file.")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"{url} is not an http or https URL.")
    return urldefrag(url).url


def _within_limit(name: str, content: bytes) -> bytes:
    if len(content) > MOST_BYTES:
        raise InputError(f"{name} is larger than {MOST_BYTES >> 20} MiB.")
    return content


def _fetch(url: str) -> bytes | str:
    """A socket's timeout restarts with every byte, so the deadline is kept from outside, by a thread."""
    outcome: Future[bytes | str] = Future()

    def work() -> None:
        try:
            outcome.set_result(_download(url))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return outcome.result(MOST_SECONDS)
    except InputError:
        raise
    except TimeoutError as error:
        raise InputError(f"{url} took more than {MOST_SECONDS:g} seconds.") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{url} could not be fetched: {error}") from error


def _download(url: str) -> bytes | str:
    parts = urlsplit(url)
    ascii_url = parts._replace(netloc=parts.netloc.encode("idna").decode("ascii")).geturl()
    request = urllib.request.Request(quote(ascii_url, punctuation), headers={"User-Agent": "graphsvc"})
    with urllib.request.build_opener(_WebRedirects).open(request, timeout=MOST_SECONDS) as response:
        if "Content-Type" in response.headers and response.headers.get_content_type() not in HTML_TYPES:
            raise InputError(f"{url} is {response.headers.get_content_type()}, not an HTML page.")
        content: bytes = _within_limit(url, response.read(MOST_BYTES + 1))
        if response.length:
            raise InputError(f"{url} was cut off before its end.")
        with suppress(LookupError, UnicodeError):  # the extractor then decodes it
            return content.decode(response.headers.get_content_charset("utf-8"))
        return content


class _WebRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any) -> urllib.request.Request | None:
        _checked(args[-1])
        args[1].close()  # or urllib reads the redirect's body, however long
        return super().redirect_request(*args)
