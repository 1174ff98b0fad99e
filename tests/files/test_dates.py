import pandas as pd
import pytest


def column(*cells):
    return "time;x\n" + "".join(f"{cell};1\n" for cell in cells)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 13:00",
        "2024-01-31T13:00:00.000",
        "2024/1/31 13:00",
        "31/01/2024 13:00",
        "1/31/2024 1:00 PM",
        "01/31/2024 01.00 PM",
        "1/31/24, 1 p.m.",
        "31.01.2024 13:00:00",
        "31.01.2024 13.00",
        "1/31/2024, 1:00:00\u202fPM",
        "2024-01-31 13:00:00.",
        "2024-01-31T13:00:00.0/2024-01-31T13:15:00.0",
        "2024-01-31 오후 1:00:00",
        "2024/1/31 下午 01:00",
        "31-01-2024 13h00",
        "31 Jan 2024 13:00",
        "31-Jan-24 13:00",
        "January 31st, 2024 1:00pm",
        "mardi 31 janvier 2024 13:00",
        "31. Jänner 2024 13:00 Uhr",
        "31 de enero de 2024 13:00",
        "2024年1月31日 13:00",
        "31.01.2024 13:00 - 31.01.2024 13:15",
        "20240131:1300",
        "20240131T130000",
        "2024013113",
        "202401311300",
        "45322.5416667",
    ],
)
def test_spellings(table_of, cell):
    assert table_of(column(cell)).times("time")[0] == pd.Timestamp("2024-01-31 13:00")


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T13:00Z",
        "2024-01-31 14:00:00+01:00",
        "2024-01-31 08:00:00 -0500",
        "31/01/2024 18:30 UTC+05:30",
        "31.01.2024 14:00 MEZ",
        "1706706000",
        "1706706000000",
    ],
)
def test_spellings_with_an_offset(table_of, cell):
    assert table_of(column(cell)).times("time")[0] == pd.Timestamp("2024-01-31 13:00Z")


def test_mixed_offsets(table_of):
    times = table_of(column("2024-10-27 02:00+02:00", "2024-10-27 02:00+01:00")).times("time")
    assert times[1] - times[0] == pd.Timedelta("1h")


def test_midnight_and_noon(table_of):
    cells = ["1/13/2024 12:15 AM", "1/13/2024 12:15 PM", "1/13/2024 24:00", "", "1/15/2024"]
    expected = ["2024-01-13 00:15", "2024-01-13 12:15", "2024-01-14 00:00", "", "2024-01-15 00:00"]
    assert list(table_of(column(*cells)).times("time")) == list(pd.to_datetime(expected))


def test_a_later_date_settles_the_first(table_of):
    assert table_of(column("06/04/2024", "06/13/2024")).times("time")[0].month == 6
    assert table_of(column("06/04/2024", "13/04/2024")).times("time")[0].month == 4


def test_day_and_month_left_open_need_the_option(table_of):
    text = column("01/02/2024", "02/02/2024")
    with pytest.raises(ValueError, match="--day-first or --month-first"):
        table_of(text).times("time")
    assert table_of(text, day_first=True).times("time")[0].month == 2
    assert table_of(text, day_first=False).times("time")[0].month == 1


@pytest.mark.parametrize(
    "cell", ["31/02/2024", "02/15/2024", "14/01/2024 25:00", "14/01/2024 10:00+01:00"]
)
def test_a_stamp_that_does_not_fit_is_named(table_of, cell):
    with pytest.raises(ValueError, match="line 3"):
        table_of(column("13/01/2024", cell, "15/01/2024")).times("time")


def test_date_and_time_in_two_columns(table_of):
    table = table_of("day,clock,x\n13/01/2024,9:30,1\n")
    assert table.times("day", "clock")[0] == pd.Timestamp("2024-01-13 09:30")


@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%d-%m-%y", "%y/%m/%d", "%d.%m.%y", "%m/%d/%y"])
@pytest.mark.parametrize(("count", "step"), [(2, "D"), (400, "D"), (3, "9D"), (2, "-1D")])
def test_two_digit_years_are_told_from_days_by_the_pace(table_of, spelling, count, step):
    days = pd.date_range("2024-06-14", periods=count, freq=step)
    assert list(table_of(column(*days.strftime(spelling))).times("time")) == list(days)


def test_one_day_with_a_two_digit_year_needs_the_option_or_a_pattern(table_of):
    text = column("24-06-13 10:00", "24-06-13 11:00")
    with pytest.raises(ValueError, match="--day-first or --month-first"):
        table_of(text).times("time")
    assert table_of(text, day_first=False).times("time")[0].year == 2024
    assert table_of(text, day_first=True).times("time")[0].year == 2013
    assert table_of(text.replace("time", "yy-mm-dd")).times("yy-mm-dd")[0].year == 2024


def test_a_mistyped_day_is_not_taken_for_a_year(table_of):
    with pytest.raises(ValueError, match="line 3"):
        table_of(column("28-02-23", "29-02-23", "01-03-23")).times("time")
