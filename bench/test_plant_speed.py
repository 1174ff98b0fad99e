"""The plant calls beside the scripts that they replace, on Golden's hourly data. The largest
inputs are a year of six-minute rows, interpolated and with noise added.

The script builds its inputs with pvlib's quick solar position and the plant's true angles, and
fits LightGBM's default 100 trees for each of 19 levels. It draws scenarios with SciPy from a copula
of one timescale, and is told the fleet's correlation. The checks race pvanalytics, and the panel
its equations in NumPy, without any check of the input.

Most of the shortfalls are calls of a few milliseconds. pvcore's copula has six timescales, so it
takes three times the script's normal draws. NumPy's generator runs on one thread, and is a third of
two days' energy or a month's audit, and a quarter of a fleet's total. pandas' `resample` is another
third of that energy. The rest is mostly the fixed cost of checking stamps, units and codes.
"""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bench import plant_peers as peers
from bench.plant_peers import LEVELS, Boosted
from pvcore import pv
from pvcore.learn.distributions.scores import pinball_loss
from tests.pv.fleets.roofs import SITE as TOWN
from tests.pv.fleets.roofs import fleet_of, town

SITE, WEATHER, POWER = pv.demo_plant()
PLACE = SITE.latitude, SITE.longitude, 45, 158
ROOFS = TOWN.latitude, TOWN.longitude, 0, 180
FINE = "a year of six-minute rows"
SPANS = {  # those to fit on, and those to forecast
    "two days": (None, slice("2013-06-10", "2013-06-11")),
    "a month": (slice("2012-05", "2012-05"), slice("2013-05", "2013-05")),
    "a year": (slice("2012", "2012"), slice("2013", "2013")),
    FINE: (slice("2012", "2012"), slice("2013", "2013")),
}


def sizes(small, *larger):
    slow = [pytest.param(size, marks=pytest.mark.slow) for size in larger]
    return pytest.mark.parametrize("size", [small, *slow])


def rounds(size):
    return {FINE: 1, "two days": 20}.get(size, 5)


@cache
def tables(fine):
    if not fine:
        return WEATHER, POWER
    table = WEATHER.assign(power=POWER).shift(freq="30min").resample("6min").interpolate(limit=9)
    clouds, faults = np.random.default_rng(0).lognormal(0, 0.05, (2, len(table)))
    return table[["ghi", "temp_air"]].assign(ghi=table["ghi"] * clouds), table["power"] * faults


def past(size):
    return [table.loc[SPANS[size][0]] for table in tables(size == FINE)]


def ahead(size):
    return [table.loc[SPANS[size][1]] for table in tables(size == FINE)]


@cache
def models(fine):
    """Ours and the script's, fitted on 2012."""
    history = past(FINE if fine else "a year")
    return pv.PlantModel(SITE).fit(*history), Boosted(PLACE, *history, 1)


def as_accurate(actual):
    def agree(ours, theirs):
        rows = actual.dropna().index.intersection(ours.index)
        losses = [pinball_loss(actual[rows], x.loc[rows], LEVELS) for x in (ours, theirs)]
        assert losses[0] <= 1.1 * losses[1] <= 2.5 * losses[0]

    return agree


def alike(ours, theirs):
    """Sums of scenarios, whose copulas differ."""
    assert np.nanmean(np.abs(ours - theirs)) < 0.1 * np.nanmean(theirs)


@pytest.mark.slow
def test_fit_and_forecast(race, threads):
    weather, year = WEATHER.loc[:"2012"], WEATHER.loc["2013"]
    actual = POWER.loc["2013"].dropna()

    def no_less_accurate(ours, theirs):
        losses = [pinball_loss(actual, x.loc[actual.index], LEVELS) for x in (ours, theirs)]
        assert losses[0] <= losses[1] <= 1.1 * losses[0]

    race(
        "Plant model: fit on golden and a year's 19 quantiles",
        lambda: pv.PlantModel(SITE).fit(weather, POWER).predict(year).quantile(LEVELS),
        {"LightGBM": lambda: Boosted(PLACE, weather, POWER, threads).quantiles(year, threads)},
        agree=no_less_accurate,
    )


@sizes("a month", FINE)
def test_fit(race, threads, size):
    history, (weather, actual) = past(size), ahead(size)
    race(
        f"Fit on {size}",
        lambda: pv.PlantModel(SITE).fit(*history),
        {"LightGBM": lambda: Boosted(PLACE, *history, threads)},
        agree=lambda ours, theirs: as_accurate(actual)(
            ours.predict(weather).quantile(LEVELS), theirs.quantiles(weather, threads)
        ),
        rounds=rounds(size),
    )


@sizes("two days", "a year", FINE)
def test_predict(race, threads, size):
    (ours, theirs), (weather, actual) = models(size == FINE), ahead(size)
    race(
        f"Predict 19 quantiles of {size}",
        lambda: ours.predict(weather).quantile(LEVELS),
        {"LightGBM": lambda: theirs.quantiles(weather, threads)},
        agree=as_accurate(actual),
        rounds=rounds(size),
    )


def forecasts(size):
    """A maker of fresh forecasts, which have kept nothing from an earlier call; its quantiles."""
    forecast = models(size == FINE)[0].predict(ahead(size)[0])
    packed = pickle.dumps(forecast)
    return lambda: pickle.loads(packed), forecast.quantile(LEVELS)


@sizes("two days", "a year", FINE)
def test_energy(race, size):
    fresh, quantiles = forecasts(size)
    race(
        f"Daily energy of {size}, from 1,000 scenarios",
        lambda: fresh().energy("D").quantile([0.05, 0.5, 0.95]),
        {"SciPy": lambda: peers.summary(peers.daily_energy(peers.scenarios(quantiles, 1000)))},
        agree=lambda ours, theirs: alike(ours.to_numpy(), theirs.to_numpy()),
        rounds=rounds(size),
    )


@sizes("two days", "a year", FINE)
def test_sample(race, size):
    fresh, quantiles = forecasts(size)
    race(
        f"100 scenarios of {size}",
        lambda: fresh().sample(100),
        {"SciPy": lambda: peers.scenarios(quantiles, 100)},
        agree=lambda ours, theirs: alike(*(peers.summary(x).to_numpy() for x in (ours, theirs))),
    )


@sizes("a month", "a year", FINE)
def test_audit(race, threads, size):
    (ours, theirs), (weather, power) = models(size == FINE), ahead(size)
    power = power.mask(power.index.day == 25, 0.3 * power)

    def agree(*audits):
        alike(*(days["expected"].to_numpy() for days in audits))
        assert all(days["flagged"][days.index.day == 25].mean() > 0.7 for days in audits)

    race(
        f"Audit {size}",
        lambda: pv.audit(ours, weather, power),
        {"LightGBM and SciPy": lambda: peers.audit(theirs, weather, power, threads)},
        agree=agree,
        rounds=rounds(size),
    )


@pytest.mark.slow
@pytest.mark.parametrize("size", ["a month", "a year"])
def test_backtest(race, threads, size):
    weather, power = ahead(size)
    start = weather.index[len(weather) // 2].normalize()
    race(
        f"Backtest the second half of {size}, in 4 folds",
        lambda: pv.backtest(pv.PlantModel(SITE), weather, power, start=start).quantiles,
        {"LightGBM": lambda: peers.backtest(PLACE, weather, power, start, threads)},
        agree=as_accurate(power),
        rounds=1,
    )


@pytest.mark.filterwarnings("ignore")
@sizes("a month", "a year", FINE)
def test_check(race, size):
    weather, power = ahead(size)
    power = power.mask((power.index.month == 5) & (power.index.day == 25), 0)

    def agree(ours, theirs):
        [outage] = ours.to_frame().query("kind == 'outage'").itertuples()
        assert theirs[0]["outage"][outage.start : outage.end].sum() > outage.rows / 2

    race(
        f"Check {size}",
        lambda: pv.check(SITE, weather, power),
        {"pvanalytics": lambda: peers.check(PLACE, weather, power)},
        agree=agree,
    )


@pytest.mark.parametrize("rows", [48, 8760, 876_000])
def test_panel(race, rows):
    panel, rng = pv.Panel(29.64, 7.6, -0.45), np.random.default_rng(0)
    light = pd.Series(np.resize(WEATHER["ghi"], rows))
    warmth = pd.Series(rng.uniform(-10, 50, rows))

    def by_hand():
        suns = light.to_numpy() / 1000
        loss = 1 - 0.0045 * (warmth.to_numpy() - 25)
        return pd.Series(0.78 * 29.64 * 7.6 * suns**1.06706 * loss, light.index)

    race(
        f"A panel's power on {rows:,} rows",
        lambda: panel.power(light, warmth),
        {"NumPy": by_hand},
        agree=np.testing.assert_allclose,
    )


def on_threads(work, items, threads):
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


@sizes(2, 10)
def test_fleet_fit(race, threads, size):
    weather, powers = town(size, 37)
    history, week = weather[:-168], weather[-168:]

    def fit(name):
        return Boosted(ROOFS, history, powers[name], 1)

    race(
        f"Fit a fleet of {size} roofs on a month each",
        lambda: fleet_of(powers, threads).fit(history, powers),
        {"LightGBM": lambda: on_threads(fit, powers, threads)},
        agree=lambda ours, theirs: as_accurate(powers["roof 1"])(
            ours.predict(week)["roof 1"].quantile(LEVELS), theirs[1].quantiles(week, 1)
        ),
        rounds=1,
    )


@sizes(2, 20, 200)
def test_fleet_total(race, threads, size):
    (ours, theirs), (weather, _) = models(False), ahead("two days")
    fleet = pv.Fleet(dict.fromkeys(range(size), ours))

    def by_hand():
        quantiles = on_threads(lambda _: theirs.quantiles(weather, 1), range(size), threads)
        return peers.fleet_total(quantiles, correlation=0.95)

    race(
        f"Forecast two days of {size} plants, and their total",
        lambda: fleet.predict(weather).total.quantile([0.05, 0.5, 0.95]),
        {"LightGBM and SciPy": by_hand},
        agree=lambda ours, theirs: alike(ours.to_numpy(), theirs.to_numpy()),
        rounds=1 if size > 20 else 5,
    )
