import zipfile

import pandas as pd
import pytest

from pvcore import pv

ZONE = "Europe/Amsterdam"


def export(stamps, heading="Time"):
    return f"{heading},Power (kW)\n" + "".join(f"{stamp},1\n" for stamp in stamps)


def hours(day, count):
    return pd.date_range(day, periods=count, freq="h", tz=ZONE, unit="us")


def test_stamps_without_a_zone_need_one(read):
    with pytest.raises(ValueError, match="--tz"):
        read(export(["2024-01-13 10:00", "2024-01-13 11:00"]), tz=None)


@pytest.mark.parametrize(("day", "length"), [("2024-10-27", 25), ("2024-03-31", 23)])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M%z"])
@pytest.mark.parametrize("order", [1, -1])
def test_days_on_which_the_clocks_change(read, day, length, spelling, order):
    frame = read(export(hours(day, length).strftime(spelling)[::order]))
    assert frame.index.equals(hours(day, length))
    assert frame["energy"].sum() == length


def test_a_day_s_energy_is_spread_over_its_true_length(read):
    frame = read("Date,Yield (kWh)\n2024-10-26,48\n2024-10-27,50\n2024-10-28,24\n")
    assert frame["power"].tolist() == [2, 2, 1]


def test_a_gap_is_not_filled_and_a_stray_stamp_costs_nothing(read):
    stamps = hours("2024-06-13", 24).delete([5, 6, 7]).strftime("%Y-%m-%d %H:%M")
    frame = read(export([*stamps, stamps[3], "2099-01-01 00:00"]))
    assert frame["energy"].tolist() == [1] * 22
    assert "repeat a time merged (1)" in frame.attrs["reading"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,Power (kW)\n13/06/2024,10:00,1\n13/06/2024,11:00,2\n",
        "Power (kW),Hour,Date\n1,10,2024-06-13\n2,11,2024-06-13\n",
        "Jahr;Monat;Tag;Stunde;Leistung (kW)\n2024;6;13;10;1\n2024;6;13;11;2\n",
        "timestamp,Power (kW)\n1718265600,1\n1718269200,2\n",
        "Time (UTC),Power (kW)\n2024-06-13 08:00,1\n2024-06-13 09:00,2\n",
        "Time zone:,Asia/Tokyo\n\nTime,Power (kW)\n2024-06-13 17:00,1\n2024-06-13 18:00,2\n",
        "Time,Time Zone,Power (kW)\n2024-06-13 10:00,UTC+01:00,1\n2024-06-13 11:00,UTC+01:00,2\n",
        "Time (UTC+1),Power (kW)\n2024-06-13 09:00,1\n2024-06-13 10:00,2\n",
        "period_end,Power (kW)\n2024-06-13T09:00Z,1\n2024-06-13T10:00Z,2\n",
        "End,Start,Power (kW)\n13.06.2024 11:00,13.06.2024 10:00,1\n"
        "13.06.2024 12:00,13.06.2024 11:00,2\n",
        "Time,Power (kW)\n2024-06-13 10:00-11:00,1\n2024-06-13 11:00-12:00,2\n",
        "Date,Time,AM/PM,Power (kW)\n2024-06-13,10:00,AM,1\n2024-06-13,11:00,AM,2\n",
        "Time,UTC offset,Power (kW)\n2024-06-13 17:00,+09:00,1\n2024-06-13 18:00,+09:00,2\n",
        ",Power (kW)\n2024-06-13 10:00:00+02:00,1\n2024-06-13 11:00:00+02:00,2\n",
    ],
)
def test_ways_to_tell_the_time(read, text):
    assert read(text)["power"].to_dict() == dict(
        zip(hours("2024-06-13 10:00", 2), [1, 2], strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        export(f"2024-06-13 {hour}:00" for hour in range(1, 25)),
        export((f"2024-06-13,{hour}" for hour in range(1, 25)), "Date,Hour"),
        export(pd.date_range("2024-06-13 00:15", periods=96, freq="15min")),
    ],
    ids=["24:00", "hour 24", "from 00:15"],
)
def test_end_labels_are_recognised(read, text):
    frame = read(text)
    assert set(frame.index.day) == {13}
    assert frame["energy"].sum() == 24


@pytest.mark.parametrize(("label", "first"), [("end", "09:00"), ("instant", "09:30")])
def test_the_option_sets_the_label(read, label, first):
    frame = read(export(hours("2024-06-13 10:00", 3)), label=label)
    assert f"{frame.index[0]:%H:%M}" == first


@pytest.mark.parametrize(
    ("heading", "spelling"),
    [
        ("Date,Time,AM/PM", "{0:%F,%I:%M,%p}"),
        ("Date,Interval", "{0:%F,%H:%M}-{1:%H:%M}"),
        ("Datum,bis,von", "{0:%F},{1:%H:%M},{0:%H:%M}"),
        ("Datum,bis", "{0:%F},{1:%H:%M}"),
    ],
)
def test_columns_that_complete_a_date(read, heading, spelling):
    times = hours("2024-06-13", 49)
    frame = read(export(map(spelling.format, times[:-1], times[1:]), heading))
    assert frame.index.equals(times[:-1])


@pytest.mark.parametrize(
    ("heading", "subtotal"),
    [("Time", "Total"), ("Time", "{} Total"), ("Date,Time", "{},Total"), ("Date,Time", "{},")],
)
def test_each_day_s_subtotal_is_passed_over(read, heading, subtotal):
    between = "," if "," in heading else " "
    days = ["2024-06-13", "2024-06-14"]
    rows = [[f"{x}{between}10:00", f"{x}{between}11:00", subtotal.format(x)] for x in days]
    assert read(export(rows[0] + rows[1], heading)).index.hour.tolist() == [10, 11, 10, 11]


def test_a_date_may_stand_on_its_first_row_only(read):
    times = hours("2024-06-13", 48)
    stamps = [f"{time:{'' if time.hour else '%F'},%H:%M}" for time in times]
    assert read(export(stamps, "Date,Time")).index.equals(times)


@pytest.mark.parametrize("spelling", ["%y-%m-%d %H:%M", "%d.%m.%y %H:%M"])
def test_files_of_a_day_each_settle_the_year(tmp_path, spelling):
    times = hours("2024-06-13", 48)
    for day in (13, 14):
        (tmp_path / f"{day}.csv").write_text(export(times[times.day == day].strftime(spelling)))
    assert pv.read(tmp_path, ZONE).index.equals(times)


@pytest.mark.parametrize(
    "text", ["Year,Month,Day\n2023,2,28\n2023,2,29", "Year,DOY\n2023,365\n2023,366"]
)
def test_parts_that_make_no_date_are_refused(read, text):
    heading, *rows = text.splitlines()
    with pytest.raises(ValueError, match=r"line 3.*no such date"):
        read(export(rows, heading))


def test_monthly_totals_are_refused(read):
    with pytest.raises(ValueError, match="days apart"):
        read("Date,Yield (kWh)\n2024-01-01,100\n2024-02-01,200\n2024-03-01,150\n")


def test_times_of_day_alone_are_refused(read):
    with pytest.raises(ValueError, match="no column of dates"):
        read(export(["10:00", "11:00"]))


@pytest.fixture
def months(tmp_path):
    """The first leaves day and month open, and the counter runs on across them."""
    texts = {
        "a.csv": "Time,Total (kWh)\n01/02/2024 00:00,500\n02/02/2024 00:00,510\n",
        "b.csv": "Time,Total (kWh)\n"
        + "".join(f"{day:02}/02/2024 00:00,{490 + 10 * day}\n" for day in range(3, 15)),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for name, text in (texts | {"readme.txt": "Exported by\nthe portal\n"}).items():
            archive.writestr(name, text)
    return tmp_path


def test_several_files_read_as_one(months):
    listed = [months / "b.csv", months / "a.csv", months / "b.csv"]
    for path in (listed, months / "*.csv", months / "both.zip", months):
        assert pv.read(path, ZONE)["energy"].tolist() == [10] * 13


def test_a_bad_cell_is_traced_to_its_file(months):
    (months / "c.csv").write_text("Time,Total (kWh)\n15/02/2024 00:00,640\n16/02/2024 00:00,oops\n")
    with pytest.raises(ValueError, match=r"c\.csv, line 3"):
        pv.read(months / "*.csv", ZONE)


def test_files_of_other_layouts_may_follow_but_not_clash(tmp_path):
    paths = [tmp_path / "old.csv", tmp_path / "new.csv"]
    paths[0].write_text("Date,Yield (Wh)\n2024-06-13,4000\n2024-06-14,3000\n")
    paths[1].write_text("Date,Yield (kWh)\n2024-06-15,6\n2024-06-16,5\n")
    assert pv.read(paths, ZONE)["energy"].tolist() == [4, 3, 6, 5]
    paths[1].write_text("Date,Yield (kWh)\n2024-06-13,6\n2024-06-14,5\n")
    with pytest.raises(ValueError, match="same days"):
        pv.read(paths, ZONE)


def test_a_day_stamped_with_its_last_update_is_that_day(read):
    frame = read(
        "Updated,Yield (kWh)\n2024-06-13 21:40,30\n2024-06-14 19:05,12\n2024-06-15 23:55,25\n"
    )
    assert frame["energy"].to_dict() == dict(
        zip(hours("2024-06-13", 72)[::24], [30, 12, 25], strict=True)
    )


def test_the_option_may_name_the_time_of_day(read):
    text = export(["2024-06-13,09:00,10:00", "2024-06-13,09:30,11:00"], "Date,Sent,Read")
    assert read(text, time="Read").index.equals(hours("2024-06-13 10:00", 2))


@pytest.mark.parametrize(
    ("heading", "utc"),
    [
        ("TimestampUTC", 12),
        ("TimeUtc+3", 9),
        ("Time (Z)", 12),
        ("Heure (TU)", 12),
        ("Time (Eastern Time)", 16),
        ("Time (Pacific Standard Time)", 20),
        ("Zeit (Winterzeit)", 11),
        ("Time (local standard time)", 11),
        ("Time (W. Europe Standard Time)", 10),  # Windows's name for the zone all year
    ],
)
def test_a_zone_in_the_words_of_the_heading(read, heading, utc):
    frame = read(export(["2024-06-13 12:00", "2024-06-13 13:00"], heading))
    assert frame.index[0] == pd.Timestamp(f"2024-06-13 {utc}:00Z")


@pytest.mark.parametrize("first", ["2024-03-30", "2024-06-13", "2024-10-26"])
@pytest.mark.parametrize("step", ["15min", "30min"])
def test_numbered_periods_count_from_midnight(read, first, step):
    days = pd.date_range(first, periods=4, tz=ZONE)
    times = pd.date_range(days[0], days[-1], freq=step, inclusive="left")
    nth = pd.Series(1, times).groupby(times.date).cumsum()
    rows = [f"{time:%Y-%m-%d},{n}" for time, n in nth.items()]
    assert list(read(export(rows, "Date,Settlement Period")).index) == list(times)


@pytest.mark.parametrize("first_hour", [0, 1])
def test_numbered_intervals_of_each_hour(read, first_hour):
    times = pd.date_range("2024-06-13", periods=192, freq="15min", tz=ZONE)
    rows = [f"{x:%Y-%m-%d},{x.hour + first_hour},{x.minute // 15 + 1}" for x in times]
    assert list(
        read(export(rows, "Date,HE,Interval" if first_hour else "Date,Hour,Interval")).index
    ) == list(times)


@pytest.mark.parametrize(("clock", "lack"), [("%I:%M", "AM and PM"), ("%H:00", "their minutes")])
def test_stamps_that_collapse_are_told_what_they_lack(read, clock, lack):
    times = pd.date_range("2024-06-13", periods=96, freq="15min").strftime(f"%Y-%m-%d {clock}")
    with pytest.raises(ValueError, match=lack):
        read("Time,Power (kW)\n" + "".join(f"{x},{i}\n" for i, x in enumerate(times)))


@pytest.mark.parametrize(
    ("line", "utc"),
    [
        ("All times are in UTC", 12),
        ("Time zone: MST", 19),
        ("Time zone: CET", 10),
        ("Exported at 10:00 UTC", 10),
    ],
)
def test_a_zone_in_a_remark_above_the_table(read, line, utc):
    frame = read(f"{line}\n\n" + export(["2024-06-13 12:00", "2024-06-13 13:00"]))
    assert frame.index[0] == pd.Timestamp(f"2024-06-13 {utc}:00Z")


def test_a_zone_s_abbreviation_in_a_column(read):
    frame = read(export(["2024-06-13 12:00,EST", "2024-06-13 13:00,EST"], "Time,TZ"))
    assert frame.index[0] == pd.Timestamp("2024-06-13 17:00Z")
