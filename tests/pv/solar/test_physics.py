import numpy as np
import pandas as pd
import pvlib
import pytest

from pvcore import pv
from pvcore.pv.quality.history import prepare_history
from pvcore.pv.quality.survey import Survey
from pvcore.pv.solar.fitting import fit_physics
from tests.pv.simulated import simulate

HOUR = pd.Timedelta(hours=1)
SITE = pv.Site(45, 10)
WEATHER, POWER = simulate(SITE, "2021-02-01", 240)
USUAL = WEATHER[["ghi", "temp_air"]]


def plant_of(weather, power):
    survey = Survey.of(prepare_history(SITE, weather, power))
    return survey, [finding.kind for finding in survey.findings]


@pytest.mark.parametrize(
    ("latitude", "tilt", "azimuth"), [(45, 20, 230), (-30, 35, 20), (5, 15, 90)]
)
def test_the_build_is_recovered_despite_outliers(latitude, tilt, azimuth):
    site = pv.Site(latitude, 10)
    weather, power = simulate(site, "2021-02-01", 240, tilt=tilt, azimuth=azimuth)
    power.iloc[::17] = 0
    physics = fit_physics(site, weather[["ghi", "temp_air"]], power, HOUR)
    assert physics.tilt == pytest.approx(tilt, abs=3)
    assert physics.azimuth == pytest.approx(azimuth, abs=8)
    assert physics.size == pytest.approx(10, rel=0.04)
    assert physics.temperature_loss == pytest.approx(0.004, abs=0.001)
    assert physics.limit is None


@pytest.mark.parametrize("light", [["ghi", "dhi"], ["ghi", "dni"], ["dni", "dhi"], ["poa_global"]])
def test_each_kind_of_irradiance_serves(light):
    weather = WEATHER[[*light, "temp_air"]]
    fitted = fit_physics(SITE, weather, POWER, HOUR).predict(SITE, weather, HOUR)
    assert np.abs(fitted - POWER).mean() < 0.05 * POWER.mean()


def test_a_tracker_is_told_from_a_fixed_plane():
    sun = pvlib.solarposition.get_solarposition(POWER.index + HOUR / 2, 45, 10)
    zenith, azimuth = sun[["zenith", "azimuth"]].to_numpy().T
    rows = pvlib.tracking.singleaxis(zenith, azimuth, max_angle=60, gcr=0.4)
    angles = rows["surface_tilt"], rows["surface_azimuth"], zenith, azimuth
    light = pvlib.irradiance.get_total_irradiance(
        *angles, *(WEATHER[x] for x in ("dni", "ghi", "dhi"))
    )
    power = light["poa_global"].fillna(0) / 100
    physics = fit_physics(SITE, USUAL, power, HOUR)
    assert physics.tracking and not fit_physics(SITE, USUAL, POWER, HOUR).tracking
    assert np.abs(physics.predict(SITE, USUAL, HOUR) - power).mean() < 0.06 * power.mean()


@pytest.mark.parametrize("cover", [0.45, 0.6])
def test_rows_that_shade_each_other_are_found(cover):
    weather, power = simulate(SITE, "2021-08-01", 200)
    sun = pvlib.solarposition.get_solarposition(power.index + HOUR / 2, 45, 10)
    angles = sun["zenith"].to_numpy(), sun["azimuth"].to_numpy()
    shaded = pvlib.shading.shaded_fraction1d(*angles, 90, 30, collector_width=cover, pitch=1)
    beam = pvlib.irradiance.beam_component(30, 180, *angles, weather["dni"])
    lost = (beam * (1 - (1 - shaded) ** 2) / weather["poa_global"]).fillna(0)
    weather = weather[["ghi", "temp_air"]]
    physics = fit_physics(SITE, weather, power * (1 - lost), HOUR)
    assert physics.cover == pytest.approx(cover, abs=0.05)
    assert physics.tilt == pytest.approx(30, abs=3)
    assert fit_physics(SITE, weather, power, HOUR).cover == 0


def test_given_angles_are_kept():
    physics = fit_physics(pv.Site(45, 10, tilt=12, azimuth=200), USUAL, POWER, HOUR)
    assert (physics.tilt, physics.azimuth) == (12, 200)


def test_clipping_is_found_and_does_not_shrink_the_size():
    physics = fit_physics(SITE, USUAL, POWER.clip(upper=6), HOUR)
    assert (physics.limit, physics.size) == pytest.approx((6, 10), rel=0.04)


def test_a_steady_plant_has_no_findings():
    assert plant_of(USUAL, POWER)[1] == []


@pytest.mark.parametrize(("day", "factor"), [(100, 0.5), (228, 0.7), (60, 1.6)])
def test_a_change_of_capacity_is_dated_and_sized(day, factor):
    time = POWER.index[24 * day]
    plant, kinds = plant_of(USUAL, POWER.where(POWER.index < time, factor * POWER))
    [change] = plant.changes
    assert abs(change.time - time) <= 48 * HOUR
    assert change.factor == pytest.approx(factor, rel=0.04)
    assert plant.physics.size == pytest.approx(10 * factor, rel=0.07)
    assert kinds == ["capacity"]


def test_weeks_under_snow_are_no_change_of_capacity():
    snow = POWER.index >= POWER.index[-24 * 20]
    weather = USUAL.assign(temp_air=USUAL["temp_air"].mask(snow, -4))
    assert plant_of(weather, POWER.mask(snow, 0.1 * POWER))[0].changes == []


@pytest.mark.parametrize("days", [10, 60])
def test_a_sensor_that_begins_to_read_high_is_not_blamed_on_the_plant(days):
    faulty = POWER.index >= POWER.index[-24 * days]
    plant, kinds = plant_of(USUAL.assign(ghi=USUAL["ghi"] * np.where(faulty, 1.5, 1)), POWER)
    assert kinds == ["sensor"]
    assert plant.sensor.last_gain == pytest.approx(1.5, rel=0.08)


def test_a_real_tracker_is_found_under_forecast_weather(data):
    table = pd.read_csv(data / "more-plants/garnacha.csv", index_col=0, parse_dates=True)
    table = table[:"2025-09-11"]
    assert fit_physics(pv.Site(41.6, -5.9), table, table["power"], HOUR).tracking
