"""What is known of a background job, whether the server or a worker runs it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from graphsvc.errors import GraphsvcError

Status = Literal["queued", "running", "completed", "failed", "cancelled"]
OPEN = ("queued", "running")


class Cancelled(GraphsvcError):
    """Raised by a progress callback, to stop a job that was cancelled."""

    def __init__(self) -> None:
        super().__init__("The job was cancelled.")


@dataclass
class Job:
    id: str
    kind: str
    params: dict[str, Any]
    created: datetime
    status: Status = "queued"
    stage: str | None = None
    done: int = 0
    total: int | None = None
    started: datetime | None = None
    finished: datetime | None = None
    attempts: int = 0
    result: dict[str, Any] | None = None
    error: str | None = None
