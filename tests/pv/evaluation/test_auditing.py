import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.stamps import HOUR

SITE, WEATHER, POWER = pv.demo_plant()
PAST = slice("2012-06-01", "2012-10-15")
NOW = slice("2013-07-01", "2013-09-05")


@pytest.fixture(scope="module")
def model():
    return pv.PlantModel(SITE).fit(WEATHER[PAST], POWER[PAST])


def audit_with(model, rows=slice(0), factor=1.0):
    power = POWER[NOW].copy()
    power[rows] *= factor
    return pv.audit(model, WEATHER[NOW], power)


def test_a_healthy_plant(model):
    days = audit_with(model)
    assert list(days)[:4] == ["expected", "actual", "probability", "flagged"]
    whole = days["actual"].dropna()
    assert len(days) == 67 and len(whole) > 62
    np.testing.assert_allclose(whole, POWER[NOW].resample("D").sum()[whole.index], rtol=0.02)
    assert days["expected"][whole.index].sum() == pytest.approx(whole.sum(), rel=0.07)
    assert days["flagged"].mean() < 0.15
    assert 0.2 < days["probability"].median() < 0.8


def test_a_plant_far_above_its_model_may_wander_as_far(model):
    def lost(level, depth):
        power = POWER[NOW] * level
        power["2013-07-25":"2013-08-15"] *= 1 - depth
        return pv.balance(pv.audit(model, WEATHER[NOW], power))["drop"]

    assert lost(1.2, 0.1) == 0
    assert lost(1.0, 0.1) > 0 and lost(1.2, 0.4) > 0


def test_a_standby_reading_is_an_outage_and_not_a_stuck_value(model):
    power = POWER.mask(POWER.index >= "2013-08-20", 0.003)
    assert pv.audit(model, WEATHER[NOW], power)["flagged"]["2013-08-20":].all()


def test_an_outage_is_lost_energy(model):
    week = slice("2013-08-12", "2013-08-18")
    days = audit_with(model, week, 0.0)
    assert days["flagged"][week].all()
    assert (days["actual"][week] == 0).all()
    worst = pv.losses(days).nlargest(1, "lost").iloc[0]
    assert (f"{worst['first']:%m-%d}", f"{worst['last']:%m-%d}", worst["days"]) == (
        "08-12",
        "08-18",
        7,
    )
    assert worst["lost"] == pytest.approx(POWER[week].sum(), rel=0.1)


def test_a_lost_morning_is_put_down_to_snow_only_after_snowfall(model):
    morning, day = slice("2013-08-15 00:00", "2013-08-15 11:00"), "2013-08-15"
    assert audit_with(model, morning, 0.0)["cause"][day] == "outage"
    weather, power = WEATHER[NOW].copy(), POWER.copy()
    weather.loc[["2013-08-14 05:00", "2013-08-15 05:00"], "temp_air"], power[morning] = -1.0, 0.0
    assert pv.audit(model, weather, power)["cause"][day] == "snow"


def test_a_plant_that_is_off_throughout(model):
    assert audit_with(model, NOW, 0.0)["flagged"].sum() > 62


def test_half_the_strings_lost_stay_flagged(model):
    assert audit_with(model, slice("2013-08-01", None), 0.5)["flagged"]["2013-08":].mean() > 0.9


@pytest.mark.parametrize(
    "gap", [slice("2013-08-12", "2013-08-14"), slice("2013-08-12 10:00", "2013-08-12 14:00")]
)
def test_a_gap_is_a_gap(model, gap):
    missing = POWER[gap].index
    for days in (
        audit_with(model, gap, np.nan),
        pv.audit(model, WEATHER[NOW], POWER.drop(missing)),
    ):
        day = days.loc["2013-08-12"]
        assert day["expected"] > 0 and not day["flagged"]
        assert day[["actual", "probability", "lost"]].isna().all()
    day = pv.audit(model, WEATHER[NOW].drop(missing), POWER).loc["2013-08-12"]
    assert np.isnan(day["expected"]) and not day["flagged"]


def test_a_logger_that_sleeps_at_night(model):
    day = WEATHER[NOW][WEATHER["ghi"][NOW] > 0]
    days = pv.audit(model, day, POWER[day.index])
    assert days["probability"].count() > 62
    assert (days["actual"] - audit_with(model)["actual"]).abs().max() < 0.05


def test_one_day_and_daily_energy(model):
    day = pv.audit(model, WEATHER.loc["2013-08-12"], POWER.loc["2013-08-12"] / 4)
    assert day["flagged"].tolist() == [True]
    energy = POWER[NOW].resample("D").sum().rename("energy")
    np.testing.assert_allclose(pv.audit(model, WEATHER[NOW], energy)["actual"], energy)


def test_end_labels_are_read_as_the_model_reads_them(model):
    late = WEATHER.join(POWER)
    past, now = late[PAST].shift(freq=HOUR), late[NOW].shift(freq=HOUR)
    days = pv.audit(pv.PlantModel(SITE, label="end").fit(past, past), now, now)
    pd.testing.assert_frame_equal(days, audit_with(model))


def test_no_losses(model):
    assert pv.losses(audit_with(model, NOW, 1.0).assign(flagged=False)).empty


def test_mistakes(model):
    with pytest.raises(ValueError, match="not fitted"):
        pv.audit(pv.PlantModel(SITE), WEATHER[NOW], POWER)
    with pytest.raises(ValueError, match="must be in kW"):
        audit_with(model, NOW, 1000.0)
    with pytest.raises(ValueError, match="level must"):
        pv.audit(model, WEATHER[NOW], POWER, level=5)
    with pytest.raises(ValueError, match="no whole day"):
        pv.audit(model, WEATHER["2013-08-12 10:00":"2013-08-12 14:00"], POWER)


@pytest.mark.parametrize("step", ["6h", "D"])
def test_what_is_expected_does_not_depend_on_the_step_of_the_meter(model, step):
    coarse = pv.audit(model, WEATHER[NOW], POWER[NOW].resample(step).mean())
    np.testing.assert_allclose(coarse["expected"], audit_with(model)["expected"], rtol=0.01)
