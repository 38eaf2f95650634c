"""Hands each JSON record, and each row of a tool's table, to its platform."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from graphsvc.readers import (
    bluesky,
    cleaning,
    jsonstream,
    jsontable,
    limits,
    mastodon,
    reddit,
    twitter,
    twitter_v2,
    x_tables,
)
from graphsvc.readers.batch import SKIPPED, Batch
from graphsvc.readers.collector import BadRecord, Collector, Json, dig
from graphsvc.readers.columns import Matcher, Piece
from graphsvc.readers.files import Stream
from graphsvc.readers.jsonstream import Record
from graphsvc.readers.reasons import Reason, skip
from graphsvc.readers.x_archive import Archive

Handler = Callable[[Collector, Json], None]

RECOGNISERS = (reddit.handler, bluesky.handler, mastodon.handler, twitter_v2.handler, twitter.handler)
TABLES = {
    x_tables.TWARC: x_tables.twarc_row,
    x_tables.FOURCAT: x_tables.fourcat_row,
    reddit.COMMENTS: reddit.post,
    reddit.SUBMISSIONS: reddit.post,
}
SAMPLE_RECORDS = 1000
ENVELOPE_DEPTH = 20


def passed_over(name: str, files: int = 1) -> Batch:
    return Batch(name, skipped=pl.DataFrame([skip(0, Reason.OTHER_FILE)] * files, SKIPPED, orient="row"))


def from_table(name: str, piece: Piece) -> Batch:
    out, handler = Collector(name), TABLES[piece.layout.shape]
    rows = cleaning.with_checked_ids(name, piece).with_columns(pl.col("when").dt.epoch("us"))
    for row in rows.iter_rows(named=True):
        out.line, out.labels = row["line"], row.get("labels")
        out.guarded(handler, row, raw=row.get("raw"))
    batch = out.flush()
    skipped = pl.concat([pl.DataFrame(piece.skipped, SKIPPED, orient="row"), batch.skipped])
    return replace(batch, skipped=skipped.sort("line"))


def from_json(stream: Stream, matcher: Matcher, tables_only: bool) -> Iterable[Batch | Piece]:
    records = jsonstream.Records(stream)
    if not tables_only and (assignment := jsonstream.ASSIGNMENT.match(stream.start)) and assignment[1]:
        handler = Archive(stream.file, assignment[1]).handler()
        if handler is None:  # likes, lists, settings
            return [passed_over(stream.name)]
        return _collect(Collector(stream.name), records, lambda value: [(handler, value)])
    return from_records(stream.name, records, matcher, tables_only)


def from_records(
    name: str, source: Iterable[Record], matcher: Matcher, tables_only: bool
) -> Iterable[Batch | Piece]:
    """A source in whose first records no platform shows is a plain table."""
    out, records = Collector(name), iter(source)
    sample, size = [], 0
    for record in records:
        sample.append(record)
        size += len(record.raw)
        if len(sample) == SAMPLE_RECORDS or size > limits.MIB:
            break
    objects = [record.value for record in sample if isinstance(record.value, dict)]
    found = (not matcher.claims(value) for record in objects for _, value in _find(record))
    if tables_only or not next(found, False):
        return jsontable.pieces(name, chain(sample, records), matcher)
    if isinstance(source, jsonstream.Records) and any(map(twitter_v2.handler, objects)):
        source.decode = twitter_v2.decode
    for value in objects:
        mastodon.learn_name(out, value)
    return _collect(out, chain(sample, records), _find)


def _collect(
    out: Collector, records: Iterable[Record], find: Callable[[Any], list[tuple[Handler, Json]]]
) -> Iterator[Batch]:
    for out.line, value, raw in records:
        if isinstance(value, Reason):
            out.skip(value, raw)
        elif found := find(value):
            for handler, inner in found:
                out.guarded(handler, inner, raw=raw if len(found) == 1 else None)
        elif not _empty_page(value):
            out.skip(Reason.UNKNOWN, raw)
        if out.full:
            yield out.flush()
    yield out.flush()


def _empty_page(value: Any) -> bool:
    pages = ("feed", "posts", "statuses", "data", "orderedItems")
    return value == [] or any(dig(value, key) == [] for key in pages)


def _find(value: Any, depth: int = 0) -> list[tuple[Handler, Json]]:
    """The records in a value, inside whatever a collecting tool or a page of results wraps them in."""
    if isinstance(value, dict):
        for recognise in RECOGNISERS:
            if (handler := recognise(value)) and (depth == 0 or handler is not twitter.notice):
                return [(handler, value)]
        found = _find(list(value.values()), depth)
        if value.get("promotedMetadata") or value.get("promoted") is True:
            return [(handler, inner | {"promoted": True}) for handler, inner in found]
        return found
    if not isinstance(value, list) or depth == ENVELOPE_DEPTH:
        return []
    return [hit for item in value if isinstance(item, dict | list) for hit in _within(item, depth + 1)]


def _within(item: Any, depth: int) -> list[tuple[Handler, Json]]:
    """In a list of records, one that is damaged past recognition is counted with the rest."""
    if not isinstance(item, list):
        return _find(item, depth)
    hits = [_find(element, depth) for element in item]
    direct = any(hit and hit[0][1] is element for hit, element in zip(hits, item, strict=True))
    pairs = zip(hits, item, strict=True)
    return [
        one for hit, element in pairs for one in hit or ([(_unknown, {"item": element})] if direct else [])
    ]


def _unknown(out: Collector, record: Json) -> None:
    raise BadRecord(Reason.UNKNOWN)
