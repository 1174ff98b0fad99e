import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pvcore import pv
from tests.pv.fleets.roofs import SITE, fleet_of, town
from tests.pv.fleets.test_allocation import COST, DEMAND, best_plan

POWERS = town(3, 3, step="15min")[1]
FLEET = fleet_of(POWERS)


def test_a_settlement_agrees_with_linear_programs():
    cost = COST.where(COST < 0.19, np.inf)
    demand = pd.DataFrame(
        np.random.default_rng(0).uniform(0, 6, (24, 3)), POWERS.index[:96:4], DEMAND.index
    )
    result = FLEET.allocate(POWERS, demand, cost)

    energy = POWERS[:96].resample("h").mean()
    plans = [best_plan(cost.to_numpy(), *x) for x in zip(energy.values, demand.values, strict=True)]
    paid = np.sum(plans, axis=0) * cost.replace(np.inf, 0)
    assert_allclose(result.flows, np.reshape(plans, (24, 9)), atol=1e-7)
    assert_allclose(result.by_consumer()["cost"], paid.sum())
    assert_allclose(result.by_plant()["earnings"], paid.sum(axis=1))
    assert_allclose(result.by_plant()["production"], energy.sum())


def test_meters_may_differ_in_step_zone_label_and_quantity():
    expected = FLEET.allocate(POWERS.resample("h").mean(), DEMAND, COST)
    first, second, third = (power for _, power in POWERS.items())
    powers = {
        "roof 0": first[first > 0].tz_convert("UTC"),  # asleep at night
        "roof 1": second.resample("h").mean().shift(freq="h").tz_localize(None),
        "roof 2": (third / 4).rename("energy").sample(frac=1, random_state=0),
    }
    fleet = pv.Fleet({**FLEET.models, "roof 1": pv.PlantModel(SITE, label="end")})
    assert_allclose(fleet.allocate(powers, DEMAND, COST).flows, expected.flows, atol=1e-9)


def test_a_period_is_local_and_whole_across_a_change_of_clocks():
    times = pd.date_range("2024-10-26", "2024-10-29", freq="h", tz=SITE.tz)
    powers = pd.DataFrame({"roof": 3.0 * (abs(times.hour - 12) < 2)}, times)
    result = fleet_of(powers).allocate(powers, {"shop": 2}, 0.1, period="2024-10-27")
    assert_allclose(result.by_consumer().loc["shop"], [50, 6, 44, 0.6])


def test_a_gap_or_a_code_in_daylight_is_never_zero_output():
    powers = POWERS.copy()
    powers.loc["2024-05-02 12:00", "roof 1"] = np.nan
    powers.loc["2024-05-02 13:00", "roof 2"] = -9999
    with pytest.warns(UserWarning) as raised:
        result = FLEET.allocate(powers, DEMAND, COST)
    assert "2 of 288 intervals are left out: the output of 'roof 1', 'roof 2'" in str(
        raised[-1].message
    )
    assert_allclose(result.by_consumer()["demand"], DEMAND * 286 / 4)


def test_a_burst_of_sun_is_billed_and_a_glitch_is_not():
    powers, noon = POWERS.copy(), ("2024-05-02 12:00", "roof 0")
    powers.loc[noon] = 1.7 * powers["roof 0"].max()
    assert_allclose(FLEET.allocate(powers, DEMAND, COST).by_plant()["production"], powers.sum() / 4)
    powers.loc[noon] *= 100
    with pytest.warns(UserWarning, match="left out"):
        assert FLEET.allocate(powers, DEMAND, COST).flows.loc[noon[0]].isna().all()


def test_a_meter_that_is_hours_off_the_sun_is_refused():
    powers = dict(POWERS) | {"roof 1": POWERS["roof 1"].shift(freq="-2h")}
    with pytest.raises(ValueError, match="'roof 1': its power runs 2 hours ahead of the sun"):
        FLEET.allocate(powers, DEMAND, COST)


def test_a_meter_in_doubt_is_settled_as_stamped():
    late = POWERS["roof 1"].shift(freq="1h")
    with pytest.warns(UserWarning, match="1 hour behind the sun .* settled as stamped"):
        result = FLEET.allocate(dict(POWERS) | {"roof 1": late}, DEMAND, COST)
    produced = result.flows["roof 1"].sum(axis=1) + result.surplus["roof 1"]
    assert produced.idxmax() == late.idxmax()


@pytest.mark.parametrize(
    ("powers", "period", "message"),
    [
        (POWERS.drop(columns="roof 2"), None, "plant 'roof 2': powers has no such name"),
        (POWERS + 1, None, "while the sun is down"),
        (POWERS, "2023-05", "none of the 2,976 intervals"),
        (POWERS, "last month", "such as '2024-06'"),
    ],
)
def test_mistakes_are_named(powers, period, message):
    with pytest.raises(ValueError, match=message):
        FLEET.allocate(powers, DEMAND, COST, period=period)
