from datetime import timedelta

import polars as pl
import pytest

from graphsvc.errors import InputError
from graphsvc.readers import limits
from graphsvc.readers.times import readings
from tests.readers.support import NOON, load

SPELLINGS = """2024-03-15T12:00:00Z|2024-03-15 12:00|2024-03-15T17:30:00+05:30|2024-03-15 07:00:00 -0500
2024-03-15 13:00:00+01|2024-03-15 12:00:00.000 UTC|2024-03-15 13:00:00 CET|2024/3/15 12:00:00|20240315T120000Z
Fri Mar 15 12:00:00 +0000 2024|Fri Mar 15 05:00:00 PDT 2024|Fri, 15 Mar 2024 12:00:00 GMT|20240315120000
Fri Mar 15 2024 13:00:00 GMT+0100 (Central European Standard Time)|March 15th, 2024 at 12:00 PM
Mar 15, 2024 · 12:00 PM UTC|12:00 PM - 15 Mar 2024|15-Mar-24 12:00|15.03.2024, 12:00|15/03/2024 12:00
3/15/24 12:00 p.m.|3/15/2024 12:00:00\u202fPM|3/15/2024 12 PM|1710504000|1710504000.0|1710504000000
1710504000000000|1710504000000000000|1.710504000e+09|45366.5|2024年3月15日 12:00
2024-03-15T12:00:00.000000+0000|2024-03-15T12:00:00|2024-Mar-15 12:00|1.710504000E+09"""


def parse_times(texts):
    both = readings(texts)
    return both["dmy"].fill_null(both["mdy"])


@pytest.mark.parametrize("text", SPELLINGS.replace("\n", "|").split("|"))
def test_spellings_of_noon(text):
    assert parse_times(pl.Series([text, "2024-03-15T12:00:00Z", None])).to_list() == [NOON, NOON, None]


def test_midnight_and_fractions():
    times = parse_times(pl.Series(["15 March 2024", "20240315", "2024-03-15 12:00 AM", "1710460800.25"]))
    assert [time - NOON + timedelta(hours=12) for time in times] == [
        timedelta(seconds=s) for s in (0, 0, 0, 0.25)
    ]


def test_what_is_no_time_is_not_guessed():
    texts = ["12", "2024", "12:00", "March 15", "2024-02-30", "2024-03-15 25:00", "2024-03-15 12:00 IST"]
    texts += [
        "1.7105E+09",
        "0001-01-01T00:00:00Z",
        "24-03-15 12:00:00 x",
        "-5",
        "inf",
        "9" * 30,
        "١٢:٠٠ 2024-03-15",
    ]
    assert parse_times(pl.Series(texts)).drop_nulls().to_list() == []


def dated(*dates):
    return "id,user,time,text\n" + "".join(f"{n},a,{date},x\n" for n, date in enumerate(dates))


def test_day_and_month_are_not_guessed(save):
    path = save(dated("03/03/2024", "01/02/2024"))
    with pytest.raises(InputError, match=r"line 3 \('01/02/2024'\).*--date-order dmy"):
        load(path)
    assert [load(path, date_order=order).posts["time"][1].month for order in ("dmy", "mdy")] == [2, 1]
    with pytest.raises(InputError, match="day comes first in line 3.*month in line 4"):
        load(save(dated("01/02/2024", "13/02/2024", "02/13/2024")))


@pytest.mark.parametrize(("proof", "month"), [("13/02/2024", 2), ("02/13/2024", 1)])
def test_a_late_date_settles_the_earlier_ones(save, monkeypatch, proof, month):
    monkeypatch.setattr(limits, "BLOCK_CHARS", 50)
    posts = load(save(dated(*["01/02/2024"] * 8, proof))).posts
    assert posts["time"].dt.month().to_list() == [month] * 8 + [2]
    assert posts["line"].to_list() == list(range(2, 11))


def test_dotted_dates_have_the_day_first_unless_something_says_otherwise(save, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_CHARS", 50)

    def months(*dates, **settings):
        return load(save(dated(*dates)), **settings).posts["time"].dt.month().to_list()

    assert months(*["03.04.2024"] * 6) == [4] * 6
    assert months(*["03.04.2024"] * 6, "03.15.2024") == [3] * 7
    assert months("03.04.2024", date_order="mdy") == [3]


def test_a_short_year_that_comes_first_is_not_taken_for_the_day(save):
    path = save(dated("24-03-15", "24-03-16", "24-03-17"))
    with pytest.raises(InputError, match="line 2.*the year seems to come first"):
        load(path)
    assert load(path, date_order="dmy").posts["time"].dt.year().to_list() == [2015, 2016, 2017]
    assert set(load(save(dated("15-03-24", "16-03-24", "17-03-24"))).posts["time"].dt.year()) == {2024}


@pytest.mark.parametrize("cells", ["2024-03-15,12 PM", "15/03/2024 00:00,12:00"])
def test_a_date_and_a_time_of_day(save, cells):
    assert load(save(f"id,user,date,time,text\n1,a,{cells},x\n")).posts["time"].to_list() == [NOON]
