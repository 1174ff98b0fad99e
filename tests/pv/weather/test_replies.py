"""Replies of the real service, as other projects recorded them."""

import json

import numpy as np
import pandas as pd
import pytest

from pvcore.pv.reading.open_meteo import Variable, replies, weather_of


@pytest.fixture
def recorded(data):
    return lambda name: replies((data / "open-meteo" / name).read_bytes())


@pytest.mark.parametrize(
    ("key", "meaning"),
    [
        ("shortwave_radiation_previous_day1_gfs_seamless", ("ghi", False, 1, 0, "gfs_seamless")),
        ("diffuse_radiation_instant_member07", ("dhi", True, 0, 7, "")),
        ("cloud_cover_low_ecmwf_ifs025", ("cloud_cover_low", True, 0, 0, "ecmwf_ifs025")),
        ("direct_radiation", ("direct_radiation", False, 0, 0, "")),
        ("precipitation_probability", ("precipitation_probability", True, 0, 0, "")),
    ],
)
def test_keys(key, meaning):
    assert Variable.of(key) == Variable(*meaning)


def test_local_stamps_and_km_an_hour(recorded):
    [reply] = recorded("forecast-hourly.json")
    weather, own = weather_of(reply), reply["hourly"]
    assert weather.index[0] == pd.Timestamp("2026-03-01 23:00Z")
    assert weather.attrs["label"] == "end"
    assert weather["ghi"].tolist() == own["shortwave_radiation"]
    assert weather["wind_speed"].iloc[5] == pytest.approx(np.mean(own["wind_speed_10m"][4:6]) / 3.6)


def test_instants_members_and_models(recorded):
    assert weather_of(*recorded("forecast-minutely15.json")).attrs["label"] == "instant"
    [reply] = recorded("ensemble.json")
    members = pd.DataFrame(reply["hourly"]).drop(columns="time")
    np.testing.assert_allclose(weather_of(reply)["ghi_spread"], members.std(axis=1))
    two = weather_of(*recorded("previous-runs-two-models.json"))
    assert two["temp_air"].iloc[0] == pytest.approx((14.4 + 14.9) / 2)


def test_every_recording_gives_weather_or_its_reason(data, recorded):
    for path in (data / "open-meteo").glob("*.json"):
        if path.name.startswith("error"):
            with pytest.raises(ValueError, match=json.loads(path.read_bytes())["reason"]):
                recorded(path.name)
        else:
            assert all(weather_of(reply).size for reply in recorded(path.name))
    with pytest.raises(ValueError, match="no data of this kind"):
        recorded("satellite-not-covered.txt")
