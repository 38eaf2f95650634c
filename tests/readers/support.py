"""Small made-up records of each platform, and a way to look at what was read."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import polars as pl

from graphsvc.readers import batch, read

NOON = datetime(2024, 3, 15, 12, tzinfo=UTC)
SCHEMAS = {
    name: getattr(batch, name.upper())
    for name in ("posts", "users", "edges", "deleted", "skipped", "withheld")
}


def load(source, *args, **settings):
    """All the batches as one, with `ties` and `skips` as short forms of its edges and skipped rows."""
    batches = list(read(source, *args, **settings))
    for one in batches:
        assert {name: getattr(one, name).schema for name in SCHEMAS} == SCHEMAS
    tables = SimpleNamespace(**{name: pl.concat(getattr(one, name) for one in batches) for name in SCHEMAS})
    tables.ties = sorted(tables.edges.select("source", "type", "target").rows())
    tables.skips = tables.skipped.select("line", "reason").rows()
    return tables


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def script(section, *entries):
    return f"window.YTD.{section}.part0 = {json.dumps(entries, indent=2)}"


def v1(id, user, handle, text, **more):
    author = {"id_str": user, "screen_name": handle}
    return {"id_str": id, "created_at": "Fri Mar 15 12:00:00 +0000 2024", "user": author, "text": text} | more


def v2(id, user, text, **more):
    return {"id": id, "author_id": user, "created_at": "2024-03-15T12:00:00.000Z", "text": text} | more


def jetstream(did, collection, key, record=None, operation=None, time_us=1710504001000000):
    commit = {"collection": f"app.bsky.{collection}", "rkey": key}
    commit["operation"] = operation or ("create" if record else "delete")
    if record:
        commit["record"] = {"createdAt": "2024-03-15T12:00:00.000Z"} | record
    return {"did": did, "time_us": time_us, "kind": "commit", "commit": commit}


def account(name, host="one.example", id="1"):
    return {"id": id, "username": name, "acct": name, "url": f"https://{host}/@{name}"}


def status(id, name, content, **more):
    uri = f"https://one.example/users/{name}/statuses/{id}"
    fields = {"id": id, "uri": uri, "created_at": "2024-03-15T12:00:00.000Z", "visibility": "public"}
    return fields | {"account": account(name), "content": content} | more


def comment(id, author, body, **more):
    fields = {"id": id, "author": author, "body": body, "created_utc": 1710504000, "subreddit": "gardens"}
    return fields | {"parent_id": "t3_top", "link_id": "t3_top"} | more
