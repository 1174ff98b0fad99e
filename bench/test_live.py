"""The loss is pinball over the levels 0.05 to 0.95, with the sun up, on the public test periods.
An hour ahead, one fit is scored against the stated loss of the best peer given the same power.
Busan's stamps run an hour early at first; pvcore forecasts true time, and its peer those stamps.
Quarter-hours are PVOD's station 1. From midnight, one fit with measured power is set against a
refit, on 15 evenly spaced nights of each plant. Busan has four weather runs a day. The race is one
update of two days on the demo plant, against pvlib's inputs and 19 LightGBM models."""

from statistics import geometric_mean

import numpy as np
import pandas as pd
import pytest

from bench import plant_peers as peers
from bench.plant_peers import LEVELS
from pvcore import pv
from pvcore.learn.distributions.scores import coverage, pinball_loss

pytestmark = pytest.mark.slow
HOUR, DAY = pd.Timedelta("1h"), pd.Timedelta("1D")
ON_TIME = "2019-12-03 15:00Z"  # until then, Busan's published stamps run an hour early


def plants(folder, names):
    for name, facts in pd.read_csv(folder / "plants.csv", index_col=0).loc[names].iterrows():
        table = pd.read_csv(folder / f"{name}.csv", index_col="time", parse_dates=True)
        model = pv.PlantModel(pv.Site(facts["latitude"], facts["longitude"]), n_jobs=1)
        yield facts, model, table, table.pop("power"), pd.Timestamp(facts["test_from"], tz="UTC")


def test_an_hour_ahead(data, figure):
    ratios, held, names = [], [], ["nl-south", "nl-west", "costa-rica", "garnacha", "busan"]
    for facts, model, weather, power, start in plants(data / "more-plants", names):
        found = pv.backtest(model, weather, power, 1, start, lead="1h").quantiles
        up = peers.sun_at((facts["latitude"], facts["longitude"]), found.index)[0] < 90
        rows = found[up].assign(actual=power).dropna()[start:]  # the power as published
        true = power.shift().where((power.index < ON_TIME) & (facts.name == "busan"), power)
        both = rows.pop("actual"), true[rows.index].fillna(power)
        scale = 100 / facts["peak_kw"] / facts["peer_next_hour"]
        ratios.append([scale * pinball_loss(actual, rows, LEVELS) for actual in both])
        held.append(100 * coverage(both[0], rows[0.05], rows[0.95]))
    published, moved = map(geometric_mean, zip(*ratios, strict=True))
    figure("An hour ahead: loss over the best peer's", published, at_most=0.96, short=True)
    figure("The same, with Busan's power on true time", moved, at_most=0.96)
    figure("Its 90 % intervals hold, at least", min(held), at_least=87, unit="%", short=True)
    figure("Its 90 % intervals hold, at most", max(held), at_most=93, unit="%")


def test_a_quarter_of_an_hour_ahead(data, figure):
    table = pd.read_csv(data / "raw/pvod-station01.csv", index_col=0, parse_dates=True)
    names = {"nwp_globalirrad": "ghi", "nwp_temperature": "temp_air", "nwp_humidity": "humidity"}
    weather, power = table[list(names)].rename(columns=names), 1000 * table["power"]
    model = pv.PlantModel(pv.Site(38.1831, 117.4572, "Asia/Shanghai"), n_jobs=1)
    history = weather.tz_localize("UTC"), power.tz_localize("UTC")
    rows = pv.backtest(model, *history, 1, "2019-03-18", lead="15min").predictions.query("scored")
    ours, theirs = rows[["median", "persistence"]].sub(rows["actual"], axis=0).dropna().abs().mean()
    figure("15 minutes ahead: MAE over the last clear-sky index's", ours / theirs, at_most=1)


def test_from_midnight(data, figure):
    losses, names = [], [f"{x}-forecast" for x in ("hebei01", "hebei02", "hebei06", "bangkok")]
    for _, model, weather, power, start in plants(data / "plants", names):
        model.fit(weather[: start - HOUR], power[: start - HOUR])
        days = power[start:].dropna().tz_convert(model.site.tz).index.normalize().unique()[1:-1]
        parts = []
        for day in days[np.linspace(0, len(days) - 1, 15).astype(int)].tz_convert("UTC"):
            ahead, known = weather[day - 28 * DAY : day + DAY - HOUR], power[: day - HOUR]
            refit = pv.PlantModel(model.site, n_jobs=1).fit(weather[: day - HOUR], known)
            ways = model.predict(ahead), model.predict(ahead, known), refit.predict(ahead)
            parts.append(pd.concat([x.quantile(LEVELS)[day:] for x in ways], axis=1))
        rows = pd.concat(parts).assign(actual=power).dropna().to_numpy()
        losses.append([pinball_loss(rows[:, -1], x, LEVELS) for x in np.hsplit(rows[:, :-1], 3)])
    once, live, best = map(geometric_mean, np.transpose(losses))
    figure("From midnight: share of a refit's gain", (once - live) / (once - best), at_least=0.67)


def test_runs_by_lead_time(data, figure):
    [(_, model, _, power, start)] = plants(data / "more-plants", ["busan"])
    runs = pv.read(data / "more-plants/busan-runs.csv")
    model.fit(runs[runs.index < start], power)
    runs, found = runs[runs.index >= start], {}
    for lead in (0, 12, 24, 36):  # the latest run that is at least so many hours old
        old = runs[runs.index - runs["issued"] >= lead * HOUR]
        found[lead] = model.predict(old).quantile(LEVELS)
    rows = pd.concat(found, axis=1).dropna()
    actual = power.reindex(rows.index)[lambda x: x > 0]
    each = [rows.loc[actual.index, lead] for lead in found]
    losses = np.array([pinball_loss(actual, x, LEVELS) for x in each])
    held = [100 * coverage(actual, x[0.05], x[0.95]) for x in each]
    figure("Runs: least growth of loss in 12 hours", min(losses[1:] / losses[:-1]), at_least=1)
    figure("Runs: range of coverage over leads", np.ptp(held), at_most=5, unit="points")


def test_one_update(race):
    site, weather, power = pv.demo_plant()
    past, ahead = weather[:"2012"], weather["2013-06-29":"2013-07-02"]
    model, known = pv.PlantModel(site, n_jobs=1).fit(past, power), power[:"2013-07-01 11:00"][-60:]

    def with_power(table, known):
        last = known.reindex(table.index).shift().ffill()
        return table.assign(last=last, before=last.shift(), day=last.rolling(24).mean())

    peer = peers.Boosted((39.74, -105.18, 45, 158), with_power(past, power), power, 1)
    race(
        "One live update of two days",
        lambda: model.predict(ahead, known).quantile(LEVELS),
        {"LightGBM": lambda: peer.quantiles(with_power(ahead, known), 1)},
        agree=lambda x, y: np.testing.assert_allclose(x[0.5][:60].sum(), y[0.5][:60].sum(), 0.2),
        short=True,
    )
