"""A forecast is right or refused. `python -m scripts.spoil_plants` is the long run."""

import logging

import pandas as pd
import pytest

from pvcore import pv
from tests.pv.spoiling import HOUR, REPAIRED, Case, Window, fit, judge

SITE, WEATHER, POWER = pv.demo_plant()
WINDOW = Window.of("demo", SITE, WEATHER, POWER, pd.Timestamp("2013-05-04", tz=SITE.tz), 40)


@pytest.mark.parametrize("seed", range(40))
def test_a_spoilt_plant_gives_the_clean_forecast_or_an_error(seed):
    outcome = judge(WINDOW, seed)
    assert outcome.verdict != "wrong", outcome
    if len(outcome.faults) == 1 and outcome.faults[0] in REPAIRED:
        assert outcome.verdict == "right", outcome


@pytest.mark.parametrize(("trained", "hours"), [(1, 1), (6, 6), (12, 12), (1, 6), (6, 0), (0, -2)])
def test_noon_is_at_noon(trained, hours, caplog):
    clean = WINDOW.case
    model = fit(Case(SITE, clean.weather.shift(freq=trained * HOUR), clean.power, clean.ahead))
    weather = clean.ahead.shift(freq=hours * HOUR)
    with caplog.at_level(logging.WARNING, "pvcore"):
        forecast = model.predict(weather)
    assert forecast.index.equals(weather.index)
    assert len(forecast.notes) == len(caplog.messages) == bool(hours)
    median = forecast.quantile(0.5)
    assert (median - WINDOW.clean).abs().mean() < 0.02 * WINDOW.clean.mean()
    lost = ~weather.index.isin(clean.ahead.index)
    assert not median[~lost].isna().any() and not (median[lost] > 0).any()
    assert median.isna().any() == (hours >= 6)  # the sun rises in the sixth hour
    assert (forecast.energy("h").mean() - forecast.mean()).abs().max() < 0.03
