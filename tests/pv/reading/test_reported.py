"""Made-up files in the layouts of real exports. `reported/expected.csv` has the right values."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pvcore import pv
from tests.pv.reading.random_exports import outcome

FOLDER = Path(__file__).parent / "reported"
CASES = pd.read_csv(FOLDER / "expected.csv", keep_default_na=False).set_index("file")
# What each refusal must say, and the option that then gives the right table.
REFUSED = {
    "counter_one_day.csv": ("--counter", {"counter": True}),
    "irradiation_without_unit.csv": ("--units ghi=kW/m2", {"units": {"ghi": "kW/m2"}}),
    "solarlog_min.js": ("is a script", None),
    "consumption_cp1251.csv": ("--encoding", None),
}


def measured(table, quantity):
    if quantity == "rows":
        return len(table)
    if quantity == "weather_columns":
        return len(table.columns.difference(["power", "energy"]))
    if quantity == "power_max":
        return table["power"].abs().max()
    if quantity not in table:
        return 0
    hours = table.index.diff().median() / pd.Timedelta("1h")
    return table[quantity].sum() * (1 if quantity == "energy" else hours / 1000)


@pytest.mark.parametrize("name", CASES.index)
def test_each_is_read_right_or_refused_with_advice_that_works(name):
    case = CASES.loc[name]
    options = json.loads(case["options"] or "{}") | {"tz": case["tz"] or None}
    if name in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[name][0]):
            pv.read(FOLDER / name, **options)
        if REFUSED[name][1] is None:
            return
        options |= REFUSED[name][1]
    table = pv.read(FOLDER / name, **options)
    assert measured(table, case["quantity"]) == pytest.approx(case["right"], rel=0.02)
    if case["first_start"]:
        assert abs(table.index[0] - pd.Timestamp(case["first_start"])) < pd.Timedelta("2min")


def test_a_heading_that_is_read_at_last_says_consumption():
    with pytest.raises(ValueError, match=r"no column that is plainly production.*Потребление"):
        pv.read(FOLDER / "consumption_cp1251.csv", "UTC", encoding="cp1251")


def test_what_is_left_out_is_named():
    reading = pv.read(FOLDER / "usb_log_nul_block.csv", "Europe/Vienna").attrs["reading"]
    assert "a damaged stretch at line 9" in reading and "2 rows of remarks" in reading
    assert "left out: 'Inverter No.', 'Device Type', 'Periode [s]', 'Uac L1 [V]'" in reading


@pytest.mark.parametrize("seed", range(120))
def test_a_known_plant_in_a_random_form(tmp_path, seed):
    result, detail = outcome(seed, tmp_path)
    assert result.startswith("right"), detail
