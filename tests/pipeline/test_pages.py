"""Pages from a local server and from files."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import polars as pl
import pytest
from click.testing import CliRunner

from graphsvc.cli import main
from graphsvc.errors import InputError, NotFoundError
from graphsvc.pipeline import page_text
from graphsvc.pipeline.page_text import read_page
from graphsvc.pipeline.pages import add_pages, pages, remove
from graphsvc.text import classify, load_model
from graphsvc.text.documents import score_documents
from tests.papers_data import needs

GLAD = "I am so happy and grateful, what a wonderful day at the café. "
SCARED = "I am terrified and scared, this is so frightening and I am afraid. "


def article(title, sentence):
    paragraphs = "".join(f"<p>{sentence * 2}Part {n}.</p>" for n in range(4))
    return f"""<html><head><title>{title}</title><script>track()</script></head><body>
        <nav><a href="/">Home</a> <a href="/shop">Shop</a></nav><article>{paragraphs}</article>
        <footer>Cookie settings</footer></body></html>"""


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        path, port = unquote(self.path), self.server.server_port
        moves = {"/moved": "/glad", "/loop": "/loop", "/ftp": f"ftp://127.0.0.1:{port}/glad"}
        types = {"/image": "image/png", "/latin": "text/html; charset=cp1252"}
        self.send_response(302 if path in moves else 404 if path == "/missing" else 200)
        self.send_header("Content-Type", types.get(path, "text/html"))
        self.send_header("Location", moves.get(path, ""))
        if path == "/cut":
            self.send_header("Content-Length", "100000")
        self.end_headers()
        with suppress(OSError):
            while path == "/endless":
                self.wfile.write(b"<p>more</p>" * 10_000)
            while path == "/slow" and not self.server.closing.wait(0.01):
                self.wfile.write(b" ")
            page = article("Storm", SCARED) if path == "/scared" else article("Good news", GLAD)
            self.wfile.write(page.encode("cp1252" if path == "/latin" else "utf-8"))

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module", autouse=True)
def site():
    needs("trafilatura")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.closing.set()
        server.shutdown()


@pytest.mark.parametrize("path", ["/glad", "/moved", "/latin", "/crème brûlée"])
def test_only_the_main_text_is_kept(site, path):
    page = read_page(f"{site}{path}#top")
    assert (page["id"], page["title"]) == (site + path, "Good news")
    assert page["text"].splitlines() == [f"{GLAD * 2}Part {n}." for n in range(4)]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/missing", "404"),
        ("/image", "not an HTML page"),
        ("/endless", "larger than 5 MiB"),
        ("/cut", "cut off"),
        ("/loop", "could not be fetched"),
        ("/ftp", "not an http"),
    ],
)
def test_a_page_that_cannot_be_used_says_why(site, path, message):
    with pytest.raises(InputError, match=message):
        read_page(site + path)


def test_a_server_that_drips_cannot_outlast_the_deadline(site, monkeypatch):
    monkeypatch.setattr(page_text, "MOST_SECONDS", 0.2)
    with pytest.raises(InputError, match="took more than"):
        read_page(f"{site}/slow")


def test_unusable_addresses_and_files_are_refused(site, tmp_path):
    file = tmp_path / "page.html"
    file.write_text(article("Saved", GLAD), encoding="utf-8")
    with pytest.raises(InputError, match="not an http"):
        read_page(file.as_uri())
    with pytest.raises(InputError, match="login") as refusal:
        read_page(site.replace("//", "//name:secret@"))
    assert "secret" not in str(refusal.value)
    for content, message in (
        ("", "not an HTML"),
        ("<html><body><script>draw()</script></body></html>", "no main text"),
        ("<html><body>" + "<br>" * 100_001, "elements"),
    ):
        file.write_text(content, encoding="utf-8")
        with pytest.raises(InputError, match=message):
            read_page(file)


def test_pages_are_stored_once_and_browsed_by_emotion(store, site):
    glad, scared = f"{site}/glad", f"{site}/scared"
    with pytest.raises(InputError):
        add_pages(store, [glad, f"{site}/missing"], "fast")
    assert pages(store).is_empty()
    add_pages(store, [glad, scared], "fast")
    assert add_pages(store, [glad], "fast")["id"].to_list() == [glad]
    assert pages(store).select("id", "dominant").rows() == [(glad, "joy"), (scared, "fear")]
    assert pages(store, "fear").select("title", "excerpt").rows() == [
        ("Storm", read_page(scared)["text"][:200])
    ]
    assert pages(store, "neutral").is_empty()
    with pytest.raises(NotFoundError):
        remove(store, "Page", [glad, "other"])
    remove(store, "Page", [scared])
    assert pages(store)["id"].to_list() == [glad]


def test_the_command_takes_a_saved_page(tmp_path):
    file, db = tmp_path / "saved.html", ["--db", str(tmp_path / "graph")]
    file.write_text(article("Saved", SCARED), encoding="utf-8")
    assert "Saved" in CliRunner().invoke(main, ["pages", str(file), "--text-model", "fast", *db]).stdout
    (page,) = json.loads(CliRunner().invoke(main, ["pages", "--emotion", "afraid", "--json", *db]).stdout)
    assert (page["id"], page["dominant"]) == (str(file.resolve()), "fear")


def test_all_of_a_long_text_counts():
    texts = pl.Series(
        [GLAD * 900 + SCARED * 900, "", "Das ist ein ganz gewöhnlicher deutscher Satz über nichts."]
    )
    found, ends = score_documents(texts, load_model("fast")), classify([GLAD, SCARED], "fast")
    assert found.select("joy", "fear").row(0) == pytest.approx(
        ends.select("joy", "fear").mean().row(0), abs=0.05
    )
    assert found["polarity"][1:].to_list() == [None, None]
