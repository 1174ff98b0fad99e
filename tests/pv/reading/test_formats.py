"""JSON, tables on their side, and services whose data come in several formats."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv

STAMPS = [f"2024-06-13T{hour}:00:00Z" for hour in (10, 11, 12)]
EPOCHS = [int(pd.Timestamp(stamp).timestamp()) for stamp in STAMPS]
WATTS = [1500, 2500.5, 2000]
POINTS = [{"date": x, "value": y} for x, y in zip(STAMPS, WATTS, strict=True)]
METERS = [{"type": "Consumption", "values": POINTS[:2]}, {"type": "Production", "values": POINTS}]
DOCUMENTS = {
    "meters": {"powerDetails": {"timeUnit": "HOUR", "unit": "W", "meters": METERS}},
    "nested": [
        {"ts": x, "pv": {"power_w": y}, "tags": ["a"]} for x, y in zip(EPOCHS, WATTS, strict=True)
    ],
    "columns": {"units": {"power": "W"}, "data": {"time": STAMPS, "power": WATTS}},
    "keyed": {"result": {"pv_watts": dict(zip(STAMPS, WATTS, strict=True))}},
    "pairs": {"unit": "W", "solar": [[1000 * x, y] for x, y in zip(EPOCHS, WATTS, strict=True)]},
    "states": [
        [
            {"entity_id": name, "state": str(y), "last_changed": x, "attributes": {"unit": "W"}}
            for x, y in zip(STAMPS, WATTS, strict=True)
        ]
        for name in ("sensor.load", "sensor.pv_power")
    ],
}


@pytest.mark.parametrize("form", DOCUMENTS)
def test_json(read, form):
    frame = read(json.dumps(DOCUMENTS[form]), "UTC")
    assert frame["power"].to_dict() == dict(
        zip(pd.to_datetime(STAMPS), [1.5, 2.5005, 2], strict=True)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 200_000, "limit of 32 levels"),
        ('{"a":' * 40 + "1" + "}" * 40, "limit of 32 levels"),
        (json.dumps(POINTS)[:-9], "cut short"),
        ('{"status": "ok"}', "no rows of data"),
        ('{"error": true, "reason": "No data"}', "Open-Meteo answered: No data"),
        ("<html><table>", "a web page"),
    ],
    ids=["lists", "objects", "cut", "empty", "error", "html"],
)
def test_what_is_no_table(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_json_past_the_limit_of_values(read, monkeypatch):
    monkeypatch.setattr("pvcore.files.tables.sources.MAX_ROWS", 100)
    with pytest.raises(ValueError, match="limit of 50 million"):
        read(json.dumps([[0, 1]] * 100))


def test_a_row_a_day_with_its_times_across(read):
    times = ",".join(f"{hour % 24}:00" for hour in range(1, 25))
    day = ",".join(["0"] * 10 + ["2", "3"] + ["0"] * 12)
    frame = read(f"Date,{times}\n2024-06-13,{day}\n2024-06-14,{day}\n", unit="kWh")
    assert len(frame) == 48 and frame.index[frame["energy"] > 0].hour.tolist() == [10, 11] * 2


def test_days_whose_dates_are_in_the_files_names(tmp_path):
    ends = pd.date_range("2024-06-13 00:15", periods=96, freq="15min")
    rows = "".join(f"{x:%I:%M %p};{'0.450' * (x.hour == 11)}\n" for x in ends)
    for day in (13, 14):
        (tmp_path / f"Day_2024_06_{day}.csv").write_text(f" ;Roof / Power / Mean [kW]0\n{rows}")
    frame = pv.read(tmp_path, "UTC")
    assert list(frame.index) == list(
        pd.date_range("2024-06-13", periods=192, freq="15min", tz="UTC", unit="us")
    )
    assert f"{frame['power'].first_valid_index():%H:%M}" == "10:45"


HOURLY = {
    "time": [f"2024-01-13T{hour:02}:00" for hour in range(24)],
    "temperature_2m": [float(hour) for hour in range(24)],
    "shortwave_radiation": [max(0.0, 500 - 90.5 * abs(hour - 12)) for hour in range(24)],
    "wind_speed_10m": [36.0] * 24,
}
UNITS = dict(zip(HOURLY, ["iso8601", "°C", "W/m²", "km/h"], strict=True))
PLACE = {
    "latitude": 52.1,
    "longitude": 5.2,
    "utc_offset_seconds": 7200,
    "timezone": "Europe/Berlin",
}
DAILY = {"time": ["2024-01-13"], "shortwave_radiation_sum": [8.0]}


def open_meteo(folder, form, places=1):
    path, rows = folder / f"weather.{form}", []
    if form == "json":
        reply = PLACE | {"hourly_units": UNITS, "hourly": HOURLY, "daily": DAILY}
        path.write_text(json.dumps([reply] * places if places > 1 else reply))
        return path
    hourly = {x if x == "time" else f"{x} ({UNITS[x]})": y for x, y in HOURLY.items()}
    for block in (pd.DataFrame([PLACE]), pd.DataFrame(hourly), pd.DataFrame(DAILY)):
        if places > 1:
            block = pd.concat([block] * places, keys=range(places), names=["location_id", "row"])
            block = block.reset_index("location_id")
        rows += [list(block), *block.to_numpy().tolist(), []]
    if form == "xlsx":
        pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
            path, header=False, index=False
        )
    else:
        path.write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    return path


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_open_meteo_gives_one_table_in_every_format(tmp_path, form):
    frame, reply = (pv.read(open_meteo(tmp_path, each)) for each in (form, "json"))
    pd.testing.assert_frame_equal(frame, reply)
    assert frame["ghi"].idxmax() == pd.Timestamp("2024-01-13 09:00Z")
    assert frame["wind_speed"].iloc[0] == pytest.approx(10)
    assert frame.attrs["location"] == (52.1, 5.2)
    assert "left out: 'the daily block'" in frame.attrs["reading"]
    pd.testing.assert_frame_equal(pv.read(tmp_path), reply)


@pytest.mark.parametrize("form", ["csv", "xlsx", "json"])
def test_one_of_several_locations_must_be_chosen(tmp_path, form):
    path = open_meteo(tmp_path, form, places=2)
    with pytest.raises(ValueError, match=r"0 at 52.1, 5.2.*1 at.*--location"):
        pv.read(path)
    assert pv.read(path, location=1)["ghi"].tolist() == HOURLY["shortwave_radiation"]


def test_one_of_several_stations_must_be_chosen(read):
    rows = "".join(f"{x},20240613,{hour},{x}\n" for x in (260, 270) for hour in range(9, 15))
    text = f"# STN,YYYYMMDD,HH,Q\n{rows}"
    with pytest.raises(ValueError, match=r"'260', '270'.*--location"):
        read(text)
    frame = read(text, location="270")
    assert list(frame) == ["ghi"] and frame["ghi"].tolist() == pytest.approx([750] * 6)


def test_nasa_power_as_json(read):
    series = {"ALLSKY_SFC_SW_DWN": {"2024061312": 800.0, "2024061313": -999.0, "2024061314": 5}}
    reply = {"properties": {"parameter": series}, "header": {"time_standard": "UTC"}}
    reply["parameters"] = {"ALLSKY_SFC_SW_DWN": {"units": "Wh/m^2"}}
    frame = read(json.dumps(reply), "UTC")
    assert frame["ghi"].dropna().to_dict() == {
        pd.Timestamp("2024-06-13 12:00Z"): 800,
        pd.Timestamp("2024-06-13 14:00Z"): 5,
    }


def test_pvgis_as_json(read):
    rows = [{"time(UTC)": f"20190613:{hour}00", "G(h)": 800, "T2m": 20} for hour in (12, 13)]
    reply = {
        "inputs": {"location": {"latitude": 46, "longitude": 7, "irradiance_time_offset": 0.5}}
    }
    reply["outputs"] = {"months_selected": [{"month": 6, "year": 2019}], "tmy_hourly": rows}
    frame = read(json.dumps(reply), "UTC")
    assert frame.index[0] == pd.Timestamp("2019-06-13 12:00Z")
    assert frame.attrs["location"] == (46, 7)


def test_a_zipped_epw_of_a_leap_year_with_missing_values(tmp_path):
    hours = pd.date_range("2020-02-28", periods=72, freq="h")
    rows = "".join(
        f"{x.year},{x.month},{x.day},{x.hour + 1},0,?,99.9,1,999,1,0,0,0,{x.day},9999{',1' * 20}\n"
        for x in hours
    )
    text = "LOCATION,Town,-,NLD,Test,0,52.1,5.2,0.0,4\n" + "COMMENTS\n" * 7 + rows
    with zipfile.ZipFile(tmp_path / "town.zip", "w") as archive:
        archive.writestr("town.epw", text)
        archive.writestr("town.stat", "notes")
    frame = pv.read(tmp_path / "town.zip")
    assert (frame.index == pvlib.iotools.read_epw(io.StringIO(text))[0].index).all()
    assert frame["ghi"].tolist() == hours.day.tolist()
    assert frame[["dni", "temp_air", "relative_humidity"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("heading", "values", "units", "right"),
    [
        ("Temperature", [68, 77], {"temp_air": "F"}, [20, 25]),
        ("Radiation (W/m2)", [1.8e6, 3.6e6], {"ghi": "J/m2"}, [500 / 24, 1000 / 24]),
        ("Radiation", [2.4, 4.8], {"ghi": "kWh/m2"}, [100, 200]),
    ],
)
def test_an_impossible_unit_is_refused_until_it_is_given(read, heading, values, units, right):
    text = f"Date,{heading}\n2024-06-13,{values[0]}\n2024-06-14,{values[1]}\n"
    with pytest.raises(ValueError, match=f"--units {next(iter(units))}="):
        read(text)
    np.testing.assert_allclose(read(text, units=units).iloc[:, 0], right)


@pytest.mark.parametrize("heading", ["Time (CET)", "Time (CET/CEST)", "Time (UTC+1)"])
def test_a_clock_that_shows_its_summer_time_follows_it(read, heading):
    times = pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Amsterdam", unit="us")
    assert list(
        read(pd.Series(1, times.tz_localize(None).rename(heading), name="kW").to_csv()).index
    ) == list(times)


def test_rows_that_fall_in_a_skipped_hour_are_counted(read):
    times = pd.date_range("2024-03-31", periods=6, freq="h", name="Time")
    frame = read(pd.Series(1, times, name="Power (kW)").to_csv())
    assert "1 row in a skipped hour left out" in frame.attrs["reading"]


def test_a_day_s_rows_never_collapse_into_one(read):
    text = "Date,Slot,Power (kW)\n" + "".join(f"2024-06-13,{i},{i}\n" for i in range(24))
    with pytest.raises(ValueError, match="different values"):
        read(text)


def test_a_given_unit_does_not_overrule_one_that_the_file_states(read):
    text = "Date,Temperature (°C)\n2024-06-13,20\n2024-06-14,25\n"
    assert read(text, units={"temp_air": "F"})["temp_air"].tolist() == [20, 25]


def read_json(folder, document):
    (folder / "reply.json").write_text(json.dumps(document))
    return pv.read(folder / "reply.json", "UTC")


@pytest.mark.parametrize("values", [(0.5, 20, 18), (1_800_000, 293.15, 5)], ids=["dwd", "si"])
@pytest.mark.parametrize("stations", [1, 4])
def test_bright_sky_with_its_list_of_stations(tmp_path, values, stations):
    hour = dict(zip(["solar", "temperature", "wind_speed"], values, strict=True))
    hours = [{"timestamp": x, "source_id": 1, "sunshine": 0} | hour for x in STAMPS]
    sources = [
        {"id": i, "observation_type": ["historical", "current"][i % 2], "first_record": STAMPS[0]}
        for i in range(stations)
    ]
    frame = read_json(tmp_path, {"weather": hours, "sources": sources})
    assert frame.index[1] == pd.Timestamp(STAMPS[0])
    assert frame[["ghi", "temp_air", "wind_speed"]].iloc[0].tolist() == pytest.approx([500, 20, 5])


def test_a_list_of_dated_details_does_not_stop_the_readings(tmp_path):
    details = [{"installed": "2020-05-01T10:00:00Z", "modules": 20}]
    frame = read_json(tmp_path, DOCUMENTS["meters"] | {"arrays": details})
    assert (1000 * frame["power"]).tolist() == pytest.approx(WATTS)
    assert "Nothing to read in" in frame.attrs["reading"]


def test_named_series_beside_one_list_of_times(tmp_path):
    series = [
        {"name": x, "unit": "W", "data": y} for x, y in [("Load", [1, 2, 3]), ("Solar", WATTS)]
    ]
    frame = read_json(tmp_path, {"unix_seconds": EPOCHS, "series": series})
    assert frame.index[0] == pd.Timestamp(STAMPS[0])
    assert (1000 * frame["power"]).tolist() == pytest.approx(WATTS)


def test_times_across_the_top_for_each_category(read):
    text = "Customer,Category,Date," + ",".join(f"{hour}:00" for hour in range(10, 16))
    text += "\n1,GC,2024-06-13,1,1,1,1,1,1\n1,GG,2024-06-13,2,3,4,3,2,1\n"
    with pytest.raises(ValueError, match=r"--column.*'GC', 'GG'"):
        read(text)
    assert read(text, column="GG", unit="kWh")["energy"].tolist() == [2, 3, 4, 3, 2, 1]
