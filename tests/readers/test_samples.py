"""Real exports, where they are at hand, and the load order of what changes an earlier record."""

import polars as pl
import pytest

import graphsvc
from tests.readers.support import comment, jetstream, json_lines, load, status, v1, v2
from tests.shared_data import shared

# Posts, the reposts among them, and authors.
COUNTS = {
    "twitter-v1/twitwi.jsonl": (8, 2, 8),
    "twitter-v1/stream-retweet.json": (1, 1, 1),
    "twitter-v1/tweetsets.jsonl": (6, 3, 6),
    "twitter-v2/brexit.jsonl": (100, 67, 98),
    "twitter-v2/flat-first40.jsonl": (40, 19, 38),
    "twitter-v2/streaming_output_with_error.jsonl": (7, 0, 7),
    "twitter-v2/edited_before.jsonl": (1, 0, 1),
    "twitter-v2/edited_after.jsonl": (1, 0, 1),
    "twitter-v2/tweets_compliance.jsonl": (0, 0, 0),
    "twarc-csv/brexit.csv": (100, 67, 98),
    "x-archive/tweet.js": (70, 12, 1),
    "x-archive/long-posts": (3, 0, 1),
    "zeeschuimer/x-2026-first40.ndjson": (40, 0, 39),
    "zeeschuimer/graphql-objects.ndjson": (6, 2, 4),
    "4cat/x-first40.csv": (40, 0, 39),
    "4cat/x-first10.ndjson": (10, 0, 10),
    "bluesky/jetstream.jsonl": (32, 15, 30),
    "bluesky/posts-first59.json": (58, 2, 41),
    "mastodon/public-timeline.json": (20, 0, 20),
    "mastodon/home-timeline.json": (5, 0, 4),
    "mastodon/boost.json": (1, 1, 1),
    "mastodon/outbox.json": (18, 0, 1),
    "mastodon/outbox-boosts.json": (5, 5, 1),
    "reddit/comments.ndjson": (27, 0, 22),
    "reddit/submissions.ndjson": (25, 1, 22),
    "reddit/RC_2005-12.zst": (1075, 0, 393),
    "csv-xlsx/afp-export.csv": (68, 0, 58),
    "csv-xlsx/sbahn-first300.xlsx": (300, 0, 1),
}
WITH_A_BAD_LINE = {"twitter-v1/tweetsets.jsonl": 7, "twitter-v2/streaming_output_with_error.jsonl": 8}


@pytest.mark.parametrize("name", COUNTS)
def test_samples_give_their_counts(name):
    found = load(shared(f"formats/{name}"))
    posts = pl.concat([found.posts.select(found.withheld.columns), found.withheld]).unique("id")
    assert (len(posts), len(posts.filter(kind="repost")), posts["user"].drop_nulls().n_unique()) == COUNTS[
        name
    ]
    assert found.skipped.filter("fault")["line"].max() == WITH_A_BAD_LINE.get(name)


@pytest.mark.parametrize(
    "name", ["zeeschuimer/x-2026-first40.ndjson", "reddit/RC_2005-12.zst", "bluesky/posts-first59.json"]
)
def test_ingest_reports_the_same_counts(tmp_path, name):
    with graphsvc.open(tmp_path / "graph") as graph:
        result = graph.ingest(shared(f"formats/{name}"))
    assert (result.posts, result.reposts, result.authors) == COUNTS[name]
    assert result.new == result.posts - result.skipped.get("advertisement", 0)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("higgs-reply_network.edgelist.gz", (32523, 38918, 343)),
        ("congress.edgelist.gz", (13289, 475, 0)),
        ("as20graph-first200.txt", (200, 201, 0)),
    ],
)
def test_edge_lists_give_their_counts(name, counts):
    edges = load(shared(f"formats/snap/{name}")).edges
    source, target = edges["source"], edges["target"]
    assert (len(edges), pl.concat([source, target]).n_unique(), (source == target).sum()) == counts


def test_twarc_csv_agrees_with_the_pages_it_was_made_from():
    pages, table = (
        load(shared("formats/twitter-v2/brexit.jsonl")),
        load(shared("formats/twarc-csv/brexit.csv")),
    )
    assert table.posts.drop("line").equals(pages.posts.drop("line"))
    ids = dict(pages.users.select("alias", "id").rows())
    assert (
        sorted((source, kind, ids.get(target, target)) for source, kind, target in table.ties) == pages.ties
    )


def test_long_posts_of_an_archive_are_whole():
    texts = load(shared("formats/x-archive/long-posts")).posts["text"]
    assert texts.str.len_chars().min() > 280 and not texts.str.contains("…").any()


@pytest.mark.parametrize("network", ["crowdflower_emotion", "tass", "gop_debate", "airline", "congress"])
def test_edges_from_text_agree_with_the_networks_edge_files(network):
    """The files also take `name@host` and `amig@s` for mentions."""
    edges = load(shared(f"data/{network}")).edges
    ours, theirs = (
        set(edges.filter(derived=d).select("source", "target", "type", "post_id").rows())
        for d in (True, False)
    )
    assert len(ours & theirs) > 0.98 * len(ours | theirs)


FIRST = [
    v2("20", "1", "tpyo @New"),
    v1("30", "1", "old", "to be deleted @other"),
    v1("40", "2", "Old2", "before the new name", created_at="2020-01-01T00:00:00Z"),
    v1("50", "1", "old", "hello @New and @Old2"),
    jetstream("did:a", "graph.follow", "k", {"subject": "did:b"}),
    jetstream("did:a", "graph.follow", "stays", {"subject": "did:c"}),
    status("1", "ann", "a first and longer draft"),
    comment("c", "ann", "regretted"),
]
LATER = [
    v2("21", "1", "typo", edit_history_tweet_ids=["20", "21"]),
    {"delete": {"status": {"id_str": "30"}}},
    v1("41", "2", "New", "renamed"),
    jetstream("did:a", "graph.follow", "k"),
    status("1", "ann", "edited", edited_at="2024-03-16T00:00:00Z"),
    comment("c", "[deleted]", "[deleted]"),
]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("files", [(FIRST, LATER), (LATER, FIRST)], ids=["in order", "reversed"])
def test_deletes_edits_unfollows_and_handles_hold_in_any_order(save, graph, files, together):
    paths = [save(json_lines(*records), str(number)) for number, records in enumerate(files)]
    for sources in [paths] if together else [[path] for path in paths]:
        graph.ingest(*sources)
    texts = graph.query("MATCH (p:Post) WHERE p.text IS NOT NULL RETURN p.text AS text")["text"]
    ties = graph.query("MATCH (a:User)-[:FOLLOWS|MENTIONED]->(b:User) RETURN a.id, b.id, b.handle")
    assert sorted(texts) == ["before the new name", "edited", "hello @New and @Old2", "renamed", "typo"]
    assert set(ties.rows()) == {("bluesky:did:a", "bluesky:did:c", None), ("twitter:1", "twitter:2", "New")}
