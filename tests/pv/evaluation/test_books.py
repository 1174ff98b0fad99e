"""Losses by cause, on the plant that ships with pvcore."""

import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.evaluation.drops import find_drops
from pvcore.pv.evaluation.verdicts import verdict

SITE, WEATHER, POWER = pv.demo_plant()
SUMMER = slice("2013-05-15", "2013-10-10")


@pytest.fixture(scope="module")
def model():
    return pv.PlantModel(SITE).fit(WEATHER.loc["2012"], POWER)


def changed(rows, change):
    power = POWER.copy()
    power.loc[rows] = change(power.loc[rows])
    return power


def largest(days):
    return pv.losses(days).nlargest(1, "lost").iloc[0]


@pytest.mark.parametrize(
    ("cause", "change", "tolerance"),
    [
        ("cap", lambda x: x.clip(upper=0.8), 0.1),
        ("cap", lambda x: x.clip(upper=np.random.default_rng(0).normal(1.2, 0.005, len(x))), 0.15),
        ("outage", lambda x: 0 * x, 0.1),
        ("outage", lambda x: x.mask(x.index.hour.isin([11, 12, 13]), 0), 0.1),
        ("drop", lambda x: 0.92 * x, 0.25),
        ("drop", lambda x: 0.5 * x, 0.1),
    ],
)
def test_two_months_of_loss_are_found_with_their_cause(model, cause, change, tolerance):
    power = changed(slice("2013-07-01", "2013-08-31"), change)
    days, true = pv.audit(model, WEATHER[SUMMER], power), (POWER - power).sum()
    books, run = pv.balance(days), largest(days)
    assert books[cause] == pytest.approx(true, rel=tolerance)
    assert run["cause"] == cause and run["lost_lower"] < run["lost"] < run["lost_upper"]
    assert "2013-06-2" < f"{run['first']:%F}" < f"{run['last']:%F}" < "2013-09-1"
    assert pv.losses(days)["lost"].sum() == pytest.approx(books["lost"])
    assert verdict(days).startswith("The plant lost") and cause in verdict(days)


def test_the_books_balance_on_every_day_and_in_every_month(model):
    power = changed("2013-07", lambda x: x.clip(upper=0.8))
    power.loc["2013-08-01":"2013-08-25"] = np.nan
    days = pv.audit(model, WEATHER.loc["2013"], power)
    for table in (days, months := pv.balance(days, "month")):
        parts = table[["actual", "lost", "scatter", "unjudged"]].sum(axis=1)
        np.testing.assert_allclose(parts, table["expected"].fillna(0))
    causes = months[["outage", "cap", "snow", "drop", "dip"]]
    np.testing.assert_allclose(causes.sum(axis=1), months["lost"])
    assert months["days_unjudged"]["2013-08"] == 25 and "unjudged" in verdict(days)
    assert causes.loc["2013-12"].idxmax() == "snow"
    with pytest.raises(ValueError, match="by must be"):
        pv.balance(days, "plant")


def test_a_healthy_year(model):
    days = pv.audit(model, WEATHER.loc["2013"], POWER)
    books = pv.balance(days)
    assert books["lost"] - books["snow"] < 0.012 * books["expected"]
    assert days["flagged"][days["cause"] != "snow"].mean() < 0.05
    assert verdict(days).startswith("The plant is all right")


def test_a_winter_outage_is_not_snow(model):
    days = pv.audit(model, WEATHER.loc["2013"], changed("2013-01", lambda x: 0 * x))
    assert set(days["cause"]["2013-01"]) <= {"outage", ""}


@pytest.mark.parametrize("step", ["h", "D"])
def test_a_counter_that_freezes_and_catches_up_loses_nothing(model, step):
    energy = POWER[SUMMER].resample(step).sum(min_count=1).rename("energy")
    frozen = energy["2013-07-10":"2013-07-14 09:00"]
    energy[frozen.index] = [*[0] * (len(frozen) - 1), frozen.sum()]
    days = pv.audit(model, WEATHER[SUMMER], energy)["2013-07-10":"2013-07-13"]
    assert not days["flagged"].any() and (days["unjudged"] == days["expected"]).all()


def test_flat_output_is_no_cap_if_the_night_or_a_counter_says_otherwise(model):
    stuck = changed(slice("2013-07-10 09:00", "2013-07-12 15:00"), lambda x: 0.9)
    assert pv.balance(pv.audit(model, WEATHER[SUMMER], stuck))["cap"] == 0
    both = pd.DataFrame({"power": changed("2013-07", lambda x: x.clip(upper=0.8)), "energy": POWER})
    assert pv.balance(pv.audit(model, WEATHER[SUMMER], both))["cap"] == 0


def test_a_fleet_is_audited_plant_by_plant(model):
    fleet = pv.Fleet(dict.fromkeys(["sound", "off", "lacking"], model))
    powers = {"sound": POWER, "off": changed("2013-07", lambda x: 0 * x)}
    with pytest.warns(UserWarning, match="'lacking'"):
        days = pv.audit(fleet, WEATHER[SUMMER], powers)
    alone = pv.audit(model, WEATHER[SUMMER], powers["off"])
    pd.testing.assert_frame_equal(days.loc["off"], alone, check_freq=False)
    assert list(pv.balance(days, "plant").index) == ["off", "sound"]
    assert largest(days)["plant"] == "off" and "(off)" in verdict(days)
    with pytest.raises(ValueError, match="not fitted"):
        pv.audit(pv.Fleet({"a": pv.PlantModel(SITE)}), WEATHER, powers)


@pytest.mark.parametrize("count", [365, 3000])
def test_drops_in_plain_noise(count):
    rng, truth = np.random.default_rng(0), np.zeros(count)
    noise, width = 1 + 0.03 * rng.standard_t(5, count), np.full(count, 0.1)
    assert not find_drops(noise, width, 0.025).drop.any()
    truth[100:160], truth[250:280] = 0.1, 0.3
    assert np.abs(find_drops(noise - truth, width, 0.025).drop - truth).sum() < 0.2 * truth.sum()


def test_flat_output_that_the_weather_cannot_feed_is_a_stuck_meter(model):
    weather, hours = WEATHER[SUMMER].copy(), slice("2013-07-10 09:00", "2013-07-10 15:00")
    weather.loc[hours, "ghi"] *= 0.15
    day = pv.audit(model, weather, changed(hours, lambda x: 1.5)).loc["2013-07-10"]
    assert day["unjudged"] == day["expected"]
