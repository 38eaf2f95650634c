"""One small reading statement that runs very often.

Planning it, guarding it and building a frame would each cost more than running it.
"""

from abc import ABC, abstractmethod
from typing import Any

Rows = list[dict[str, Any]]


class Lookup(ABC):
    """For the project's own Cypher, which returns scalars and times. Safe to share between threads."""

    @abstractmethod
    def rows(self, **params: Any) -> Rows:
        """Times go in with the zone UTC. They come out in UTC, with or without it, and must not be null."""

    @abstractmethod
    def release(self) -> None:
        """Let go of the version of the graph that was last read."""
