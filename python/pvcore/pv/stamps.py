"""From time stamps to the intervals that they stand for: zones, steps and labels."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from pvcore._words import counted

LABELS = ("start", "end", "instant")
MINUTE = pd.Timedelta(minutes=1)
HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
TICK = pd.Timedelta(microseconds=1)  # the unit of `ticks`
_NEVER = 2**60  # ticks
_MANY = 5000  # stamps
LONGEST_HOLD = 15 * MINUTE
SHORTEST_RUN = 4  # equal gaps in a row that show a change of step


def ticks(index: pd.DatetimeIndex) -> np.ndarray:
    return (index if index.unit == "us" else index.as_unit("us")).asi8


def localize(index: pd.DatetimeIndex, tz: str | tzinfo) -> pd.DatetimeIndex:
    """Place wall-clock stamps in a zone.

    The order of the rows tells the two autumn hours apart. A stamp in the skipped spring hour
    becomes NaT, unless all stamps are dates: some zones skip midnight itself.
    """
    newest_first = len(index) > 1 and index[0] > index[-1]
    skipped = "shift_forward" if index[:2].is_normalized and index.is_normalized else "NaT"

    def place(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
        summer = ~stamps.duplicated(keep="last" if newest_first else "first")
        return stamps.tz_localize(tz, ambiguous=summer, nonexistent=skipped)

    if len(index) < _MANY or index.hasnans:
        return place(index)
    # Most days have one offset throughout, and need no look-up for each stamp.
    wall, day = ticks(index), DAY // TICK
    days = wall // day
    first = days.min()
    days -= first
    midnights = (first + np.arange(days.max() + 2)) * day
    placed = pd.DatetimeIndex(midnights.view("M8[us]")).tz_localize(tz, "NaT", "NaT")
    offsets = np.where(placed.isna(), np.nan, midnights - ticks(placed))
    steady = offsets[:-1] == offsets[1:]
    utc = wall - np.where(steady, offsets[:-1], 0).astype(np.int64)[days]
    changing = np.flatnonzero(~steady[days])
    utc[changing] = ticks(place(index[changing]))
    return from_ticks(utc, tz).rename(index.name)


def usual_step(index: pd.DatetimeIndex) -> pd.Timedelta:
    """The commonest time from one stamp to the next, in any order of rows."""
    times = ticks(index.dropna() if index.hasnans else index)
    gaps, repeats = _runs(np.diff(times))
    if (gaps < 0).any():
        gaps, repeats = _runs(np.diff(np.sort(times)))
    if not gaps.any():
        raise ValueError("at least two different time stamps are needed to tell the step")
    distinct, which = np.unique(_rounded(gaps[gaps > 0]), return_inverse=True)
    counts = np.bincount(which, repeats[gaps > 0]).astype(int)
    if counts.max() < 0.4 * counts.sum():
        # A logger that writes when it pleases: each value holds until the next, if that comes soon.
        usual = int(np.quantile(distinct.repeat(counts), 0.9, method="lower")) * TICK
        if usual <= LONGEST_HOLD:
            return usual
        if not (distinct % distinct[0]).any() and 2 * counts[0] > counts.max():
            return int(distinct[0]) * TICK  # steady rows, most of which were lost
    return int(distinct[counts.argmax()]) * TICK


def intervals(
    index: pd.DatetimeIndex, label: str = "start", step: pd.Timedelta | None = None
) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The start and end of each row, for sorted and unique stamps that have a zone.

    A row lasts as long as the rows around it, so the step may change along the way and a gap
    stays a gap. `step` is what holds where the stamps keep no steady pace: by default, the usual.
    """
    if label not in LABELS:
        raise ValueError(f"label must be 'start', 'end' or 'instant', not {label!r}")
    usual = (step or usual_step(index)) // TICK
    times = ticks(index)
    if index.unit != "us":
        index = index.as_unit("us")
    if not len(index):
        return index, index
    if label == "end":
        lengths = _lengths(np.diff(times)[::-1], usual, index[::-1], -DAY)[::-1]
        return from_ticks(times - lengths, index.tz).rename(index.name), index
    lengths = _lengths(np.diff(times), usual, index, DAY)
    if label == "start":
        return index, from_ticks(times + lengths, index.tz).rename(index.name)
    starts = times - np.where(lengths < 23 * HOUR // TICK, lengths // 2, 0)
    ends = starts + lengths
    # Where the step changes, centred intervals would overlap.
    starts[1:] = np.maximum(starts[1:], np.maximum.accumulate(ends)[:-1])
    return from_ticks(starts, index.tz), from_ticks(np.maximum(ends, starts + 1), index.tz)


def duration(time: pd.Timedelta) -> str:
    """In words, such as "15 minutes"."""
    unit, name = (
        (DAY, "day")
        if time >= DAY and not time % DAY
        else (HOUR, "hour")
        if time >= HOUR
        else (MINUTE, "minute")
    )
    return counted(time / unit, name)


def from_ticks(values: np.ndarray, tz: str | tzinfo) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(values, dtype=pd.DatetimeTZDtype("us", tz), copy=False)


def length_of(starts: pd.DatetimeIndex, ends: pd.DatetimeIndex) -> np.ndarray:
    """Each interval's step in ticks, free of jitter, with days of 23 and 25 hours as one day."""
    return _rounded(ticks(ends) - ticks(starts))


def _lengths(
    gaps: np.ndarray, usual: int, index: pd.DatetimeIndex, day: pd.Timedelta
) -> np.ndarray:
    """Works on runs of equal gaps, of which even a long table has few."""
    gaps, repeats = _runs(gaps)
    gaps, repeats = np.append(gaps, _NEVER), np.append(repeats, 1)  # after the last row
    steps = _local_steps(_rounded(gaps), repeats, usual)
    if (steps == DAY // TICK).any():
        gaps, steps = gaps.repeat(repeats), _true_days(steps.repeat(repeats), usual, index, day)
        repeats = np.ones_like(gaps)
    return np.where(gaps < 1.5 * steps, gaps, steps).repeat(repeats)


def _true_days(
    steps: np.ndarray, usual: int, index: pd.DatetimeIndex, day: pd.Timedelta
) -> np.ndarray:
    """The steps, with each day as long as the clocks make it."""
    daily = np.flatnonzero(steps == DAY // TICK)
    if usual < DAY // TICK:
        # Among finer rows, only dates stand for days: each noon alone is still an hour.
        is_date = ticks(index[daily].tz_localize(None)) % (DAY // TICK) == 0
        steps[daily[~is_date]] = usual
        daily = daily[is_date]
    next_day = localize(index[daily].tz_localize(None) + day, index.tz)
    lengths = np.abs(ticks(next_day) - ticks(index[daily]))
    steps[daily] = np.where(next_day.isna(), steps[daily], lengths)
    return steps


def _local_steps(gaps: np.ndarray, repeats: np.ndarray, usual: int) -> np.ndarray:
    """The step in force at each gap: that of the last steady run of gaps."""
    (gap, members), day = _runs(gaps), DAY // TICK
    counts = np.add.reduceat(repeats, np.cumsum(members) - members)
    # Chance can mimic another step for a few rows, and lost rows a longer one for hours.
    least = np.where(gap > usual, day, (gap < usual) * (3 * HOUR // TICK))
    steady = (counts >= SHORTEST_RUN) & (gap <= day) & (counts * gap >= least)
    return np.append(usual, gap[steady])[np.cumsum(steady)].repeat(members)


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and the length of each run of equal values."""
    lasts = np.flatnonzero(values[1:] != values[:-1])
    lasts = np.append(lasts, len(values) - 1) if len(values) else lasts
    return values[lasts], np.diff(lasts, prepend=-1)


def _rounded(gaps: np.ndarray) -> np.ndarray:
    minute, day = MINUTE // TICK, DAY // TICK
    whole = np.where(gaps > 0.75 * minute, (gaps + minute // 2) // minute * minute, gaps)
    return np.where(np.abs(whole - day) <= HOUR // TICK, day, whole)
