import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv
from pvcore.pv.solar.clipping import clipping_limit
from pvcore.pv.solar.sky import sky_over
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import sun_over
from tests.pv.simulated import simulate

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


@pytest.mark.parametrize(("step", "rows"), [("15min", 193), ("1h", 49), ("16h", 4), ("1D", 3)])
def test_snow_may_lie_from_a_frost_until_two_days_later(step, rows):
    air = np.full(500, 8.0)
    air[100], air[50] = 0, np.nan
    assert np.flatnonzero(snow_may_lie(air, pd.Timedelta(step))).tolist() == [
        *range(100, 100 + rows)
    ]


@pytest.mark.parametrize("step", ["5min", "1h"])
def test_output_piles_up_only_at_a_limit(step):
    power = simulate(pv.Site(45, 10), "2021-03-01", 120, step)[1].to_numpy()
    assert clipping_limit(power) is None
    assert clipping_limit(power.clip(max=8)) == 8
