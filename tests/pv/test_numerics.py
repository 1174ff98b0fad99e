"""The small tools that stand in for SciPy and pvlib, each against the original."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pvlib
import pytest

import pvcore
from pvcore import pv
from pvcore._core import plant as core
from pvcore.pv.solar.sky import sky_over
from pvcore.pv.solar.sun import sun_over

RNG = np.random.default_rng(0)


def test_the_split_of_light_is_erbs():
    starts = pd.date_range("2021-06-01 08:00", periods=400, freq="min", tz="UTC")
    sun = sun_over(pv.Site(45, 0), starts, pd.Timedelta(minutes=1))
    ghi = sun.extra * sun.up * RNG.uniform(0, 0.9, len(sun))
    scale = pvlib.irradiance.get_extra_radiation(91) / sun.extra
    split = pvlib.irradiance.erbs(ghi * scale, np.degrees(np.arccos(sun.up)), 91)
    estimated, given = (
        sky_over({"ghi": ghi} | x, sun) for x in ({}, {"dhi": split["dhi"] / scale})
    )
    np.testing.assert_allclose(estimated.diffuse, given.diffuse)


def test_paths_follow_their_recurrence():
    kept, gains = RNG.uniform(0.1, 1, (2, 3, 20)).astype(np.float32)
    kept[1, 5:9], gains[1, 5:9] = 1, 0
    shocks = RNG.normal(size=(np.count_nonzero(gains) * 4)).astype(np.float32)
    expected, remaining = np.zeros((20, 4)), iter(shocks)
    for part, path in np.ndindex(3, 4):
        value = 0
        for time, gain in enumerate(gains[part]):
            value = kept[part, time] * value + (gain and gain * next(remaining))
            expected[time, path] += value
    np.testing.assert_allclose(core.fade(kept, gains, shocks, 4), expected, atol=1e-5)
    with pytest.raises(ValueError, match="shocks"):
        core.fade(kept, gains, shocks[1:], 4)


def test_scenarios_are_interpolated_mirrored_and_added():
    table, scores = np.sort(RNG.normal(size=(2, 9))), RNG.normal(0, 2, (2, 6))
    totals = np.ones((2, 14))
    core.add_scenarios(table, 2, scores, [1, 1], [0, 1], [0.5, 3], totals, 2, 13)
    mirrored = np.hstack([scores, -scores])[:, :11]
    first, second = map(np.interp, mirrored, [np.linspace(-2, 2, 9)] * 2, table)
    expected = np.ones((2, 14))
    expected[1, 2:13] += 0.5 * first + 3 * second
    np.testing.assert_allclose(totals, expected, atol=1e-4)
    for target, source, stop in [(2, 0, 13), (0, -1, 13), (0, 0, 15), (0, 0, 5)]:
        with pytest.raises(ValueError, match="must"):
            core.add_scenarios(table, 2, scores, [target], [source], [1], totals, 2, stop)


FORECAST = """
import sys, pvcore
site, weather, power = pvcore.pv.demo_plant()
model, week = pvcore.load(sys.argv[1]), weather["2013-01-01":"2013-01-07"]
model.predict(week.resample("15min").ffill()).energy().to_frame()
pvcore.pv.audit(model, week, power)
print(*{"pvlib", "sklearn"} & sys.modules.keys())
"""


def test_a_forecast_and_an_audit_load_no_slow_library(tmp_path):
    site, weather, power = pv.demo_plant()
    pvcore.save(pv.PlantModel(site).fit(weather.loc["2012-12"], power), tmp_path / "model")
    command = [sys.executable, "-c", FORECAST, tmp_path / "model"]
    assert subprocess.check_output(command, text=True).split() == []
