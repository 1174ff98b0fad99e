"""Totals are scored in daylight, on days after those of the fit. Hebei's three plants are fitted on
forecast weather up to their first test day. GEFCom2014's three zones are fitted up to July 2013,
and forecast for the next twelve months. The rivals use the same plants' forecasts, and either add
their quantiles or draw them independently. Hebei's plants are all forecast too high in these
months, and independence, whose interval is too narrow, happens to score better there.

Allocation races a loop over POT's `emd`, which is handed the scenarios, skips the night, and takes
any optimal plan; pvcore draws the scenarios and shares ties evenly. A small plant is a simulated
roof with 30 days of hourly data. Workers are started before the clock is, and the better of two
rounds counts. The cost per plant is that of a year of hourly data, on one core.
"""

import time
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest

import pvcore
from bench.plant_peers import loop_over_pot
from pvcore import pv
from pvcore.learn.distributions.scores import coverage, pinball_loss
from tests.pv.fleets.roofs import fleet_of, town

LEVELS = np.arange(1, 100) / 100


def table(path):
    return pd.read_csv(path, index_col=0, parse_dates=True)


def hebei(data):
    rows = pd.read_csv(data / "plants/plants.csv", index_col=0)
    return {
        name: (pv.Site(x.latitude, x.longitude), table(data / f"plants/{name}.csv"), x.test_from)
        for name, x in rows.filter(regex="hebei.*forecast", axis=0).iterrows()
    }


def gefcom(data):
    site = pv.Site(-35.3, 149.1)
    return {k: (site, table(data / f"gefcom2014/zone{k}.csv"), "2013-07-01") for k in (1, 2, 3)}


@pytest.mark.parametrize(
    ("title", "read"), [("Hebei", hebei), pytest.param("GEFCom", gefcom, marks=pytest.mark.slow)]
)
def test_total(data, figure, title, read):
    plants = read(data)
    first = max(day for *_, day in plants.values())
    past = {name: rows[rows.index < day] for name, (_, rows, day) in plants.items()}
    ahead = {name: rows[rows.index >= first] for name, (_, rows, _) in plants.items()}
    fleet = pv.Fleet({name: pv.PlantModel(site) for name, (site, *_) in plants.items()})
    forecast = fleet.fit(past, past).predict(ahead)

    actual = sum(rows["power"] for rows in ahead.values()).dropna()
    times = actual.index.intersection(forecast.total.quantile(0.5).loc[lambda x: x > 0].index)
    ours = forecast.total.quantile(LEVELS).loc[times]
    apart = sum(x.sample(1000, seed).loc[times] for seed, x in enumerate(forecast.values()))
    rivals = {
        "summed quantiles": sum(x.quantile(LEVELS).loc[times] for x in forecast.values()),
        "independence": np.quantile(apart, LEVELS, axis=1).T,
    }
    loss = pinball_loss(actual[times], ours, LEVELS)
    for name, quantiles in rivals.items():
        ratio = 100 * loss / pinball_loss(actual[times], quantiles, LEVELS)
        figure(f"{title} total: pinball loss against {name}", ratio, at_most=100, unit="%")
    covered = 100 * coverage(actual[times], ours[0.05], ours[0.95])
    figure(f"{title} total: inside the 90 % interval", covered, at_least=86, at_most=94, unit="%")


@pytest.fixture(scope="module")
def community():
    """Tomorrow's 96 quarter hours of 50 plants, and the kW of 200 consumers."""
    weather, powers = town(50, 5, step="15min")
    forecast = fleet_of(powers).fit(weather[:-96], powers[:-96]).predict(weather[-96:])
    demand = np.random.default_rng(1).uniform(0.2, 2, (96, 200))
    return forecast, demand


def tariff(kind):
    rng = np.random.default_rng(2)
    plants, homes = rng.random((50, 1, 2)), rng.random((200, 2))
    if kind == "distances":
        return np.linalg.norm(plants - homes, axis=2)
    return np.where((plants // 0.5 == homes // 0.5).all(axis=2), 0.08, 0.12)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["distances", "two tariffs"])
def test_allocation(community, race, kind):
    forecast, demand = community
    cost = tariff(kind)
    supplies = forecast.sample(100).to_numpy().reshape(96, 50, 100).swapaxes(1, 2) / 4
    race(
        f"Allocate 50 plants × 200 consumers, 96 intervals × 100 scenarios: {kind}",
        lambda: forecast.allocate(demand, cost, scenarios=100, n_jobs=1),
        {"a loop over POT": lambda: loop_over_pot(supplies, demand / 4, cost)},
        agree=lambda ours, theirs: np.testing.assert_allclose(ours.cost, theirs[0], atol=1e-7),
        target=10,
    )


def traced(call):
    """The result, the MB that it holds, and the most MB that the call held."""
    tracemalloc.start()
    result = call()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return result, kept / 1e6, peak / 1e6


def test_allocation_memory(community, figure):
    forecast, demand = community
    *_, peak = traced(lambda: forecast.allocate(demand, tariff("distances"), scenarios=100))
    figure("That allocation's peak memory in arrays", peak, at_most=1000, unit="MB")


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@pytest.fixture(scope="module")
def fit():
    weather, powers = town(200, 30)
    return lambda count, n_jobs: fleet_of(powers.columns[:count], n_jobs).fit(weather, powers)


@pytest.mark.slow
def test_fitting(fit, figure):
    fit(24, 2), fit(2, 1)
    runs = [(20, 1), (200, 1), (200, 2)]
    few, one, two = np.min(
        [[seconds(partial(fit, *run)) for run in runs] for _ in range(2)], axis=0
    )
    timed = {"unit": "×", "timed": True}
    figure("Fit 200 small plants: two workers against one", one / two, at_least=1.8, **timed)
    figure("Fit 200 small plants: time against that of 20", one / few, at_most=11, **timed)


@pytest.mark.slow
def test_fitting_memory(fit, figure):
    fit(2, 1)
    (_, few, few_peak), (_, many, many_peak) = (traced(partial(fit, n, 1)) for n in (20, 200))
    growth = (many_peak - many) / (few_peak - few)
    figure("Memory beyond the models: 200 plants against 20", growth, at_most=1.1, unit="×")


@pytest.mark.slow
def test_cost_per_plant(figure, tmp_path):
    site, weather, power = pv.demo_plant()
    model, path = pv.PlantModel(site, n_jobs=1), tmp_path / "plant.pvcore"
    fitting = min(seconds(partial(model.fit, weather.loc["2012"], power)) for _ in range(2))
    pvcore.save(model, path)

    def forecast():
        models = {name: pvcore.load(path) for name in range(20)}
        return pv.Fleet(models, n_jobs=1).predict(weather.loc["2013-06-13"])

    figure("Per plant: fit", fitting, unit="s", timed=True)
    figure("Per plant: model file", path.stat().st_size / 1e6, unit="MB")
    figure("Per plant: load, and forecast a day", 50 * seconds(forecast), unit="ms", timed=True)
    adding = seconds(partial(getattr, forecast(), "total"))
    figure("Per plant: add to that day's total", 50 * adding, unit="ms", timed=True)
