import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from tests.pv.simulated import simulate

SITE = pv.Site(52.1, 5.2, "Europe/Amsterdam", capacity=7.5)


@pytest.fixture(scope="module")
def plant():
    """A model of a west roof, its next days' weather, and their true quarter-hours."""
    weather, power = simulate(SITE, "2024-05-01", 33, "15min", azimuth=240, noise=0.02)
    power = power.clip(upper=7.5)
    hours = weather[["ghi", "temp_air"]].resample("h").mean()
    model = pv.PlantModel(SITE).fit(hours[:-72], power.resample("h").mean()[:-72])
    return model, hours[-72:], power[-288:]


def test_quarter_hours_follow_the_sun_and_keep_each_hour_s_energy(plant):
    model, weather, truth = plant
    hourly = model.predict(weather)
    fine = hourly.resample("15min")
    assert list(fine.index) == list(truth.index)
    np.testing.assert_allclose(fine.mean().resample("h").mean(), hourly.mean(), atol=0.01)
    median = fine.quantile(0.5)
    np.testing.assert_allclose(median.resample("h").mean(), hourly.quantile(0.5), atol=1e-6)
    np.testing.assert_allclose(fine.energy().to_frame(), hourly.energy().to_frame(), rtol=0.01)
    assert fine.quantile(0.99).max() <= 7.5
    assert (fine.quantile(0.99).between_time("22:15", "05:00") == 0).all()
    within = [x - x.resample("h").transform("mean") for x in (median, truth)]
    assert (within[0] - within[1]).abs().mean() < 0.4 * within[1].abs().mean()
    assert fine.std().mean() > hourly.std().mean()


def test_a_longer_step_and_a_missing_hour(plant):
    model, weather, _ = plant
    weather = weather.copy()
    weather.iloc[12] = np.nan
    hourly = model.predict(weather)
    assert hourly.resample("30min").mean().isna().sum() == 2
    pd.testing.assert_frame_equal(
        hourly.resample("1h").to_frame(),
        hourly.to_frame(),
        check_freq=False,
        check_names=False,
        check_index_type=False,
    )
    means = hourly.mean().to_numpy().reshape(-1, 3).mean(axis=1)
    np.testing.assert_allclose(hourly.resample("3h").mean(), means, atol=0.02)
    np.testing.assert_allclose(
        hourly.resample("3h").resample("1h").energy().mean()[1:],
        hourly.energy().mean()[1:],
        rtol=0.01,
    )


@pytest.mark.parametrize("step", ["7min", "45min", "15", "soon", "0min", "2D"])
def test_a_step_that_does_not_fit(plant, step):
    with pytest.raises(ValueError, match=r"step"):
        plant[0].predict(plant[1]).resample(step)


def test_the_rest_of_the_day(plant):
    model, weather, _ = plant
    whole, afternoon = model.predict(weather), model.predict(weather[13:])
    assert np.isnan(afternoon.energy().mean().iloc[0])
    rest = afternoon.energy(since="2024-05-31 13:30").mean()
    assert rest.index.strftime("%d %H:%M").tolist() == ["31 13:30", "01 00:00", "02 00:00"]
    means = afternoon.mean()
    assert rest.iloc[0] == pytest.approx(means[:11].sum() - means.iloc[0] / 2, rel=0.005)
    assert np.isnan(afternoon.energy(since="2024-05-31 11:00").mean().iloc[0])
    later = whole.since("2024-06-01 09:59")
    pd.testing.assert_series_equal(later.mean(), whole.mean()[33:], check_freq=False)
    with pytest.raises(ValueError, match="ends before"):
        whole.energy(since="2025-01-01")
