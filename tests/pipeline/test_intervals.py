from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from graphsvc.errors import InputError
from graphsvc.pipeline.intervals import Clock

TIMES = st.datetimes(datetime(2005, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC))
ZONES = st.sampled_from(["UTC", "Europe/Berlin", "America/Sao_Paulo", "Asia/Kolkata", "America/New_York"])


@given(TIMES, ZONES, st.sampled_from(["15m", "hour", "90m", "6h", "day", "3d", "week", "3mo"]))
@example(datetime(2018, 11, 4, 12, tzinfo=UTC), "America/Sao_Paulo", "day")  # a day without a midnight
@example(datetime(2024, 10, 27, 1, 30, tzinfo=UTC), "Europe/Berlin", "hour")  # an hour that came twice
def test_a_time_lies_in_its_interval(time, zone, length):
    clock = Clock.parse(length, zone)
    index = clock.index_of(time)
    assert clock.start_of(index) <= time < clock.start_of(index + 1)
    assert clock.index_of(clock.start_of(index)) == index


@given(TIMES, ZONES)
def test_days_weeks_and_months_follow_the_local_calendar(time, zone):
    def first_day(length):
        clock = Clock.parse(length, zone)
        return clock.start_of(clock.index_of(time)).astimezone(ZoneInfo(zone)).date()

    day = time.astimezone(ZoneInfo(zone)).date()
    assert first_day("day") == day
    assert first_day("week") == day - timedelta(days=day.weekday())
    assert first_day("month") == day.replace(day=1)


def test_spellings_of_one_length_are_one_clock():
    assert {Clock.parse(length).key for length in ("1d", "Day", "24h", "1 days", "1440min")} == {"1d UTC"}


@pytest.mark.parametrize("length", ["", "0d", "-1h", "7", "5s", "soon", "999999w"])
def test_a_bad_length_is_named(length):
    with pytest.raises(InputError, match="--interval"):
        Clock.parse(length)


def test_a_bad_zone_is_named():
    with pytest.raises(InputError, match="--time-zone"):
        Clock.parse("1d", "Mars/Olympus")
