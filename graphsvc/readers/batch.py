"""What every reader yields: a bounded piece of a file, as tables."""

from dataclasses import dataclass, field

import polars as pl

TIME = pl.Datetime("us", "UTC")

POSTS = pl.Schema(
    {
        "id": pl.String(),
        "user": pl.String(),  # null where the account was deleted
        "time": TIME,
        "text": pl.String(),  # of a repost: the original's text, where the file has it
        "kind": pl.String(),  # post, reply, quote or repost
        "lang": pl.String(),  # lower-case ISO 639 code; null where the file does not say
        "labels": pl.List(pl.String()),  # null when unlabelled
        "reply_to": pl.String(),  # id of the post replied to or reposted
        "edited": TIME,  # of two versions with one id, the later edit wins
        "line": pl.Int64(),
    }
)

# An alias is a handle in the form that mentions are looked up by: `twitter:@name` for a platform, and the
# bare name for a plain table, both in lower case. Someone known only by handle has their alias as their id.
USERS = pl.Schema({"id": pl.String(), "handle": pl.String(), "alias": pl.String(), "seen": TIME})

EDGES = pl.Schema(
    {
        "source": pl.String(),
        "target": pl.String(),  # a user id, or an alias where `by_alias` is set
        "by_alias": pl.Boolean(),
        "type": pl.String(),  # follow, retweet, mention or reply
        "time": TIME,  # null: the time of `post_id` if that post is known, else undated
        "weight": pl.Float64(),
        "post_id": pl.String(),  # the post, or the platform's follow record, that made the edge
        "derived": pl.Boolean(),  # read off a plain table's text, so an edge file overrules it
    }
)

# Ids of posts or follow records that were deleted, or replaced by an edit with a new id.
DELETED = pl.Schema({"id": pl.String()})

# `fault` marks a bad row, which a strict ingest refuses. Rows left out on purpose (an advertisement, a
# private message, a like) are no fault, and their `raw` text is not kept.
SKIPPED = pl.Schema({"line": pl.Int64(), "reason": pl.String(), "fault": pl.Boolean(), "raw": pl.String()})

# Posts left out on purpose. They count as read, are never stored, and each has a row in `skipped` too.
WITHHELD = pl.Schema({"id": pl.String(), "user": pl.String(), "kind": pl.String()})


@dataclass(frozen=True)
class Batch:
    """Rows may repeat, within a batch and across batches. Users that `users` omits get no handle."""

    file: str
    posts: pl.DataFrame = field(default_factory=POSTS.to_frame)
    users: pl.DataFrame = field(default_factory=USERS.to_frame)
    edges: pl.DataFrame = field(default_factory=EDGES.to_frame)
    deleted: pl.DataFrame = field(default_factory=DELETED.to_frame)
    skipped: pl.DataFrame = field(default_factory=SKIPPED.to_frame)
    withheld: pl.DataFrame = field(default_factory=WITHHELD.to_frame)
