import json

import pandas as pd
import polars as pl
import pytest

from graphsvc.errors import InputError
from tests.readers.support import NOON, json_lines, load, script, v1, v2

ANN, BOB, CY = "twitter:1", "twitter:2", "twitter:3"
MENTIONS = [{"id_str": "2", "screen_name": "bob"}, {"id_str": "3", "screen_name": "cy"}]
USERS = [{"id": id, "username": name} for id, name in (("1", "ann"), ("2", "bob"), ("3", "cy"))]
LONG = "A long post &amp; all of its words"


def web(tweet, **more):
    """A v1.1 tweet as the web client has it."""
    tweet = dict(tweet)
    user, text = tweet.pop("user"), tweet.pop("text")
    author = {"rest_id": user["id_str"], "core": {"screen_name": user["screen_name"]}}
    legacy = tweet | {"full_text": text, "user_id_str": user["id_str"]}
    return {"rest_id": tweet["id_str"], "core": {"user_results": {"result": author}}, "legacy": legacy} | more


def conversation():
    """Ann reposts Bob, replies to Bob naming Cy, and quotes Cy, in each format."""
    original, quoted = (
        v1("5", "2", "bob", "A long…", extended_tweet={"full_text": LONG}),
        v1("6", "3", "cy", "q"),
    )
    repost, quote = v1("10", "1", "ann", "RT @bob: A lo…"), v1("12", "1", "ann", "look")
    reply = v1("11", "1", "ann", "@bob ask @cy", entities={"user_mentions": MENTIONS})
    reply |= {"in_reply_to_status_id_str": "5", "in_reply_to_user_id_str": "2"}
    yield json_lines(repost | {"retweeted_status": original}, reply, quote | {"quoted_status": quoted})

    noted = web(v1("5", "2", "bob", "A long…"), note_tweet={"note_tweet_results": {"result": {"text": LONG}}})
    results = [
        web(repost | {"retweeted_status_result": {"result": {"tweet": noted}}}),
        {"__typename": "TweetWithVisibilityResults", "tweet": web(reply)},
        web(quote, quoted_status_result={"result": web(quoted)}),
    ]
    yield json_lines(*({"source_platform": "twitter.com", "data": result} for result in results))

    originals = {"5": v2("5", "2", "A long…", note_tweet={"text": LONG}), "6": v2("6", "3", "q")}
    tweets = [
        v2("10", "1", "RT @bob: A lo…", referenced_tweets=[{"type": "retweeted", "id": "5"}]),
        v2("11", "1", "@bob ask @cy", referenced_tweets=[{"type": "replied_to", "id": "5"}]),
        v2("12", "1", "look", referenced_tweets=[{"type": "quoted", "id": "6"}]),
    ]
    tweets[1] |= {"in_reply_to_user_id": "2", "entities": {"mentions": USERS[1:]}}
    includes = {"users": USERS, "tweets": list(originals.values())}
    yield json_lines({"data": tweets, "includes": includes})
    yield json_lines(*({"data": tweet, "includes": includes} for tweet in tweets))
    for tweet in tweets:
        tweet["referenced_tweets"][0] |= originals[tweet["referenced_tweets"][0]["id"]]
    yield json_lines(*(tweet | {"author": USERS[0]} for tweet in tweets))


@pytest.mark.parametrize("content", list(conversation()), ids=["v1", "web", "page", "stream", "flat"])
def test_every_json_format_gives_the_same_graph(save, content):
    found = load(save(content))
    assert found.posts.select("id", "user", "time", "kind", "text", "reply_to").rows() == [
        ("twitter:10", ANN, NOON, "repost", "A long post & all of its words", "twitter:5"),
        ("twitter:11", ANN, NOON, "reply", "@bob ask @cy", "twitter:5"),
        ("twitter:12", ANN, NOON, "quote", "look", None),
    ]
    assert found.ties == [
        (ANN, "mention", CY),
        (ANN, "mention", CY),
        (ANN, "reply", BOB),
        (ANN, "retweet", BOB),
    ]
    assert {(ANN, "twitter:@ann"), (BOB, "twitter:@bob")} <= set(found.users.select("id", "alias").rows())


def test_a_frame_of_tweets_is_read_like_their_file(save):
    path = save(next(conversation()))
    for frame in (pl.read_ndjson(path), pd.read_json(path, lines=True, dtype=False)):
        assert load(frame).posts.equals(load(path).posts)
        assert load(frame).ties == load(path).ties


def test_deletes_edits_and_notices(save):
    found = load(
        save(
            json_lines(
                v2("21", "1", "second", edit_history_tweet_ids=["20", "21", "22"]),
                {"delete": {"status": {"id": 30, "id_str": "30"}}},
                {"id": "31", "action": "delete", "reason": "protected"},
                {"data": {"delete": {"tweet": {"id": "32"}}}},
                {"limit": {"track": 5}},
                {"meta": {"result_count": 0}},
            )
        )
    )
    assert found.deleted["id"].to_list() == ["twitter:20", "twitter:30", "twitter:31", "twitter:32"]
    assert found.skipped.select("reason", "fault").rows() == [("not a post", False)] * 2


def test_one_bad_tweet_does_not_cost_its_page(save):
    page = {
        "data": [v2("1", None, "x"), v2("2", "1", "x", created_at="soon"), v2("3", "1", "x")],
        "includes": {},
    }
    found = load(save(json_lines(page)))
    assert (len(found.posts), found.skips) == (1, [(1, "missing user"), (1, "unreadable time")])


def test_a_tweet_without_a_time_has_it_in_its_id(save):
    id = str((1710504000000 - 1288834974657) << 22)
    assert load(save(json_lines(v2(id, "1", "x", created_at=None)))).posts["time"].to_list() == [NOON]


def test_advertisements_are_counted_and_left_out(save):
    advertisement = web(v1("1", "9", "shop", "buy"))
    timeline = {"entries": [{"tweet_results": {"result": advertisement}, "promotedMetadata": {"x": 1}}]}
    found = load(save(json_lines({"data": advertisement | {"promoted": True}}, timeline)))
    assert found.withheld.rows() == [("twitter:1", "twitter:9", "post")] * 2
    assert found.skipped.rows() == [(line, "advertisement", False, None) for line in (1, 2)]
    assert found.posts.is_empty() and found.users.is_empty()


def test_old_zeeschuimer_captures(save):
    legacy = {"id_str": "1", "created_at": "Fri Mar 15 12:00:00 +0000 2024", "full_text": "x"}
    item = {"type": "adaptive", "legacy": legacy, "user": {"id_str": "1", "screen_name": "ann"}}
    assert load(save(json_lines({"data": item}))).users.rows() == [(ANN, "ann", "twitter:@ann", NOON)]


def test_follower_pages(save):
    page = {"data": USERS[1:], "__twarc": {"url": "https://api.example/2/users/1/followers?max_results=9"}}
    assert load(save(json_lines(page))).ties == [(BOB, "follow", ANN), (CY, "follow", ANN)]


def test_twarc_csv(save):
    common = {
        "author_id": "1",
        "author.username": "ann",
        "conversation_id": "5",
        "created_at": "2024-03-15T12:00Z",
    }
    rows = [
        {"id": "10", "text": r"a\nb &gt; c", "referenced_tweets.retweeted.id": "5", "retweeted_user_id": "2"},
        {"id": "11", "text": "@bob @cy", "entities.mentions": '["@bob", "@cy"]', "in_reply_to_user_id": "2"},
        {"id": "13", "text": "again", "edit_history_tweet_ids": '["12", "13"]', "label": "sad"},
    ]
    frame = pl.DataFrame([common | row for row in rows])
    padded = frame.with_columns(pl.col("id", "author_id").str.pad_start(3))
    for found in (load(save(frame.write_csv())), load(frame), load(save(padded.write_csv(), "b"))):
        assert found.posts.select("id", "time", "kind", "text", "labels").rows() == [
            ("twitter:10", NOON, "repost", "a\nb > c", None),
            ("twitter:11", NOON, "reply", "@bob @cy", None),
            ("twitter:13", NOON, "post", "again", ["sadness"]),
        ]
        assert found.ties == [(ANN, "mention", "twitter:@cy"), (ANN, "reply", BOB), (ANN, "retweet", BOB)]
        assert found.deleted["id"].to_list() == ["twitter:12"]


def test_4cat_csv(save):
    header = "id,thread_id,timestamp,unix_timestamp,body,author,author_id,is_retweet,retweeted_user,is_reply"
    rows = [
        "10,10,2024-03-15 13:00:00,1710504000,RT @Bob: hi,ann,1,yes,Bob,no,,Bob",
        '11,5,2024-03-15 13:00:00,1710504000,@bob @cy,ann,1,no,,yes,bob,"bob,cy"',
    ]
    found = load(save("\n".join([f"{header},replied_author,mentions", *rows])))
    assert found.posts.select("time", "kind", "text").rows() == [
        (NOON, "repost", "hi"),
        (NOON, "reply", "@bob @cy"),
    ]
    assert [tie[1:] for tie in found.ties] == [
        ("mention", "twitter:@cy"),
        ("reply", "twitter:@bob"),
        ("retweet", "twitter:@bob"),
    ]


def archived(id, text, **more):
    return {"tweet": {"id_str": id, "created_at": "Fri Mar 15 12:00:00 +0000 2024", "full_text": text} | more}


def test_archive(save, tmp_path):
    notes = [f"{word} part of a thread & more, in full" for word in ("First", "Second")]
    gone = {"user_mentions": [{"id_str": "-1", "screen_name": "gone"}]}
    files = {
        "account.js": script("account", {"account": {"accountId": "1", "username": "ann"}}),
        "tweets.js": script(
            "tweets",
            archived("10", "RT @bob: hi", entities={"user_mentions": MENTIONS}),
            archived("11", "@gone Second part of a thread &amp; mo… https://t.co/x", entities=gone),
            archived(
                "13", "Short, in the same second", edit_info={"initial": {"editTweetIds": ["12", "13"]}}
            ),
        ),
        "note-tweet.js": script(
            "note_tweet",
            *({"noteTweet": {"createdAt": "2024-03-15T12:00:00.000Z", "core": {"text": n}}} for n in notes),
        ),
        "deleted-tweets.js": script("deleted_tweets", archived("9", "oops")),
        "following.js": script("following", {"following": {"accountId": "2"}}),
        "follower.js": script("follower", {"follower": {"accountId": "3"}}),
        "direct-messages.js": script(
            "direct_messages", {"dmConversation": {"messages": [{"text": "secret"}] * 2}}
        ),
        "like.js": script("like", {"like": {"tweetId": "5", "fullText": "theirs"}}),
        "manifest.js": f"window.__THAR_CONFIG = {json.dumps({'userInfo': {'accountId': '1'}}, indent=2)}",
    }
    for name, content in files.items():
        save(content, f"data/{name}")
    found = load(tmp_path)
    assert found.posts.select("user", "kind", "text").rows() == [
        (ANN, "repost", "hi"),
        (ANN, "post", notes[1]),
        (ANN, "post", "Short, in the same second"),
    ]
    assert found.ties == [
        (ANN, "follow", BOB),
        (ANN, "mention", "twitter:@gone"),
        (ANN, "retweet", BOB),
        (CY, "follow", ANN),
    ]
    assert found.deleted["id"].to_list() == ["twitter:9", "twitter:12"]
    assert found.skipped["reason"].to_list() == ["private message"] * 2 + ["file without posts or edges"] * 2
    assert found.skipped["raw"].null_count() == 4
    one_by_one = [load(tmp_path / "data" / name) for name in files]
    assert pl.concat(part.posts for part in one_by_one).equals(found.posts)


def test_archives_without_an_account_are_not_one_person(save):
    authors = [
        load(save(script("tweets", archived(id, "x"), archived("9", "y")))).posts["user"] for id in "12"
    ]
    assert [users.n_unique() for users in (*authors, pl.concat(authors))] == [1, 1, 2]
    with pytest.raises(InputError, match="account.js"):
        load(save(script("following", {"following": {"accountId": "2"}})))
