"""Weather at predict time. Irradiance itself stands in for a model's output."""

import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.model.alignment import align_weather
from pvcore.pv.quality.history import Timing
from pvcore.pv.stamps import DAY, HOUR, MINUTE

SITE, WEATHER, _ = pv.demo_plant()
WEATHER = WEATHER["2013-10-28":"2013-11-08"]
HOURLY = Timing(HOUR, "start")


def placed(weather, timing=HOURLY):
    return align_weather(SITE, weather, timing, ["ghi", "temp_air"], {})


def round_trip(weather, timing=HOURLY):
    placement = placed(weather, timing)
    assert placement.index.equals(weather.index)
    return placement.restore(placement.weather["ghi"])


@pytest.mark.parametrize(
    "weather",
    [
        WEATHER,
        WEATHER.tz_convert("Asia/Kathmandu"),
        WEATHER.tz_localize(None),
        pd.concat([WEATHER, WEATHER[:20]]).sample(frac=1, random_state=0),
        WEATHER.sample(12, random_state=0),
        WEATHER[WEATHER.index.hour == 12],
        WEATHER[WEATHER["ghi"] > 0],
        WEATHER[12:13],
        WEATHER.mask(WEATHER["ghi"].between(100, 200)),
        pd.concat([WEATHER, WEATHER[12:13].shift(freq=86 * 365 * DAY)]),
    ],
)
def test_rows_of_the_models_step_come_back_as_they_went(weather):
    np.testing.assert_allclose(round_trip(weather), weather["ghi"])
    assert placed(weather).same_step
    assert len(placed(weather).sun) < 1000


@pytest.mark.parametrize("step", [15 * MINUTE, 3 * HOUR, DAY])
@pytest.mark.parametrize("given", ["h", "3h", "D"])
def test_another_step_keeps_each_rows_mean(given, step):
    weather = WEATHER.tz_convert("Etc/GMT+7")[1:].resample(given).mean()
    found = round_trip(weather, Timing(step, "start"))
    np.testing.assert_allclose(found, weather["ghi"], rtol=1e-3, atol=0.01)


def test_a_days_light_is_shared_out_by_the_sun():
    placement = placed(WEATHER.resample("D").mean())
    hourly = pd.DataFrame(placement.weather, placement.sun.starts)
    assert list(hourly.index) == list(WEATHER.index)
    assert (hourly["ghi"].between_time("20:00", "05:00") == 0).all()
    assert hourly["ghi"].corr(WEATHER["ghi"]) > 0.95


def test_a_finer_row_without_weather_is_nan_and_spares_its_neighbours():
    weather = WEATHER.resample("15min").interpolate()
    weather.iloc[50] = np.nan
    assert np.flatnonzero(np.isnan(round_trip(weather))).tolist() == [50]


def test_end_labels():
    placement = placed(WEATHER.shift(freq=HOUR), Timing(HOUR, "end"))
    assert list(placement.starts) == list(WEATHER.index)
    np.testing.assert_array_equal(placement.weather["ghi"], WEATHER["ghi"])


def test_a_typical_year_made_of_several():
    months = [WEATHER[:96].shift(freq=years * 365 * DAY) for years in (-20, -30, -9)]
    weather = pd.concat(months)
    np.testing.assert_allclose(round_trip(weather), weather["ghi"])


@pytest.mark.parametrize("trained", [(), (1.0,), (7.0,)])
@pytest.mark.parametrize("hours", [-9, -2, -1, 0, 1, 2, 6, 7])
def test_weather_is_moved_to_its_true_time_whatever_the_training_weather_did(hours, trained):
    weather = WEATHER[:72].shift(freq=hours * HOUR)
    timing = Timing(HOUR, "start", trained, 0.1)
    if trained and abs(hours - trained[0]) > 12:  # the same time of the next day lies nearer
        with pytest.raises(ValueError, match="9 hours ahead of the sun, or 15 hours behind"):
            placed(weather, timing)
        return
    true = WEATHER["ghi"][:72].reindex(weather.index)
    np.testing.assert_allclose(round_trip(weather, timing), true)
    assert [x.kind for x in placed(weather, timing).findings] == ["clock"] * bool(hours)


@pytest.mark.parametrize(("step", "hours"), [("15min", 5.5), ("3h", 3), ("3h", -6)])
def test_other_steps_are_moved_too(step, hours):
    true = WEATHER.resample("15min").ffill().resample(step).mean()
    weather = true.shift(freq=hours * HOUR)
    found = round_trip(weather, Timing(pd.Timedelta(step), "start", (), 0.1))
    np.testing.assert_allclose(found, true["ghi"].reindex(weather.index))


@pytest.mark.parametrize(
    ("weather", "message"),
    [
        (WEATHER.shift(freq=12 * HOUR), "12 hours behind the sun or ahead"),
        (WEATHER[106:110].shift(freq=9 * HOUR), "behind the sun"),
        (WEATHER[["ghi"]], "lacks temp_air"),
        (WEATHER + np.array([0, 273.15]), "kelvin"),
        (WEATHER[:24] / np.array([1000, 1]), "kW/m²"),
        (WEATHER[:0], "no rows"),
    ],
)
def test_bad_weather_is_named(weather, message):
    with pytest.raises(ValueError, match=message):
        placed(weather)


def test_stamps_that_repeat_with_other_values_are_named():
    assert not placed(pd.concat([WEATHER, WEATHER[:30]])).findings
    [finding] = placed(pd.concat([WEATHER, WEATHER[:30] + 1])).findings
    assert finding.kind == "repeats" and "30 rows" in finding.message
