import numpy as np
import pandas as pd
import pytest

from pvcore import pv, report
from tests.pv.evaluation.inverters import inverters, with_three_faults

SOUTH = (30, 180)


@pytest.fixture(scope="module")
def alike():
    return inverters([SOUTH] * 8, days=120, step="1h", start="2023-03-01")


def flagged(powers, kwp=None):
    table = pv.audit_devices(powers, kwp)
    return table["cause"][table["flagged"]].to_dict()


@pytest.mark.parametrize(("seed", "kwp"), [(0, None), (1, 10)])
def test_two_weak_inverters_and_one_that_drops_out(seed, kwp):
    healthy = inverters([SOUTH] * 22, seed=seed)
    powers = with_three_faults(healthy, seed)
    assert flagged(powers, kwp) == {"inv3": "weak", "inv11": "weak", "inv17": "outage"}
    lost = pv.audit_devices(powers, kwp)["lost"]
    np.testing.assert_allclose(lost, (healthy - powers).sum() / 4, rtol=0.3, atol=1)


def test_an_inverter_that_was_always_weak_is_shown_beside_its_peers(alike):
    powers = alike * [*[1] * 7, 0.78]
    row = pv.audit_devices(powers).loc["inv7"]
    assert row["ratio"] == pytest.approx(0.78, abs=0.02)
    assert not row["flagged"] and row["lost"] == 0  # it may just be smaller
    assert "the kWp is needed to judge inv7" in report.devices_report(powers)
    assert flagged(powers, 10) == {"inv7": "weak"}


@pytest.mark.parametrize("share", [0.3, 0.6])
def test_a_month_under_a_cap_is_not_taken_for_the_shape_of_the_day(alike, share):
    powers = alike.copy()
    powers.loc["2023-05", "inv2"] = powers["inv2"].clip(upper=share * alike["inv2"].max())
    row = pv.audit_devices(powers).loc["inv2"]
    assert row["cause"] == "cap"
    assert row["lost"] == pytest.approx((alike - powers)["inv2"].sum(), rel=0.15)


def test_a_device_in_watts_is_refused(alike):
    with pytest.raises(ValueError, match="'inv7' gives over 100 times"):
        pv.audit_devices(alike * [*[1] * 7, 1000], 10)


def test_other_sizes_are_no_fault(alike):
    sizes = pd.Series([10, 10, 10, 10, 5, 20, 8, 30], alike.columns)
    powers = alike * sizes / 10
    assert flagged(powers) == flagged(powers, sizes[::-1]) == {}
    np.testing.assert_allclose(pv.audit_devices(powers, dict(sizes))["ratio"], 1, atol=0.03)
    assert flagged(powers, sizes.replace(8, 9)) == {"inv6": "weak"}


@pytest.mark.parametrize(
    "planes",
    [
        [SOUTH] * 6 + [(30, 90), (30, 270), (10, 180), (90, 180), (20, 0)],
        [(20, 90)] * 4 + [(20, 270)] * 4,
        [SOUTH, (30, 90)],
    ],
)
def test_other_orientations_are_no_fault_and_hide_none(planes):
    powers = inverters(planes, days=200, step="1h")
    assert flagged(powers, 10) == {}
    powers.loc["2023-07-01":"2023-07-05", powers.columns[-1]] = 0
    assert flagged(powers, 10) == {powers.columns[-1]: "outage"}


def test_each_cause_is_told_with_its_energy_and_the_books_balance(alike):
    powers = alike.copy()
    powers.loc["2023-05-01":, "inv0"] *= 0.92
    powers.loc["2023-04", "inv1"] = powers.loc["2023-04", "inv1"].clip(upper=4)
    powers["inv2"] = 0.0
    powers.loc["2023-04-10":"2023-04-12", "inv3"] *= 0.5
    assert flagged(powers) == {"inv0": "drop", "inv1": "cap", "inv2": "outage", "inv3": "dip"}
    table = pv.audit_devices(powers)
    np.testing.assert_allclose(table["lost"], (alike - powers).sum(), rtol=0.15)
    parts = table[["actual", "lost", "scatter", "unjudged"]].sum(axis=1)
    np.testing.assert_allclose(parts, table["expected"])
    run = pv.losses(pv.audit_devices(powers, by_day=True)).set_index("device").loc["inv3"]
    assert (f"{run['first']:%m-%d}", run["days"]) == ("04-10", 3)


def test_gaps_codes_and_a_frozen_counter_are_no_loss(alike):
    powers = alike.copy()
    powers["inv0"] = np.nan
    powers.loc["2023-04-01":"2023-04-10", "inv1"] = np.nan
    powers.loc["2023-04-03", "inv2"] = -9999
    powers.loc["2023-04-03 09:00":"2023-04-09", "inv3"] = 1.5
    frozen = powers.loc["2023-05-01":"2023-05-04 12:00", "inv4"]
    powers.loc[frozen.index, "inv4"] = [*[0] * (len(frozen) - 1), frozen.sum()]
    before, table = powers.copy(), pv.audit_devices(powers)
    assert table["lost"].sum() == 0 and np.isnan(table["ratio"]["inv0"])
    assert table["unjudged"]["inv1"] == pytest.approx(
        (alike - powers.fillna(0))["inv1"].sum(), 0.05
    )
    pd.testing.assert_frame_equal(powers, before)


def test_a_loss_that_all_share_is_said_to_be_unseen(alike):
    powers = alike.copy()
    powers.loc["2023-04-01":"2023-04-03"] = 0
    assert "3 days (2023-04-01 to 2023-04-03)" in report.devices_report(powers)


def test_real_neighbours_that_face_different_ways(data):
    files = sorted((data / "gefcom2014").glob("zone*.csv"))
    powers = {x.stem: pd.read_csv(x, index_col=0, parse_dates=True)["power"] for x in files}
    powers = pd.DataFrame(powers).tz_convert("Australia/Brisbane")
    assert flagged(powers, 1) == {}
    powers.loc["2013-01":"2013-02", "zone1"] *= 0.6
    assert flagged(powers, 1) == {"zone1": "drop"}


def test_any_form_of_the_table_gives_the_same_answer():
    powers = inverters([SOUTH] * 6, days=12) * [1, 1, 0.9, 1, 1, 1]
    apart = {name: x.shift(at, "2min") for at, (name, x) in enumerate(powers.items())}
    shuffled = powers.sample(frac=1, random_state=0).tz_localize(None)
    for form in (apart, shuffled, powers.resample("D").mean()):
        assert flagged(form, 10) == {"inv2": "weak"}
        np.testing.assert_allclose(pv.audit_devices(form)["actual"], powers.sum() / 4, rtol=0.01)


def test_mistakes(alike):
    for arguments, cause in [
        ([alike[["inv0"]]], "at least two"),
        ([alike.reset_index(drop=True)], "time stamps"),
        ([alike[["inv0", "inv0"]]], "more than one column"),
        ([alike * 0], "no two devices"),
        ([alike.assign(inv1="off")], "'inv1' must hold numbers"),
        ([alike, {"inv0": 5}], "no rating for the device 'inv1'"),
        ([alike, [5, 5]], "each of the 8 devices"),
        ([alike, 0], "above 0"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pv.audit_devices(*arguments)
