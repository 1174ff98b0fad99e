import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from pvcore import pv
from pvcore.learn.distributions.scores import coverage
from tests.pv.fleets.roofs import SITE, fleet_of, town


def test_the_total_is_honest_where_independence_and_summed_bounds_are_not():
    weather, powers = town(8, 70, shared=0.4)
    past = 30 * 24
    forecast = fleet_of(powers).fit(weather[:past], powers[:past]).predict(weather[past:])
    actual = powers[past:].sum(axis=1)
    lit = (weather["ghi"][past:] > 50).to_numpy()

    def covered(bounds):
        return coverage(actual[lit], *np.asarray(bounds)[:, lit])

    apart = sum(x.sample(500, seed) for seed, x in enumerate(forecast.values()))
    ours = covered(forecast.total.interval())
    each = [
        coverage(powers[name][past:][lit], *np.array(x.interval())[:, lit])
        for name, x in forecast.items()
    ]
    assert ours == pytest.approx(np.mean(each), abs=0.03)
    assert covered(np.quantile(apart, [0.05, 0.95], axis=1)) < ours - 0.1
    assert covered(sum(np.array(x.interval()) for x in forecast.values())) > ours + 0.02


def test_rows_finer_than_the_models_step_widen_the_total_as_they_do_a_plant():
    weather, powers = town(1, 40)
    days = weather.resample("D").mean(), powers.resample("D").mean()
    forecast = fleet_of(powers).fit(*days).predict(weather[-72:])
    plant, lit = forecast["roof 0"], weather["ghi"][-72:] > 200
    for spread in (forecast.total.std(), forecast.sample(2000).std(axis=1)):
        assert_allclose(spread[lit], plant.std()[lit], rtol=0.1)
    assert_allclose(forecast.total.energy().std(), plant.energy().std(), rtol=0.15)


def test_scenarios_keep_each_plants_distribution_and_add_up_to_the_total(roofs, forecast):
    fleet, weather = roofs
    scenarios = forecast.sample(2000)
    for name, model in fleet.models.items():
        assert_frame_equal(forecast[name].to_frame(), model.predict(weather).to_frame())
        below = scenarios[name].lt(forecast[name].quantile(0.8), axis=0)[weather["ghi"] > 50]
        assert below.mean(axis=None) == pytest.approx(0.8, abs=0.02)
    assert list(forecast.total.index) == list(weather.index)
    assert_allclose(forecast.total.mean(), sum(x.mean() for x in forecast.values()), 0.01, 0.01)
    noon = scenarios.iloc[12].unstack("plant")[list(forecast)]
    assert_allclose(noon.corr(), forecast.correlation(), atol=0.08)


def test_a_fleet_of_one_is_that_plant(roofs):
    fleet, weather = roofs
    forecast = fleet.without("roof 0", "roof 1").predict(weather)
    for ours, own in zip(
        *((x, x.energy()) for x in (forecast.total, forecast["roof 2"])), strict=True
    ):
        assert_allclose(ours.to_frame(), own.to_frame(), rtol=0.04, atol=0.05)


def test_the_order_of_the_plants_does_not_matter(roofs, forecast):
    fleet, weather = roofs
    turned = pv.Fleet(fleet.models[::-1]).predict(weather)
    assert_frame_equal(turned.total.to_frame(), forecast.total.to_frame(), check_exact=True)
    assert_frame_equal(turned.correlation().iloc[::-1, ::-1], forecast.correlation())


def test_rows_stay_as_the_caller_gave_them(roofs, forecast):
    fleet, weather = roofs
    rows = [*range(47, -1, -1), 12]
    shuffled = fleet.predict(weather.iloc[rows])
    assert_frame_equal(shuffled.total.to_frame(), forecast.total.to_frame().iloc[rows])
    assert_frame_equal(*(x.allocate({"a": 9}, 1).summary() for x in (shuffled, forecast)))


def test_the_total_is_unknown_where_one_plant_lacks_weather_in_daylight(roofs):
    fleet, weather = roofs
    holed = weather.copy()
    holed.iloc[[1, 12]] = np.nan
    total = fleet.predict({"roof 0": weather, "roof 1": holed, "roof 2": weather[2:-10]}).total
    dark = fleet.predict(weather).total.mean() == 0
    unknown = [12, *(row for row in range(38, 48) if not dark.iloc[row])]
    assert np.flatnonzero(total.mean().isna()).tolist() == unknown
    assert total.energy().mean().isna().all()


def test_a_day_is_whole_only_with_the_daylight_of_every_site(roofs):
    weather, powers = town(1, 6)
    eastern = pv.PlantModel(pv.Site(SITE.latitude, SITE.longitude + 45))
    eastern.fit(weather.shift(-3, "h"), powers.shift(-3, "h"))
    fleet = pv.Fleet({"a": roofs[0].models["roof 0"], "b": eastern})
    total = fleet.predict({"a": weather[4:48], "b": weather.shift(-3, "h")[7:51]}).total
    assert total.energy().mean().isna().tolist() == [True, False]


@pytest.mark.parametrize(("label", "shift"), [("start", 0), ("end", 15), ("instant", 7.5)])
def test_plants_may_differ_in_step_zone_label_and_weather(roofs, label, shift):
    fleet, hourly = roofs
    weather, powers = (x.shift(1, pd.Timedelta(minutes=shift)) for x in town(1, 22, step="15min"))
    weather = weather[["ghi"]].tz_convert("Asia/Kolkata")
    fine = pv.PlantModel(SITE, label).fit(weather[-900:-192], powers[-900:-192])
    mixed = pv.Fleet({"fine": fine, 7: fleet.models["roof 0"]})
    forecast = mixed.predict({"fine": weather[-192:], 7: hourly})
    assert list(forecast.total.index) == list(hourly.index)
    expected = forecast[7].mean() + forecast["fine"].mean().to_numpy().reshape(-1, 4).mean(axis=1)
    assert_allclose(forecast.total.mean(), expected, rtol=0.01, atol=0.01)


def test_a_daily_plant_makes_the_total_daily(roofs):
    fleet, hourly = roofs
    weather, powers = (x.resample("D").mean() for x in town(1, 22))
    daily = pv.PlantModel(SITE).fit(weather[:-2], powers[:-2])
    forecast = pv.Fleet({"a": fleet.models["roof 0"], "b": daily}).predict(
        {"a": hourly, "b": weather[-2:]}
    )
    expected = sum(x.energy().mean() for x in forecast.values())
    assert_allclose(forecast.total.energy().mean(), expected, rtol=0.01)
    with pytest.raises(ValueError, match="whole days"):
        forecast.allocate({"home": 1}, {7: 0.1, 22: 0.05})


def test_a_bad_plant_is_named_and_the_others_are_kept():
    weather, powers = town(3, 5)
    powers["roof 1"] = np.nan
    models = {name: pv.PlantModel(SITE) for name in [*powers, "forgotten"]}
    with pytest.warns(UserWarning, match="2 of 4 .*'roof 1'.*'forgotten': powers has no such"):
        fleet = pv.Fleet(models).fit(weather, powers)
    assert not any(hasattr(model, "timing_") for model in models.values())
    forecast = fleet.predict(weather)
    assert list(forecast) == ["roof 0", "roof 2"]
    for use in (lambda: forecast.total, lambda: forecast.allocate({"a": 1}, 1)):
        with pytest.raises(ValueError, match="'roof 1'"):
            use()
    with pytest.raises(ValueError, match="'forgotten'"):
        fleet.without("roof 1").predict(weather).sample(1)
    assert fleet.without(*fleet.failures_.index).predict(weather).total.mean().max() > 0


def test_a_refit_that_fails_loses_nothing(roofs, forecast):
    fleet, weather = pv.Fleet(roofs[0].models), roofs[1]
    with pytest.raises(ValueError, match="no plant could be fitted"):
        fleet.fit(weather, {})
    assert_frame_equal(fleet.predict(weather).total.to_frame(), forecast.total.to_frame())


def test_bad_weather_for_one_plant_leaves_the_others_their_forecasts(roofs):
    fleet, weather = roofs
    with pytest.warns(UserWarning, match="'roof 1': weather lacks ghi.*'roof 2': weathers has no"):
        forecast = fleet.predict({"roof 0": weather, "roof 1": weather[["temp_air"]]})
    assert list(forecast) == ["roof 0"]
    assert "without a total" in repr(forecast)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda w: pv.Fleet({}), "at least one plant"),
        (lambda w: pv.Fleet([pv.PlantModel(SITE)]), "dict by name"),
        (lambda w: pv.Fleet({"a": SITE}), "'a' must be a PlantModel"),
        (lambda w: fleet_of("ab", n_jobs=0), "n_jobs"),
        (lambda w: fleet_of("ab").predict(w), "not fitted"),
        (lambda w: fleet_of("ab").fit(w, [w, w]), "powers must be a dict"),
        (lambda w: fleet_of("ab").without("c"), "no plant 'c'"),
    ],
)
def test_mistakes_are_named(roofs, mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(roofs[1])
