"""What a column's numbers show: a running total or amounts, and the rhythm of the sun."""

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore.pv.reading.production.counters import NIGHT
from pvcore.pv.stamps import DAY, HOUR, TICK, ticks

_HOUR = HOUR // TICK
_LONGEST_MORNING = 12 * _HOUR  # no sun climbs for longer, short of the polar day
_FEW_DAYS = 12  # so many may each be sunnier than the last
_LIT_NIGHT = 0.1  # of the brightest hour's usual level


def is_counter(readings: pd.Series, step: pd.Timedelta, named: bool | None) -> bool | None:
    """Whether the readings are a running total, or None if they could be either.

    Amounts fall about as often, and as gently, as they rise. A counter falls only in a reset or
    a glitch. `named` is what the heading suggests, which settles only what the numbers leave open.
    """
    readings = readings.dropna()
    times, values, daily = ticks(readings.index), readings.to_numpy(), step == DAY
    steps = np.diff(values)
    awake = (values[:-1] > 0) & (values[1:] > 0)
    if not (awake & (steps > 0)).any():
        # A plant that is down for days shows the same large total throughout.
        is_flat = len(values) > 2 and values.min() > 1000 and np.ptp(values) == 0
        return bool(named) and is_flat and times[-1] - times[0] >= DAY // TICK
    usual = np.quantile(steps[awake & (steps > 0)], 0.75, method="lower")
    rises = steps[awake & (steps > 0.02 * usual)]
    falls = awake & (steps < -0.02 * usual) & (daily | (np.diff(times) <= max(NIGHT, step // TICK)))
    gentle = falls & (steps >= -3 * usual) & np.append(values[2:] > 0, True)
    lit = values[values > 0]
    # A few fine days in a row may each give a little more than the last.
    lead = (200 if daily else 10) * np.median(rises) + 5 * usual
    is_high = bool(np.median(lit) > lead and lit[0] > 5 * np.median(rises))

    if gentle.sum() >= 0.3 * len(rises) or falls.sum() > 0.6 * len(rises) + is_high:
        return False
    if gentle.sum() > 0.05 * len(rises) + (len(rises) >= 12) or falls.sum() > 0.45 * len(rises) + 1:
        if is_high and np.quantile(lit, 0.05) > lead:
            return True
        return False if ndimage.binary_erosion(gentle).any() or len(rises) < 12 else None
    if daily:
        return _of_rising_days(rises, values, named, is_high)
    if is_high:
        return True
    if named:
        return len(rises) > falls.sum()
    if len(rises) < 6:
        return False
    span = np.ptp(times[values > 0])
    return True if span >= _LONGEST_MORNING and step <= 2 * HOUR else None


def _of_rising_days(
    rises: np.ndarray, values: np.ndarray, named: bool | None, is_high: bool
) -> bool | None:
    if len(rises) >= _FEW_DAYS:
        return None if named is False and not is_high else True
    # Clear days in spring gain a few parts in a thousand, as a counter does in its first years.
    if is_high and np.median(values) > 1000 * np.median(rises):
        return True
    if named:  # "total" may as well mean the day's, or that of all inverters
        return None if rises.max() > 0.1 * values.max() else True
    if named is False:
        return False
    return None if is_high or (len(rises) >= 5 and (np.diff(values) >= 0).all()) else False


def change_of_unit(readings: pd.Series) -> pd.Timestamp | None:
    """When a counter goes on a thousand times as high and as fast, or as low and as slowly."""
    lit = readings[readings > 0]
    values = lit.to_numpy()
    decades, rises = np.diff(np.log10(values)), np.diff(values)
    for at in np.flatnonzero(np.abs(np.abs(decades) - 3) < 0.05)[:10]:
        before, after = (part[part > 0] for part in (rises[:at], rises[at + 1 :]))
        if min(len(before), len(after)) < 3:
            continue
        if abs(np.log10(np.median(after[:100]) / np.median(before[-100:])) - decades[at]) < 1:
            return lit.index[at + 1]
    return None


def runs_at_night(power: pd.Series, days: float) -> bool:
    """Whether so many days of rows have every time of day, and none at which the sun is down."""
    if len(power) < 8 or power.index[-1] - power.index[0] < (days - 0.2) * DAY:
        return False
    sample = power.iloc[:: len(power) // 20_000 * 2 + 1].dropna()
    by_hours = sample.groupby(ticks(sample.index) // (3 * _HOUR) % 8).median()
    return len(by_hours) == 8 and by_hours.min() > _LIT_NIGHT * by_hours.max() > 0


def disagreement(one: pd.Series, other: pd.Series) -> float:
    """How far two powers' totals differ in the hours that both have, as a share of the larger."""
    ours, shares = _by_hour(one), []
    for rows in (0, 1, -1):  # their stamps may mark different ends of an interval
        theirs = _by_hour(other.shift(rows))
        first, second = pd.concat([ours, theirs], axis=1).dropna().clip(lower=0).sum()
        if max(first, second) > 0:
            shares.append(abs(first - second) / max(first, second))
    return min(shares, default=0)


def _by_hour(power: pd.Series) -> pd.Series:
    """Means of a sorted series."""
    known = power.notna().to_numpy()
    hours, values = ticks(power.index)[known] // _HOUR, power.to_numpy()[known]
    firsts = np.flatnonzero(np.diff(hours, prepend=hours[:1] - 1))
    sums = np.add.reduceat(values, firsts) if len(firsts) else values
    return pd.Series(sums / np.diff(firsts, append=len(values)), hours[firsts])
