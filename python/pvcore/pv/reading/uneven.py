"""Logs that note a value whenever it changes, and keep only hourly means of their older days."""

import numpy as np
import pandas as pd

from pvcore.pv.resampling.grids import Spans, grid_over, overlap, ratio
from pvcore.pv.stamps import HOUR, MINUTE, TICK, from_ticks, ticks

_HOUR = HOUR // TICK
_STEPS = [5 * MINUTE, 15 * MINUTE, HOUR]
_FEWEST_ROWS = 12  # to tell a lack of pace from a few gaps


def is_uneven(stamps: pd.DatetimeIndex, step: pd.Timedelta) -> bool:
    """Whether sorted stamps keep no pace, or mix hourly rows with far finer ones."""
    if step >= HOUR or len(stamps) < _FEWEST_ROWS:
        return False
    gaps, usual = np.diff(ticks(stamps)), step // TICK
    odd = gaps[gaps != usual]
    off_beat = np.abs((odd + usual // 2) % usual - usual // 2) > 0.1 * usual
    return off_beat.sum() > len(gaps) / 2 or (step <= 5 * MINUTE and _has_hourly_rows(gaps))


def evened(readings: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Means over regular steps, and the hours behind each. A value holds for up to an hour."""
    times = ticks(readings.index)
    gaps = np.diff(times)
    held = np.where(gaps <= _HOUR, gaps, np.nan)
    # Before a long silence, a value holds as long as the one before it did.
    lengths = pd.Series(np.append(held, np.nan)).ffill().fillna(MINUTE // TICK).to_numpy(np.int64)
    spans = Spans(readings.index, from_ticks(times + lengths, readings.index.tz))
    usual = _HOUR if _has_hourly_rows(gaps) else np.median(lengths)
    step = next(step for step in _STEPS if step // TICK >= 0.75 * usual)
    grid = grid_over(spans, step, readings.index[0].normalize())
    shares = overlap(spans, grid)
    covered = shares @ readings.notna().to_numpy(float)
    means = ratio(shares @ readings.fillna(0).to_numpy(), covered)
    touched = shares.sum(axis=1) > 0
    means = pd.Series(np.where(covered > 0, means, np.nan), grid.starts)
    return means[touched], (covered * grid.hours)[touched]


def _has_hourly_rows(gaps: np.ndarray) -> bool:
    hourly = gaps == _HOUR
    return bool((hourly[2:] & hourly[1:-1] & hourly[:-2]).any())
