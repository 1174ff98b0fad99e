"""What a history shows of a plant's build, of changes to it, and of its sensor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.quality.caps import cap_findings, find_caps, uncapped
from pvcore.pv.quality.changes import Change, fit_with_changes, to_present
from pvcore.pv.quality.findings import Finding, report
from pvcore.pv.quality.history import History
from pvcore.pv.quality.sensor import Sensor, scaled_down
from pvcore.pv.quality.values import peak_of
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Weather, columns_of, light_columns, sky_over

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
        weather = _useful(columns_of(history.weather), ~np.isnan(power) & ~sun.night)
        sensor, gains = Sensor.fit(weather, sun)
        message = f"ghi reads up to {gains.max():.2f} times too high ({{dates}}); scaled down."
        found = report("sensor", message, index[gains > 1])
        sky = sky_over(scaled_down(weather, gains), sun)
        physics, changes = fit_with_changes(sun, sky, power, "poa_global" in weather)
        present = to_present(index, changes)
        capped = find_caps(power, physics.power(sky) / present, peak_of(power), history.step)
        if capped.any():  # they have bent the fit, and may have passed for a change
            free = uncapped(power, capped, physics.power(sky), sun)
            physics, changes = fit_with_changes(sun, sky, free, "poa_global" in weather)
            present = to_present(index, changes)
            power = uncapped(power * present, capped, physics.power(sky), sun) / present
            found += cap_findings(history.power, capped)
        for change in changes:
            verb = "falls" if change.factor < 1 else "rises"
            message = (
                f"Capacity changes around {change.time:%Y-%m-%d}: output in the same weather "
                f"{verb} by {abs(change.factor - 1):.0%}. Forecasts follow the latest level."
            )
            found += report("capacity", message, index[index >= change.time])
        return cls(weather, sensor, physics, changes, found, pd.Series(power, index), capped)


def _useful(weather: Weather, rows: np.ndarray) -> Weather:
    """The columns with values on most `rows`; the best source of light stays, if it has any."""
    counts = {name: (np.isfinite(values) & rows).sum() for name, values in weather.items()}
    dense = [name for name in weather if counts[name] >= max(SPARSEST * rows.sum(), 1)]
    light = light_columns(dense) or light_columns([name for name in weather if counts[name]])
    return {name: values for name, values in weather.items() if name in dense or name in light}
