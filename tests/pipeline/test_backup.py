import json
import zipfile

import pytest

import graphsvc
from graphsvc.errors import InputError
from graphsvc.pipeline.backup import MANIFEST
from graphsvc.sample import generate
from tests.graphs import assert_same, content, posts


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A backup, and the content that it was made from."""
    folder = tmp_path_factory.mktemp("saved")
    with graphsvc.open(folder / "graph") as graph:
        graph.ingest(*generate(users=20, days=4), posts("x|Ann|2024-03-05|@nobody hi||joy;shame"))
        graph.infer("12h", text_model="fast")
        graph.find_topics(count=2)
        graph.backup(folder / "backup.zip")
        return folder / "backup.zip", content(graph, runs=True)


def test_a_graph_moves_to_neo4j_and_back(saved, neo4j_url, tmp_path):
    archive, original = saved
    with graphsvc.open(neo4j_url) as server, graphsvc.open(tmp_path / "back") as back:
        server.restore(archive)
        assert_same(content(server, runs=True), original)
        server.backup(tmp_path / "again.zip")
        back.restore(tmp_path / "again.zip")
        assert_same(content(back, runs=True), original)
        run = back.infer()
        assert (run.settings.interval, run.counts["new"]) == ("12h", 0)


def test_restore_replaces_only_when_asked_and_keeps_people_forgotten(saved, graph):
    graph.ingest(posts("1|Ann|2024-01-01|mine", "2|bo|2024-01-01|mine too"))
    graph.forget("Ann")
    with pytest.raises(InputError, match="--replace"):
        graph.restore(saved[0])
    assert graph.status()["posts"] == 1
    graph.restore(saved[0], replace=True)
    assert content(graph)["Post"].equals(saved[1]["Post"].remove(user="Ann"))


def rewritten(archive, target, change):
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(target, "w") as copy:
        for name in source.namelist():
            if (data := change(name, source.read(name))) is not None:
                copy.writestr(name, data)
    return target


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda name, data: None if name.startswith("NEXT/") else data, "rows are missing"),
        (lambda name, data: data[:-20] if name.startswith("State/") else data, "damaged"),
        (lambda name, data: None if name == MANIFEST else data, "not a graphsvc backup"),
        (lambda name, data: json.dumps({"format": 99}) if name == MANIFEST else data, "format 99"),
    ],
)
def test_a_bad_archive_replaces_nothing(saved, tmp_path, change, message):
    with graphsvc.open(tmp_path / "graph") as graph:
        graph.ingest(posts("1|a|2024-01-01|mine"))
        with pytest.raises(InputError, match=message):
            graph.restore(rewritten(saved[0], tmp_path / "bad.zip", change), replace=True)
        assert graph.status()["posts"] == 1
