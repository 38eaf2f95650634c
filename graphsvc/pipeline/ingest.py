"""The ingest job: files into the graph."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from graphsvc import readers
from graphsvc.errors import InputError
from graphsvc.pipeline import ingest_edges, ingest_posts, ingest_users, tombstones
from graphsvc.pipeline.forgotten_names import withhold
from graphsvc.pipeline.report_file import remove_report
from graphsvc.pipeline.spool import Spool, Tables
from graphsvc.plain import csv_text, flat
from graphsvc.progress import Progress, silent
from graphsvc.readers.batch import POSTS
from graphsvc.store import Reader, Store, Writer
from graphsvc.store.base import WAIT_SECONDS

SKIPPED_FOLDER = "skipped"
ROUND_POSTS = 600_000


@dataclass(frozen=True)
class Ingested:
    """`posts`, `reposts` (among the posts), `authors` and `edges` count the input; the rest, the graph."""

    posts: int
    reposts: int
    authors: int
    edges: int
    new: int
    new_edges: int
    new_users: int
    updated: int
    deleted: int
    skipped: dict[str, int]
    skipped_file: str | None  # the bad rows, with their line numbers


def ingest(
    store: Store,
    sources: Sequence[Any],
    *,
    strict: bool = False,
    mapping: dict[str, str] | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
    wait: float = WAIT_SECONDS,
) -> Ingested:
    if not sources:
        raise InputError("Give at least one file to ingest.")
    with closing(Spool()) as spool:
        withheld = []
        for source in sources:
            spool.next_source()
            for batch in readers.read(source, mapping, date_order, encoding):
                if strict:
                    _refuse_faults(batch.skipped.with_columns(name=pl.lit(batch.file)))
                spool.add(batch)
                withheld.append(batch.withheld)
                progress("reading", spool.rows["posts"] or spool.rows["edges"], None)
        read = _count_posts(chain(spool.pieces("posts", "id", "user", "kind"), withheld))
        given = ingest_edges.types_given_by_files(spool)
        written: Counter[str] = Counter()
        refused = []
        with store.writing(wait) as writer:
            forgotten = ingest_users.forgotten_people(writer, spool)
            if strict:
                _refuse_faults(pl.concat(_described(spool, _plan(writer, spool, forgotten).refused)))
            written["new_users"] = ingest_users.write_users(writer, spool, forgotten)
            # The order of loading does not matter, so each round is an ingest of its own.
            for tables in spool.rounds(writer.parts_for(spool.rows["posts"], ROUND_POSTS)):
                counts, rows = _write(writer, tables, given, forgotten, progress)
                written.update(counts)
                refused.append(rows)
            if written["updated"] or written["deleted"]:
                remove_report(store)
            skipped, saved = _report_skipped(store, writer, spool, pl.concat(refused))
        return Ingested(**read, edges=spool.rows["edges"], **written, skipped=skipped, skipped_file=saved)


def _count_posts(pieces: Iterable[pl.DataFrame]) -> dict[str, int]:
    """Counts 64-bit hashes, as all the ids may not fit in memory."""
    user = pl.when(pl.col("user").is_not_null()).then(pl.col("user").hash())
    hashes = (piece.select(pl.col("id").hash(), user, repost=pl.col("kind") == "repost") for piece in pieces)
    counts = pl.concat(hashes).select(
        posts=pl.col("id").n_unique(),
        reposts=pl.col("id").filter("repost").n_unique(),
        authors=pl.col("user").drop_nulls().n_unique(),
    )
    return counts.row(0, named=True)


def _plan(reader: Reader, spool: Tables, forgotten: pl.Series) -> ingest_posts.PostPlan:
    """What becomes of each post. Those left out on purpose are among the refused."""
    heads = ingest_posts.read_heads(spool)
    buried = pl.concat([_deleted(spool), tombstones.buried_posts(reader, heads["id"])])
    left_out = (
        pl.when(
            pl.col("user").is_in(forgotten.implode())
            | pl.col("id").is_in(_reposts_of(spool, forgotten).implode())
        )
        .then(pl.lit("forgotten user"))
        .when(pl.col("id").is_in(buried.implode()))
        .then(pl.lit("deleted post"))
    )
    plan = ingest_posts.plan_posts(reader, heads.filter(left_out.is_null()))
    omitted = heads.select("row", reason=left_out).drop_nulls().with_columns(fault=False)
    return replace(plan, refused=pl.concat([plan.refused, omitted]))


def _write(
    writer: Writer, spool: Tables, given: pl.DataFrame, forgotten: pl.Series, progress: Progress
) -> tuple[dict[str, int], pl.DataFrame]:
    """Posts go last: until a post is stored it counts as new, so a second try still makes its edges."""
    plan, deleted = _plan(writer, spool, forgotten), _deleted(spool)
    tombstones.bury_posts(writer, pl.concat([deleted, _reposts_of(spool, forgotten)]))
    edges, placeholders = ingest_edges.write_edges(writer, spool, plan.new, given, forgotten, progress)
    removed = ingest_posts.remove_posts(writer, deleted)
    ingest_posts.write_posts(writer, spool, plan, progress)
    counts = {
        "new": plan.new.height,
        "new_edges": edges,
        "new_users": placeholders,
        "updated": plan.changed.height,
        "deleted": removed,
    }
    return counts, plan.refused


def _deleted(spool: Tables) -> pl.Series:
    return spool.distinct("deleted", "id")["id"]


def _reposts_of(spool: Tables, people: pl.Series) -> pl.Series:
    """A repost holds the original author's text."""
    if people.is_empty():
        return people
    theirs = (pl.col("type") == "retweet") & pl.col("target").is_in(people.implode())
    return spool.distinct("edges", pl.col("post_id").filter(theirs))["post_id"].drop_nulls()


def _described(spool: Tables, refused: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Posts that were refused as faults, in the form of skipped rows."""
    faults = refused.filter("fault")
    for piece in spool.pieces("posts"):
        rows = flat(piece.join(faults, on="row"))
        raw = pl.struct(name for name in POSTS if name != "line").struct.json_encode()
        yield rows.select(_file_name(spool), "line", "reason", "fault", raw=raw)
        if faults.is_empty():
            return


def _file_name(spool: Tables) -> pl.Expr:
    return pl.lit(pl.Series(spool.files, dtype=pl.String)).gather(pl.col("file")).alias("name")


def _refuse_faults(skipped: pl.DataFrame) -> None:
    for row in skipped.filter("fault").sort("line").head(1).iter_rows(named=True):
        raise InputError(
            f"{row['name']}, line {row['line']}: {row['reason']}. Nothing was loaded (--strict)."
        )


def _report_skipped(
    store: Store, reader: Reader, spool: Tables, refused: pl.DataFrame
) -> tuple[dict[str, int], str | None]:
    """Count the skipped rows by reason, and save the bad ones."""
    counts = Counter(dict(refused["reason"].value_counts().rows()))
    path = Path(store.folder, SKIPPED_FOLDER, f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{os.getpid()}.csv")

    def save(rows: pl.DataFrame) -> None:
        if rows.height:
            header = not path.exists()
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept = withhold(reader, rows.select(file="name", line="line", reason="reason", row="raw"))
            with path.open("a", encoding="utf-8", newline="") as file:
                file.write(csv_text(kept, header))

    for piece in spool.pieces("skipped"):
        counts.update(dict(piece["reason"].value_counts().rows()))
        save(piece.filter("fault").with_columns(_file_name(spool)))
    for rows in _described(spool, refused):
        save(rows)
    return dict(counts.most_common()), str(path) if path.exists() else None
