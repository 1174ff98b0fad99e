"""Faults that a dark winter, short days or poor weather hide, each beside its sound twin."""

import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR
from tests.pv.simulated import simulate

SITE, ALL_WEATHER, ALL_POWER = pv.demo_plant()
WEATHER, POWER = ALL_WEATHER["2013-04-01":"2013-06-12"], ALL_POWER["2013-04-01":"2013-06-12"]


def kinds(site, weather, power):
    return [finding.kind for finding in prepare_history(site, weather, power).findings]


def dark_winter():
    site = pv.Site(63.4, 10.4)
    weather, power = simulate(site, "2021-12-01", 80)
    dull = np.where(weather.index < "2022-01-20", 0.25, 1)
    return site, weather[["ghi"]].mul(dull, axis=0), power * dull, "2022-01-20"


def dead_sensor():
    weather = WEATHER.assign(ghi=WEATHER["ghi"] / np.where(WEATHER.index < "2013-05-13", 50, 1))
    return SITE, weather, POWER, "2013-05-01"


def restless_meter():
    noise = np.random.default_rng(0).uniform(0, 0.002, len(POWER)) * (POWER.index < "2013-05-13")
    return SITE, WEATHER, POWER + noise, "2013-05-13"


@pytest.mark.parametrize("watts_first", [True, False])
@pytest.mark.parametrize("plant", [dark_winter, dead_sensor, restless_meter])
def test_a_jump_of_unit_is_not_hidden(plant, watts_first):
    site, weather, power, day = plant()
    assert "units" not in kinds(site, weather, power)
    with pytest.raises(ValueError, match="1,000 times smaller"):
        prepare_history(site, weather, power.where((power.index < day) != watts_first, power * 1e3))


def test_frost_in_fahrenheit_is_held_against_the_training_weather():
    past, ahead = ALL_WEATHER["2012-11-01":"2012-12-20"], ALL_WEATHER["2012-12-21":"2013-01-03"]
    past = past.assign(temp_air=past["temp_air"] - past["temp_air"].mean() - 2)
    frost = ahead["temp_air"] - ahead["temp_air"].mean() - 5
    model = pv.PlantModel(SITE).fit(past, ALL_POWER)
    for sound in (ahead.assign(temp_air=frost + 15), ALL_WEATHER.loc["2013-07"]):
        assert model.predict(sound).mean().notna().all()
    with pytest.raises(ValueError, match=r"in training.*Fahrenheit"):
        model.predict(ahead.assign(temp_air=frost * 1.8 + 32))


@pytest.mark.parametrize("hours", [0, -1])
def test_a_leak_that_passes_for_the_only_irradiance(hours):
    site = pv.Site(45, 10)
    weather, power = simulate(site, "2021-03-01", 30)
    noise = np.random.default_rng(0).normal(1, 0.01, len(power))
    leak = weather[["temp_air"]].assign(reading=power / power.max() * 800 * noise)
    assert "leak" in kinds(site, leak.shift(freq=hours * HOUR), power)
    sensor = leak.assign(reading=weather["poa_global"])
    assert "leak" not in kinds(site, sensor.shift(freq=hours * HOUR), power)


def test_a_day_late_in_a_month_with_gaps():
    weather = ALL_WEATHER.loc["2013-06"]
    power = ALL_POWER.loc["2013-06"].sample(frac=0.6, random_state=0).sort_index()
    assert "clock" not in kinds(SITE, weather, power)
    measured = prepare_history(SITE, weather, power.shift(freq=DAY)).measured.dropna()
    np.testing.assert_allclose(measured, power[measured.index].clip(0))


@pytest.fixture(scope="module")
def valley():
    """A plant whose day ends 80 minutes early, and weather that does not time its clouds."""
    site, index = pv.Site(10, 0), pd.date_range("2021-03-01", "2021-05-01", freq="5min", tz="UTC")
    sun = sun_over(site, index, HOUR / 12)
    output = np.where(sun.hour_angle < np.radians(68), sun.clear, 0) / 200
    power = pd.Series(output, index).resample("h").mean()
    power *= np.random.default_rng(0).uniform(0.9, 1, len(power))
    return site, pd.DataFrame({"temp_air": 25.0}, power.index), power


def test_a_wrong_zone_between_two_hours_is_refused(valley):
    site, weather, power = valley
    assert "clock" not in kinds(site, weather, power)
    with pytest.raises(ValueError, match="runs 5 or 6 hours behind"):
        prepare_history(site, weather, power.shift(freq=6 * HOUR))


def test_a_jump_of_the_clock_is_never_left_in(valley):
    site, weather, power = valley

    def reset(hours):
        return pd.concat([power[:"2021-03-31"], power["2021-04-01":].shift(freq=hours * HOUR)])

    measured = prepare_history(site, weather, reset(3)).measured.dropna()
    np.testing.assert_allclose(measured, power[measured.index])
    with pytest.raises(ValueError, match=r"jumps around 2021-0[34]"):
        prepare_history(site, weather, reset(1))


@pytest.mark.parametrize("hours", [0, 1, 6])
def test_dull_days_tell_a_clock_from_a_hill(hours):
    site, index = pv.Site(10, 0), pd.date_range("2021-03-01", "2021-05-01", freq="5min", tz="UTC")
    sun, dull = sun_over(site, index, HOUR / 12), index.day % 3 == 0
    output = pd.Series(sun.clear * np.where(dull, 0.3, 1) / 200, index)
    output *= np.random.default_rng(0).uniform(0.9, 1, len(output))
    shaded = output.where(dull | (sun.hour_angle < np.radians(68)), 0).resample("h").mean()
    early = output.shift(-9, fill_value=0).resample("h").mean()  # by 45 minutes
    weather = pd.DataFrame({"temp_air": 25.0}, shaded.index)
    assert "clock" not in kinds(site, weather, shaded)
    measured = prepare_history(site, weather, early.shift(freq=hours * HOUR)).measured.dropna()
    np.testing.assert_allclose(measured, early.shift(1, fill_value=0)[measured.index])


def test_mistimed_clouds_do_not_overrule_the_sun():
    site = pv.Site(45, 10)
    weather, power = simulate(site, "2021-05-01", 40)
    clear = sun_over(site, weather.index, HOUR).clear
    dull = np.where(weather.index.day % 3 == 0, 0.3, 1)
    draws = pd.DataFrame(np.random.default_rng(0).uniform(0.8, 1, (len(power), 2)), power.index)
    clouds, foreseen = draws[0], 0.3 * draws[0].shift(1, fill_value=1) + 0.7 * draws[1]
    weather = (clear * dull * foreseen).to_frame("ghi")
    power = clear * dull * clouds / 200
    assert "clock" not in kinds(site, weather, power)
    measured = prepare_history(site, weather, power.shift(freq=HOUR)).measured.dropna()
    np.testing.assert_allclose(measured, power[measured.index])


def test_a_new_shift_whose_date_is_in_doubt():
    model = pv.PlantModel(SITE).fit(WEATHER[-24 * 20 :].shift(freq=10 * HOUR), POWER)
    with pytest.raises(ValueError, match="9 hours ahead of the sun, or 15 hours behind"):
        model.predict(ALL_WEATHER["2013-06-13":"2013-06-19"].shift(freq=15 * HOUR))


def test_many_spikes_of_an_hour_in_short_rows():
    spiked = POWER.mask((POWER.index.hour == 12) & (POWER.index.day % 5 == 0), 150.0)
    history = prepare_history(SITE, WEATHER, spiked.resample("15min").ffill())
    assert history.measured.max() <= POWER.max()
