"""All that physics can say of a plant, which the learners then start from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.model.inputs.choice import inputs_for
from pvcore.pv.model.inputs.context import Context
from pvcore.pv.model.inputs.features import Features
from pvcore.pv.model.kinds import kind_shown
from pvcore.pv.quality.changes import Change, to_present
from pvcore.pv.quality.history import History
from pvcore.pv.quality.sensor import CLEAR_DAY, Sensor, scaled_down
from pvcore.pv.quality.survey import Survey
from pvcore.pv.solar.fitting import fit_to_sky
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Weather, columns_of, sky_over
from pvcore.pv.solar.sun import Sun

CLEAR_QUANTILE = 0.97  # the share of rows that yield less than the clear-sky model says


@dataclass
class Plant:
    """The plant as it is at the end of its history."""

    columns: list[str]  # of the weather
    inputs: list[str]  # by their names in `inputs.definitions`
    sensor: Sensor
    physics: Physics
    clear_physics: Physics  # fitted to the best days; it needs no weather, so no forecast bends it
    changes: list[Change]

    @classmethod
    def fit(cls, history: History, survey: Survey) -> "Plant":
        sun, weather = history.sun, survey.weather
        present = history.power.to_numpy() * to_present(sun.starts, survey.changes)
        fixed = not survey.physics.tracking
        clear = fit_to_sky(sun.site, sky_over({}, sun), present, False, CLEAR_QUANTILE, fixed)
        inputs = inputs_for(weather, sun)
        return cls(list(weather), inputs, survey.sensor, survey.physics, clear, survey.changes)

    @classmethod
    def of(cls, physics: Physics) -> "Plant":
        """Without a history."""
        return cls([], [], Sensor(CLEAR_DAY, 1.0), physics, physics, [])

    def kind_shown(self, history: History) -> str:
        """Whether the history's weather behaves as "observed" or as a "forecast"."""
        sun = history.sun
        expected = self.expect(columns_of(history.weather), sun)
        return kind_shown(sun, history.power.to_numpy(), expected, self.clear(sun))

    def clear(self, sun: Sun) -> np.ndarray:
        """The kW under a clear sky. Physics fitted to the modules' own light has no angles."""
        physics = self.clear_physics if "poa_global" in self.columns else self.physics
        return np.where(sun.night, 0, physics.power(sky_over({}, sun)))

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
        return rows, Features.of(self.inputs, Context(weather, sun, expected, clear), rows)

    def _sound(self, weather: Weather, sun: Sun) -> Weather:
        weather = {name: weather[name] for name in self.columns}
        return scaled_down(weather, self.sensor.gains(weather, sun))
