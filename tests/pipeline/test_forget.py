import pytest

from graphsvc.errors import NotFoundError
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
    with pytest.raises(NotFoundError):
        graph.forget("Quillfeather")


def test_someone_known_only_by_handle_stays_out_when_their_posts_come(graph):
    graph.ingest(posts("1|bo|2024-03-01|hello @ann"))
    graph.forget("ann")
    graph.ingest(posts("2|Ann|2024-03-02|hello"))
    assert content(graph)["User"]["id"].to_list() == ["bo"]
