"""When a series wakes and sleeps each day, against the sun's own rising and setting.

The edges of the day tell the time where its peak cannot: a roof that faces west peaks late, but
the sky's diffuse light still wakes it at sunrise.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.quality.findings import runs
from pvcore.pv.quality.values import peak_of
from pvcore.pv.resampling.grids import Readings, grid_over, regrid
from pvcore.pv.site import Site
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, from_ticks

AWAKE = (0.01, 0.03)  # of the peak, and of the day's own
MOST_ASLEEP = 2.5  # hours of daylight; a day that misses more has an outage, snow or a gap


@dataclass(frozen=True)
class Days:
    """The days with a clear beginning and end."""

    middles: np.ndarray  # ticks
    late: np.ndarray  # hours after solar noon, within ±12
    asleep: np.ndarray  # hours of daylight missed at each end
    fine: bool  # whether the rows are short enough to show half an hour


NO_DAYS = Days(np.array([], np.int64), np.array([]), np.array([]), False)


def days_of(site: Site, readings: Readings, floor: float) -> Days:
    """Only days that rise above `floor` count."""
    readings = readings[readings.spans.steps <= HOUR // TICK]
    if len(readings) < 8:
        return NO_DAYS
    grid = grid_over(readings.spans, HOUR, readings.spans.starts[len(readings) // 2])
    values = np.nan_to_num(regrid(readings, grid, 0.01))
    values = np.pad(values - ndimage.minimum_filter1d(values, 25), 1)  # some sensors glow at night
    awake = np.maximum(AWAKE[0] * peak_of(values), AWAKE[1] * ndimage.maximum_filter1d(values, 25))
    firsts, stops = runs(values > awake)
    high = np.append(0, np.cumsum(values > floor))
    whole = (stops - firsts >= 3) & (firsts > 1) & (stops < len(values) - 1)
    whole &= high[stops] > high[firsts]
    if not whole.any():
        return NO_DAYS
    firsts, lasts = firsts[whole], stops[whole] - 1
    before, after = _reach(values, firsts, 1), _reach(values, lasts, -1)
    length = lasts - firsts - 1 + before + after
    middles = grid.middles[firsts - 1] + ((0.5 - before + length / 2) * 3.6e9).astype(np.int64)
    sun = sun_over(site, from_ticks(middles, "UTC") - DAY / 2, DAY)
    asleep = 24 * sun.lit - length
    clear = (np.abs(asleep) < MOST_ASLEEP) & (sun.lit < 0.9)
    fine = bool(np.median(readings.spans.hours) < 0.6)
    return Days(middles[clear], sun.hour_angle[clear] * 12 / np.pi, asleep[clear] / 2, fine)


def _reach(values: np.ndarray, edge: np.ndarray, inwards: int) -> np.ndarray:
    """How much of the hour at the edge of a day is lit, if light grows steadily from its start."""
    # Lit for the share f, that hour has the mean f²/2 and the next f + 1/2.
    share = (values[edge] + values[edge - inwards]) / values[edge + inwards]
    return np.minimum(share + np.sqrt(share**2 + share), 1.5)
