"""What users stored with release 0.1.0 opens whole. make.py made the archive, with that release's code."""

import json
import tarfile
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import graphsvc
from graphsvc.pipeline.job_book import JobBook
from graphsvc.plain import jsonable
from graphsvc.text import classify, load_model
from tests.graphs import content, posts
from tests.released.make import FORGOTTEN, TEXTS, USER, answers
from tests.web.serving import Server


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


@pytest.fixture
def given(stored):
    """What the release answered."""
    text = (stored / "given.json").read_text("utf-8")
    return json.loads(text, parse_float=lambda number: pytest.approx(float(number), abs=1e-5))


@pytest.fixture
def tables(stored):
    """The release's own dump of the graph, read without graphsvc."""
    with zipfile.ZipFile(stored / "backup.zip") as archive:
        parts = [name for name in archive.namelist() if name.endswith(".parquet")]
        return as_promised({name.partition("/")[0]: pl.read_parquet(archive.read(name)) for name in parts})


@pytest.fixture(params=["folder", "restored-embedded", "restored-neo4j"])
def opened(request, stored, tmp_path):
    db = request.getfixturevalue("neo4j_url") if "neo4j" in request.param else tmp_path / "restored"
    with graphsvc.open(stored / "graph" if request.param == "folder" else db) as graph:
        if request.param != "folder":
            graph.restore(stored / "backup.zip")
        yield graph


def as_promised(tables):
    """Times are kept to the millisecond. The release wrote finer ones for Pages, on the embedded store."""
    return tables | {"Page": tables["Page"].with_columns(pl.col("time").dt.truncate("1ms"))}


def assert_kept(graph, tables, *names, columns="*"):
    """Every row of these tables is still there as it was, perhaps beside new ones."""
    now = as_promised(content(graph, runs=True))
    for name in names:
        before = tables[name].select(columns)
        found = now[name].select(before.columns).join(before, before.columns, "semi", nulls_equal=True)
        assert_frame_equal(found, before, check_row_order=False)


def test_a_graph_opens_answers_refreshes_and_forgets(opened, tables, given):
    now = as_promised(content(opened, runs=True))
    assert now.pop("owned").row(0) == (tables["Post"].height, tables["State"].height)
    assert now.keys() == tables.keys() - {"Meta"}
    for name, table in now.items():
        assert table.height, name
        assert_frame_equal(table, tables[name], check_row_order=False, check_exact=True)
    for name, answer in answers(opened, given["queries"]).items():
        assert answer == given["answers"][name], name

    run = opened.refresh()
    assert (run.settings.interval, run.settings.time_zone) == ("12h", "Europe/Berlin")
    assert (run.counts["new"], run.counts["states"]) == (1, tables["State"].height + 1)
    assert opened.status()["up_to_date"] and opened.refresh() is None
    assert_kept(opened, tables, *now.keys() - {"Change", "Post", "State"})
    assert_kept(opened, tables, "State", columns=r"^(id|posts|dominant|.*_share)$")
    assert_kept(opened, {"Post": tables["Post"].drop_nulls("model")}, "Post")

    back = opened.ingest(posts(f"a|{FORGOTTEN}|2024-03-10|back again", f"b|{FORGOTTEN}|soon|a bad row"))
    assert back.new == 0 and FORGOTTEN not in Path(back.skipped_file).read_text("utf-8")

    assert opened.forget("ann").posts == 1
    others = {
        "User": tables["User"].remove(id="Ann"),
        **{name: tables[name].remove(user="Ann") for name in ("Post", "State")},
    }
    assert_kept(opened, others, *others, columns="id")
    assert_kept(opened, tables, "Run", "Page", "Item", "Tombstone", "FOLLOWS", "RETWEETED")
    assert "Ann" not in content(opened)["User"]["id"]


def test_a_trained_model_keeps_its_id_and_scores(stored, given):
    model = load_model(stored / "model")
    assert model.id == given["model"]["id"]
    # The int8 encoder beneath it rounds differently from one processor to the next.
    for now, before in zip(jsonable(classify(TEXTS, model)), given["model"]["scores"], strict=True):
        assert now["labels"] == before["labels"]
        assert now["anger"] == pytest.approx(before["anger"].expected, abs=0.05)


def test_a_server_takes_up_the_jobs_and_findings(stored, given):
    waiting, kept, *finished = given["jobs"]
    with Server(stored / "graph", stored) as server:
        assert {part: server.get(f"/api/{part}") for part in given["findings"]} == given["findings"]
        assert server.get("/api/jobs")["items"][1:] == [kept, *finished]
        assert server.job(waiting)["result"]["new"] == 1
        server.post(f"/api/jobs/{kept['id']}/retry", status=202)
        assert server.job(kept)["result"]["new"] == 1


def test_forget_reaches_the_uploads_and_bad_rows(stored):
    (saved,) = (stored / "graph" / "skipped").iterdir()
    assert "user0005" in saved.read_text("utf-8")
    with graphsvc.open(stored / "graph") as graph:
        for user in (USER, "user0002", "user0005"):  # in a refused upload, a kept one, and a bad row
            graph.forget(user)
        assert "waiting" in content(graph)["Post"]["id"]
    jobs = JobBook(stored / "graph" / "jobs").recent()
    assert [job.status for job in jobs] == ["completed", "cancelled", "failed", "completed"]
    assert not any((stored / "graph" / "jobs" / "uploads").iterdir())
    assert USER.encode() not in (stored / "graph" / "jobs" / "jobs.sqlite").read_bytes()
    assert "user0005" not in saved.read_text("utf-8")
