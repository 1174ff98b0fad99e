"""Each fault is put into a real plant's summer, which has none of its own."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.site import Site

SITE, WEATHER, POWER = pv.demo_plant()
SUMMER = slice("2013-05-03", "2013-10-10")
WEATHER, POWER = WEATHER[SUMMER], POWER[SUMMER].fillna(WEATHER["ghi"] / 400)
NOONS = POWER.index[POWER.index.hour == 12][10::20]


def changed(series, rows, value):
    series = series.copy()
    series.loc[rows] = value
    return series


def only(kind, weather=WEATHER, power=POWER, site=SITE):
    [finding] = [f for f in pv.check(site, weather, power).findings if f.kind != "gap"]
    assert finding.kind == kind
    return finding


def left_out(power, weather=WEATHER):
    cleaned = prepare_history(SITE, weather, power).power
    return cleaned.index[cleaned.isna()]


def test_clean_data():
    checkup = pv.check(SITE, WEATHER, POWER)
    assert str(checkup) == (
        "3,864 rows of 1 hour from 2013-05-03 to 2013-10-10; 3,864 can be trained on.\n"
        "No faults found."
    )
    assert list(checkup.to_frame()) == ["kind", "message", "start", "end", "rows"]


@pytest.mark.parametrize("code", [-99, -999, -9999, 65535, np.inf])
def test_codes_for_missing(code):
    power = changed(POWER, NOONS, code)
    assert only("sentinel", power=power).rows == len(NOONS)
    assert list(left_out(power)) == list(NOONS)
    assert only("sentinel", changed(WEATHER, (NOONS, "temp_air"), code)).rows == len(NOONS)


def test_a_code_among_ordinary_values_is_a_value():
    pressure = np.linspace(990, 1010, len(WEATHER)).round(1)
    assert 999.9 in pressure
    assert pv.check(SITE, WEATHER.assign(pressure=pressure), POWER).findings == []


@pytest.mark.parametrize("height", [6, 4000, -50])
def test_spikes(height):
    power = changed(POWER, NOONS, height)
    assert only("spike", power=power).rows == len(NOONS)
    assert list(left_out(power)) == list(NOONS)


def test_output_at_night():
    midnights = NOONS + pd.Timedelta(hours=12)
    assert list(left_out(changed(POWER, midnights, 1.0))) == list(midnights)


def test_night_draw_is_zero_output():
    power = POWER.where(POWER > 0, -0.005)
    assert only("negative", power=power).rows == (POWER == 0).sum()
    np.testing.assert_array_equal(prepare_history(SITE, WEATHER, power).power, POWER)


@pytest.mark.parametrize("last", ["2013-06-10 21:00", "2013-06-14 09:00"])
def test_stuck_values(last):
    rows = POWER["2013-06-10 10:00":last].index
    assert "2013-06-10" in only("stuck", power=changed(POWER, rows, 1.234)).message
    assert list(left_out(changed(POWER, rows, 1.234))) == list(rows)
    assert only("stuck", changed(WEATHER, (rows, "ghi"), 456.7)).rows == len(rows)


def test_an_outage_is_left_out_of_training_but_stays_measured():
    days = slice("2013-07-01", "2013-07-09")
    power = changed(POWER, days, 0.0)
    assert "(2013-07-01 to 2013-07-09)" in only("outage", power=power).message
    history = prepare_history(SITE, WEATHER, power)
    assert history.power[days][WEATHER["ghi"][days] > 40].isna().all()
    assert (history.measured[days] == 0).all()


def test_a_short_stop_after_frost_is_snow_and_stays_in():
    power = changed(POWER, slice("2013-07-01", "2013-07-02"), 0.0)
    frost = changed(WEATHER, (slice("2013-06-30", "2013-07-01"), "temp_air"), -3.0)
    only("snow", frost, power)
    assert left_out(power, frost).empty
    only("outage", frost, changed(POWER, slice("2013-07-01", "2013-07-12"), 0.0))


def test_a_dead_irradiance_sensor():
    weather = changed(WEATHER, (slice("2013-07-01", "2013-07-10"), "ghi"), 0.0)
    assert "(2013-07-01 to 2013-07-10)" in only("sensor", weather).message


def test_gaps():
    power = POWER.drop(POWER["2013-07-01":"2013-07-03"].index)
    [finding] = pv.check(SITE, WEATHER, power).findings
    assert finding.kind == "gap"
    assert "(2013-07-01 to 2013-07-03)" in finding.message


def test_clipping_is_reported_and_is_not_a_stuck_value():
    power = POWER.clip(upper=1.8)
    assert "1.8 kW" in only("clipping", power=power).message
    assert left_out(power).empty


def test_a_change_of_capacity():
    finding = only("capacity", power=POWER.where(POWER.index < "2013-07-20", POWER / 2))
    assert abs(finding.start - pd.Timestamp("2013-07-20", tz=SITE.tz)).days <= 2
    assert "falls by" in finding.message


def test_a_plant_that_never_produces():
    assert "never above zero" in str(pv.check(SITE, WEATHER, 0 * POWER))


DAILY = WEATHER.resample("D").mean()


@pytest.mark.parametrize(
    ("weather", "power", "words"),
    [
        (WEATHER.eval("temp_air = temp_air + 273.15"), POWER, "kelvin"),
        (WEATHER.eval("temp_air = temp_air * 1.8 + 32"), POWER, "Fahrenheit"),
        (WEATHER.eval("ghi = ghi / 1000"), POWER, "kW/m²"),
        (WEATHER.eval("ghi = ghi * 3600"), POWER, "J/m²"),
        (DAILY.eval("ghi = ghi * 0.0864"), POWER, "MJ/m²"),
        (DAILY.eval("ghi = ghi * 24"), POWER, "Wh/m²"),
        (WEATHER, POWER * 1000, "must be in kW"),
        (WEATHER, POWER / 1000, "must be in kW"),
        (WEATHER, -POWER, "change its sign"),
        (WEATHER, POWER.cumsum(), "only ever rises"),
    ],
)
def test_a_wrong_unit_is_reported_by_check_and_refused_by_fit(weather, power, words):
    site = Site(SITE.latitude, SITE.longitude, capacity=3.4)
    assert words in only("units", weather, power, site).message
    with pytest.raises(ValueError, match=words) as error:
        prepare_history(site, weather, power)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)  # as from a worker


def test_weather_without_irradiance_is_pointed_out():
    assert "no column named ghi" in str(pv.check(SITE, WEATHER.rename(columns=str.upper), POWER))
