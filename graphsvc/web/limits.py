"""What one request may ask of the server."""

from dataclasses import dataclass

MIB = 1 << 20

BODY_BYTES = MIB
BULK_BYTES = 32 * MIB  # posts, items, or texts to classify
HEADER_BYTES = 64 << 10
NESTING = 20  # levels of JSON
FILES = 100  # in one upload
TEXTS = 1_000  # classified in one request
TEXT_CHARS = 100_000
PAGE_ROWS = 10_000
OFFSET = 100_000
QUERY_ROWS = 100_000
ANSWER_BYTES = 32 * MIB  # of a query's JSON

CONNECTIONS = 400
# Requests that scan the graph, score texts or wait for a job. The other threads stay free for the rest.
SLOW_REQUESTS = 32
THREADS = SLOW_REQUESTS + 8
SCANS = 4  # of those, at work at once
QUERIES = 2  # users' Cypher at work at once


@dataclass(frozen=True)
class Limits:
    """The limits that `serve` has options for."""

    query_seconds: float = 30.0
    query_memory: int = 2048 * MIB
    upload_bytes: int = 2048 * MIB
