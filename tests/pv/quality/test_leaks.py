import numpy as np
import pandas as pd
import pytest

from pvcore import pv
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.stamps import DAY, HOUR
from tests.pv.simulated import simulate

SITE, WEATHER, POWER = pv.demo_plant()
WEATHER = WEATHER["2013-05-03":"2013-07-15"]
POWER = POWER[WEATHER.index]
NOISE = pd.Series(np.random.default_rng(0).normal(size=len(POWER)), POWER.index)
LEAKS = {
    "AC current": (POWER * 1000 / (230 + 3 * NOISE)).round(2),
    "revenue at a spot price": POWER * 0.08 * np.exp(0.3 * NOISE),
    "that revenue, as large as irradiance": POWER * 250 * np.exp(0.3 * NOISE),
    "revenue by time of use": POWER * np.where(POWER.index.hour < 13, 0.1, 0.3),
    "an hour before": POWER.shift(freq=HOUR),
    "a day before": POWER.shift(freq=DAY),
    "as large as irradiance": POWER * 350,
    "a meter": POWER.cumsum(),
    "energy today": POWER.groupby(POWER.index.date).cumsum(),
    "the day's total": POWER.groupby(POWER.index.date).transform("sum"),
    "a short mean": POWER.rolling(3).mean(),
    "a long mean": POWER.rolling(24).mean(),
    "performance ratio": (POWER / WEATHER["ghi"]).where(WEATHER["ghi"] > 20, 0),
    "net export": POWER - 0.1 - 0.1 * NOISE.abs(),
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_made_from_the_output_is_left_out(name):
    history = prepare_history(SITE, WEATHER.assign(uv=LEAKS[name]), POWER)
    assert list(history.weather) == ["ghi", "temp_air"]
    assert [x.kind for x in history.findings if "uv" in x.message] == ["leak"]


def test_a_column_that_stops_with_the_plant():
    power = POWER.mask(POWER.index.day == 10, 0.0)
    volts = (power > 0) * (400 + 10 * NOISE)
    assert "volts" not in prepare_history(SITE, WEATHER.assign(volts=volts), power).weather


def test_output_under_the_name_of_irradiance():
    assert (
        "poa_global"
        not in prepare_history(SITE, WEATHER.assign(poa_global=POWER * 350), POWER).weather
    )


def test_a_leak_does_not_hide_a_loss_from_an_audit():
    power = POWER.where(POWER.index < "2013-07-01", POWER / 2)
    weather = WEATHER.assign(current=power / 0.23)
    model = pv.PlantModel(SITE).fit(weather[:"2013-06-30"], power)
    lost = pv.audit(model, weather["2013-07-01":], power)["lost"].sum()
    assert lost == pytest.approx(power["2013-07-01":].sum(), rel=0.25)


@pytest.mark.parametrize("noise", [0, 0.03])
@pytest.mark.parametrize("threshold", [0, 0.05])
def test_good_sensors_stay(noise, threshold):
    site = pv.Site(45, 10)
    weather, power = simulate(site, "2021-03-01", 60, noise=noise)
    plane = weather["poa_global"]
    weather = weather.assign(
        cell=plane, in_kw=plane / 1000, module=weather["temp_air"] + plane / 33
    )
    history = prepare_history(site, weather, (power - threshold).clip(0))
    assert list(history.weather) == list(weather)


def test_a_real_plants_own_sensors_stay(data):
    table = pd.read_csv(data / "raw/pvod-station01.csv", index_col=0, parse_dates=True)
    table = table.tz_localize("UTC")
    history = prepare_history(pv.Site(38.1831, 117.4572), table, table)
    assert list(history.weather) == list(table.columns.drop("power"))
