import json
from datetime import UTC, datetime

import polars as pl
import pytest
from click.testing import CliRunner

from graphsvc.cli import main
from graphsvc.errors import InputError, NotFoundError
from graphsvc.pipeline.items import add_items, items, recommend
from graphsvc.store import open_store

SONGS = [
    {"title": "Grey", "link": "https://example.org/grey", "emotions": "Sad"},
    {"title": "Mixed", "artist": "Band", "emotions": ["joy", "sadness"], "lyrics": "I am furious"},
    {"title": "Sun", "lyrics": "I am so happy, I love this wonderful day\nSo glad and grateful for it all"},
    {"title": "Hum", "emotions": "neutral"},
]


def titles(store, **wish):
    return recommend(store, text_model="fast", **wish)["title"].to_list()


def test_items_match_an_emotion_or_a_text(store):
    assert titles(store, emotion="joy") == []
    assert add_items(store, SONGS, "fast")["dominant"].to_list() == ["sadness", "joy", "joy", "neutral"]
    assert recommend(store, "sadness").select("title", "link", "match").rows() == [
        ("Grey", "https://example.org/grey", 1),
        ("Mixed – Band", None, 0.707),
    ]
    assert titles(store, emotion="happy") == ["Sun", "Mixed – Band"]
    assert titles(store, emotion="anger") == []
    assert titles(store, text="I am so sad and lonely, I miss her", limit=1) == ["Grey"]


def test_a_user_gets_what_matches_their_latest_state(graph):
    times = [datetime(2024, 3, day, tzinfo=UTC) for day in (9, 1)]
    posts = {"id": ["1", "2"], "user": "ada", "time": times, "text": "hi @bo", "labels": ["sadness", "joy"]}
    graph.ingest(pl.DataFrame(posts))
    add_items(graph.store, SONGS, "fast")
    with pytest.raises(NotFoundError, match="no state"):
        titles(graph.store, user="ada")
    graph.infer(text_model="fast")
    assert titles(graph.store, user="@Ada") == ["Grey", "Mixed – Band"]
    with pytest.raises(NotFoundError):
        titles(graph.store, user="nobody")


def test_adding_again_updates(store):
    add_items(store, SONGS[:1] * 2)
    add_items(store, [{**SONGS[0], "title": "Grey\xa0", "artist": "N/A", "emotions": "fear"}])
    assert items(store).select("title", "fear", "sadness").rows() == [("Grey", 1, 0)]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("Title", "must be an object"),
        ({"emotions": "joy"}, "no title"),
        ({"title": "T"}, "needs `lyrics` or `emotions`"),
        ({"title": ["T"], "emotions": "joy"}, "must be text"),
        ({"title": "\ud800", "emotions": "joy"}, "must be text"),
        ({"title": "T" * 301, "emotions": "joy"}, "at most 300"),
        ({"title": "T", "emotions": "jazz"}, "'jazz' is not an emotion"),
        ({"title": "T", "emotions": "joy", "link": "javascript:alert(1)"}, "must start with http"),
        ({"title": "T", "lyrics": "Das ist ein ganz gewöhnliches deutsches Lied über nichts"}, "language"),
        ({**SONGS[0], "emotions": "joy"}, "share a title"),
    ],
)
def test_one_bad_item_refuses_them_all(tmp_path, item, message):
    store = open_store(tmp_path / "graph")
    with pytest.raises(InputError, match=f"(?i)item 2.*{message}"):
        add_items(store, [SONGS[0], item], "fast")
    assert items(store).is_empty()
    store.close()


def test_the_command_adds_a_file_and_recommends_from_it(tmp_path):
    file = tmp_path / "songs.csv"
    file.write_text(
        "My songs\n\nTitle;URL;Mood\n=Grey;https://example.org/g;sad, angry\nSun;;happy\n", encoding="utf-8"
    )

    def run(*options):
        return CliRunner().invoke(main, ["recommend", "--db", str(tmp_path / "graph"), *options])

    grey, sun = json.loads(run("--add", str(file), "--json").stdout)
    assert (grey["link"], grey["anger"], grey["sadness"], sun["joy"]) == ("https://example.org/g", 1, 1, 1)
    assert ",'=Grey," in run("--emotion", "anger", "--csv").stdout
    assert json.loads(run("--remove", grey["id"], "--json").stdout) == [sun]
    assert "No item matches" in run("--emotion", "anger").stderr
    assert run("--emotion", "joy", "--user", "ada").exit_code == 2
