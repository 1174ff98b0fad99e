"""Simulated roofs in one town, whose errors are partly shared."""

import numpy as np
import pandas as pd

from pvcore import pv
from pvcore.pv.solar.sun import sun_over

SITE = pv.Site(48.2, 16.4, "Europe/Vienna")


def town(count, days, shared=0.5, step="h", seed=0):
    """One table of weather, and the kW of each roof. `shared` is the errors' correlation."""
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2024-05-01", tz=SITE.tz)
    times = pd.date_range(start, start + pd.Timedelta(days=days), freq=step, inclusive="left")
    clear = sun_over(SITE, times, times[1] - times[0]).clear
    ghi = clear * rng.uniform(0.4, 0.8, days).repeat(len(times) // days)
    weather = pd.DataFrame({"ghi": ghi, "temp_air": 12 + ghi / 60}, times)
    common, own = rng.normal(size=(len(times), 1)), rng.normal(size=(len(times), count))
    errors = np.sqrt(shared) * common + np.sqrt(1 - shared) * own
    power = ghi[:, None] / 1000 * rng.uniform(5, 15, count) * np.exp(0.15 * errors)
    return weather, pd.DataFrame(power, times, [f"roof {k}" for k in range(count)])


def fleet_of(names, n_jobs=1):
    return pv.Fleet({name: pv.PlantModel(SITE) for name in names}, n_jobs=n_jobs)
