"""When scheduled jobs start. Celery beat and `serve` both follow this."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from graphsvc.errors import InputError

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
EVERY = re.compile(r"([1-9]\d{0,4})\s*(s|m|h|d|(?:sec|second|min|minute|hour|day)s?)")


@dataclass(frozen=True)
class Schedule:
    """An interval such as `15m`, or a cron line, in UTC."""

    text: str

    def __post_init__(self) -> None:
        try:
            self.next_after(datetime.now(UTC))
        except (CronSimError, StopIteration) as error:
            raise InputError(
                f"The schedule {self.text!r} is neither an interval, as in 30s, 15m, 6h or 1d, "
                f"nor a cron line, as in '0 3 * * *' ({str(error) or 'it never comes'})."
            ) from error

    def next_after(self, moment: datetime) -> datetime:
        """Intervals count from 1970, so that restarts do not put a job off."""
        if every := EVERY.fullmatch(self.text.strip().lower()):
            seconds = int(every[1]) * SECONDS[every[2][0]]
            return datetime.fromtimestamp((moment.timestamp() // seconds + 1) * seconds, UTC)
        return next(CronSim(self.text, moment.astimezone(UTC)))


def schedules(schedule: str | None, contagion_schedule: str | None) -> dict[str, Schedule]:
    """Those that are set, by the kind of job."""
    texts = {"infer": schedule, "contagion": contagion_schedule}
    return {kind: Schedule(text) for kind, text in texts.items() if text}
