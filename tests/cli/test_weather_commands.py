"""The morning's job, against the stand-in for Open-Meteo."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pvcore
from tests.open_meteo_server import production

ZONE = "America/Denver"
PLACE = ["--lat", "39.7406", "--lon", "-105.1774", "--tz", ZONE]
ROOF = [*PLACE, "--kwp", "3.4", "--tilt", "45", "--azimuth", "158"]
FETCH = ["--weather", "open-meteo"]
DAY = pd.Timedelta("1D")


def today():
    return pd.Timestamp.now(ZONE).tz_localize(None).normalize()


def export(path, start, end):
    production(start, end).rename("power_kw").to_csv(path)
    return path


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out), index_col=0)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fit(cli):
    def run(start="2025-06-01", end="2025-06-21", options=FETCH):
        outcome = cli("fit", export("roof.csv", start, end), *PLACE, *options, "-o", "roof.pvcore")
        assert outcome.status == 0, outcome.err
        return outcome

    return run


def test_fit_refit_and_predict(cli, fit, open_meteo, monkeypatch, tmp_path):
    monkeypatch.setenv("PVCORE_OPEN_METEO_KEY", "s3cr3t")
    start = today() - 40 * DAY
    assert "Open-Meteo.com" in fit(start, today() - DAY).err
    fit(start, today())
    assert len(open_meteo.requests) == 2
    model = pvcore.load("roof.pvcore")
    assert (model.kind_, model.service_) == ("forecast", "open-meteo")
    assert "ghi_spread" in model.summary()["weather"]
    assert not re.search(rb"s3cr3t|127\.0\.0\.1", (tmp_path / "roof.pvcore").read_bytes())

    open_meteo.reset()
    outcome = cli("predict", "roof.pvcore")
    hours = table(outcome)
    assert len(open_meteo.requests) == 1
    assert hours.index[0].startswith(f"{today():%F}T00:00")
    assert hours.index[-1].startswith(f"{today() + 2 * DAY:%F}T23:00")
    assert hours.notna().all(axis=None)
    assert outcome.err.count("Open-Meteo.com") == 1

    open_meteo.absent = {"icon_seamless", "gfs_seamless"}
    alone = cli("predict", "roof.pvcore")
    assert "Only one" in alone.err
    assert table(alone).notna().all(axis=None)


def test_a_failed_fetch_leaves_the_earlier_output(cli, open_meteo, tmp_path):
    assert cli("predict", *ROOF, *FETCH, "-o", "out.csv").status == 0
    before = (tmp_path / "out.csv").read_bytes()
    open_meteo.failures = [(200, b'{"hourly":')]
    outcome = cli("predict", *ROOF, *FETCH, "-o", "out.csv")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert (tmp_path / "out.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("service", "path"), [("open-meteo", "/v1/forecast"), ("open-meteo-observed", "/v1/archive")]
)
def test_audit_fetches_the_kind_that_was_fitted_on(cli, fit, open_meteo, service, path):
    fit(options=["--weather", service])
    open_meteo.reset()
    days = table(cli("audit", "roof.pvcore", export("july.csv", "2025-07-01", "2025-07-08")))
    assert days["probability"].notna().sum() == 7
    assert [request[0] for request in open_meteo.requests] == [path]
    assert ("usual error" in cli("predict", "roof.pvcore").err) == ("observed" in service)


def test_older_history_is_never_mixed_with_past_forecasts(fit):
    assert re.search(
        r"2024-01-18 to 2024-02-09; \d+ days without", fit("2024-01-09", "2024-02-10").err
    )
    assert pvcore.load("roof.pvcore").kind_ == "forecast"
    assert "observed weather is used" in fit("2023-06-01", "2023-06-21").err
    assert pvcore.load("roof.pvcore").kind_ == "observed"


def test_a_stray_year_in_the_production_fetches_nothing(cli, open_meteo):
    with Path(export("roof.csv", "2025-06-01", "2025-06-11")).open("a") as file:
        file.write("2021-01-01 12:00:00-07:00,1\n")
    assert cli("check", "roof.csv", *PLACE, *FETCH).status == 0
    assert [query["start_date"] for _, query, _ in open_meteo.requests] == ["2025-06-01"]


def test_backtest_on_past_forecasts(cli):
    older = cli("backtest", export("roof.csv", "2023-05-01", "2023-06-21"), *PLACE, *FETCH)
    assert "has no forecasts made a day ahead" in older.err
    assert older.status == 2
    outcome = cli(
        "backtest",
        export("roof.csv", "2025-05-01", "2025-06-21"),
        *PLACE,
        *FETCH,
        "--folds",
        1,
        "--json",
    )
    assert 0.75 < json.loads(outcome.out)["scores"]["coverage"] <= 1


def test_nothing_is_sent_unless_it_is_asked_for(cli, open_meteo):
    _, weather, power = pvcore.pv.demo_plant()
    weather["2013-06-01":"2013-06-20"].to_csv("weather.csv")
    pd.DataFrame({"a": power * 1e3, "b": 1})["2013-06-01":"2013-06-20"].to_csv("roof.csv")
    options = ["--column", "a", "--unit", "W", "--kind", "observed"]
    assert cli("fit", "roof.csv", "weather.csv", *PLACE, *options, "-o", "m.pvcore").status == 0
    assert cli("audit", "m.pvcore", "roof.csv", "weather.csv").status == 0  # the options are kept
    assert "usual error" in cli("predict", "m.pvcore", "weather.csv", "--kind", "forecast").err
    for command in (
        ["predict", "m.pvcore"],
        ["predict", *ROOF],
        ["fit", "roof.csv", *PLACE, *options, "-o", "x"],
    ):
        assert "--weather open-meteo" in cli(*command).err
    assert not open_meteo.requests
    assert len(table(cli("predict", "m.pvcore", *FETCH, "--days", 1))) in (23, 24, 25)


def test_a_remembered_unit_is_for_files_of_the_same_layout(cli):
    kilowatts = production("2025-06-01", "2025-06-11")
    (1e3 * kilowatts).to_csv("logger.csv")
    kilowatts.rename("Power (kW)").to_csv("portal.csv")
    assert cli("fit", "logger.csv", "--unit", "W", *PLACE, *FETCH, "-o", "m.pvcore").status == 0
    for name in ("logger.csv", "portal.csv"):
        days = table(cli("audit", "m.pvcore", name))
        assert days["actual_kwh"].sum() == pytest.approx(kilowatts.sum(), rel=0.01)


def test_steps_units_and_quantiles(cli):
    hours = table(cli("predict", *ROOF, *FETCH))
    fine = table(
        cli("predict", *ROOF, *FETCH, "--step", "15min", "--unit", "W", "--quantiles", "0.05,97.5%")
    )
    assert list(fine) == ["mean_w", "lower_w", "median_w", "upper_w", "q5_w", "q97.5_w"]
    np.testing.assert_allclose(
        fine["mean_w"].to_numpy().reshape(-1, 4).mean(1), 1e3 * hours["mean_kw"], atol=2
    )
    assert fine["q5_w"].equals(fine["lower_w"])
    days = table(cli("predict", *ROOF, *FETCH, "--daily", "--unit", "MW", "--below", "0.01"))
    assert days["mean_mwh"].sum() == pytest.approx(hours["mean_kw"].sum() / 1e3, rel=0.01)
    assert "prob_below_10_kwh" in days
    ahead = pd.to_datetime(hours.index, utc=True) > pd.Timestamp.now("UTC")
    assert 0 <= 1e3 * days["rest_mwh"].sum() - hours["mean_kw"][ahead].sum() + 0.3 < 4


def test_weather_that_begins_at_noon_gives_the_rest_of_that_day(cli):
    pvcore.pv.demo_plant()[1]["2013-06-13 12:00":"2013-06-14"].to_csv("ahead.csv")
    hours, days = (table(cli("predict", "ahead.csv", *ROOF, *x)) for x in ([], ["--daily"]))
    assert list(days.index) == ["2013-06-13T12:00:00-06:00", "2013-06-14T00:00:00-06:00"]
    assert days["mean_kwh"].iloc[0] == pytest.approx(hours["mean_kw"][:12].sum(), rel=0.01)
    assert "of the past" in cli("predict", "ahead.csv", *ROOF, "--format", "emhass").err


def test_evcc_and_emhass(cli):
    hours = table(cli("predict", *ROOF, *FETCH))
    rates = json.loads(cli("predict", *ROOF, *FETCH, "--format", "evcc").out)
    assert all(list(rate) == ["start", "end", "value"] for rate in rates)
    starts, ends = (
        pd.to_datetime([x[key] for x in rates], format="%Y-%m-%dT%H:%M:%SZ", utc=True)
        for key in ("start", "end")
    )
    assert list(starts) == list(pd.to_datetime(hours.index, utc=True))
    assert list(ends[:-1]) == list(starts[1:])
    np.testing.assert_allclose([x["value"] for x in rates], 1e3 * hours["mean_kw"], atol=0.6)
    [(key, watts)] = json.loads(cli("predict", *ROOF, *FETCH, "--format", "emhass").out).items()
    assert key == "pv_power_forecast"
    assert watts == dict(zip(hours.index, (x["value"] for x in rates), strict=True))


def test_a_fleet_shares_its_requests(cli, open_meteo, tmp_path):
    export("roof.csv", "2025-06-01", "2025-06-15")
    (tmp_path / "plants.csv").write_text(
        "name,lat,lon,tz,production,kwp,weather\n"
        f"a,39.74,-105.18,{ZONE},roof.csv,,open-meteo\n"
        f"b,39.76,-105.18,{ZONE},roof.csv,3.4,open-meteo\n"
        f"new,39.9,-105.1,{ZONE},,5,open-meteo\n"
    )
    fit = ["fleet", "fit", "plants.csv", "-o", "models", "--jobs", 1]
    assert list(table(cli(*fit))["status"]) == ["fitted", "fitted", "nameplate"]
    assert set(table(cli(*fit))["status"]) == {"unchanged"}
    outcome = cli("fleet", "predict", "plants.csv", "models", "--daily", "--days", 2, "--jobs", 1)
    assert table(outcome)["mean_kwh"].gt(0).tolist() == [True, True]
    assert [query["latitude"].count(",") + 1 for _, query, _ in open_meteo.requests] == [2, 3]
    assert outcome.err.count("Open-Meteo.com") == 1

    open_meteo.reset()
    export("roof.csv", "2025-07-01", "2025-07-08")
    outcome = cli("fleet", "audit", "plants.csv", "models", "--jobs", 1, "--report", "audit.html")
    assert "1 of 3 plants could not be audited: plant 'new'" in outcome.err
    assert len(open_meteo.requests) == 1
    assert "Open-Meteo.com" in (tmp_path / "audit.html").read_text(encoding="utf-8")


def test_the_report_opens_with_today_and_tomorrow(cli, tmp_path):
    days = table(cli("predict", *ROOF, *FETCH, "--daily", "--report", "roof.html"))
    page = (tmp_path / "roof.html").read_text(encoding="utf-8")
    headlines = re.findall(r"<dt>(\w+).*?<dd>([\d.]+) kWh", page)[:2]
    assert [name for name, _ in headlines] == ["Today", "Tomorrow"]
    np.testing.assert_allclose([float(x) for _, x in headlines], days["mean_kwh"][:2], atol=0.06)
    assert "Open-Meteo.com" in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "give a model file"),
        ("--kwp 5 --weather open-meteo", "--lat and --lon"),
        ("--lat 52 --lon 5 --weather open-meteo", "kwp"),
        ("roof.pvcore --kwp 5", "not both"),
        ("--lat 52 --lon 5 --array 3,35", "like 3.2,35,90"),
        ("--lat 52 --lon 5 --kwp 5 --azimuth -90", "add 180"),
        ("--weather tomorrow.csv", "given without it"),
        ("--quantiles 10,90", "between 0 and 1"),
        ("--unit kWh", "W, kW or MW"),
        ("--format evcc --daily", "only --step"),
        ("--lat 52 --lon 5 --kwp 5 --weather open-meteo --days 30", "1 to 14"),
    ],
)
def test_mistakes_send_nothing(cli, open_meteo, options, cause):
    outcome = cli("predict", *options.split())
    assert (outcome.status, open_meteo.requests) == (2, [])
    assert cause in outcome.err
