import io
from pathlib import Path

import polars as pl
import pytest

import graphsvc
from graphsvc.errors import BusyError, InputError, NotFoundError
from graphsvc.pipeline.forgotten_names import bury_names, names_forgotten
from graphsvc.pipeline.job_book import ATTEMPTS, JobBook, book_folder
from graphsvc.pipeline.job_kinds import run_job
from tests.graphs import assert_same, content, edges, posts

FILES = (
    posts(
        "1|Quillfeather|2024-03-01|my marmalade secret, @stranger",
        "2|bo|2024-03-01|RT @quillfeather: my marmalade secret, @stranger",
        "3|bo|2024-03-02|well said|1",
        "4|Quillfeather|never|a marmalade row that is skipped",
        "5|bo|never|another bad row",
    ),
    edges("Quillfeather|bo|follow", "bo|cy|follow"),
)


def on_disk(graph):
    return b"".join(file.read_bytes() for file in graph.store.folder.rglob("*") if file.is_file()).lower()


def test_a_forgotten_person_is_gone_and_stays_gone(graph):
    graph.ingest(*FILES)
    graph.infer(text_model="fast")
    graph.findings()
    assert b"marmalade" in on_disk(graph)

    gone = graph.forget("@quillfeather")
    assert (gone.user, gone.posts, gone.reposts, gone.states, gone.edges) == ("Quillfeather", 1, 1, 1, 4)
    left = content(graph)
    assert left["User"]["id"].to_list() == ["bo", "cy"]
    assert left["Post"].select("id", "reply_to").rows() == [("3", None)]
    assert left["State"]["user"].to_list() == ["bo"]
    files = on_disk(graph)
    assert b"marmalade" not in files and b"quillfeather" not in files and b"another bad row" in files
    assert not graph.status()["up_to_date"]

    again = graph.ingest(*FILES)
    assert (again.new, again.skipped["forgotten user"]) == (0, 2)
    assert_same(content(graph), left)
    assert b"marmalade" not in on_disk(graph) and "withheld" in Path(again.skipped_file).read_text("utf-8")
    with pytest.raises(NotFoundError):
        graph.forget("Quillfeather")


def test_someone_known_only_by_handle_stays_out_when_their_posts_come(graph):
    graph.ingest(posts("1|bo|2024-03-01|hello @ann"))
    graph.forget("ann")
    graph.ingest(posts("2|Ann|2024-03-02|hello"))
    assert content(graph)["User"]["id"].to_list() == ["bo"]


@pytest.fixture
def embedded(tmp_path):
    with graphsvc.open(tmp_path / "graph") as graph:
        yield graph


def test_names_are_spotted_as_whole_words_in_any_spelling(embedded):
    named = ["1,JANE Doe,x", '{"id":42}', '"\\u00e9mile"', "Émile;", "a,🦊", '"https:\\/\\/a.org\\/u"']
    others = ["janet doe", "jane", "doe", "420", "https://a.org/uu", "", None]
    with embedded.store.writing() as writer:
        assert not names_forgotten(writer, pl.Series(named)).any()
        bury_names(writer, ["Jane Doe", "twitter:42", "émile", "🦊", "mastodon:https://a.org/u"])
        found = names_forgotten(writer, pl.Series(named + others))
    assert found.to_list() == [True] * len(named) + [False] * len(others)


def test_uploads_keep_nothing_of_the_person_and_lose_nothing_else(graph):
    book = JobBook(book_folder(graph.store))

    def upload(*rows, name="posts.csv", **params):
        return book.add("ingest", params, [(name, io.BytesIO(posts(*rows).write_csv().encode()))]).id

    theirs, other = "1|Quillfeather|2024-03-01|marmalade", "2|bo|2024-03-01|toast"
    waiting = upload(theirs, other, "3|Quillfeather|never|marmalade", name="quillfeather.csv", infer=True)
    refused, broken, unrelated = upload(theirs), upload(theirs), upload(other)
    book.finish(refused, "failed", error="line 2: 'marmalade'", attempts=1)
    for job in (broken, unrelated):
        book.finish(job, "failed", error="The process was killed.", attempts=ATTEMPTS)

    assert graph.forget("quillfeather").posts == 1
    assert b"marmalade" not in on_disk(graph) and b"quillfeather" not in on_disk(graph)
    assert content(graph)["Post"]["text"].to_list() == ["toast"]
    statuses = [book.get(job).status for job in (waiting, refused, broken, unrelated)]
    assert statuses == ["completed", "failed", "cancelled", "failed"]
    assert book.get(book.get(waiting).result["next_job"]).kind == "infer"
    assert book.files(book.get(unrelated))[0].exists()


def test_a_later_job_does_not_quote_the_person_in_its_error(embedded, tmp_path):
    embedded.ingest(*FILES)
    embedded.forget("Quillfeather")
    posts("4|Quillfeather|never|marmalade").write_csv(tmp_path / "bad.csv")
    with pytest.raises(InputError, match="withheld"):
        run_job(embedded.store, "ingest", {"files": [str(tmp_path / "bad.csv")]})


def test_a_report_under_way_does_not_outlive_forget(embedded, monkeypatch):
    from graphsvc.web import report

    embedded.ingest(*FILES)

    def forget_meanwhile(data):
        embedded.forget("Quillfeather")
        return "marmalade", ""

    monkeypatch.setattr(report, "render", forget_meanwhile)
    with pytest.raises(BusyError, match="again"):
        embedded.report()
    assert b"marmalade" not in on_disk(embedded)


def test_saved_rows_that_were_edited_stop_forget_with_a_message(embedded):
    Path(embedded.ingest(*FILES).skipped_file).write_text("Quillfeather;marmalade\n", encoding="utf-8")
    with pytest.raises(InputError, match="Move or delete"):
        embedded.forget("Quillfeather")
