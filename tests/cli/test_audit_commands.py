import io
import json

import pandas as pd
import pytest

from pvcore import pv
from tests.pv.evaluation.inverters import inverters

PLACE = ["--lat", 39.74, "--lon", -105.18, "--tz", "America/Denver"]
_, WEATHER, POWER = pv.demo_plant()
PAST, NOW = slice("2013-04-01", "2013-06-12"), slice("2013-07-01", "2013-08-31")
CAPPED = POWER.mask(POWER.index.month == 7, POWER.clip(upper=0.8))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, power in {"past": POWER[PAST], "sound": POWER[NOW], "capped": CAPPED[NOW]}.items():
        WEATHER.join(power.rename("Power (kW)"), how="right").to_csv(f"{name}.csv")
    return tmp_path


def test_a_capped_month_is_told_with_the_books(cli):
    cli("fit", "past.csv", *PLACE, "-o", "roof.pvcore")
    result = cli("audit", "roof.pvcore", "capped.csv", "--json")
    books = json.loads(result.out)["books"]
    assert books["cap_kwh"] == pytest.approx((POWER - CAPPED)[NOW].sum(), rel=0.1)
    for line in ("cap or curtailment from 2013-07-01", "= Actual", "+ Ordinary", "+ Not judged"):
        assert line in result.err


def test_the_options_of_the_fit_are_remembered(cli):
    for name, rows in {"past": PAST, "now": NOW}.items():
        pd.DataFrame({"a": 1000 * POWER[rows], "b": POWER[rows] / 2}).to_csv(f"{name}.csv")
    WEATHER.loc["2013"].to_csv("weather.csv")
    cli("fit", "past.csv", "weather.csv", *PLACE, "--column", "a", "--unit", "W", "-o", "m.pvcore")
    assert "The plant is all right" in cli("audit", "m.pvcore", "now.csv", "weather.csv").err


def test_a_fleet_is_ranked_and_a_missing_plant_is_named(cli, folder):
    for table, files in {"fit": ["past"] * 3, "audit": ["sound", "capped", "lost"]}.items():
        lines = [f"{name},39.74,-105.18,{x}.csv" for name, x in zip("abc", files, strict=True)]
        (folder / f"{table}.csv").write_text("\n".join(["name,lat,lon,production", *lines]))
    cli("fleet", "fit", "fit.csv", "-o", "models")
    result = cli(
        "fleet", "audit", "audit.csv", "models", "--each", "days.csv", "--report", "a.html"
    )
    assert pd.read_csv(io.StringIO(result.out))["plant"].tolist() == ["b", "a"]
    assert result.status == 2 and "plant 'c'" in result.err.splitlines()[-1]
    assert len(pd.read_csv("days.csv")) == 2 * 62
    assert "<li>c: " in (folder / "a.html").read_text(encoding="utf-8")


def test_devices_are_ranked_without_a_model(cli, folder):
    powers = inverters([(30, 180)] * 4, days=10) * [1, 2, 1, 0.8]
    powers.add_suffix(" (kW)").round(3).to_csv("inverters.csv")
    (folder / "kwp.csv").write_text("device,kWp\ninv3,10\ninv2,10\ninv1,20\ninv0,10\n")
    for kwp in ("kwp.csv", "10,20,10,10"):
        result = cli("audit", "--by-device", "inverters.csv", "--kwp", kwp, "--tz", "Europe/Vienna")
        table = pd.read_csv(io.StringIO(result.out))
        assert table["device"][0] == "inv3" and table["flagged"].tolist() == [True, *[False] * 3]
    assert "inv0" in cli("audit", "--by-device", "inverters.csv", "--kwp", "inv1=3").err
