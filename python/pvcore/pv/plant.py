"""All that physics can say of a plant, which the learners then start from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.changes import Change, fit_with_changes, to_present
from pvcore.pv.features import Features, features_of, sunlit_columns
from pvcore.pv.findings import Finding, report
from pvcore.pv.history import History
from pvcore.pv.physics import Physics, fit_to_sky
from pvcore.pv.sensor import Sensor
from pvcore.pv.sky import Weather, columns_of, light_columns, sky_over
from pvcore.pv.sun import Sun

CLEAR_LEVEL = 0.97  # the share of rows that yield less than the clear-sky model says
SPARSEST = 0.5  # a column that has values on a smaller share of the rows is not used


@dataclass
class Plant:
    """The plant as it is at the end of its history."""

    columns: list[str]  # of the weather
    sunlit: list[str]
    sensor: Sensor
    physics: Physics
    clear_physics: Physics  # fitted to the best days; it needs no weather, so no forecast bends it
    changes: list[Change]

    @classmethod
    def fit(cls, history: History) -> "Plant":
        sun, power = history.sun, history.power.to_numpy()
        weather = _useful(columns_of(history.weather), ~np.isnan(power) & ~sun.night)
        sensor = Sensor.fit(weather, sun)
        sky = sky_over(sensor.corrected(weather, sun), sun)
        physics, changes = fit_with_changes(sun, sky, power, "poa_global" in weather)
        present = power * to_present(sun.starts, changes)
        clear = fit_to_sky(sun.site, sky_over({}, sun), present, False, CLEAR_LEVEL)
        return cls(list(weather), sunlit_columns(weather, sun), sensor, physics, clear, changes)

    def shares_of(self, power: pd.Series) -> np.ndarray:
        """Past output as shares of the size, had the plant always been as it is now."""
        return power.to_numpy() * to_present(power.index, self.changes) / self.physics.size

    def expect(self, weather: Weather, sun: Sun) -> np.ndarray:
        """The physical model's kW."""
        return self.physics.power(sky_over(self._sound(weather, sun), sun))

    def describe(self, weather: Weather, sun: Sun) -> tuple[np.ndarray, Features]:
        """The rows that have daylight and weather, and their features."""
        weather = self._sound(weather, sun)
        expected, clear = (
            np.where(sun.night, 0, physics.power(sky_over(table, sun))) / self.physics.size
            for physics, table in ((self.physics, weather), (self.clear_physics, {}))
        )
        blank = np.isnan([*weather.values()]).all(axis=0) & bool(weather)
        rows = np.flatnonzero(~(sun.night | blank | np.isnan(expected)))
        return rows, features_of(weather, sun, expected, clear, self.sunlit, rows)

    def findings(self, history: History) -> list[Finding]:
        """The sensor's faults and the changes of capacity in the training history."""
        index = history.weather.index
        gains = self.sensor.gains(columns_of(history.weather[self.columns]), history.sun)
        message = f"ghi reads up to {gains.max():.2f} times too high ({{dates}}); scaled down."
        found = report("sensor", message, index[gains > 1])
        for change in self.changes:
            verb = "falls" if change.factor < 1 else "rises"
            message = (
                f"Capacity changes around {change.time:%Y-%m-%d}: output in the same weather "
                f"{verb} by {abs(change.factor - 1):.0%}. Forecasts follow the latest level."
            )
            found += report("capacity", message, index[index >= change.time])
        return found

    def _sound(self, weather: Weather, sun: Sun) -> Weather:
        return self.sensor.corrected({name: weather[name] for name in self.columns}, sun)

    def _check_state(self) -> None:
        parts = [self.sensor, self.physics, self.clear_physics, *self.changes]
        if list(map(type, parts)) != [Sensor, Physics, Physics, *[Change] * len(self.changes)]:
            raise ValueError("the model's physics is malformed")
        if not all(isinstance(name, str) for name in [*self.columns, *self.sunlit]):
            raise ValueError("the names of the model's weather columns are not text")


def _useful(weather: Weather, rows: np.ndarray) -> Weather:
    """The columns with values on most `rows`; the best source of light stays, if it has any."""
    counts = {name: np.isfinite(values[rows]).sum() for name, values in weather.items()}
    dense = [name for name in weather if counts[name] >= max(SPARSEST * rows.sum(), 1)]
    light = light_columns(dense) or light_columns([name for name in weather if counts[name]])
    return {name: values for name, values in weather.items() if name in dense or name in light}
