"""Celery beat, on the schedules that `serve` also follows."""

from datetime import datetime
from typing import Any

from celery.beat import Scheduler
from celery.schedules import BaseSchedule, schedstate

from graphsvc.pipeline.schedule import Schedule

from .client import REPORT_SECONDS, Board


class Timetable(BaseSchedule):
    def __init__(self, schedule: Schedule) -> None:
        super().__init__()
        self.schedule = schedule

    def is_due(self, last_run_at: datetime) -> Any:
        now = self.now()
        due = self.schedule.next_after(last_run_at) <= now
        return schedstate(due, (self.schedule.next_after(now) - now).total_seconds())


def run_beat(board: Board, schedules: dict[str, Schedule]) -> None:
    """It keeps no file: the schedules do not depend on when it last ran."""

    class Reporting(Scheduler):
        def tick(self) -> float:
            board.report_alive("beat")
            return float(super().tick())

    board.app.conf.beat_schedule = {
        kind: {"task": "graphsvc.tick", "args": (kind,), "schedule": Timetable(schedule)}
        for kind, schedule in schedules.items()
    }
    board.app.Beat(scheduler=Reporting, max_interval=REPORT_SECONDS, loglevel="INFO", quiet=True).run()
