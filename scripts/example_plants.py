"""Small but lifelike plants, whose saved models hold every part that a plant model can have."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pvlib

from pvcore import pv
from tests.pv.simulated import simulate


class Example(NamedTuple):
    site: pv.Site
    weather: pd.DataFrame
    power: pd.Series
    ahead: pd.DataFrame  # days just after the history, and some in a season that it lacks


def snow():
    """The demo plant in a snowy winter, with half of its strings lost on the way."""
    site, weather, power = pv.demo_plant()
    site = pv.Site(site.latitude, site.longitude, site.tz, capacity=3.2)
    power = power["2012-12-10":"2013-01-24"].copy()
    power["2013-01-04":] *= 0.5
    days = [weather["2013-01-27":"2013-02-01"], weather["2013-06-05":"2013-06-06"]]
    return Example(site, weather["2012-12-10":"2013-01-24"], power, pd.concat(days))


def quarter_hours():
    """Further columns of each sort, an inverter that clips, and weather three hours late."""
    site = pv.Site(-33.9, 151.2, "Australia/Brisbane")
    weather, power = simulate(site, "2023-08-01", 130, "15min", seed=3)
    rng = np.random.default_rng(0)
    hours = np.arange(len(weather)) / 4
    weather = weather.drop(columns="poa_global").assign(
        wind_speed=3 + 2 * np.sin(hours / 5) + rng.uniform(size=len(hours)),
        rain=np.maximum(np.sin(hours / 7) - 0.6, 0) * rng.exponential(5, len(hours)),
        uv_index=weather["ghi"] ** 1.3 / 900,
    )
    power = (power * (1 + 0.02 * weather["wind_speed"]) / (1 + 0.1 * weather["rain"])).clip(0, 6.5)
    ahead = pd.concat([weather.loc["2023-08-09":"2023-08-10"], weather.loc["2023-12-01"]])
    past = weather[:"2023-08-08"].shift(freq="3h")
    return Example(site, past, power[:"2023-08-08"], ahead)


def days():
    """Daily means, with the light measured on the modules' plane."""
    site = pv.Site(48.2, 16.4, "Europe/Vienna", tilt=30, azimuth=180)
    weather, power = simulate(site, "2023-04-01", 200, seed=1)
    weather = weather[["poa_global", "temp_air"]].resample("D").mean()
    ahead = pd.concat([weather["2023-06-10":"2023-06-19"], weather["2023-10-01":"2023-10-05"]])
    return Example(site, weather[:"2023-06-09"], power.resample("D").mean()[:"2023-06-09"], ahead)


def tracker():
    """Modules that follow the sun, and a forecast of cloud cover but of no irradiance."""
    site = pv.Site(37.4, -5.9, "Europe/Madrid")
    times = pd.date_range("2023-05-01", periods=24 * 160, freq="h", tz=site.tz)
    sun = pvlib.solarposition.get_solarposition(times + pd.Timedelta("30min"), 37.4, -5.9)
    angles = pvlib.tracking.singleaxis(sun["zenith"], sun["azimuth"], max_angle=55, gcr=0.35)
    clear = pvlib.clearsky.haurwitz(sun["zenith"])["ghi"].to_numpy()
    facing = np.cos(np.radians(angles["aoi"].fillna(90).to_numpy()))
    light = clear * (0.15 + 0.8 * facing / np.maximum(np.cos(np.radians(sun["zenith"])), 0.1))
    cloud = np.clip(70 * np.sin(np.arange(len(times)) / 11) ** 7, 0, None)
    noise = np.random.default_rng(0).normal(1, 0.02, len(times))
    power = pd.Series(light.to_numpy() * (1 - cloud / 130) * noise, times)
    weather = pd.DataFrame({"cloud_cover": cloud}, times)
    ahead = pd.concat([weather.loc["2023-05-11":"2023-05-12"], weather.loc["2023-10-01"]])
    return Example(site, weather[:"2023-05-10"], power[:"2023-05-10"], ahead)


def shaded_rows():
    """Rows that shade each other under a low sun."""
    site = pv.Site(45.0, 9.0, "Europe/Rome")
    weather, power = simulate(site, "2023-01-05", 100, noise=0.02, seed=2)
    sun = pvlib.solarposition.get_solarposition(weather.index + pd.Timedelta("30min"), 45, 9)
    shaded = pvlib.shading.shaded_fraction1d(
        sun["zenith"], sun["azimuth"], 90, 30, collector_width=1, pitch=1.7
    )
    power = power * (1 - 0.85 * np.nan_to_num(shaded.to_numpy())) ** 2
    ahead = pd.concat([weather.loc["2023-01-17":"2023-01-18"], weather.loc["2023-04-01"]])
    return Example(site, weather[["ghi"]][:"2023-01-16"], power[:"2023-01-16"], ahead[["ghi"]])


PLANTS = {
    "snow": snow,
    "quarter-hours": quarter_hours,
    "days": days,
    "tracker": tracker,
    "shaded-rows": shaded_rows,
}
