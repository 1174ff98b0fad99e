import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv
from pvcore.pv.solar.sun import sun_over

MINUTE, HOUR, DAY = (pd.Timedelta(1, unit) for unit in ("min", "h", "D"))
SITES = [(39.7, -105.2), (-35.3, 149.1), (0, 179.9), (69.6, 19), (-78, 166), (90, 0)]


def position(site, times):
    return pvlib.solarposition.get_solarposition(times, site.latitude, site.longitude)


@pytest.mark.parametrize("place", SITES)
def test_direction_agrees_with_nrels_algorithm(place):
    site = pv.Site(*place)
    starts = pd.date_range("1995", "2045", periods=1500, tz="UTC").round("s")
    sun, exact = sun_over(site, starts, MINUTE), position(site, starts + MINUTE / 2)
    zenith, azimuth = np.radians(exact[["zenith", "azimuth"]].to_numpy().T)
    up = zenith < np.pi / 2
    vector = np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith)
    found = np.array([sun.east, sun.north, sun.up])
    np.testing.assert_allclose(found[:, up], np.array(vector)[:, up], atol=5e-4)


@pytest.mark.parametrize("step", [HOUR, 3 * HOUR, DAY])
@pytest.mark.parametrize("place", SITES[:4])
def test_an_interval_is_the_mean_of_its_minutes(place, step):
    site = pv.Site(*place)
    minutes = pd.date_range("2021-05-03", periods=2880, freq=MINUTE, tz=site.tz)
    exact = position(site, minutes + MINUTE / 2)
    exact["lit"] = exact["elevation"] > -0.833
    exact["clear"] = pvlib.clearsky.haurwitz(exact["zenith"])["ghi"]
    means = exact.resample(step).mean()
    sun = sun_over(site, means.index, step)
    np.testing.assert_allclose(sun.lit, means["lit"], atol=0.015)
    np.testing.assert_allclose(sun.clear, means["clear"], atol=10)


def test_the_sunrise_hour_is_not_night_though_its_middle_is_dark():
    site = pv.Site(48.2, 16.4, "Europe/Vienna")  # the sun rises at 07:45
    starts = pd.date_range("2021-01-01 06:00", periods=2, freq=HOUR, tz=site.tz)
    assert position(site, starts + HOUR / 2)["apparent_elevation"].max() < 0
    assert sun_over(site, starts, HOUR).night.tolist() == [True, False]


def test_polar_night_and_day():
    days = pd.DatetimeIndex(["2021-01-01", "2021-07-01"], tz="UTC")
    np.testing.assert_allclose(sun_over(pv.Site(78.2, 15.6), days, DAY).lit, [0, 1])


@pytest.mark.parametrize(("longitude", "hours"), [(-105.2, -7), (7.4, 0), (149.1, 10), (180, 12)])
def test_a_sites_zone_follows_its_longitude(longitude, hours):
    assert pd.Timestamp(0, tz=pv.Site(0, longitude).tz).utcoffset() == hours * HOUR


@pytest.mark.parametrize(
    "bad",
    [
        {"latitude": 114.3},
        {"longitude": np.nan},
        {"latitude": "48"},
        {"tz": "Mars/Olympus"},
        {"tilt": -5},
        {"azimuth": -90},
        {"capacity": 0},
    ],
)
def test_an_impossible_site_is_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
        pv.Site(**{"latitude": 48, "longitude": 16, **bad})
