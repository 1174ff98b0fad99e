import os
import socket
import traceback

import numpy as np
import pandas as pd
import pytest
import urllib3

from pvcore import pv
from pvcore.pv.weather import connection, products
from tests.open_meteo_server import weather as served

GOLDEN, WEATHER, _ = pv.demo_plant()
UTRECHT = pv.Site(52.09137, 5.12244, "Europe/Amsterdam")
DAY, HOUR = pd.Timedelta("1D"), pd.Timedelta("1h")
TODAY = pd.Timestamp.now(UTRECHT.tz).tz_localize(None).normalize()
KEY = "s3cr3t-key"


@pytest.fixture
def pauses(monkeypatch):
    """The seconds slept, which take no time."""
    slept = []
    monkeypatch.setattr(connection.time, "sleep", slept.append)
    return slept


def error(status, reason):
    return status, {"error": True, "reason": reason}


def test_irradiance_is_labelled_by_the_start_of_its_hour(open_meteo):
    found = pv.OpenMeteo().observed(GOLDEN, "2013-03-09", "2013-03-11")
    assert len(found) == 71  # the clocks change
    np.testing.assert_allclose(found["ghi"], WEATHER["ghi"]["2013-03-09":"2013-03-11"], atol=0.06)
    assert list(found.index) == list(WEATHER["2013-03-09":"2013-03-11"].index)
    assert found.attrs["kind"] == "observed"
    assert "Open-Meteo" in found.attrs["credit"]


def test_a_forecast_is_the_mean_and_spread_of_three_models_in_one_request(open_meteo):
    found = pv.OpenMeteo().forecast(UTRECHT)
    assert found.index.tz_localize(None)[[0, -1]].tolist() == [TODAY, TODAY + 3 * DAY - HOUR]
    stamps = found.index.tz_convert("UTC") + HOUR
    runs = [served(stamps, 52.09, 5.12, model)["shortwave_radiation"] for model in products.MODELS]
    np.testing.assert_allclose(found["ghi"], np.mean(runs, axis=0), atol=0.1)
    np.testing.assert_allclose(found["ghi_spread"], np.std(runs, axis=0, ddof=1), atol=0.1)
    assert found["wind_speed"].between(0, 8).all()
    [(_, query, _)] = open_meteo.requests
    assert (query["latitude"], query["longitude"]) == ("52.09", "5.12")
    assert not list(os.scandir(os.environ["PVCORE_CACHE_DIR"]))


@pytest.mark.parametrize("tz", ["Asia/Kolkata", "Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_longest_forecast_covers_the_local_days(open_meteo, tz):
    found = pv.OpenMeteo().forecast(pv.Site(10, 0, tz), days=14)
    midnight = pd.Timestamp.now(tz).normalize()
    assert midnight - HOUR < found.index[0] <= midnight
    assert found.index[-1] + HOUR >= midnight + 14 * DAY
    assert found["ghi"].notna().all()


@pytest.mark.parametrize("how", ["absent", "null"])
@pytest.mark.parametrize("lost", [1, 2])
def test_missing_models_do_not_stop_a_forecast(open_meteo, how, lost):
    setattr(open_meteo, how, set(products.MODELS[:lost]))
    found = pv.OpenMeteo().forecast(UTRECHT)
    assert found.drop(columns="ghi_spread").notna().all(axis=None)
    assert found["ghi_spread"].notna().all() == (lost == 1)


def test_nulls_or_an_old_reply_are_no_forecast(open_meteo):
    query = {"latitude": "52", "longitude": "5", "hourly": "shortwave_radiation"}
    dates = {"start_date": f"{TODAY - 9 * DAY:%F}", "end_date": f"{TODAY - 2 * DAY:%F}"}
    open_meteo.failures = [(200, open_meteo.answer("/v1/forecast", query | dates))]
    open_meteo.null = set(products.MODELS)
    for _ in range(2):
        with pytest.raises(ConnectionError, match="no irradiance for the hours ahead"):
            pv.OpenMeteo().forecast(UTRECHT, past_days=3)


def test_two_years_are_cheap_and_the_next_night_takes_one_request(open_meteo):
    start = TODAY - 732 * DAY
    first = pv.OpenMeteo().past_forecasts(UTRECHT, start, TODAY - 3 * DAY)
    assert len(open_meteo.requests) == 2
    assert open_meteo.calls < 600 / 4
    assert all("_previous_day1" in key for key in open_meteo.requests[0][1]["hourly"].split(","))
    open_meteo.reset()
    second = pv.OpenMeteo().past_forecasts(UTRECHT, start, TODAY - 2 * DAY)
    [(_, query, _)] = open_meteo.requests
    assert query["start_date"] == f"{TODAY - 2 * DAY:%F}"
    pd.testing.assert_frame_equal(second.loc[first.index], first, check_freq=False)
    assert second["ghi"].notna().all()


def test_recent_observations_are_asked_for_again(open_meteo):
    for _ in range(2):
        pv.OpenMeteo().observed(UTRECHT, TODAY - 30 * DAY, TODAY + 5 * DAY)
    assert open_meteo.requests[1][1]["start_date"] == f"{products.today() - 6 * DAY:%F}"


def test_the_years_before_the_archive_are_not_searched(open_meteo):
    for _ in range(2):
        found = pv.OpenMeteo().past_forecasts(UTRECHT, "2012-01-01", "2024-02-10")
        assert len(open_meteo.requests) == 1
    assert f"{found['ghi'].first_valid_index():%F}" == "2024-01-19"
    with pytest.raises(ValueError, match="no past forecasts from 2013-01-01 to 2013-02-01"):
        pv.OpenMeteo().past_forecasts(UTRECHT, "2013-01-01", "2013-02-01")


def test_an_outage_or_a_damaged_file_does_not_stay_in_the_cache(open_meteo):
    def fetch():
        return pv.OpenMeteo().past_forecasts(UTRECHT, "2025-05-01", "2025-05-03")

    open_meteo.null = set(products.MODELS)
    with pytest.raises(ValueError, match="no past forecasts"):
        fetch()
    open_meteo.reset()
    whole = fetch()
    [file] = os.scandir(os.environ["PVCORE_CACHE_DIR"] + "/open-meteo")
    os.truncate(file, 500)
    pd.testing.assert_frame_equal(fetch(), whole, check_freq=False)


def test_sites_share_requests(open_meteo):
    sites = {f"roof {i}": pv.Site(48 + i // 2, 11 + 1e-3 * i / 2) for i in range(8)}
    ahead = pv.OpenMeteo().forecast(sites)
    steps = []
    past = pv.OpenMeteo().observed(sites, "2025-06-01", "2025-06-03", lambda *x: steps.append(x))
    assert [query["latitude"].count(",") + 1 for _, query, _ in open_meteo.requests] == [4, 4]
    assert steps == [(0, 4), (4, 4)]
    pd.testing.assert_frame_equal(ahead["roof 5"], pv.OpenMeteo().forecast(sites["roof 5"]))
    assert past["roof 0"]["ghi"].sum() > past["roof 7"]["ghi"].sum()


@pytest.mark.parametrize(
    "failure",
    [None, (503, b"<html>"), error(429, "Minutely API request limit exceeded.")],
    ids=["hang-up", "overload", "limit"],
)
def test_passing_failures_are_waited_out(open_meteo, pauses, failure):
    open_meteo.failures = [failure] * 2
    assert pv.OpenMeteo().forecast(UTRECHT)["ghi"].notna().all()
    assert len(open_meteo.requests) == 3
    assert pauses[-1] == 2


@pytest.mark.parametrize(
    ("failure", "says", "requests"),
    [
        (error(400, f"The supplied API key {KEY} is invalid."), "400.*is invalid", 1),
        (error(401, "API key required"), "PVCORE_OPEN_METEO_KEY", 1),
        (error(403, "Not in your plan"), "Professional", 1),
        (error(429, "Daily API request limit exceeded.\nTry tomorrow."), "Daily", 1),
        (error(429, "Too many concurrent requests"), "concurrent", 7),
        (error(200, "Streaming failed"), "Streaming failed", 1),
        ((503, b"<html>"), "503.*later", 4),
        ((302, b""), "302", 1),
        ((200, b'{"latitude":52.1,"hourly":{"time":[17'), "cut short", 1),
        ((200, b'{"latitude":nan,"longitude":nan}'), "no data", 1),
        ((200, b"null"), "no weather", 1),
        ((200, {"hourly": {"time": [0, 3600], "shortwave_radiation": [1]}}), "well-formed", 1),
        ((200, [{}, {}]), "each place", 1),
        (None, "broke off", 3),
    ],
)
def test_a_failure_is_one_line_without_the_key(open_meteo, pauses, failure, says, requests):
    open_meteo.failures = [failure] * 10
    with pytest.raises(ConnectionError, match=says) as caught:
        pv.OpenMeteo(api_key=KEY).forecast(UTRECHT)
    assert "\n" not in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert len(open_meteo.requests) == requests


def test_a_server_that_is_silent_or_gone(pauses, monkeypatch):
    monkeypatch.setattr(connection, "TIMEOUT", urllib3.Timeout(0.05))
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        service = pv.OpenMeteo(f"http://127.0.0.1:{own.getsockname()[1]}")
        with pytest.raises(ConnectionError, match=r"cannot be reached|in time"):
            service.forecast(UTRECHT)
        own.listen()
        with pytest.raises(ConnectionError, match="did not answer in time"):
            service.forecast(UTRECHT)


def test_the_key_goes_in_a_header_and_nowhere_else(open_meteo, monkeypatch, tmp_path):
    monkeypatch.setenv("PVCORE_OPEN_METEO_KEY", f"{KEY}\n")
    monkeypatch.setenv("PVCORE_CACHE_DIR", str(tmp_path))
    service = pv.OpenMeteo()
    found = service.observed(UTRECHT, "2025-05-01", "2025-05-02")
    [(_, query, headers)] = open_meteo.requests
    assert headers["X-Api-Key"] == KEY
    [file] = tmp_path.rglob("*.parquet")
    assert KEY not in f"{query} {service} {found.attrs} {file} {file.read_bytes()}"
    with pytest.raises(ValueError, match=r"no key in it$"):
        pv.OpenMeteo(f"{open_meteo.url}/v1/forecast?apikey={KEY}")


def test_the_public_addresses():
    free, paid = connection.Connection(None, None), connection.Connection(None, KEY)
    asked = [(x.host, x.path) for x in (products.FORECAST, products.DAY_AHEAD, products.OBSERVED)]
    assert [free.address(*x) for x in asked] == [
        "https://api.open-meteo.com/v1/forecast",
        "https://previous-runs-api.open-meteo.com/v1/forecast",
        "https://archive-api.open-meteo.com/v1/archive",
    ]
    assert paid.address(*asked[0]) == "https://customer-api.open-meteo.com/v1/forecast"


def test_free_use_waits_before_the_minute_s_limit(open_meteo, pauses):
    link = connection.Connection(open_meteo.url, None)
    for _ in range(3):
        link.pace(240)
    assert pauses == [pytest.approx(60, abs=10)]


@pytest.mark.skipif("PVCORE_TEST_LIVE" not in os.environ, reason="set PVCORE_TEST_LIVE to call it")
def test_the_live_service(monkeypatch):
    monkeypatch.delenv("PVCORE_OPEN_METEO_URL")
    service, week = pv.OpenMeteo(), ("2025-06-01", "2025-06-07")
    past, seen = service.past_forecasts(UTRECHT, *week), service.observed(UTRECHT, *week)
    for weather in (service.forecast(UTRECHT), past, seen):
        assert weather[["ghi", "dhi", "temp_air"]].notna().all(axis=None)
    assert past["ghi_spread"].max() > 0
    assert past["ghi"].corr(seen["ghi"]) > 0.8
    noon = np.average(seen.index.hour + 0.5, weights=seen["ghi"])
    assert noon == pytest.approx(13.65, abs=0.6)


def test_a_fit_on_clear_days_takes_the_service_s_overcast_ones(open_meteo):
    _, _, power = pv.demo_plant()
    past = pv.OpenMeteo().observed(GOLDEN, "2013-06-01", "2013-06-10")
    model = pv.PlantModel(GOLDEN).fit(past.assign(cloud_cover=past["cloud_cover"] / 10), power)
    overcast = pv.OpenMeteo().forecast(GOLDEN).assign(cloud_cover=100.0)
    assert model.predict(overcast).mean().notna().all()
