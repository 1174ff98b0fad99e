"""Each of 13 public plants is fitted once, with default settings, and forecast for the next months.
The loss is pinball over the levels 0.05 to 0.95, on complete rows with the sun up. The peer is the
best there of LightGBM's quantile models and quantile-forest's two forests, each given a fitted
physical model, the sun and neighbouring hours. Hong Kong's power runs an hour late, and is scored
on true time for both. GEFCom2014 is scored as in the contest, with a fit for each
month and zone. The races use the demo plant, against pvlib's inputs with LightGBM's default
100 trees for each of 19 levels, and SciPy scenarios from a copula of one timescale."""

import hashlib
import inspect
import pickle
from functools import cache
from statistics import geometric_mean

import numpy as np
import pandas as pd
import pytest

import pvcore
from bench import plant_peers as peers
from bench.plant_peers import LEVELS, Boosted
from pvcore import pv
from pvcore.learn.distributions.scores import coverage, pinball_loss

END_LABELLED = "hongkong-sq8"  # its power is stamped an hour late, and is scored on true time
SITE, WEATHER, POWER = pv.demo_plant()
PLACE = SITE.latitude, SITE.longitude, 45, 158


def read(path):
    return pd.read_csv(path, index_col="time", parse_dates=True)


def fitted(site, table):
    return pv.PlantModel(site, n_jobs=1).fit(table.drop(columns="power"), table["power"])


class Trial:
    """A plant's test period, and its forecast from one fit on the rows before."""

    def __init__(self, folder, facts):
        self.facts, site = facts, pv.Site(facts["latitude"], facts["longitude"])
        self.table = table = read(folder / f"{facts.name}.csv").asfreq("h")
        self.past = table.index < pd.Timestamp(facts["test_from"], tz="UTC")
        self.forecast = fitted(site, table[self.past]).predict(table[~self.past])
        table["power"] = table["power"].shift(-1 * (facts.name == END_LABELLED))
        up = peers.sun_at((site.latitude, site.longitude), table.index)[0] < 90
        self.usable = table.notna().all(axis=1).to_numpy() & up
        self.actual = table["power"][self.usable & ~self.past]
        self.quantiles = self.forecast.quantile(LEVELS).loc[self.actual.index]
        self.days = table["power"].tz_convert(site.tz).resample("D").sum(min_count=24)

    def loss(self, quantiles):
        return 100 * pinball_loss(self.actual, quantiles, LEVELS) / self.facts["peak_kw"]

    def peer_loss(self, store):
        """The peers take minutes, so their scores are kept until their code or data change."""
        source = inspect.getsource(peers.rich_features) + inspect.getsource(peers.accuracy_peers)
        key = "plants/" + hashlib.sha256((source + self.table.to_csv()).encode()).hexdigest()
        if store.get(key, None) is None:
            X, train = (
                peers.rich_features(self.facts, self.table, self.past),
                self.usable & self.past,
            )
            found = peers.accuracy_peers(
                X[train], self.table["power"][train], X[self.usable & ~self.past]
            )
            store.set(key, min(self.loss(quantiles.clip(0)) for quantiles in found))
        return store.get(key, None)

    def covered(self):
        """The percentages of hours and of days within their 90 % intervals."""
        days = self.forecast.energy("D").to_frame().assign(actual=self.days).dropna()
        hours = coverage(self.actual, self.quantiles[0.05], self.quantiles[0.95])
        return 100 * hours, 100 * coverage(days["actual"], days["lower"], days["upper"])


@pytest.fixture(scope="module")
def trials(data):
    return [
        Trial(data / folder, facts)
        for folder in ("plants", "more-plants")
        for _, facts in pd.read_csv(data / folder / "plants.csv", index_col="plant").iterrows()
    ]


@pytest.mark.slow
def test_loss_against_the_best_peer(trials, figure, request):
    best = np.array([trial.peer_loss(request.config.cache) for trial in trials])
    ratios = [trial.loss(trial.quantiles) for trial in trials] / best
    case = "13 plants, loss over the best peer's"
    figure(f"{case}: geometric mean", geometric_mean(ratios), at_most=0.83, short=True)
    figure(f"{case}: median", np.median(ratios), at_most=1)
    figure(f"{case}: worst", ratios.max(), at_most=1.03, short=True)
    gaps = 100 * abs(best / [trial.facts["peer_pinball"] for trial in trials] - 1)
    case = "Peers' distance from the data's listed scores: worst"
    figure(case, gaps.max(), at_most=3, unit="%", short=True)


@pytest.mark.slow
def test_intervals(trials, figure):
    hours, days = np.transpose([trial.covered() for trial in trials])
    case = "13 plants, 90 % intervals"
    distance = abs(hours - 90).mean()
    figure(f"{case}: mean distance from 90", distance, at_most=3.5, unit="points", short=True)
    figure(f"{case} of daily energy: mean", days.mean(), at_least=85, at_most=95, unit="%")


@pytest.mark.slow
def test_gefcom2014(data, figure):
    site, levels = pv.Site(-35.3, 149.1), np.arange(1, 100) / 100
    zones = [read(data / f"gefcom2014/zone{zone}.csv") for zone in (1, 2, 3)]
    losses = []
    for month in pd.read_csv(data / "gefcom2014/scores.csv")["month"]:
        for zone in zones:
            test = zone.loc[month].dropna(subset="power")
            quantiles = (
                fitted(site, zone[zone.index < test.index[0]]).predict(test).quantile(levels)
            )
            losses.append(pinball_loss(test["power"], quantiles, levels))
    figure("GEFCom2014 solar (the winner scored 0.01213)", np.mean(losses), at_most=0.01165)


@cache
def demo(step):
    """The demo plant; on a shorter step, interpolated and with noise added."""
    table = WEATHER.assign(power=POWER)
    if step == "h":
        return table
    table = (
        table.shift(freq="30min")
        .resample(step)
        .interpolate(limit=pd.Timedelta("1h") // pd.Timedelta(step))
    )
    clouds, faults = np.random.default_rng(0).lognormal(0, 0.05, (2, len(table)))
    return table.assign(ghi=table["ghi"] * clouds, power=table["power"] * faults)


@cache
def model(step):
    return fitted(SITE, demo(step).loc[:"2012"])


def boosted(table):
    return Boosted(PLACE, table.drop(columns="power"), table["power"], 1)


@pytest.mark.parametrize("step", ["h", pytest.param("1min", marks=pytest.mark.slow)])
def test_size_of_a_file(figure, tmp_path, step):
    pvcore.save(model(step), path := tmp_path / "plant.pvcore")
    rows = {"h": "hours", "1min": "minutes"}[step]
    figure(f"Model file, 21 months of {rows}", path.stat().st_size / 1e6, at_most=2, unit="MB")


def as_accurate(table):
    def agree(ours, theirs):
        actual = table["power"].dropna()
        losses = [pinball_loss(actual, x.loc[actual.index], LEVELS) for x in (ours, theirs)]
        assert losses[0] <= 1.1 * losses[1] <= 2.5 * losses[0]

    return agree


@pytest.mark.slow
def test_fit_and_forecast(family):
    def member(name, step, past, ahead):
        past, ahead = demo(step).loc[past], demo(step).loc[ahead]
        weather = ahead.drop(columns="power")
        rival = {"LightGBM": lambda: boosted(past).quantiles(weather, 1)}
        return (
            name,
            lambda: fitted(SITE, past).predict(weather).quantile(LEVELS),
            rival,
            as_accurate(ahead),
        )

    members = [
        member("21 months of hours", "h", slice("2012"), "2013"),
        member("a year of quarter-hours", "15min", "2012", "2013"),
        member("two months of hours", "h", slice("2012-04", "2012-05"), "2013"),
    ]
    family("Fit, then a year's 19 quantiles", members, target=3, rounds=2)


SPANS = {"two days": slice("2013-06-10", "2013-06-11"), "a month": "2013-05", "a year": "2013"}


@pytest.mark.slow
def test_predict(family):
    ours, theirs = model("h"), boosted(demo("h").loc[:"2012"])

    def member(name, weather):
        rival, agree = (
            {"LightGBM": lambda: theirs.quantiles(weather, 1)},
            as_accurate(weather.assign(power=POWER)),
        )
        return name, lambda: ours.predict(weather).quantile(LEVELS), rival, agree

    members = [member(name, WEATHER.loc[span]) for name, span in SPANS.items()]
    family("Predict 19 quantiles", members, rounds=5, short=True)


def test_daily_energy(family):
    def alike(ours, theirs):  # their copulas differ
        assert np.nanmean(abs(ours.to_numpy() - theirs.to_numpy())) < 0.1 * np.nanmean(theirs)

    def member(name):
        forecast = model("h").predict(WEATHER.loc[SPANS[name]])
        fresh, quantiles = pickle.dumps(forecast), forecast.quantile(LEVELS)  # nothing is cached
        rival = {
            "SciPy": lambda: peers.summary(peers.daily_energy(peers.scenarios(quantiles, 1000)))
        }
        return (
            name,
            lambda: pickle.loads(fresh).energy("D").quantile([0.05, 0.5, 0.95]),
            rival,
            alike,
        )

    family(
        "Daily energy from 1,000 scenarios",
        [member("a month"), member("a year")],
        rounds=5,
        short=True,
    )
