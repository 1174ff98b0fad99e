"""What a history shows of a plant's build, of changes to it, and of its sensor."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pvcore.pv.quality.caps import cap_findings, find_caps, uncapped
from pvcore.pv.quality.changes import Change, fit_with_changes, to_present
from pvcore.pv.quality.findings import DataError, Finding, describe, report
from pvcore.pv.quality.history import History
from pvcore.pv.quality.sensor import Sensor, scaled_down
from pvcore.pv.quality.values import peak_of
from pvcore.pv.site import Array
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Sky, Weather, columns_of, light_columns, sky_over
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun

FEWEST_DAYS = 3
TURNING_GAIN = 0.15  # the share of the error that turning the modules round must remove
TURNING_DAYS = 20  # a shorter history must show more
SPARSEST = 0.5  # a column that has values on a smaller share of the rows is not used


@dataclass(frozen=True)
class Survey:
    weather: Weather  # the columns that are of use
    sensor: Sensor
    physics: Physics
    changes: list[Change]
    findings: list[Finding]
    power: pd.Series  # kW that the plant could have given, had it never been capped
    capped: np.ndarray

    @classmethod
    def of(cls, history: History) -> "Survey":
        sun, power, index = history.sun, history.power.to_numpy(), history.power.index
        _require_enough(history)
        weather = _useful(columns_of(history.weather), ~np.isnan(power) & ~sun.night)
        sensor, gains = Sensor.fit(weather, sun)
        message = f"ghi reads up to {gains.max():.2f} times too high ({{dates}}); scaled down."
        found = report("sensor", message, index[gains > 1])
        if unused := [name for name in history.weather if name not in weather]:
            message = f"Too few rows have {', '.join(unused)} to learn from; left out."
            found += report("columns", message, index)
        sky = sky_over(scaled_down(weather, gains), sun)
        physics, changes = fit_with_changes(sun, sky, power, weather)
        present = to_present(index, changes)
        capped = find_caps(power, physics.power(sky) / present, peak_of(power), history.step)
        if capped.any():  # they have bent the fit, and may have passed for a change
            free = uncapped(power, capped, physics.power(sky), sun)
            physics, changes = fit_with_changes(sun, sky, free, weather)
            present = to_present(index, changes)
            power = uncapped(power * present, capped, physics.power(sky), sun) / present
            found += cap_findings(history.power, capped)
        _require_azimuth(sun, sky, power * present, physics, weather)
        for change in changes:
            verb = "falls" if change.factor < 1 else "rises"
            message = (
                f"Capacity changes around {change.time:%Y-%m-%d}: output in the same weather "
                f"{verb} by {abs(change.factor - 1):.0%}. Forecasts follow the latest level."
            )
            found += report("capacity", message, index[index >= change.time])
        return cls(weather, sensor, physics, changes, found, pd.Series(power, index), capped)


def _require_enough(history: History) -> None:
    sun, power = history.sun, history.power.to_numpy()
    rows = history.usable & ~sun.night
    has_prior = sun.site.kwp and light_columns(history.weather.columns)
    if not (power[rows] > 0).any():
        message = "Power is never above zero in daylight, so there is nothing to learn from."
    elif (days := len(np.unique(sun.dates[rows]))) < FEWEST_DAYS and not has_prior:
        message = (
            f"Weather and power meet in daylight on only {days} of the days, "
            f"and a fit needs {FEWEST_DAYS}, or else the site's kwp and irradiance."
        )
    else:
        return
    raise DataError(describe("history", message, sun.starts))


def _require_azimuth(
    sun: Sun, sky: Sky, power: np.ndarray, physics: Physics, weather: Weather
) -> None:
    """Raise if the modules plainly face the opposite way, as under another convention."""
    site = sun.site
    stated = [array.azimuth for array in site.arrays or []]
    stated += [] if site.azimuth is None else [site.azimuth]
    if not stated or "poa_global" in weather:
        return
    equator = 180 * (site.latitude >= 0)
    if all(abs((azimuth - equator + 180) % 360 - 180) < 60 for azimuth in stated):
        return  # a winter's shade can make such a roof look as if it faced the pole
    snow = snow_may_lie(sky.temp_air[:, 0], sun.step)
    known = np.isfinite(power + sky.ghi[:, 0]) & ~sun.night
    rows = np.flatnonzero(known & ~(snow & (snow[known].mean() < 0.7)))
    errors = []
    for turn in (0, 180):
        arrays = [Array(x.kwp, x.tilt, (x.azimuth + turn) % 360) for x in site.arrays or []]
        turned = replace(physics, azimuth=stated[0] + turn, arrays=arrays, cover=0.0, limit=None)
        expected = turned.power(sky[rows])
        errors.append(np.abs(expected * (power[rows].sum() / expected.sum()) - power[rows]).sum())
    # Over a few days, a forecast's mistimed clouds can favour the wrong side.
    chance = max(np.sqrt(TURNING_DAYS / len(np.unique(sun.dates[rows]))), 1)
    if errors[1] < (1 - TURNING_GAIN * chance) * errors[0]:
        given, other = (
            " and ".join(f"{(azimuth + turn) % 360:g}" for azimuth in stated) for turn in (0, 180)
        )
        message = (
            f"The output fits an azimuth of {other} far better than the {given} that was given. "
            "Azimuth runs clockwise from north, so 180 faces south: to one from PVGIS or "
            "Open-Meteo, where south is 0, add 180. Or leave it out, and it is learnt."
        )
        raise DataError(describe("azimuth", message, sun.starts))


def _useful(weather: Weather, rows: np.ndarray) -> Weather:
    """The columns with values on most `rows`; the best source of light stays, if it has any."""
    counts = {name: (np.isfinite(values) & rows).sum() for name, values in weather.items()}
    dense = [name for name in weather if counts[name] >= max(SPARSEST * rows.sum(), 1)]
    light = light_columns(dense) or light_columns([name for name in weather if counts[name]])
    return {name: values for name, values in weather.items() if name in dense or name in light}
