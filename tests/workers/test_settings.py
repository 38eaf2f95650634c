"""Schedules, and what `worker`, `beat` and `submit` refuse."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from click.testing import CliRunner
from graphsvc.workers.client import Board

from graphsvc.cli import main
from graphsvc.errors import InputError
from graphsvc.pipeline.schedule import Schedule, schedules

FRIDAY = datetime(2025, 1, 31, 10, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("30s", "2025-01-31T10:15:30"),
        ("15m", "2025-01-31T10:30"),
        ("6 Hours", "2025-01-31T12:00"),
        ("1d", "2025-02-01"),
        ("15 10 * * *", "2025-02-01T10:15"),
        ("*/20 9-17 * * mon", "2025-02-03T09:00"),
        ("0 0 31 * *", "2025-03-31"),
    ],
)
def test_the_next_time(text, expected):
    moment = FRIDAY.astimezone(timezone(timedelta(hours=9)))
    assert Schedule(text).next_after(moment) == datetime.fromisoformat(expected).replace(tzinfo=UTC)


@pytest.mark.parametrize("text", ["often", "0m", "15", "1mo", "61 * * * *", "0 0 30 2 *", " "])
def test_a_bad_schedule_is_named(text):
    with pytest.raises(InputError, match="neither an interval"):
        schedules(text, None)


@pytest.mark.parametrize("command", [["worker"], ["beat", "--schedule", "1h"], ["submit"]])
def test_an_embedded_folder_is_refused_with_the_reason(command, tmp_path):
    result = CliRunner().invoke(main, [*command, "--db", str(tmp_path / "graph")])
    assert result.exit_code == 1 and "need Neo4j" in result.output and "graphsvc serve" in result.output
    assert not any(tmp_path.iterdir())


def test_messages_never_hold_the_brokers_password():
    for broker in "redis://:s3cret@127.0.0.1:6379/0", "redis://127.0.0.1:6379/0?password=s3cret":
        assert Board(broker, "queue").location == "redis://127.0.0.1:6379/0"
    for broker in "amqp://:s3cret@127.0.0.1", "redis://:s3cret/x@127.0.0.1":
        with pytest.raises(InputError) as refused:
            Board(broker, "queue")
        assert "s3cret" not in str(refused.value)
