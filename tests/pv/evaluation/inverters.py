"""Inverters under one sky, simulated with pvlib alone."""

import numpy as np
import pandas as pd
import pvlib

from pvcore import pv
from tests.pv.simulated import simulate

SITE = pv.Site(48.2, 16.4, "Europe/Vienna")


def inverters(planes, days=34, step="15min", start="2023-05-01", seed=0, spread=0.007, noise=0.02):
    """The kW of a 10 kWp device on each (tilt, azimuth), which clips at 8.5 kW."""
    weather, rng = simulate(SITE, start, days, step, seed=seed)[0], np.random.default_rng(seed)
    sun = pvlib.solarposition.get_solarposition(weather.index + pd.Timedelta(step) / 2, 48.2, 16.4)
    sky = [sun["zenith"], sun["azimuth"], weather["dni"], weather["ghi"], weather["dhi"]]
    light = {
        plane: pvlib.irradiance.get_total_irradiance(*plane, *(x.to_numpy() for x in sky))
        for plane in set(planes)
    }
    columns = {
        f"inv{at}": light[plane]["poa_global"]
        / 100
        * rng.normal(1, spread)
        * rng.normal(1, noise, len(weather))
        for at, plane in enumerate(planes)
    }
    return pd.DataFrame(columns, weather.index).fillna(0).clip(0, 8.5)


def with_three_faults(powers, seed=0):
    """inv3 and inv11 are 5 % weak, and inv17 drops out at midday on a fifth of the days."""
    powers, index = powers.copy(), powers.index
    powers[["inv3", "inv11"]] *= 0.95
    bad = np.random.default_rng(seed).random(367)[index.day_of_year] < 0.2
    powers.loc[bad & index.hour.isin([12, 13]), "inv17"] = 0
    return powers
