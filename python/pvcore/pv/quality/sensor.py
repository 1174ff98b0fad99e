"""Stretches in which an irradiance sensor reads far too high, as after a wrong recalibration."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.quality.findings import runs
from pvcore.pv.solar.sky import Weather
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

# Clearness is a day's brightest hour as a share of the most light above the atmosphere that day.
# The first two were set on real clear days. Those of ten public plants with sound ghi, outside the
# far north, have medians of 0.66 to 0.78 and reach 0.83; a faulty sensor reached 1.14.
CLEAR_DAY = 0.72
CLEAREST_WEEKS = 0.82  # that a sky keeps up for weeks
EXCESS = 1.3  # times the sensor's own usual clearness
WINDOW = 31  # days, which hold a few clear ones


@dataclass(frozen=True)
class Sensor:
    """How bright the clear days of a history read."""

    usual: float  # clearness, while the sensor was sound
    last_gain: float  # by how much it read too high at the end

    @classmethod
    def fit(cls, weather: Weather, sun: Sun) -> tuple["Sensor", np.ndarray]:
        """The sensor, and its `gains` in this history."""
        clear_days, day = _clear_days(weather, sun)
        sound = clear_days[clear_days < CLEAREST_WEEKS]
        usual = float(np.median(sound)) if len(sound) >= WINDOW else CLEAR_DAY
        gains = cls(usual, 1.0)._gains(clear_days)[day]
        return cls(usual, float(gains[-1])), gains

    def gains(self, weather: Weather, sun: Sun) -> np.ndarray:
        """By how much each row's `ghi` reads too high."""
        clear_days, day = _clear_days(weather, sun)
        return self._gains(clear_days)[day]

    def _gains(self, clear_days: np.ndarray) -> np.ndarray:
        """Too few days to tell keep the last gain."""
        if len(clear_days) < WINDOW:
            return np.full(WINDOW, self.last_gain)
        gains = np.ones(len(clear_days))
        high = clear_days > max(CLEAREST_WEEKS, EXCESS * self.usual)
        for first, stop in zip(*runs(ndimage.grey_closing(high, 2 * WINDOW + 1)), strict=True):
            if stop - first >= WINDOW // 2 or stop == len(gains):  # the last may have just begun
                gains[first:stop] = np.median(clear_days[first:stop]) / self.usual
        return gains

    def _check_state(self) -> None:
        if not (0 < self.usual < np.inf and 0 < self.last_gain < np.inf):
            raise ValueError("the irradiance sensor's gain is not a positive number")


def scaled_down(weather: Weather, gains: np.ndarray) -> Weather:
    return weather | {"ghi": weather["ghi"] / gains} if "ghi" in weather else weather


def _clear_days(weather: Weather, sun: Sun) -> tuple[np.ndarray, np.ndarray]:
    """The clearness of the clear days around each day that has light, and each row's day."""
    firsts = np.arange(0, len(sun), 24 * HOUR // sun.step)
    if "ghi" not in weather or sun.step > HOUR or len(firsts) < WINDOW:
        return np.empty(0), np.zeros(len(sun), int)
    hourly = ndimage.uniform_filter1d(np.nan_to_num(weather["ghi"]), HOUR // sun.step)
    peaks = np.maximum.reduceat(hourly, firsts)
    lit = peaks > 10
    # The margin keeps a low sun, whose light is mostly diffuse, from looking too bright.
    clearness = (peaks / (np.maximum.reduceat(sun.extra * sun.up, firsts) + 30))[lit]
    edge = ndimage.grey_closing(ndimage.median_filter(clearness, 3), WINDOW)
    return edge, np.maximum(np.cumsum(lit) - 1, 0).repeat(np.diff(firsts, append=len(sun)))
