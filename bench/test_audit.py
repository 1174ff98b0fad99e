"""Three plants with measured or satellite weather are fitted to their test day, and audited after.
A loss is put into each window of 30 and of 61 days in turn, and counts as found if 75-125 % of its
energy is put down to the right cause. The cap is a third of the peak. Single days are cut on every
fifth day. Hong Kong's irradiance sensor wanders by more than 8 %. The inverters are simulated with
pvlib. The script that is raced only flags days, from LightGBM's quantiles and a copula in SciPy.
"""

import time
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest

from bench import plant_peers as peers
from pvcore import pv
from tests.pv.evaluation.inverters import inverters, with_three_faults

PLANTS = ["golden", "hebei01-measured", "hongkong-sq8"]
SOUTH = (30, 180)
FAULTS = {
    "cap": lambda power: power.clip(upper=power.max() / 3),
    "outage": lambda power: 0 * power,
    "drop": lambda power: 0.92 * power,
}


@cache
def plant(data, name):
    """The model, the table that it was fitted on, and the table after that."""
    row = pd.read_csv(data / "plants/plants.csv", index_col=0).loc[name]
    table = pd.read_csv(data / f"plants/{name}.csv", index_col=0, parse_dates=True)
    site, past = pv.Site(row.latitude, row.longitude), table.index < row.test_from
    table = table.tz_convert(site.tz)
    return pv.PlantModel(site).fit(table[past], table[past]), table[past], table[~past]


def found(data, name, cause):
    """For each window, whether its loss was found. Days with gaps hide theirs, and do not count."""
    model, _, now = plant(data, name)
    day, healthy = (now.index - now.index[0].ceil("D")).days, pv.audit(model, now, now)
    for length in (30, 61):
        for first in range(0, day[-1] - length + 1, 30):
            power = now["power"].mask((day >= first) & (day < first + length), FAULTS[cause])
            days = pv.audit(model, now, power)
            true = (healthy["actual"] - days["actual"]).sum()
            yield 0.75 <= (pv.balance(days)[cause] - pv.balance(healthy)[cause]) / true <= 1.25


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "cause", "names"),
    [
        ("Months under a cap", "cap", PLANTS),
        ("Months of outage", "outage", PLANTS),
        ("Months 8 % low, Golden and Hebei", "drop", PLANTS[:2]),
        ("Months 8 % low, Hong Kong", "drop", PLANTS[2:]),
    ],
)
def test_months_of_loss(data, figure, case, cause, names):
    share = 100 * np.mean([x for name in names for x in found(data, name, cause)])
    figure(f"{case}: found", share, at_least=100, unit="%", short=cause == "drop")


@pytest.mark.slow
def test_healthy_years(data, figure):
    audits = [pv.audit(model, now, now) for model, _, now in (plant(data, x) for x in PLANTS)]
    audits = [days[days["cause"] != "snow"].dropna() for days in audits]
    lost = max(days["lost"].sum() / days["expected"].sum() for days in audits)
    case = "Healthy, snow apart"
    figure(f"{case}: energy called lost, worst plant", 100 * lost, at_most=1.2, unit="%")
    flagged = max(days["flagged"].mean() for days in audits)
    figure(f"{case}: days flagged, worst plant", 100 * flagged, at_most=5, unit="%")


@pytest.mark.slow
@pytest.mark.parametrize(("loss", "before"), [(20, 237), (50, 335)])
def test_single_days(data, figure, loss, before):
    (model, _, now), caught = plant(data, "golden"), []
    for turn in range(5):
        power = now["power"].mask(now.index.day_of_year % 5 == turn, lambda x: x * (1 - loss / 100))
        days = pv.audit(model, now, power).dropna(subset="actual")
        caught.append(days["flagged"][days.index.day_of_year % 5 == turn])
    days = pd.concat(caught)
    figure(f"Of {len(days)} single days {loss} % low, Golden: caught", days.sum(), at_least=before)


@pytest.mark.slow
def test_curtailed_training(data, figure):
    errors, rng = [], np.random.default_rng(0)
    for model, past, now in (plant(data, name) for name in PLANTS):
        day = (past.index - past.index[0].floor("D")).days
        limits = np.where(rng.random(day[-1] + 1) < 0.2, rng.uniform(0.2, 0.6, day[-1] + 1), 1)
        power = np.minimum(past["power"], limits[day] * past["power"].max())
        totals = [
            x.predict(now).mean().sum() for x in (pv.PlantModel(model.site).fit(past, power), model)
        ]
        errors.append(100 * abs(totals[0] / totals[1] - 1))
    case = "A fifth of the training days curtailed: forecast moves, worst plant"
    figure(case, max(errors), at_most=3, unit="%")


def test_three_faulty_inverters(figure):
    fleets = (with_three_faults(inverters([SOUTH] * 22, seed=x), x) for x in range(100, 110))
    flagged = [set(pv.audit_devices(powers).query("flagged").index) for powers in fleets]
    right = flagged.count({"inv3", "inv11", "inv17"})
    figure("22 inverters: just the three faulty ones flagged, of 10 draws", right, at_least=10)


@pytest.mark.slow
def test_many_devices(figure):
    powers, seconds = with_three_faults(inverters([SOUTH] * 1000, days=365)), {}
    for count in (250, 1000):
        start = time.process_time()
        pv.audit_devices(powers.iloc[:, :count])
        seconds[count] = time.process_time() - start
    tracemalloc.start()
    pv.audit_devices(powers)
    peak = tracemalloc.get_traced_memory()[1] + powers.memory_usage().sum()
    tracemalloc.stop()
    case = "1,000 devices, a year of quarter-hours"
    figure(f"{case}: memory, with the table", peak / 1e9, at_most=2, unit="GB")
    figure(f"{case}: time over that of 250", seconds[1000] / seconds[250], at_most=5, timed=True)


@pytest.mark.slow
def test_speed(family):
    site, weather, power = pv.demo_plant()
    past, place = weather.loc["2012"], (site.latitude, site.longitude, 45, 158)
    model, boosted = pv.PlantModel(site).fit(past, power), peers.Boosted(place, past, power, 1)
    power = power.mask(power.index.day == 25, 0.3 * power)

    def script(now, output):
        energy = peers.daily_energy(peers.scenarios(boosted.quantiles(now, 1), 1000))
        actual = peers.daily_energy(output.to_frame())[0]
        low = energy.le(actual, axis=0).mean(axis=1) < 0.05
        return peers.summary(energy).assign(flagged=low & actual.notna())

    def agree(ours, theirs):
        assert ours["expected"].sum() == pytest.approx(theirs["median"].sum(), rel=0.05)
        assert all(days["flagged"][days.index.day == 25].mean() > 0.7 for days in (ours, theirs))

    def member(name, span):
        tables = weather.loc[span], power.loc[span]
        rival = {"LightGBM and SciPy": lambda: script(*tables)}
        return name, lambda: pv.audit(model, *tables), rival, agree

    family("Audit a plant", [member("a month", "2013-05"), member("a year", "2013")], short=True)
