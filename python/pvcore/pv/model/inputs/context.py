"""The quantities that inputs are built from, on the regular rows of some weather.

Everything here is part of what the named inputs mean, and so never changes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.sky import Weather, light_columns
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

# Added to a clear sky's irradiance in kW/m², and to its output as a share of the DC capacity, so
# that ratios to them stay calm at dawn.
IRRADIANCE_FLOOR, POWER_FLOOR = 0.03, 0.15
DAWN = 0.02  # kW/m² of clear sky, under which one row's clear-sky index is mostly noise


@dataclass(frozen=True)
class Context:
    """Weather and sun, and the physical model's output as a share of the DC capacity."""

    weather: Weather
    sun: Sun
    physics: np.ndarray
    clear_power: np.ndarray  # under a clear sky

    @cached_property
    def light(self) -> np.ndarray:
        """The global irradiance in kW/m², or else the physical model's output."""
        return self.weather["ghi"] / 1000 if self._has_ghi else self.physics

    @cached_property
    def index(self) -> np.ndarray:
        """The clear-sky index."""
        if self._has_ghi:
            return self.over_clear_sky(self.light)
        return self.light / (self.clear_power + IRRADIANCE_FLOOR)

    @cached_property
    def index_3h(self) -> np.ndarray:
        return self.mean(self.index, 3)

    @cached_property
    def index_7h(self) -> np.ndarray:
        return self.mean(self.index, 7)

    @cached_property
    def steady_index(self) -> np.ndarray:
        """The clear-sky index, with its 3-hour mean at dawn and dusk."""
        return np.where(self._daylight > DAWN, self.index, self.index_3h)

    @cached_property
    def hourly_index(self) -> np.ndarray:
        return self.mean(self.steady_index, 1)

    @cached_property
    def variability(self) -> np.ndarray:
        """How far the clear-sky index lies from those of the two neighbouring rows."""
        steady = self.steady_index
        return np.abs(shifted(steady, 1) - steady) + np.abs(shifted(steady, -1) - steady)

    @cached_property
    def index_of_days(self) -> np.ndarray:
        return self.of_days(self.index)

    @cached_property
    def temp_of_days(self) -> np.ndarray:
        return self.of_days(self.weather["temp_air"], by_daylight=False)

    @cached_property
    def temp_excess(self) -> np.ndarray:
        return self.weather["temp_air"] - self.on_rows(self.temp_of_days)

    def over_clear_sky(self, values: np.ndarray) -> np.ndarray:
        return values / (self.sun.clear / 1000 + IRRADIANCE_FLOOR)

    def over_clear_power(self, values: np.ndarray) -> np.ndarray:
        return values / (self.clear_power + POWER_FLOOR)

    def earlier(self, values: np.ndarray, hours: int) -> np.ndarray:
        """The values so many hours before; the row's own where those are missing."""
        return shifted(values, hours * self._rows_an_hour)

    def mean(self, values: np.ndarray, hours: int) -> np.ndarray:
        """Over so many hours around each row, weighted by daylight, and passing over gaps."""
        both = _weighted(values, self._daylight)
        sums = ndimage.uniform_filter1d(both, hours * self._rows_an_hour | 1, mode="constant")
        # A running mean leaves its rounding in a stretch of zeros, and trees would split on that.
        sums[np.abs(sums) < 1e-13 * np.abs(both).max(axis=1, keepdims=True)] = 0
        return ratio(*sums)

    def of_days(self, values: np.ndarray, by_daylight: bool = True) -> np.ndarray:
        """A mean for each local day."""
        return ratio(*self.sun.sum_days(_weighted(values, self._daylight if by_daylight else 1.0)))

    def on_rows(self, of_days: np.ndarray) -> np.ndarray:
        return self.sun.repeat_days(of_days)

    def daily(self, values: np.ndarray) -> np.ndarray:
        """For each row, the mean of its day, weighted by daylight."""
        return self.on_rows(self.of_days(values))

    @cached_property
    def _has_ghi(self) -> bool:
        return light_columns(self.weather) == ["ghi"]

    @cached_property
    def _daylight(self) -> np.ndarray:
        return self.sun.clear / 1000 + 1e-4

    @cached_property
    def _rows_an_hour(self) -> int:
        return max(round(HOUR / self.sun.step), 1)


def shifted(values: np.ndarray, lag: int) -> np.ndarray:
    """The values `lag` places before; a place's own where those are missing."""
    result = values.copy()
    if lag > 0:
        result[lag:] = values[:-lag]
    else:
        result[:lag] = values[-lag:]
    return np.where(np.isnan(result), values, result)


def _weighted(values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """The values times their weights, and the weights; both 0 in gaps."""
    both = np.empty((2, len(values)))
    both[0], both[1] = values * weights, weights
    np.copyto(both, 0, where=np.isnan(values))
    return both
