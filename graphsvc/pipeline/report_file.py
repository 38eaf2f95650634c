"""The report that belongs to a graph. It quotes posts, so it goes when they do."""

from pathlib import Path

from graphsvc.store import Store

# Near the top of every report.
MARK = b'<meta name="generator" content="graphsvc">'


def default_report(store: Store) -> Path:
    return store.folder / "report.html"


def is_report(path: Path) -> bool:
    """Whether graphsvc wrote this file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK in file.read(1000)


def remove_report(store: Store) -> None:
    if is_report(path := default_report(store)):
        path.unlink()
