"""Histories that say little of the weeks after them."""

import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.solar.sun import sun_over
from tests.pv.simulated import simulate

SITE = pv.Site(48, 11)
ALL_WEATHER, POWER = simulate(SITE, "2020-12-01", 125)
WEATHER = ALL_WEATHER[["ghi", "temp_air"]]
SUN = sun_over(SITE, WEATHER.index, pd.Timedelta(hours=1))


def judged(weather, power, first="2020-12-01"):
    """From a fit until January's end: February's median over its output, and the share covered."""
    model = pv.PlantModel(SITE).fit(weather[first:"2021-01-31"], power[first:"2021-01-31"])
    table = model.predict(weather.loc["2021-02"]).to_frame().assign(actual=power)
    table = table[table["actual"] > 0.2]
    covered = table["actual"].between(table["lower"], table["upper"]).mean()
    return table["median"].sum() / table["actual"].sum(), covered, model


@pytest.mark.parametrize(
    ("first", "snowfall", "left"),
    [
        ("2020-12-01", "2021-01-22", 0.05),
        ("2020-12-01", "2021-01-12", 0.3),
        ("2021-01-20", "2021-01-24", 0.01),
    ],
)
def test_snow_at_the_end_of_the_history_is_not_thought_to_last(first, snowfall, left):
    snow = (WEATHER.index >= snowfall) & (WEATHER.index < "2021-02-01")
    weather = WEATHER.assign(temp_air=WEATHER["temp_air"] - np.where(snow, 18, 8))
    share, covered, model = judged(weather, POWER.mask(snow, left * POWER), first)
    assert model.physics_.size == pytest.approx(10, rel=0.2) and not model.plant_.changes
    assert 0.75 < share < 1.2 and covered > 0.8


def test_the_shade_of_a_low_sun_is_not_carried_into_spring():
    share, covered, _ = judged(WEATHER, POWER * np.where(SUN.up < 0.3, 0.4, 1))
    assert 0.8 < share < 1.2 and covered > 0.8


def test_dull_weeks_are_no_fall_in_yield_where_only_the_cloud_cover_shows_them():
    dull = (WEATHER.index >= "2021-01-18") & (WEATHER.index < "2021-02-01")
    light = np.where(dull, 0.35, 1)
    cloud = (100 - 100 * light * WEATHER["ghi"] / (SUN.clear + 1)).where(SUN.clear > 20)
    share, _, _ = judged(cloud.ffill().bfill().to_frame("cloud_cover"), light * POWER)
    assert share == pytest.approx(1, abs=0.12)
