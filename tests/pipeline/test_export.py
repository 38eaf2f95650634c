import csv
import json

import networkx
import polars as pl
import pytest

import graphsvc
from graphsvc.errors import InputError
from tests.graphs import edges, posts

POSTS = posts(
    '007|1234567890123456789|2024-03-01T10:00Z|=HYPERLINK("http://example.org") hi||anger',
    "008|1234567890123456789|2024-03-02T10:00Z|so glad, @carol||joy",
    "009|carol|2024-03-02T11:00Z|@1234567890123456789 <b>&</b>|008|joy;surprise",
)
LONG_ID = "1234567890123456789"


def filled(graph):
    graph.ingest(POSTS, edges(f"carol|{LONG_ID}|follow"))
    graph.infer(text_model="fast")
    return graph


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with graphsvc.open(tmp_path_factory.mktemp("graph")) as graph:
        yield filled(graph)


def test_tables_keep_ids_as_strings_and_text_as_text(graph, tmp_path):
    filled(graph)
    assert [graph.export("posts", tmp_path / f"posts.{form}") for form in ("csv", "parquet", "jsonl")] == [
        3
    ] * 3
    with (tmp_path / "posts.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["text"][:2]) for row in rows] == [("007", "'="), ("008", "so"), ("009", "'@")]
    assert (rows[2]["labels"], rows[2]["time"]) == ("joy;surprise", "2024-03-02T11:00:00Z")
    assert (
        pl.read_parquet(tmp_path / "posts.parquet")
        .select("id", "user", "text")
        .equals(POSTS["id", "user", "text"])
    )
    assert json.loads((tmp_path / "posts.jsonl").read_text("utf-8").splitlines()[0])["user"] == LONG_ID
    assert (
        graph.export("states", tmp_path / "states.csv") == graph.export("edges", tmp_path / "edges.csv") == 3
    )


def test_networkx_reads_the_network(small, tmp_path):
    small.export("network", tmp_path / "users.graphml")
    small.export("network", tmp_path / "users.gexf")
    still, moving = (
        networkx.read_graphml(tmp_path / "users.graphml"),
        networkx.read_gexf(tmp_path / "users.gexf"),
    )
    for network in (still, moving):
        assert set(network) == {LONG_ID, "carol"}
        assert network.nodes[LONG_ID]["mean_anger_share"] == 0.5
        edge = network["carol"][LONG_ID]
        assert (edge["weight"], edge["follow"], edge["reply"]) == (2, 1, 1)
    assert moving[LONG_ID]["carol"]["start"] == "2024-03-02T10:00:00Z"
    assert moving.nodes[LONG_ID]["anger_share"] == [
        (1, "2024-03-01T00:00:00Z", "2024-03-01T23:59:59Z"),
        (0, "2024-03-02T00:00:00Z", "2024-03-02T23:59:59Z"),
    ]


def test_pseudonyms_hide_everyone_and_still_join(small, tmp_path, monkeypatch):
    for name in ("posts.jsonl", "states.jsonl", "edges.jsonl", "users.jsonl", "network.gexf"):
        small.export(name.split(".")[0], tmp_path / name, pseudonymise=True)
        written = (tmp_path / name).read_text("utf-8")
        assert not any(secret in written for secret in (LONG_ID, "carol", "example.org", '"008"', "glad"))
    tables = {
        name: pl.read_ndjson(tmp_path / f"{name}.jsonl") for name in ("posts", "states", "edges", "users")
    }
    assert set(tables["posts"]["user"]) == set(tables["states"]["user"]) == set(tables["users"]["id"])
    assert set(tables["edges"]["post_id"].drop_nulls()) < set(tables["posts"]["id"])

    monkeypatch.setenv("GRAPHSVC_PSEUDONYM_KEY", "another long secret key")
    small.export("users", tmp_path / "other.jsonl", pseudonymise=True)
    assert not set(pl.read_ndjson(tmp_path / "other.jsonl")["id"]) & set(tables["users"]["id"])


def test_a_file_is_not_overwritten_unasked(small, tmp_path):
    (tmp_path / "posts.csv").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        small.export("posts", tmp_path / "posts.csv")
    with pytest.raises(InputError, match="must end in"):
        small.export("posts", tmp_path / "posts.gexf")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("posts.csv", "mine")]
    assert small.export("posts", tmp_path / "posts.csv", overwrite=True) == 3


def test_pages_hold_every_row_once_in_order_of_time(graph, tmp_path, monkeypatch):
    monkeypatch.setattr("graphsvc.pipeline.export.PAGE_ROWS", 2)
    days = [3, 1, 1, 1, 1, 1, 2, 3, 4]
    graph.ingest(posts(*(f"{i}|u{i}|2024-03-0{day}|hello" for i, day in enumerate(days))))
    graph.export("posts", tmp_path / "posts.parquet")
    assert "".join(pl.read_parquet(tmp_path / "posts.parquet")["id"]) == "123456078"


@pytest.mark.parametrize("form", ["gexf", "graphml"])
def test_odd_ids_survive_xml(tmp_path, monkeypatch, form):
    monkeypatch.setattr("graphsvc.pipeline.network_formats.ROWS", 2)
    ids = ['<a href="x">&amp;', "two\nlines", "{}", "é"]
    read = getattr(networkx, f"read_{form}")
    with graphsvc.open(tmp_path / "graph") as graph:
        graph.export("network", tmp_path / f"empty.{form}")
        assert not read(tmp_path / f"empty.{form}")
        written = posts(*(f"{i}|{user}|2024-03-01|||joy" for i, user in enumerate(ids)))
        graph.ingest(written, edges(f"{ids[0]}|bell\a|follow"))
        graph.infer(text_model="fast")
        graph.export("network", tmp_path / f"odd.{form}")
    network = read(tmp_path / f"odd.{form}")
    assert list(network.edges) == [(ids[0], "bell\ufffd")]
    assert [network.nodes[user]["mean_joy_share"] for user in ids] == [1] * 4
    assert form == "graphml" or [len(network.nodes[user]["joy"]) for user in ids] == [1] * 4


def test_a_tilde_means_the_home_folder(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    small.export("users", "~/users.csv")
    assert (tmp_path / "home" / "users.csv").exists()
