"""Plants with little history or none, and weather of another kind than a model has seen.

The roofs are three from PVOutput with a stated nameplate and Met Office forecasts, scored with the
sun up. The peer is a pvlib chain: Erbs, isotropic sky, Faiman, PVWatts, 14 % losses, the AC limit.
Short histories begin with each month of a year. The spread and the prior were set on other
plants. The east-west roof is simulated with pvlib, fitted on 30 days, and forecast for the next 60.
"""

import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv
from pvcore.learn.distributions.scores import pinball_loss
from tests.pv.simulated import simulate

LEVELS, DAY = np.arange(1, 20) / 20, pd.Timedelta("1D")


def read(path, site):
    """The complete rows, and the sun at the middle of each."""
    table = pd.read_csv(path, index_col="time", parse_dates=True).dropna()
    middles = table.index + DAY / 48
    sun = pvlib.solarposition.get_solarposition(middles, site.latitude, site.longitude)
    return table, sun.set_axis(table.index)


def scores(model, table, sun, **kind):
    quantiles = model.predict(table.drop(columns="power"), **kind).quantile(LEVELS)
    up = sun["apparent_elevation"][table.index] > 0
    actual, quantiles = table["power"][up], quantiles[up]
    held = 100 * actual.between(quantiles[0.05], quantiles[0.95]).mean()
    mae = (quantiles[0.5] - actual).abs().mean()
    return pd.Series({"mae": mae, "pinball": pinball_loss(actual, quantiles, LEVELS), "held": held})


def chain_mae(site, table, sun):
    split = pvlib.irradiance.erbs(table["ghi"], sun["zenith"], table.index.day_of_year.to_numpy())
    angles = site.tilt, site.azimuth, sun["apparent_zenith"], sun["azimuth"]
    light = pvlib.irradiance.get_total_irradiance(*angles, split["dni"], table["ghi"], split["dhi"])
    cell = pvlib.temperature.faiman(light["poa_global"], table["temp_air"], table["wind_speed"])
    power = 0.86 * pvlib.pvsystem.pvwatts_dc(light["poa_global"], cell, site.kwp, -0.004)
    return (
        (power.clip(0, site.capacity) - table["power"])[sun["apparent_elevation"] > 0].abs().mean()
    )


@pytest.fixture(scope="module")
def roofs(data):
    found = []
    for x in pd.read_csv(data / "more-plants/plants.csv").dropna(subset="kwp").itertuples():
        site = pv.Site(x.latitude, x.longitude, None, x.tilt, x.azimuth, x.inverter_kw, x.kwp)
        found.append((site, *read(data / f"more-plants/{x.plant}.csv", site)))
    return found


def test_no_history(roofs, figure):
    ours = pd.DataFrame([scores(pv.PlantModel.from_nameplate(x[0]), *x[1:]) for x in roofs])
    ratios = ours["mae"] / [chain_mae(*roof) for roof in roofs]
    figure("no history: MAE over pvlib's, worst roof", ratios.max(), at_most=1)
    figure("no history: in the 90 % band", ours["held"].mean(), at_least=85, at_most=95, unit="%")


def trial(site, table, sun, start, days):
    """The scores of the 60 days after a history: with it, and with the nameplate alone."""
    end = start + days * DAY
    past, ahead = table[start : end - DAY / 24], table[end : end + 60 * DAY]
    fitted = pv.PlantModel(site).fit(past.drop(columns="power"), past["power"])
    return [scores(model, ahead, sun) for model in (fitted, pv.PlantModel.from_nameplate(site))]


@pytest.mark.slow
def test_short_histories(roofs, figure):
    months = pd.date_range("2020-01-01", periods=12, freq="MS", tz="UTC")
    ratios = pd.DataFrame(
        [np.divide(*trial(*roof, start, 5)) for roof in roofs for start in months]
    )
    losses = ratios[["mae", "pinball"]]
    figure("5 days over none: mean MAE or pinball loss", losses.mean().max(), at_most=1)
    figure("5 days over none: worst of 36", losses.max(axis=None), at_most=1.1)
    winters = pd.to_datetime(["2019-12-01", "2020-12-01"], utc=True)
    held = np.mean([trial(*roof, start, 62)[0]["held"] for roof in roofs for start in winters])
    figure("December and January: in the band after", held, at_least=85, at_most=95, unit="%")


@pytest.mark.slow
def test_fitted_on_observations(data, figure):
    site, columns = pv.Site(38.1831, 117.4572), ["ghi", "temp_air", "wind_speed"]
    past = read(data / "plants/hebei01-measured.csv", site)[0][:"2019-03-17"]
    table, sun = read(data / "plants/hebei01-forecast.csv", site)
    model = pv.PlantModel(site).fit(past[columns], past["power"])
    held = scores(model, table["2019-03-18":], sun, kind="forecast")["held"]
    figure("Hebei 01, measured then forecast: in the band", held, at_least=80, at_most=96, unit="%")


@pytest.mark.slow
def test_east_west_roof(figure):
    site, errors, found = pv.Site(52.1, 5.2), [], 0
    for seed, start in enumerate(["2024-01-15", "2024-04-01", "2024-07-01", "2024-09-15"]):
        (weather, east), (_, west) = (
            simulate(site, start, 90, "1h", 35, x, seed=seed) for x in (90, 270)
        )
        weather, power = weather[["ghi", "temp_air"]], (east + west) / 2
        model = pv.PlantModel(site).fit(weather[:720], power[:720])
        errors.append(100 * abs(model.predict(weather[720:]).mean().sum() / power[720:].sum() - 1))
        found += len(model.physics_.faces) == 2
    figure("east-west roof: error in energy, mean", np.mean(errors), at_most=3, unit="%")
    figure("east-west roof: the same, worst season", max(errors), at_most=3, unit="%", short=True)
    figure("east-west roof: seasons of 4 with two faces found", found, at_least=4)
