"""How long jobs report progress. A callback may raise to cancel the job."""

from collections.abc import Callable

# Called with the stage's name, the work done so far, and the total where it is known.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """Report nothing."""
