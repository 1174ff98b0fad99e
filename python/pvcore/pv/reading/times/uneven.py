"""Logs that keep no pace: they note a value whenever it changes, or run late."""

import numpy as np
import pandas as pd

from pvcore.pv.resampling.grids import Spans, grid_over, overlap, ratio
from pvcore.pv.stamps import HOUR, MINUTE, TICK, from_ticks, ticks

_HOUR = HOUR // TICK
_STEPS = [5 * MINUTE, 15 * MINUTE, HOUR]
_FEWEST_ROWS = 12  # to tell a lack of pace from a few gaps
_LATE_SHARE = 0.05  # of the rows; fewer that are off the beat are restarts of the logger
# Hours for which a log of changes may be silent: at any value, at the plant's limit, and at night.
_SILENT, _SILENT_AT_PEAK, _SILENT_AT_ZERO = 3, 8, 20


def is_off_beat(stamps: pd.DatetimeIndex, step: pd.Timedelta) -> bool:
    """Whether sorted stamps keep no pace, or mix hourly rows with far finer ones."""
    if step >= HOUR or len(stamps) < _FEWEST_ROWS:
        return False
    gaps, usual = np.diff(ticks(stamps)), step // TICK
    odd = gaps[gaps != usual]
    off_beat = np.abs((odd + usual // 2) % usual - usual // 2) > 0.1 * usual
    late = (off_beat & (odd <= _HOUR)).sum() > max(_LATE_SHARE * len(gaps), 2)
    return late or off_beat.sum() > len(gaps) / 2 or (step <= 5 * MINUTE and _has_hourly_rows(gaps))


def skips_rows(stamps: pd.DatetimeIndex, step: pd.Timedelta) -> bool:
    """Whether short gaps are common, as where a sensor is polled but only changes are kept."""
    if step >= HOUR or len(stamps) < _FEWEST_ROWS:
        return False
    gaps = np.diff(ticks(stamps))
    return ((gaps > 1.5 * (step // TICK)) & (gaps <= _SILENT_AT_PEAK * _HOUR)).sum() >= 2


def has_two_beats(stamps: pd.DatetimeIndex) -> bool:
    """Whether long and short gaps take turns, as where two loggers' rows are mixed."""
    gaps = np.round(np.diff(ticks(stamps)) / (MINUTE // TICK))
    taking_turns = (gaps[2:] == gaps[:-2]) & (np.abs(gaps[2:] - gaps[1:-1]) > 1)
    return len(stamps) >= _FEWEST_ROWS and taking_turns.mean() > 0.8


def never_repeats(values: np.ndarray) -> bool:
    """A log on a beat repeats at least the night's zero. One of changes does so at a restart."""
    return (values[1:] == values[:-1]).mean() < 0.005


def evened(readings: pd.Series, on_change: bool) -> tuple[pd.Series, np.ndarray]:
    """Means over regular steps, and the hours behind each. A value lasts until the next row."""
    times, values = ticks(readings.index), readings.to_numpy()
    gaps = np.diff(times)
    held = np.where(gaps <= _HOUR, gaps, np.nan)
    # Before a long silence, a value holds as long as the one before it did.
    lengths = pd.Series(np.append(held, np.nan)).ffill().fillna(MINUTE // TICK).to_numpy(np.int64)
    if on_change:
        peak = np.fmax.reduce(values, initial=0)
        at = [np.abs(values[:-1]) <= 0.005 * peak, values[:-1] >= 0.98 * peak]
        longest = np.select(at, [_SILENT_AT_ZERO, _SILENT_AT_PEAK], _SILENT) * _HOUR
        is_mean = (times[:-1] % _HOUR == 0) & _has_hourly_rows(gaps)  # of an older day's hour
        lengths = np.append(np.where((gaps <= longest) & ~is_mean, gaps, lengths[:-1]), lengths[-1])
    return regular_means(readings, lengths, regular_step(readings.index))


def regular_step(stamps: pd.DatetimeIndex) -> pd.Timedelta:
    gaps = np.diff(ticks(stamps))
    usual = _HOUR if _has_hourly_rows(gaps) or not len(gaps) else min(np.median(gaps), _HOUR)
    return next(step for step in _STEPS if step // TICK >= 0.75 * usual)


def regular_means(
    rates: pd.Series, lengths: np.ndarray, step: pd.Timedelta
) -> tuple[pd.Series, np.ndarray]:
    """Of rates that each last so many ticks: the mean of each step, and the hours behind it."""
    spans = Spans(rates.index, from_ticks(ticks(rates.index) + lengths, rates.index.tz))
    first = rates.index[0]
    wall = first.tz_localize(None)
    grid = grid_over(spans, step, first - (wall - wall.floor("h")))
    shares = overlap(spans, grid)
    covered = shares @ rates.notna().to_numpy(float)
    means = ratio(shares @ rates.fillna(0).to_numpy(), covered)
    touched = shares.sum(axis=1) > 0
    return pd.Series(means, grid.starts)[touched], (covered * grid.hours)[touched]


def _has_hourly_rows(gaps: np.ndarray) -> bool:
    hourly = gaps == _HOUR
    return bool((hourly[2:] & hourly[1:-1] & hourly[:-2]).any())
