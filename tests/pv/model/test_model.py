import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pvcore import pv
from pvcore.learn.distributions.scores import coverage
from pvcore.pv.solar.sun import sun_over
from tests.pv.simulated import simulate

SITE = pv.Site(45, 10, "Etc/GMT-1")
COLUMNS = ["ghi", "temp_air"]
ALL_WEATHER, POWER = simulate(SITE, "2021-03-01", 150)
WEATHER = ALL_WEATHER[COLUMNS]
PAST, FUTURE = slice(None, "2021-06-14"), slice("2021-06-15", None)


@pytest.fixture(scope="module")
def model():
    return pv.PlantModel(SITE).fit(WEATHER[PAST], POWER[PAST])


def error(forecast, actual):
    """The median's mean absolute error, as a share of the mean output."""
    return np.abs(forecast.quantile(0.5).to_numpy() - actual.to_numpy()).mean() / actual.mean()


def covered(forecast, actual):
    lower, upper = forecast.interval(0.9)
    lit = actual > 0.02 * actual.max()
    return coverage(actual[lit], lower[lit], upper[lit])


def relative_width(forecast):
    lower, upper = forecast.interval(0.9)
    return (upper - lower).sum() / forecast.quantile(0.5).sum()


def test_it_is_accurate_and_honest_by_hour_and_by_day(model):
    forecast, actual = model.predict(WEATHER[FUTURE]), POWER[FUTURE]
    assert error(forecast, actual) < 0.045  # the noise alone gives 0.033
    assert 0.85 < covered(forecast, actual) < 0.99
    assert covered(forecast.energy("D"), actual.resample("D").sum()) > 0.8
    assert relative_width(forecast.energy("D")) < 0.85 * relative_width(forecast)


def test_it_shows_what_it_learnt(model):
    summary = model.summary()
    assert summary["size (kW)"] == pytest.approx(10, rel=0.05)
    assert summary["tilt (°)"] == pytest.approx(30, abs=5)
    assert model.weights_.sum() == pytest.approx(1) and model.weights_.min() >= 0
    assert model.errors_.index[0] > WEATHER.index[24 * 40] and 0.7 < model.errors_.std() < 1.3
    assert (model.predict_physics(WEATHER) - POWER).abs().mean() < 0.05 * POWER.mean()


def test_night_is_exactly_zero_and_the_sunrise_hour_is_not(model):
    day = WEATHER.loc["2021-06-21"].copy()  # the sun rises at 04:33 and sets at 20:10
    day.iloc[:2] = np.nan
    day.iloc[2, 0] = 30
    forecast = model.predict(day)
    night = (day.index.hour < 4) | (day.index.hour > 20)
    table = pd.concat([forecast.quantile([1e-6, 1 - 1e-6]), forecast.to_frame()], axis=1)
    assert (table[night] == 0).all(axis=None) and (forecast.sample(5)[night] == 0).all(axis=None)
    assert (forecast.prob_above(0)[night] == 0).all() and forecast.mean().iloc[4] > 0
    assert model.predict(day[:3]).energy("h").mean().tolist() == [0, 0, 0]


def test_nothing_is_below_zero_or_above_the_capacity():
    site = pv.Site(45, 10, capacity=7)
    model = pv.PlantModel(site).fit(WEATHER[:720], POWER[:720].clip(upper=7))
    forecast = model.predict(WEATHER[FUTURE][:240] * 1.2)
    values = pd.concat([forecast.quantile([1e-9, 1 - 1e-9]), forecast.sample(50)], axis=1)
    assert (values.min(axis=None), values.max(axis=None)) == (0, 7)
    assert forecast.prob_above(7).max() == 0


def test_a_row_without_weather_is_nan_and_so_is_its_day(model):
    weather = WEATHER[FUTURE][:96].copy()
    weather.iloc[36] = np.nan
    weather.iloc[60, 1] = np.nan  # the light is enough
    forecast = model.predict(weather)
    assert np.flatnonzero(forecast.mean().isna()).tolist() == [36]
    assert forecast.energy("D").mean().isna().tolist() == [False, True, False, False]


def test_weather_in_another_zone_and_order_with_other_columns(model):
    weather = WEATHER[FUTURE][:200]
    other = ALL_WEATHER[FUTURE][:200].tz_convert("Asia/Kolkata").iloc[::-1, ::-1]
    found = model.predict(other).mean()
    assert found.index.equals(other.index)
    np.testing.assert_allclose(found[::-1], model.predict(weather).mean())


@pytest.mark.parametrize("step", ["15min", "3h", "D"])
def test_weather_at_another_step(model, step):
    weather, power = simulate(SITE, "2021-06-15", 20, "15min")
    weather, power = weather[COLUMNS].resample(step).mean(), power.resample(step).mean()
    forecast = model.predict(weather)
    assert error(forecast, power) < 0.06
    days = power.resample("D").mean() * 24
    assert error(forecast.energy("D"), days) < 0.04


def test_one_row(model):
    noon = WEATHER.loc[["2021-06-20 12:00+01:00"]]
    assert error(model.predict(noon), POWER[noon.index]) < 0.15


def test_the_forecast_follows_a_plant_that_lost_half_its_strings():
    power = POWER.where(POWER.index < "2021-05-25", POWER / 2)
    model = pv.PlantModel(SITE).fit(WEATHER[PAST], power[PAST])
    forecast = model.predict(WEATHER[FUTURE])
    assert error(forecast, power[FUTURE]) < 0.05 and covered(forecast, power[FUTURE]) > 0.8
    assert [finding.kind for finding in model.findings_] == ["capacity"]


def test_the_forecast_leans_towards_a_yield_that_has_sunk_slowly():
    power = POWER * np.interp(np.arange(len(POWER)) / 24, [0, 105], [1, 0.75])
    forecast = pv.PlantModel(SITE).fit(WEATHER[PAST], power[PAST]).predict(WEATHER[FUTURE])
    assert forecast.mean().sum() / POWER[FUTURE].sum() < 0.84  # the history's mean is 0.87


@pytest.mark.parametrize("days", [3, 14])
def test_a_short_history_leans_on_physics_and_is_less_sure(model, days):
    young = pv.PlantModel(SITE).fit(WEATHER[PAST][-24 * days :], POWER[PAST][-24 * days :])
    forecast = young.predict(WEATHER[FUTURE])
    assert young.weights_.idxmax() == "physics"
    assert error(forecast, POWER[FUTURE]) < 0.07 and covered(forecast, POWER[FUTURE]) > 0.8
    assert relative_width(forecast) > relative_width(model.predict(WEATHER[FUTURE]))


def test_a_season_never_seen_works_and_is_less_sure(model):
    weather, power = simulate(SITE, "2021-11-15", 40, seed=1)
    winter, spring = model.predict(weather), model.predict(simulate(SITE, "2022-04-01", 40)[0])
    assert error(winter, power) < 0.08 and covered(winter, power) > 0.85
    assert relative_width(winter) > 1.3 * relative_width(spring)


@pytest.mark.parametrize(("latitude", "start"), [(-35, "2021-03-01"), (70, "2021-07-01")])
def test_the_southern_hemisphere_and_the_far_north(latitude, start):
    site = pv.Site(latitude, 150)
    weather, power = simulate(site, start, 90)
    model = pv.PlantModel(site).fit(weather[COLUMNS][:1440], power[:1440])
    assert error(model.predict(weather[1440:]), power[1440:]) < 0.08


def test_polar_night_in_the_history_and_in_the_forecast():
    site = pv.Site(78.2, 15.6)
    weather, power = simulate(site, "2021-08-15", 140)
    model = pv.PlantModel(site).fit(weather[COLUMNS], power)
    dark = model.predict(weather.loc["2021-12"])
    assert (dark.to_frame() == 0).all(axis=None) and dark.energy("MS").quantile(0.99).item() == 0
    with pytest.raises(ValueError, match="nothing to learn"):
        pv.PlantModel(site).fit(weather.loc["2021-12"], power.loc["2021-12"])


@pytest.mark.parametrize("step", ["h", "D"])
def test_daily_energy_alone(step):
    weather, energy = WEATHER.resample(step).mean(), POWER.resample("D").sum().rename("energy")
    forecast = pv.PlantModel(SITE).fit(weather[PAST], energy[PAST]).predict(weather[FUTURE])
    days = forecast.energy("D")
    assert error(days, energy[FUTURE]) < 0.04 and covered(days, energy[FUTURE]) > 0.8


def test_hours_from_a_daily_model_are_honest_and_its_totals_no_wider():
    site, weather, power = pv.demo_plant()
    energy = power.loc["2012"].resample("D").sum(min_count=23).rename("energy")
    model, new = (
        pv.PlantModel(site).fit(weather.loc["2012"], energy),
        weather.loc["2013-04":"2013-09"],
    )
    hours = model.predict(new)
    lit = hours.quantile(0.5) > 0.02
    assert 0.8 < power.loc[new.index].between(*hours.interval(0.9))[lit].mean() < 0.97
    np.testing.assert_allclose(
        hours.sample(400).std(axis=1)[lit].mean(), hours.std()[lit].mean(), 0.1
    )
    days = model.predict(new.resample("D").mean())
    np.testing.assert_allclose(hours.energy("D").std().mean(), 24 * days.std().mean(), 0.1)


@pytest.mark.parametrize(("step", "days"), [("1min", 8), ("10min", 30), ("3h", 60)])
def test_any_step(step, days):
    weather, power = simulate(SITE, "2021-05-01", days, min(pd.Timedelta(step), pd.Timedelta("1h")))
    weather, power = weather[COLUMNS].resample(step).mean(), power.resample(step).mean()
    cut = len(power) * 3 // 4
    forecast = pv.PlantModel(SITE).fit(weather[:cut], power[:cut]).predict(weather[cut:])
    assert error(forecast, power[cut:]) < 0.06


@pytest.mark.parametrize(
    ("columns", "most"),
    [
        (["poa_global"], 0.05),
        (["dni", "dhi"], 0.05),
        (["dni"], 0.12),
        (["cloud"], 0.08),
        ([], 0.35),
    ],
)
def test_whichever_weather_columns_there_are(columns, most):
    clear = sun_over(SITE, POWER.index, pd.Timedelta(hours=1)).clear
    weather = ALL_WEATHER.assign(cloud=100 - 100 * ALL_WEATHER["ghi"] / (clear + 1))[columns]
    forecast = pv.PlantModel(SITE).fit(weather[PAST], POWER[PAST]).predict(weather[FUTURE])
    assert error(forecast, POWER[FUTURE]) < most and covered(forecast, POWER[FUTURE]) > 0.8


def test_a_further_column_is_learnt_and_an_empty_one_is_not_asked_for():
    curtailed = np.random.default_rng(0).random(len(POWER)) < 0.3
    weather = WEATHER.assign(curtailed=curtailed, empty=np.nan, constant=1.0)
    power = POWER.mask(curtailed, 0.6 * POWER)
    model = pv.PlantModel(SITE).fit(weather[PAST], power[PAST])
    assert error(model.predict(weather[FUTURE].drop(columns="empty")), power[FUTURE]) < 0.06


def test_end_labels_give_the_same_forecast_and_threads_do_not_matter(model):
    weather, power = WEATHER.shift(freq="h"), POWER.shift(freq="h")
    rows = len(POWER[PAST])
    kept, steps = weather.copy(), []
    other = pv.PlantModel(SITE, "end", n_jobs=3)
    other.fit(weather[:rows], power[:rows], progress=lambda *step: steps.append(step))
    found, wanted = other.predict(weather[rows:]), model.predict(WEATHER[FUTURE])
    np.testing.assert_array_equal(found.to_frame(), wanted.to_frame())
    pd.testing.assert_frame_equal(found.energy().to_frame(), wanted.energy().to_frame())
    assert weather.equals(kept) and steps[-1][0] == steps[-1][1] == len(steps)


def test_the_plants_size_does_not_matter(model):
    large = pv.PlantModel(SITE).fit(WEATHER[PAST], POWER[PAST] * 1e5)
    found, wanted = (each.predict(WEATHER[FUTURE]).mean() for each in (large, model))
    assert (found / 1e5 - wanted).abs().mean() < 0.01 * wanted.mean()


def test_mistakes_are_named(model):
    with pytest.raises(ValueError, match="not fitted"):
        clone(model).predict(WEATHER)
    with pytest.raises(ValueError, match="lacks temp_air"):
        model.predict(WEATHER[["ghi"]])
    with pytest.raises(ValueError, match="only 2 of the days"):
        pv.PlantModel(SITE).fit(WEATHER[:48], POWER[:48])
    with pytest.raises(ValueError, match="random_state must"):
        pv.PlantModel(SITE, random_state=-1).fit(WEATHER, POWER)
    with pytest.raises(ValueError, match="site must"):
        pv.PlantModel((45, 10))
