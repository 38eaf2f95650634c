"""Bluesky, Mastodon and Reddit."""

import json
from datetime import timedelta

import polars as pl

from tests.readers.support import NOON, account, comment, jetstream, json_lines, load, status

THEIRS = "at://did:b/app.bsky.feed.post/1"
PUBLIC = ["https://www.w3.org/ns/activitystreams#Public"]


def test_jetstream(save):
    mention = {"features": [{"$type": "app.bsky.richtext.facet#mention", "did": "did:c"}, {"tag": "x"}]}
    events = [
        jetstream("did:a", "feed.post", "1", {"text": "a &amp; b", "langs": ["pt-BR"], "facets": [mention]}),
        jetstream("did:a", "feed.post", "2", {"text": "r", "reply": {"parent": {"uri": THEIRS}}}),
        jetstream("did:a", "feed.post", "3", {"text": "q", "embed": {"record": {"record": {"uri": THEIRS}}}}),
        jetstream("did:a", "feed.repost", "4", {"subject": {"uri": THEIRS}}),
        jetstream("did:a", "graph.follow", "5", {"subject": "did:b"}),
        jetstream("did:a", "graph.follow", "5"),
        jetstream("did:a", "feed.like", "6", {"subject": {"uri": THEIRS}}),
    ]
    found = load(save(json_lines(*events)))
    assert found.posts.select("kind", "text", "lang", "time").rows() == [
        ("post", "a &amp; b", "pt", NOON),
        ("reply", "r", None, NOON),
        ("quote", "q", None, NOON),
        ("repost", None, None, NOON),
    ]
    types = ["mention", "reply", "mention", "retweet", "follow"]
    assert found.edges.select("type", "target").rows() == list(
        zip(types, ["bluesky:did:c"] + ["bluesky:did:b"] * 4, strict=True)
    )
    assert (
        found.deleted["id"].to_list()
        == [found.edges["post_id"][-1]]
        == ["bluesky:at://did:a/app.bsky.graph.follow/5"]
    )
    assert found.skips == [(7, "not a post")]
    flat = ({"did": e["did"], "seq": 1, "time": "2024-03-15T12:00:01Z"} | e["commit"] for e in events)
    second = load(save(json_lines(*({"$type": "message", "payload": payload} for payload in flat))))
    assert all(getattr(second, n).equals(getattr(found, n)) for n in ("posts", "edges", "deleted", "skipped"))


def test_an_impossible_bluesky_time_gives_way_to_the_servers(save):
    claims = ["2099-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "yesterday"]
    events = (jetstream("did:a", "feed.post", claim, {"text": "x", "createdAt": claim}) for claim in claims)
    assert load(save(json_lines(*events))).posts["time"].to_list() == [NOON + timedelta(seconds=1)] * 3


def test_bluesky_views(save):
    record = {"text": "hello", "createdAt": "2024-03-15T12:00:00Z"}
    post = {"uri": THEIRS, "author": {"did": "did:b", "handle": "bob.example"}, "record": record}
    reason = {"by": {"did": "did:a", "handle": "ann.example"}, "indexedAt": "2024-03-16T12:00:00Z"}
    found = load(save(json.dumps({"feed": [{"post": post}, {"post": post, "reason": reason}, {"post": {}}]})))
    assert found.posts.select("user", "kind", "text", "time").rows() == [
        ("bluesky:did:b", "post", "hello", NOON),
        ("bluesky:did:a", "repost", "hello", NOON + timedelta(days=1)),
    ]
    assert (found.ties, found.skips) == (
        [("bluesky:did:a", "retweet", "bluesky:did:b")],
        [(1, "unrecognised record")],
    )
    streamed = load(save(json_lines(jetstream("did:b", "feed.post", "1", record))))
    assert streamed.posts.row(0) == found.posts.row(0)


def created(id, content, actor="https://one.example/users/ann", to=PUBLIC, **more):
    note = {"id": f"{actor}/statuses/{id}", "url": f"https://one.example/@ann/{id}", "content": content}
    activity = {"type": "Create", "actor": actor, "published": "2024-03-15T12:00:00Z", "to": to}
    return activity | {"object": note | more}


def announced(id, uri, actor="https://one.example/users/ann"):
    return created(id, "", actor) | {
        "id": f"{actor}/statuses/{id}/activity",
        "type": "Announce",
        "object": uri,
    }


def outbox(*items):
    return json.dumps({"type": "OrderedCollection", "orderedItems": items, "@context": [{"a": {}}]})


def test_statuses_and_the_outbox_agree(save):
    content = '<p><span><a href="x">@<span>Bob</span></a></span> it&#39;s<br />1 &lt; 2</p><p>bye</p>'
    bob, parent = account("Bob", "two.example", "7"), "https://two.example/users/Bob/statuses/9"
    statuses = [
        status(
            "1",
            "ann",
            content,
            spoiler_text="cw",
            language="en",
            mentions=[bob],
            in_reply_to_id="4",
            in_reply_to_account_id="7",
        ),
        status("2/activity", "ann", "", reblog=status("9", "Bob", "theirs", account=bob, uri=parent)),
        status("3", "ann", "secret", visibility="direct", mentions=[bob]),
    ]
    tag = [{"type": "Mention", "href": "https://two.example/users/Bob", "name": "@Bob@two.example"}]
    items = [
        created("1", content, summary="cw", contentMap={"en": content}, tag=tag, inReplyTo=parent),
        announced("2", parent),
        created("3", "secret", to=[tag[0]["href"]], tag=tag),
    ]
    api, archive = load(save(json.dumps(statuses))), load(save(outbox(*items)))
    ann, bob = "mastodon:ann@one.example", "mastodon:bob@two.example"
    for found in (api, archive):
        assert found.posts.select("user", "time", "kind").rows() == [
            (ann, NOON, "reply"),
            (ann, NOON, "repost"),
        ]
        assert found.posts.select("text", "lang").row(0) == ("cw\n\n@Bob it's\n1 < 2\n\nbye", "en")
        assert found.ties == [(ann, "reply", bob), (ann, "retweet", bob)]
        assert found.skipped.select("reason", "raw").rows() == [("private message", None)]
    assert api.posts["id"].equals(archive.posts["id"])
    assert api.posts["text"][1] == "theirs"


def test_the_other_files_of_a_mastodon_archive_are_passed_over(save, tmp_path):
    actor = {
        "id": "https://one.example/users/ann",
        "following": "x",
        "published": "2022-01-01",
        "summary": "",
    }
    save(outbox(created("1", "x")), "outbox.json")
    save(outbox("https://two.example/users/bob/statuses/1"), "likes.json")
    save(outbox(), "bookmarks.json")
    save(json.dumps(actor), "actor.json")
    save("function f(a,source,target,b){}\n1,2,3,4", "viewer.js")
    found = load(tmp_path)
    assert (len(found.posts), found.ties, found.skips) == (1, [], [(0, "file without posts or edges")] * 4)


def test_a_numbered_actor_gets_their_name(save):
    actor = "https://one.example/ap/users/77"
    found = load(
        save(
            outbox(
                announced("1", "https://two.example/ap/users/8/statuses/9", actor), created("2", "x", actor)
            )
        )
    )
    assert found.posts["user"].to_list() == ["mastodon:ann@one.example"] * 2
    bob = account("bob", "two.example") | {"uri": "https://two.example/ap/users/8"}
    users = load(save(json_lines(status("9", "bob", "x", account=bob)))).users
    assert users.filter(alias=found.edges["target"].item())["id"].to_list() == ["mastodon:bob@two.example"]


def test_the_mastodon_stream(save):
    events = [
        {"event": "update", "payload": json.dumps(status("1", "ann", "x"))},
        {"event": "delete", "payload": "1"},
    ]
    found = load(save(json_lines(*events)))
    assert found.deleted["id"].to_list() == found.posts["id"].to_list() != []


def test_account_deletions_are_counted_apart(save):
    actor = "https://one.example/users/ann"
    records = [
        {"did": "did:a", "time_us": 1, "account": {"active": False, "status": "deleted"}},
        {"data": {"user_delete": {"user": {"id": "1"}}}},
        {"type": "Delete", "actor": actor, "object": actor},
        {"did": "did:a", "time_us": 1, "account": {"active": False, "status": "deactivated"}},
    ]
    reasons = load(save(json_lines(*records))).skipped["reason"].to_list()
    assert reasons == ["account deletion, not applied"] * 3 + ["not a post"]


def test_reddit(save):
    submission = {
        "id": "top",
        "author": "Ann",
        "created_utc": "1710504000",
        "subreddit": "s",
        "title": "A &amp; B",
    }
    records = [
        submission | {"selftext": "more"},
        submission | {"id": "x", "author": "cy", "selftext": "[removed]", "crosspost_parent": "t3_top"},
        comment("c1", "bob", r"ask /u/Ann\_B or u/bob, see example.org/u/nobody", created_utc=1710504000.0),
        comment("c2", "[deleted]", "[deleted]", parent_id=433),
        submission | {"id": "ad", "promoted": True},
    ]
    records[1]["crosspost_parent_list"] = [records[0]]
    found = load(save(json_lines(*records)))
    assert found.posts.select("id", "user", "kind", "reply_to").rows() == [
        ("reddit:t3_top", "reddit:Ann", "post", None),
        ("reddit:t3_x", "reddit:cy", "repost", "reddit:t3_top"),
        ("reddit:t1_c1", "reddit:bob", "reply", "reddit:t3_top"),
        ("reddit:t1_c2", None, "reply", "reddit:t1_c1"),
    ]
    assert found.posts["text"].gather([0, 1, 3]).to_list() == ["A & B\n\nmore", "A & B\n\nmore", None]
    assert found.posts["time"].unique().to_list() == [NOON]
    assert found.ties == [("reddit:bob", "mention", "reddit:@ann_b"), ("reddit:cy", "retweet", "reddit:Ann")]
    assert found.skips == [(5, "advertisement")]


def test_reddit_as_a_table(save):
    records = [comment("c1", "bob", "x &gt; y")]
    assert load(pl.DataFrame(records)).posts.equals(load(save(json_lines(*records))).posts)


def test_a_mapping_makes_a_platforms_file_a_plain_table(save):
    path = save(json_lines(comment("c1", "bob", "x")))
    assert load(path, {"user": "subreddit"}).posts.select("id", "user").rows() == [("c1", "gardens")]
    assert load(path, {"user": "for another file"}).posts["user"].to_list() == ["reddit:bob"]
