"""Where the parts of a graph, and whoever leads them, leave arrays for each other."""

from typing import Any, Protocol

# Arrays, numbers or strings by name, or more such dictionaries. No name holds a slash.
Arrays = dict[str, Any]


class Shelf(Protocol):
    def put_arrays(self, name: str, arrays: Arrays) -> None: ...

    def arrays(self, name: str) -> Arrays: ...

    def remove(self, prefix: str) -> None:
        """Everything whose name starts with this."""


class LocalShelf:
    """For parts in one process. Nothing is copied, so no one may change what they put or get."""

    def __init__(self) -> None:
        self._kept: dict[str, Arrays] = {}

    def put_arrays(self, name: str, arrays: Arrays) -> None:
        self._kept[name] = arrays

    def arrays(self, name: str) -> Arrays:
        return self._kept[name]

    def remove(self, prefix: str) -> None:
        self._kept = {name: kept for name, kept in self._kept.items() if not name.startswith(prefix)}
