"""Data that would give a wrong forecast: used for what they say, or refused."""

import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.model import model as model_module
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR, MINUTE
from tests.pv.simulated import simulate

SITE, ALL_WEATHER, ALL_POWER = pv.demo_plant()
PAST, AHEAD = slice("2013-04-01", "2013-06-12"), slice("2013-06-13", "2013-06-19")
WEATHER, POWER = ALL_WEATHER[PAST], ALL_POWER[PAST]


@pytest.fixture(scope="module")
def model():
    humidity = 50 + 20 * np.sin(np.arange(len(WEATHER)) / 50)
    return pv.PlantModel(SITE).fit(WEATHER.assign(relative_humidity=humidity), POWER)


def finer(power, step):
    return power.resample(step).ffill()


@pytest.mark.parametrize("step", ["5min", "15min"])
def test_sparse_rows_are_used_for_what_they_say(step):
    site = pv.Site(45, 10)
    weather, power = simulate(site, "2021-05-01", 30, step)
    kept = power[np.random.default_rng(0).random(len(power)) < 0.3]
    history = prepare_history(site, weather.resample("h").mean(), kept)
    assert [x.kind for x in history.findings] == ["sparse"]
    assert history.power.count() > 0.7 * len(history.power)
    true = power.resample("h").mean()[history.power.dropna().index]
    assert (history.power - true).abs().mean() < 0.04 * true.mean()


def test_a_few_hours_do_not_stand_for_a_day():
    kept = POWER[np.random.default_rng(0).random(len(POWER)) < 0.3]
    with pytest.raises(ValueError, match="Power is too sparse for rows of 1 day"):
        prepare_history(SITE, WEATHER.resample("D").mean(), kept)


@pytest.mark.parametrize(
    ("minutes", "words"), [(0, "different values"), (2, "2 series of 15 minutes"), (5, "turns")]
)
def test_two_inverters_that_were_stacked_and_not_added(minutes, words):
    power = finer(POWER, "15min")
    stacked = pd.concat([0.6 * power, (0.4 * power).shift(freq=minutes * MINUTE)])
    with pytest.raises(ValueError, match=words):
        prepare_history(SITE, WEATHER, stacked)


@pytest.mark.parametrize("step", ["h", "D"])
@pytest.mark.parametrize("watts_first", [True, False])
def test_a_jump_of_a_thousand_is_a_unit(watts_first, step):
    power = POWER.where((POWER.index < "2013-05-13") != watts_first, POWER * 1000)
    with pytest.raises(ValueError, match=r"1,000 times smaller.*2013-05-1[23]"):
        prepare_history(SITE, WEATHER, power.resample(step).mean())


def test_a_lasting_fall_too_deep_to_follow():
    with pytest.raises(ValueError, match=r"about \d\d times smaller"):
        prepare_history(SITE, WEATHER, POWER.where(POWER.index < "2013-05-13", POWER / 60))


def test_a_standby_reading_is_no_unit():
    power = POWER.mask(POWER.index >= "2013-05-13", 0.002)
    assert "outage" in [x.kind for x in prepare_history(SITE, WEATHER, power).findings]


@pytest.mark.parametrize("columns", [["cloud_cover", "temp_air"], ["temp_air"]])
def test_dull_weeks_are_no_loss_of_capacity_though_a_loss_is(columns):
    site, past = pv.Site(45, 10), slice(None, "2021-08-28")
    weather, power = simulate(site, "2021-04-01", 160)
    clear = sun_over(site, weather.index, HOUR).clear
    dull = (weather.index >= "2021-08-15") & (weather.index < "2021-08-29")
    light = np.where(dull, 0.35, 1)
    cloud = (100 - 100 * light * weather["ghi"] / (clear + 1)).where(clear > 20).ffill().bfill()
    weather = weather.assign(cloud_cover=cloud)[columns]
    model = pv.PlantModel(site).fit(weather[past], (light * power)[past])
    assert "capacity" not in [x.kind for x in model.findings_]
    halved = power.where(power.index < "2021-07-01", power / 2)
    assert "falls by" in str(pv.check(site, weather[:"2021-08-14"], halved))


@pytest.mark.parametrize(
    ("weather", "words"),
    [
        (ALL_WEATHER[AHEAD].resample("D").mean().eval("ghi = ghi * 0.0864"), "MJ/m²"),
        (ALL_WEATHER[AHEAD].resample("D").mean().eval("ghi = ghi * 0.0864")[:2], "MJ/m²"),
        (ALL_WEATHER["2013-12-14":"2013-12-15"].eval("ghi = ghi * 3.6"), "kJ/m²"),
        (ALL_WEATHER.loc["2013-07"].eval("ghi = ghi * 0.36"), "J/cm²"),
        (ALL_WEATHER.loc["2013-01"].eval("temp_air = temp_air * 1.8 + 32"), "Fahrenheit"),
        (ALL_WEATHER[AHEAD].assign(relative_humidity=0.5), "relative_humidity reaches 0.5"),
    ],
)
def test_a_wrong_unit_at_predict_is_named(model, weather, words):
    with pytest.raises(ValueError, match=words):
        model.predict(weather.assign(relative_humidity=weather.get("relative_humidity", 50)))


def test_weather_from_far_away(model):
    weather = WEATHER.assign(relative_humidity=50)
    weather.attrs["location"] = (40.0, -105.0)
    assert model.predict(weather).notes == []
    weather.attrs["location"] = (47.8, -105.2)
    with pytest.raises(ValueError, match="896 km from the site"):
        model.predict(weather)
    assert pv.check(SITE, weather, POWER).findings[-1].kind == "location"


@pytest.mark.parametrize("tilt", [45, None])
def test_an_azimuth_from_the_south(tilt):
    site = pv.Site(SITE.latitude, SITE.longitude, tilt=tilt, azimuth=0)
    with pytest.raises(ValueError, match=r"azimuth of 180 .* PVGIS"):
        pv.PlantModel(site).fit(WEATHER, POWER)


@pytest.mark.parametrize(("azimuth", "given"), [(0, 0), (270, 270), (270, 90), (225, 45)])
def test_a_roof_may_face_any_way_but_not_the_opposite_of_its_output(azimuth, given):
    site = pv.Site(45, 10, tilt=30, azimuth=given)
    weather, power = simulate(site, "2021-04-01", 30, azimuth=azimuth)
    assert pv.check(site, weather[["ghi"]], power).can_fit == (azimuth == given)


def test_a_lag_of_days_is_refused():
    with pytest.raises(ValueError, match="3 days behind the weather"):
        prepare_history(SITE, WEATHER, POWER.shift(freq=3 * DAY))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda output: output / 2, r"gives 5\d% of the measured energy|gives 4\d%"),
        (lambda output: np.roll(output, 2), "behind the measured output"),
    ],
)
def test_a_fit_that_misses_its_own_history_is_an_error(monkeypatch, spoil, words):
    train = model_module.fit_on_folds
    monkeypatch.setattr(
        model_module, "fit_on_folds", lambda rows, output, *rest: train(rows, spoil(output), *rest)
    )
    model = pv.PlantModel(SITE)
    with pytest.raises(ValueError, match=words):
        model.fit(WEATHER["2013-05-10":], POWER)
    assert not hasattr(model, "plant_")


@pytest.mark.parametrize("asleep", [False, True])
@pytest.mark.parametrize("step", ["15min", "h"])
def test_a_counter_of_the_days_yield_is_not_power(step, asleep):
    power = finer(POWER.dropna(), step)
    counter = power.groupby(power.index.date).cumsum()
    with pytest.raises(ValueError, match="counter of the day's yield"):
        prepare_history(SITE, WEATHER, counter[power > 0] if asleep else counter)


def test_a_west_wall_that_rises_all_day_is_no_counter():
    site = pv.Site(25, 55)
    weather, power = simulate(site, "2021-03-01", 12, tilt=90, azimuth=270, noise=0)
    assert pv.check(site, weather[["ghi"]], power).can_fit


def test_a_net_meter_is_refused_and_a_standby_draw_is_not():
    load = np.random.default_rng(0).uniform(0.2, 0.4, len(POWER))
    with pytest.raises(ValueError, match=r"about 0\.\d+ kW below zero.*what the site uses"):
        prepare_history(SITE, WEATHER, POWER - load)
    found = prepare_history(SITE, WEATHER, POWER - load / 10).findings
    assert "negative" in [x.kind for x in found]


@pytest.mark.parametrize("place", [(5.2, 52.1), (52.1, -60)])
def test_coordinates_that_both_the_data_and_the_zone_defy(place):
    weather, power = simulate(pv.Site(52.1, 5.2), "2021-04-01", 20)
    with pytest.raises(ValueError, match="far from the zone Europe/Amsterdam"):
        prepare_history(pv.Site(*place, "Europe/Amsterdam"), weather[["ghi"]], power)


@pytest.mark.parametrize(
    ("longitude", "zone", "hours"), [(76, "Asia/Shanghai", 3), (76, "UTC", 5), (76, "CET", 0)]
)
def test_a_zone_far_from_the_sun_is_no_fault_in_itself(longitude, zone, hours):
    site = pv.Site(39.5, longitude, zone)
    weather, power = simulate(site, "2021-04-01", 20)
    history = prepare_history(site, weather[["ghi"]], power.shift(freq=hours * HOUR))
    assert history.power.corr(power) > 0.999


@pytest.mark.parametrize("since", ["2013-06-11", "2013-06-12"])
def test_a_new_unit_in_the_last_days_is_no_outage(since):
    last = POWER.index >= since
    with pytest.raises(ValueError, match=rf"1,000 times smaller.*{since}"):
        prepare_history(SITE, WEATHER, POWER.where(last, POWER * 1000))
    noise = np.random.default_rng(0).uniform(0.001, 0.004, len(POWER)) * (POWER > 0)
    found = prepare_history(SITE, WEATHER, POWER.mask(last, noise)).findings
    assert "outage" in [x.kind for x in found]
