"""From a running total to each interval's energy, whatever glitches lie in between."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore.files import check_size
from pvcore.pv.reading.times import uneven
from pvcore.pv.stamps import DAY, HOUR, TICK, from_ticks, localize, ticks

_HOUR, _DAY = HOUR // TICK, DAY // TICK
LONGEST_BRIDGE = 31 * _DAY  # a longer gap's energy stays on its first row
SHAPELESS = _HOUR  # over a longer gap, a counter tells the energy but not the power
NIGHT = 4 * _HOUR  # a longer gap may hide a night
_GLITCH = 3 * _HOUR  # a reading that is back sooner was never reset
_JITTER = 0.01  # of the fastest rise
_SMALL_TOTAL = 200  # times the fastest rise: more than a day of five-minute rows
_CATCH_UP = 1.5  # times the fastest rise


def increments(readings: pd.Series, step: pd.Timedelta, is_uneven: bool) -> pd.DataFrame:
    """The `energy` from each stamp to the next, and its mean `power`. Gaps are bridged."""
    readings = readings.dropna()
    counter = _Counter(ticks(readings.index), readings.to_numpy(), step // TICK).without_spikes()
    counter = counter.without_glitches()
    if len(counter.times) < 2:
        return pd.DataFrame({"power": [], "energy": []}, readings.index[:0])
    times, rises = counter.rises(readings.index.tz)
    gaps = np.diff(times)
    shapeless = (gaps > max(SHAPELESS, 1.5 * counter.step)) & (rises != 0)
    rates = rises / gaps * _HOUR
    if is_uneven:
        starts, grid = (
            from_ticks(times[:-1], readings.index.tz),
            uneven.regular_step(readings.index),
        )
        lengths = np.minimum(gaps, LONGEST_BRIDGE)
        means, hours = uneven.regular_means(
            pd.Series(rates * gaps / lengths, starts), lengths, grid
        )
        vague = uneven.regular_means(pd.Series(1.0 * shapeless, starts), lengths, grid)[0]
        return pd.DataFrame({"power": means.where(vague < 0.5), "energy": means * hours})

    pieces = np.where(gaps <= LONGEST_BRIDGE, np.maximum(np.round(gaps / counter.step), 1), 1)
    check_size("the table, with the counter's gaps filled,", rows=int(pieces.sum()))
    at = np.repeat(np.arange(len(gaps)), pieces.astype(int))
    nth = np.arange(len(at)) - (np.cumsum(pieces) - pieces).astype(int)[at]
    starts = from_ticks(times[at] + nth * counter.step, readings.index.tz)
    if step == DAY:  # a bridge across a change of clocks must still land on midnight
        starts = starts.where(nth == 0, start_of_day(starts + 2 * HOUR))
    power = np.where(shapeless, np.nan, rates)
    return pd.DataFrame({"power": power[at], "energy": (rises / pieces)[at]}, starts)


def start_of_day(stamps: pd.DatetimeIndex, days_later: int = 0) -> pd.DatetimeIndex:
    """Midnight, or 01:00 where the clocks skip it."""
    return localize(stamps.tz_localize(None).normalize() + days_later * DAY, stamps.tz)


@dataclass(frozen=True)
class _Counter:
    times: np.ndarray  # in ticks
    values: np.ndarray
    step: int
    known_pace: tuple[float, float] | None = None

    @cached_property
    def pace(self) -> tuple[float, float]:
        """The fastest rise in one step that the counter really makes, and the most it may."""
        if self.known_pace:
            return self.known_pace
        rises, awake = np.diff(self.values), self.values[:-1] > 0
        if not (rises > 0).any():
            return 0, 0
        troubled = ndimage.binary_dilation((rises < 0) | ~awake, iterations=2)
        untroubled = (rises > 0) & ~troubled & np.append(True, rises[:-1] > 0)
        enough = untroubled.sum() >= max(3, 0.2 * (rises > 0).sum())
        sound = untroubled if enough else (rises > 0) & (awake | ~(awake & (rises > 0)).any())
        rates = np.sort((rises / self._steps)[sound])
        # True rises run on from one size to the next. Glitches lie apart, beyond a leap.
        leap = 10 if len(rates) < 50 or self.step == _DAY else 2.5
        upper = rates[3 * (len(rates) - 1) // 4 :]
        fastest = upper[np.append(upper[1:] > leap * upper[:-1], True).argmax()]
        return fastest, leap * fastest

    @property
    def jitter(self) -> float:
        return _JITTER * self.pace[0]

    def without_spikes(self) -> "_Counter":
        """Without single readings that lie above both neighbours, which agree."""
        values, near = self.values, np.diff(self.times) <= max(NIGHT, 1.5 * self.step)
        spike = (values[1:-1] > values[2:] + self.jitter) & (values[2:] >= values[:-2])
        keep = np.ones(len(values), bool)
        keep[1:-1] = ~(spike & near[1:] & near[:-1])
        # The day's first reading, if a dropout follows it, only looks like one.
        lit = np.flatnonzero(values > 0)
        this, then = lit[:-1], lit[1:]
        soon = self.times[then] - self.times[this] <= _GLITCH + 2 * self.step
        keep[this[(then > this + 1) & soon & (values[then] >= values[this])]] = True
        return self if keep.all() else _Counter(self.times[keep], values[keep], self.step)

    def without_glitches(self) -> "_Counter":
        """Without dropouts and frozen readings, and values that lie halfway into or out of them."""
        keep, done = np.ones(len(self.values), bool), 0
        for at in np.union1d(self._falls, self._leaps).tolist():
            if at <= done:
                continue
            if self.values[at] < self.values[at - 1]:
                first, done = self._round_fall(at)
            else:
                first, done = self._round_leap(at)
            keep[first:done] = False
        return _Counter(self.times[keep], self.values[keep], self.step, self.pace)

    def rises(self, zone: object) -> tuple[np.ndarray, np.ndarray]:
        """The bounds of intervals, and each one's energy: NaN where the counter jumps."""
        times, values, gaps = self.times, self.values, np.diff(self.times)
        falls = np.diff(values) < -self.jitter
        restarts = falls & (values[1:] < 0.5 * values[:-1])
        days = len(np.unique(times // _DAY))
        daily = self.step < _DAY and restarts.sum() >= max(0.5 * (days - 1), 1) and days > 2
        anew = daily & (gaps > 20 * _HOUR)
        restarts |= anew | (daily & falls & (gaps > NIGHT))
        steady = pd.Series(values).groupby(np.append(0, np.cumsum(falls | anew))).cummax()
        rises = np.where(restarts, values[1:], np.diff(steady))
        rises[(rises < 0) | (rises > self.pace[1] * self._steps)] = np.nan
        # A counter that restarts each day knows nothing of the days on which it was not read.
        at = np.flatnonzero(anew)
        midnights = ticks(start_of_day(from_ticks(times[at + 1], zone)))  # type: ignore[arg-type]
        inside = (midnights > times[at]) & (midnights < times[at + 1])
        at, midnights = at[inside], midnights[inside]
        return np.insert(times, at + 1, midnights), np.insert(rises, at, np.nan)

    @cached_property
    def _steps(self) -> np.ndarray:
        return np.maximum(np.diff(self.times) / self.step, 1)

    @cached_property
    def _falls(self) -> np.ndarray:
        """The rows at which the counter has fallen. Likewise below."""
        return np.flatnonzero(np.diff(self.values) < -self.jitter) + 1

    @cached_property
    def _climbs(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.values) > self.jitter) + 1

    @cached_property
    def _leaps(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.values) > _CATCH_UP * self.pace[0] * self._steps) + 1

    @cached_property
    def _moves(self) -> np.ndarray:
        return np.concatenate([[0], np.union1d(self._falls, self._climbs)])

    def _follows(self, start: int, end: int, rate: float) -> bool:
        """Whether the counter could have gone from one reading to the other at this rate."""
        steps = max((self.times[end] - self.times[start]) / self.step, 1)
        return -self.jitter <= self.values[end] - self.values[start] <= rate * steps

    def _was_running(self, fall: int) -> bool:
        last_move = self._moves[np.searchsorted(self._moves, fall) - 1]
        return last_move > 0 and self.times[fall - 1] - self.times[last_move] <= _HOUR

    def _recovery(self, fall: int) -> int | None:
        """The row at which the counter carries on where it was, if it does."""
        before, values, times = fall - 1, self.values, self.times
        fastest, most = self.pace
        leaps = _next(self._leaps, fall, 3)
        climbs = _next(self._climbs, fall, 3)
        # A counter that climbs and falls again has begun anew, and the glitch is a later one.
        anew = _next(self._falls, climbs[0], 1) if climbs else []
        for back in (each for each in climbs if not anew or each < anew[0]):
            if self._follows(before, back, most):
                leapt = bool(leaps) and leaps[0] <= back
                soon = times[back] - times[before] <= _GLITCH + 2 * self.step
                in_place = values[back] - values[before] <= fastest < values[before] / 3
                if leapt or in_place or (soon and self._was_running(fall)):
                    return back
        # A sum over inverters runs on at a lower level while one of them is silent.
        for back in leaps:
            if self._follows(before, back, most) and values[fall:back].min() > most:
                return back
        return None

    def _round_fall(self, fall: int) -> tuple[int, int]:
        """The rows to drop, from and to: those of a dropout, or those on the way to a reset."""
        values, back = self.values, self._recovery(fall)
        if back is None:
            bottom = fall
            while bottom + 1 < len(values) and values[bottom + 1] < values[bottom] - self.jitter:
                bottom += 1
            return fall, bottom
        # A reading beside zeros may be a mean of these and the true ones. In a large total that
        # shows as a fall or a leap, but early in a day's count it need not.
        fastest = self.pace[0]
        is_early = self._was_running(fall) and values[fall - 1] < _SMALL_TOTAL * fastest
        first = max(fall - int(is_early and values[fall] <= 0), 1)
        if values[back - 1] > 0 or back + 1 == len(values):
            return first, back
        leaps_on = values[back + 1] - values[back] > fastest * self._steps[back]
        return first, back + int(is_early or leaps_on)

    def _round_leap(self, leap: int) -> tuple[int, int]:
        """The rows to drop, from and to: those of a spike, or of a freeze before a catch-up."""
        values, times, before = self.values, self.times, leap - 1
        fastest, most = self.pace
        for back in _next(self._falls, leap, 3):
            brief = back - leap <= 3 or times[back] - times[before] <= _GLITCH
            if not brief or not self._follows(before, back, most):
                continue
            if values[back] <= 0 and self._recovery(back):
                break  # the zeros are the glitch
            if values[back] < (values[before] + values[leap:back].max()) / 2 + fastest:
                return leap, back
        top = leap
        for following in _next(self._leaps, leap, 2):
            top = following if following == top + 1 else top
        frozen = int(self._moves[np.searchsorted(self._moves, leap) - 1])
        if frozen == 0 and values[0] <= 0 and values[top] - values[before] > most:
            return 0, top  # the logger had not heard from the inverter yet
        holds = top + 1 == len(values) or values[top + 1] >= values[top] - self.jitter
        rate = max(_CATCH_UP * fastest, most / 4)  # of few rises, a freeze may hide the fastest
        if frozen < before and holds and self._follows(frozen, top, rate):
            return frozen + 1, top
        return leap, leap


def _next(rows: np.ndarray, after: int, count: int) -> list[int]:
    first = np.searchsorted(rows, after, "right")
    return rows[first : first + count].tolist()
