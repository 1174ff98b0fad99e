import io
import json

import pandas as pd
import pytest

SHEET = ["--lat", 0, "--voc", 40, "--imp", 10, "--gamma", -0.4]
WEATHER = """date,temp_max,temp_mean,radiation_mj_m2
2021-03-21,50,25,43.2
2021-03-22,30,25,
2021-03-23,25,20,21.6
"""


@pytest.fixture
def run(cli, tmp_path):
    def run(*options, text=WEATHER):
        path = tmp_path / "weather.csv"
        path.write_text(text, encoding="utf-8")
        return cli("panel", path, *options)

    return run


@pytest.mark.parametrize(
    ("options", "watts"),
    [([], 280.8), (["--temperature", "temp_mean"], 312), (["--temperature", 0], 343.2)],
)
def test_a_day_of_full_sun_at_each_choice_of_temperature(run, options, watts):
    table = pd.read_csv(io.StringIO(run(*SHEET, *options).out), index_col="date")
    assert table.loc["2021-03-21"].tolist() == pytest.approx([12, 1000, 40, watts, watts * 0.012])
    assert pd.isna(table["power_w"].get("2021-03-22"))


@pytest.mark.parametrize("heading", ["Temp Max", "TMAX", "temperature_2m_max (°C)", "Max. temp"])
def test_the_highest_temperature_under_other_names(run, heading):
    assert run(*SHEET, text=WEATHER.replace("temp_max", heading)).out == run(*SHEET).out


def test_other_units_and_zones_give_the_same_days(run):
    text = "time,Temperature (°F),GHI (kWh/m²)\n"
    text += "2021-03-21T00:00+08:00,77,6\n2021-03-22T00:00+08:00,77,3\n"
    rows = json.loads(run(*SHEET, "--json", text=text).out)
    assert [row["date"] for row in rows] == ["2021-03-21", "2021-03-22"]
    assert [row["irradiance_w_m2"] for row in rows] == pytest.approx([500, 250])


@pytest.mark.parametrize(
    ("value", "unit"), [(4.3, "kWh/m2"), (15.48, "MJ/m2"), (1548, "J/cm2"), (4300, "Wh/m2")]
)
@pytest.mark.parametrize("heading", ["radiation", "ghi"])
def test_radiation_without_a_unit_is_asked_about(run, value, unit, heading):
    text = f"date,temp_max,{heading}\n2021-03-21,25,{value}\n2021-03-22,25,{value / 2}\n"
    refused = run(*SHEET, text=text)
    assert (refused.status, refused.out) == (2, "")
    assert "--units ghi=" in refused.err
    rows = json.loads(run(*SHEET, "--units", f"ghi={unit}", "--json", text=text).out)
    assert rows[0]["irradiance_w_m2"] == pytest.approx(4300 / 12)


def test_columns_are_named_as_the_refusal_advises(run):
    text = WEATHER.replace("radiation_mj_m2", "Q").replace("temp_max,temp_mean", "A,B")
    assert "--inputs ghi=NAME" in run(*SHEET, text=text).err
    named = run(*SHEET, "--inputs", "ghi=Q,temp_air=A", "--units", "ghi=MJ/m2", text=text)
    assert named.out == run(*SHEET).out != ""


def test_a_module_from_the_cec_table(run):
    rows = json.loads(run("--lat", 0, "--module", "Sharp NU-U180FC", "--json").out)
    assert rows[0]["voc_v"] == pytest.approx(29.6409)


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        (SHEET[:4], WEATHER, "either --module, or all of"),
        ([*SHEET, "--temperature", "cell"], WEATHER, "has no column 'cell'"),
        (SHEET, WEATHER.replace("50", "about 50"), "line 2, column 'temp_max'"),
        (SHEET, "date,temp_air\n2021-03-21,20\n2021-03-22,20\n", "no ghi"),
        (SHEET, "date,ghi\n2021-03-21,200\n2021-03-22,210\n", "no temp_air"),
        (SHEET, "time,ghi,tmax\n2021-03-21 10:00,200,9\n2021-03-21 11:00,210,9\n", "a row a day"),
    ],
)
def test_a_mistake_gets_one_sentence(run, options, text, message):
    outcome = run(*options, text=text)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
