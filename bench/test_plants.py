"""`PlantModel` with its default settings, on public data from real plants.

Each plant is fitted once, and forecast for the 3 to 12 months that follow. The pinball loss is
taken over the levels 0.05 to 0.95, on complete rows with the sun up at mid-interval. Its peer is
the best there of LightGBM's quantile models and quantile-forest's two forests, each given a
fitted physical model, the sun and neighbouring hours. GEFCom2014 (Hong et al. 2016) is scored as in
the contest, with a fit for each month and zone on that zone's weather alone. For an
unseen season, a plant is fitted on 90 days near one solstice, and forecast for 60 near the next.
"""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv
from pvcore.learn.distributions.scores import coverage, pinball_loss

LEVELS = np.arange(1, 20) / 20
HALF_HOUR = pd.Timedelta(minutes=30)
SOLSTICES = [
    ("golden", "2012-12-21"),
    ("golden", "2013-06-21"),
    ("hebei01-forecast", "2018-12-01"),
    ("hebei02-forecast", "2018-12-01"),
    ("hebei06-forecast", "2018-12-01"),
    ("hebei01-measured", "2018-12-01"),
    ("hongkong-sq8", "2022-12-21"),
    ("hongkong-sq8", "2023-06-21"),
]


def read(path):
    return pd.read_csv(path, index_col="time", parse_dates=True)


@dataclass
class Trial:
    """A plant's test period, and its forecast from one fit on the rows before."""

    facts: pd.Series
    site: pv.Site
    test: pd.DataFrame
    forecast: pv.Forecast

    def __post_init__(self):
        middles = self.test.index + HALF_HOUR
        sun = pvlib.solarposition.get_solarposition(middles, *self.facts[["latitude", "longitude"]])
        scored = self.test.notna().all(axis=1) & (sun["apparent_elevation"].to_numpy() > 0)
        self.actual = self.test["power"][scored]
        self.quantiles = self.forecast.quantile(LEVELS)[scored]

    @property
    def pinball(self):
        return 100 * pinball_loss(self.actual, self.quantiles, LEVELS) / self.facts["peak_kw"]

    @property
    def covered(self):
        return 100.0 * self.actual.between(self.quantiles[0.05], self.quantiles[0.95])

    @property
    def days_covered(self):
        days = self.test["power"].tz_convert(self.site.tz).resample("D").sum(min_count=24)
        table = self.forecast.energy("D").to_frame().assign(actual=days).dropna()
        return 100 * coverage(table["actual"], table["lower"], table["upper"])


def split(data, name):
    facts = pd.read_csv(data / "plants/plants.csv", index_col="plant").loc[name]
    table = read(data / f"plants/{name}.csv")
    past = table.index < pd.Timestamp(facts["test_from"], tz="UTC")
    return facts, pv.Site(facts["latitude"], facts["longitude"]), table[past], table[~past]


def forecast(site, train, test):
    model = pv.PlantModel(site, n_jobs=1).fit(train.drop(columns="power"), train["power"])
    return model.predict(test.drop(columns="power"))


@pytest.fixture(scope="module")
def trials(data):
    found = {}
    for name in pd.read_csv(data / "plants/plants.csv")["plant"]:
        facts, site, train, test = split(data, name)
        found[name] = Trial(facts, site, test, forecast(site, train, test))
    return found


def test_pinball_loss_against_the_best_peer(trials, figure):
    ratios = {name: trial.pinball / trial.facts["peer_pinball"] for name, trial in trials.items()}
    mean = np.exp(np.log(list(ratios.values())).mean())
    figure("Pinball loss over the best peer's: geometric mean", mean, at_most=0.95)
    for name, ratio in ratios.items():
        figure(f"Pinball loss over the best peer's: {name}", ratio, at_most=1.03)
    figure("Pinball loss on golden", trials["golden"].pinball, at_most=2.45, unit="% of peak")


def test_hourly_intervals(trials, figure):
    mean = np.mean([trial.covered.mean() for trial in trials.values()])
    figure(
        "90 % intervals in daylight: mean of the plants", mean, at_least=86, at_most=94, unit="%"
    )
    covered = trials["golden"].covered.tz_convert(trials["golden"].site.tz)
    figure("90 % intervals on golden", covered.mean(), at_least=85, at_most=94, unit="%")
    for name, groups in {
        "hour": covered.index.hour,
        "season": covered.index.month % 12 // 3,
    }.items():
        worst = covered.groupby(groups).mean().min()
        figure(f"90 % intervals on golden: worst {name}", worst, at_least=83, unit="%")


def test_intervals_of_daily_energy(trials, figure):
    band = {"at_least": 85, "at_most": 95, "unit": "%"}
    days = {name: trial.days_covered for name, trial in trials.items()}
    figure("90 % intervals of daily energy: mean of the plants", np.mean([*days.values()]), **band)
    figure("90 % intervals of daily energy on golden", days["golden"], **band)


@pytest.mark.slow
def test_a_season_half_a_year_from_any_seen(data, figure):
    covered = {}
    for name, solstice in SOLSTICES:
        facts, site, *parts = split(data, name)
        table, solstice = pd.concat(parts), pd.Timestamp(solstice, tz="UTC")
        days = (table.index - solstice).days
        train, test = table[abs(days) <= 45], table[abs(days - 182) <= 30]
        trial = Trial(facts, site, test, forecast(site, train, test))
        covered[name, solstice] = trial.covered.mean(), trial.days_covered
    hours, days = np.mean([*covered.values()], axis=0)
    band = {"at_least": 85, "at_most": 95, "unit": "%"}
    figure("90 % intervals half a year from any season seen: hours", hours, **band)
    figure("90 % intervals half a year from any season seen: days", days, **band)


@pytest.mark.slow
def test_gefcom2014(data, figure):
    site, levels = pv.Site(-35.3, 149.1), np.arange(1, 100) / 100
    zones = [read(data / f"gefcom2014/zone{zone}.csv") for zone in (1, 2, 3)]
    losses = []
    for month in pd.read_csv(data / "gefcom2014/scores.csv")["month"]:
        for zone in zones:
            test = zone.loc[month].dropna(subset="power")
            quantiles = forecast(site, zone[zone.index < test.index[0]], test).quantile(levels)
            losses.append(pinball_loss(test["power"], quantiles, levels))
    case = "GEFCom2014 solar, tasks 4 to 15 (the winner scored 0.01213)"
    figure(case, np.mean(losses), at_most=0.0118)


LONG_HISTORY = """
import resource, sys, time
import numpy as np, pandas as pd
from pvcore import pv
from pvcore.learn.regressors import mlp
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sun import sun_over

site, step, rng = pv.Site(48, 16), pd.Timedelta(minutes=5), np.random.default_rng(0)
times = pd.date_range("2010", periods=int(sys.argv[1]) * 105_120, freq=step, tz="UTC")
clouds = np.interp(np.arange(len(times)) / 40, range(len(times)), rng.uniform(0.1, 1.4, len(times)))
weather = pd.DataFrame({"ghi": sun_over(site, times, step).clear * clouds.clip(0, 1)}, times)
weather["temp_air"] = 10 + weather["ghi"] / 50 + rng.normal(size=len(times))
power = Physics(10, 30, 180, 0.004, None).predict(site, weather, step)
power = pd.Series(power * rng.normal(1, 0.05, len(times)), times)

start = time.process_time()
median = pv.PlantModel(site, n_jobs=1).fit(weather, power).predict(weather).quantile(0.5)
seconds = time.process_time() - start
assert (median - power).abs().mean() < 0.06 * power.mean()
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(seconds, peak / (1e9 if sys.platform == "darwin" else 1e6))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no getrusage")
def test_ten_years_of_five_minute_rows(figure):
    def measure(years):
        command = [sys.executable, "-c", LONG_HISTORY, str(years)]
        return map(float, subprocess.check_output(command, text=True).split())

    (one_year, _), (ten_years, gigabytes) = measure(1), measure(10)
    case = "Ten years of five-minute rows, fitted and predicted"
    figure(f"{case}: peak memory", gigabytes, at_most=2, unit="GB")
    figure(f"{case}: time over one year's", ten_years / one_year, at_most=10, unit="×", timed=True)
