"""The sun and the clear sky over start-labelled intervals, from a minute to a day long."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pvlib import clearsky

from pvcore.pv.site import Site
from pvcore.pv.solar.orbit import DAY_SECONDS, orbit
from pvcore.pv.stamps import HOUR, TICK, from_ticks, ticks

# The sine of the elevation at which refraction lifts the sun's upper edge into view.
HORIZON = math.sin(math.radians(-0.833))


@dataclass(frozen=True)
class Sun:
    """One value an interval. The direction is the mean unit vector over its sunlit part."""

    site: Site
    starts: pd.DatetimeIndex
    step: pd.Timedelta
    lit: np.ndarray  # the share of the interval between sunrise and sunset
    east: np.ndarray
    north: np.ndarray
    up: np.ndarray
    hour_angle: np.ndarray  # at mid-interval, in radians from solar noon, within ±π
    declination: np.ndarray  # radians
    extra: np.ndarray  # W/m² normal to the beam, above the atmosphere

    def __len__(self) -> int:
        return len(self.lit)

    @cached_property
    def night(self) -> np.ndarray:
        """Whether the sun stays down for the whole interval."""
        return self.lit == 0

    @cached_property
    def clear(self) -> np.ndarray:
        """Mean global horizontal irradiance under Haurwitz's clear sky, in W/m²."""
        if self.step > HOUR:
            return self.slices.clear.reshape(len(self), -1).mean(axis=1)
        zenith = pd.Series(np.degrees(np.arccos(np.minimum(self.up, 1))))
        return self.lit * clearsky.haurwitz(zenith)["ghi"].to_numpy()

    @cached_property
    def slices(self) -> "Sun":
        """Over each interval's even parts of at most an hour, in which the sun moves little."""
        count = math.ceil(self.step / HOUR)
        starts = ticks(self.starts)[:, None] + np.arange(count) * (self.step // TICK) // count
        return sun_over(self.site, from_ticks(starts.ravel(), "UTC"), self.step / count)

    @cached_property
    def dates(self) -> np.ndarray:
        """Of the intervals' middles in the zone of `starts`, as days from 1970."""
        middles = from_ticks(ticks(self.starts) + self.step // TICK // 2, self.starts.tz)
        return ticks(middles.tz_localize(None)) // (DAY_SECONDS * 10**6)

    @cached_property
    def day_starts(self) -> np.ndarray:
        """The first interval of each date. The intervals must be in order."""
        latest = np.maximum.accumulate(self.dates)
        return np.flatnonzero(np.append(True, latest[1:] > latest[:-1]))

    def sum_days(self, values: np.ndarray) -> np.ndarray:
        """From a value for each interval, along the last axis, to a sum for each date."""
        return np.add.reduceat(values, self.day_starts, axis=-1)

    def repeat_days(self, daily: np.ndarray) -> np.ndarray:
        """From a value for each date to one for each interval."""
        return daily.repeat(self._day_sizes)

    @cached_property
    def _day_sizes(self) -> np.ndarray:
        return np.diff(self.day_starts, append=len(self))


def sun_over(site: Site, starts: pd.DatetimeIndex, step: pd.Timedelta) -> Sun:
    """The sun over the intervals of length `step` that begin at `starts`, which have a zone."""
    length = step.total_seconds()
    hour_angle, declination, extra = orbit(ticks(starts) // 10**6 + length / 2, site.longitude)
    latitude = math.radians(site.latitude)
    sin_declination = np.sin(declination)
    cos_declination = np.sqrt(1 - sin_declination**2)
    at_six = math.sin(latitude) * sin_declination  # the sine of the elevation at 06:00
    swing = math.cos(latitude) * cos_declination
    sunset = ((HORIZON - at_six) / swing).clip(-1, 1)
    lit, cosine, sine = _sunlit_means(hour_angle, math.pi * length / DAY_SECONDS, sunset)
    up = np.where(lit > 0, np.maximum(at_six + swing * cosine, 0), 0)
    north = math.cos(latitude) * sin_declination - math.sin(latitude) * cos_declination * cosine
    east = -cos_declination * sine
    return Sun(site, starts, step, lit, east, north, up, hour_angle, declination, extra)


def _sunlit_means(
    hour_angle: np.ndarray, half_width: float, cos_sunset: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sunlit share of each interval, and the hour angle's mean cosine and sine over it."""
    sunset = np.arccos(cos_sunset)
    edges = np.array([hour_angle - half_width, hour_angle + half_width])
    turns = np.rint(edges / (2 * np.pi))
    first, last = (edges - 2 * np.pi * turns).clip(-sunset, sunset)
    midnights = turns[1] - turns[0]
    span = 2 * midnights * sunset + (last - first)
    span[span < 1e-9] = 0
    divisor = np.where(span > 0, span, np.inf)
    cosine = 2 * midnights * np.sqrt(1 - cos_sunset**2) + (np.sin(last) - np.sin(first))
    return span / (2 * half_width), cosine / divisor, (np.cos(first) - np.cos(last)) / divisor
