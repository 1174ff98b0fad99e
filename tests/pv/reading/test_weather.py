from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv

NOON = pd.Timestamp("2024-06-13 12:00Z")


def export(columns):
    return pd.DataFrame(columns, pd.date_range(NOON, periods=2, freq="30min", name="time")).to_csv()


@pytest.mark.parametrize(
    ("heading", "value", "name", "expected"),
    [
        ("GHI (kW/m²)", 0.8, "ghi", 800),
        ("Globalstrahlung [Wh/m2]", 400, "ghi", 800),
        ("ssrd (J m**-2)", 1_440_000, "ghi", 800),
        ("Globale straling (J/cm2)", 144, "ghi", 800),
        ("radiation_mj_m2", 1.44, "ghi", 800),
        ("Global Irradiation (kWh/㎡)", 0.4, "ghi", 800),
        ("solarradiation", 800, "ghi", 800),
        ("Rayonnement diffus (W/m²)", 90, "dhi", 90),
        ("Direct normal irradiance", 700, "dni", 700),
        ("Tilted irradiance (W/m^2)", 900, "poa_global", 900),
        ("Air temperature (°F)", 68, "temp_air", 20),
        ("temp_f", 68, "temp_air", 20),
        ("t2m [K]", 293.15, "temp_air", 20),
        ("Außentemperatur (℃)", 20, "temp_air", 20),
        ("Wind speed (km/h)", 36, "wind_speed", 10),
        ("windspeed_mph", 10, "wind_speed", 4.4704),
        ("Viento (kn)", 9, "wind_speed", 4.63),
    ],
)
def test_names_and_units(read, heading, value, name, expected):
    frame = read(export({heading: value}))
    assert list(frame) == [name]
    np.testing.assert_allclose(frame[name], expected)


def test_lookalikes_are_passed_over(read):
    lookalikes = ["Clearsky GHI", "Module temperature", "Wind direction", "Wind gusts", "Dew point"]
    frame = read(export(dict.fromkeys(lookalikes, 1) | {"Irradiance": 2, "Temp": 3, "Wind": 4}))
    assert frame[["ghi", "temp_air", "wind_speed"]].iloc[0].tolist() == [2, 3, 4]


def test_a_room_s_temperature_is_not_the_air_s(read):
    frame = read(export({"Indoor Temperature": 25, "Temperature": 20, "Solar Rad.": 800}))
    assert frame[["ghi", "temp_air"]].iloc[0].tolist() == [800, 20]


def test_an_export_s_other_columns_do_not_become_inputs(read):
    columns = {"Irradiance (W/m²)": 800, "Yield (kWh)": 2, "Revenue (€)": 0.4, "Trees planted": 1}
    assert set(read(export(columns))) == {"ghi", "power", "energy"}
    assert set(read(export(columns), column=[])) == {"ghi"}
    assert set(read(export({"Pac (W)": 900, "Temperature (°C)": 55}))) == {"power", "energy"}


def test_forecast_and_measured_columns_are_not_mixed(read):
    text = export({"lmd_temp": 1, "lmd_irradiance": 2, "nwp_global": 3, "nwp_temp": 4})
    assert read(text).iloc[0].to_dict() == {"ghi": 3, "temp_air": 4}
    assert read(text, inputs={"ghi": "lmd_irradiance"}).iloc[0].to_dict() == {"ghi": 2}
    assert read(text, inputs=["ghi"]).iloc[0].to_dict() == {"ghi": 3}


OPEN_METEO = """latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
52.1,5.2,4.0,3600,Europe/Berlin,GMT+1

time,shortwave_radiation (W/m²),global_tilted_irradiance (W/m²),cloud_cover (%)
2024-06-13T14:00,800,800,20
2024-06-13T15:00,700,700,30
"""
NASA_POWER = """-BEGIN HEADER-
Dates (month/day/year): 06/13/2024 through 06/13/2024 in UTC
Location: latitude  52.1   longitude 5.2
ALLSKY_SFC_SW_DWN     CERES All Sky Surface Shortwave Downward Irradiance (MJ/hr)
T2M                   Temperature at 2 Meters (C)
-END HEADER-
YEAR,MO,DY,HR,ALLSKY_SFC_SW_DWN,T2M
2024,6,13,12,2.88,20
2024,6,13,13,2.52,21
"""
KNMI = """# Q : Globale straling (in J/cm2) per uurvak
# STN,YYYYMMDD,   HH,   FH,    T,    Q
#
  260,20240613,   13,   30,  200,  288
  260,20240613,   14,   40,  210,  252
"""
DWD = """STATIONS_ID;MESS_DATUM;QN_592;FG_LBERG;MESS_DATUM_WOZ;eor
  183;2024061313:00;    1;  288.0;2024061314:00;eor
  183;2024061314:00;    1;  252.0;2024061315:00;eor
"""
PVGIS = """Latitude (decimal degrees):\t52.100
Slope: 30 deg.
time,Gb(i),Gd(i),Gr(i),H_sun,T2m,WS10m,Int
20240613:1230,600.0,190.0,10.0,60.0,20.0,3.0,0.0
20240613:1330,500.0,190.0,10.0,55.0,21.0,4.0,0.0

Gb(i): Beam irradiance on the inclined plane (W/m2)
"""
NSRDB = """Source,Location ID,City,Latitude,Longitude,Time Zone,Elevation,Local Time Zone
NSRDB,1,-,40.5,-108.5,-7,2168,-7
Year,Month,Day,Hour,Minute,GHI,Temperature
2024,6,13,5,30,800,20
2024,6,13,6,30,700,21
"""
EPW = (
    "LOCATION,Town,-,NLD,Test,0,52.1,5.2,1.0,4\n"
    + "COMMENTS\n" * 7
    + "".join(
        f"2024,6,13,{hour},0,?,20,10,50,101300,0,0,0,{ghi}{',1' * 21}\n"
        for hour, ghi in [(14, 800), (15, 700)]
    )
)
CAMS = """# Time reference: Universal time (UT)
#
# Observation period;TOA;Clear sky GHI;GHI;Reliability
2024-06-13T12:00:00.0/2024-06-13T13:00:00.0;1100.0;900.0;800.0;1.0
2024-06-13T13:00:00.0/2024-06-13T14:00:00.0;1000.0;850.0;700.0;1.0
"""
SERVICES = {"Open-Meteo": OPEN_METEO, "NASA POWER": NASA_POWER, "KNMI": KNMI, "DWD": DWD}
SERVICES |= {"PVGIS": PVGIS, "NSRDB": NSRDB, "EPW": EPW, "CAMS": CAMS}


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_s_zone_label_and_unit(tmp_path, service):
    path = tmp_path / ("weather.epw" if service == "EPW" else "weather.csv")
    path.write_text(SERVICES[service], encoding="utf-8")
    frame = pv.read(path, "Europe/Amsterdam")
    light = frame["poa_global" if service == "PVGIS" else "ghi"]
    np.testing.assert_allclose(light, [800, 700])
    assert light.index.tz_convert("UTC").strftime("%H:%M").tolist() == ["12:00", "13:00"]
    assert f"({service})" in frame.attrs["reading"]
    if "temp_air" in frame:
        assert frame["temp_air"].iloc[0] == 20


def test_a_level_plane_says_nothing_of_the_modules(read):
    assert list(read(OPEN_METEO)) == ["ghi", "cloud_cover"]


def test_local_solar_time_is_refused(read):
    with pytest.raises(ValueError, match="download it in UTC"):
        read(NASA_POWER.replace("UTC", "LST"))


def test_tmy3_agrees_with_pvlib():
    path = Path(pvlib.__file__).parent / "data" / "703165TY.csv"
    expected, _ = pvlib.iotools.read_tmy3(path, coerce_year=1990)
    frame = pv.read(path)
    assert (frame.index == expected.index - pd.Timedelta("1h")).all()
    np.testing.assert_array_equal(frame, expected[frame.columns])


def test_a_table_of_days_below_the_hours_is_passed_over(read):
    days = (
        "\ntime,sunrise,sunset,rain_sum (mm),uv\n2024-06-13,2024-06-13T05:00,2024-06-13T22:00,0,5\n"
    )
    assert read(OPEN_METEO + days)["ghi"].tolist() == [800, 700]


def test_a_change_of_station_is_not_a_second_site(read):
    text = "time,ghi,stations\n" + "".join(
        f"2024-06-13 {h}:00,{h},{'ab'[h % 2]}\n" for h in range(6)
    )
    assert read(text)["ghi"].tolist() == list(range(6))


def test_units_survive_a_windows_code_page(tmp_path):
    path = tmp_path / "weather.csv"
    path.write_text(export({"Temp (°F)": 68, "GHI (kW/m²)": 0.5}), encoding="cp1252")
    assert pv.read(path).iloc[0].to_dict() == pytest.approx({"ghi": 500, "temp_air": 20})


@pytest.mark.parametrize(("ssrd", "t2m"), [(900_000, 293.15), (500, 20)])
def test_era5_as_downloaded_or_converted(read, ssrd, t2m):
    frame = read(
        export({"ssrd": ssrd, "t2m": t2m}).replace("time", "valid_time").replace("+00:00", "")
    )
    assert frame.index[1] == NOON
    assert frame[["ghi", "temp_air"]].iloc[0].tolist() == pytest.approx([500, 20])


def test_no_dark_winter_lasts_for_months(read):
    days = pd.DataFrame(
        {"ghi": np.resize([4.0, 6, 5], 200)}, pd.date_range("2024-01-01", periods=200)
    )
    assert read(days[:7].to_csv())["ghi"].max() == 6
    with pytest.raises(ValueError, match="--units ghi=kWh/m2"):
        read(days.to_csv())


def test_a_unit_that_is_not_known_is_not_taken_for_the_usual_one(read):
    text = export({"Solar radiation (Btu/hr-ft2)": 100, "temp_air": 20})
    with pytest.raises(ValueError, match=r"Btu/hr-ft2.*--inputs"):
        read(text)
    assert list(read(text, inputs=["temp_air"])) == ["temp_air"]
