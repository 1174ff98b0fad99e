"""By how much a table's stamps are off, and how that follows from the timing of its days."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from pvcore.pv.resampling.grids import Readings, Spans
from pvcore.pv.stamps import DAY, HOUR, TICK, duration, ticks

GROSS_SHIFT = 2.0  # hours from the sun; nothing but a clock does this
SWITCH_COST = 2.5  # the misfit, in hours over days, that a change of the clock must explain


@dataclass(frozen=True)
class Days:
    """The days whose light or output can be timed."""

    middles: np.ndarray  # ticks
    late: np.ndarray  # hours from solar noon to each one's middle, within ±12

    def __len__(self) -> int:
        return len(self.late)


NO_DAYS = Days(np.array([], np.int64), np.array([]))


@dataclass(frozen=True)
class ClockOffsets:
    """How late stamps run: `hours[i]` until `changes[i]`, and the last of them from then on."""

    hours: np.ndarray
    changes: np.ndarray  # ticks, on the table's own clock
    rest: float | None = None  # hours behind the sun that remain; None if no day could be timed

    @classmethod
    def steady(cls, hours: float = 0.0, rest: float | None = None) -> "ClockOffsets":
        return cls(np.array([float(hours)]), np.array([], np.int64), rest)

    @classmethod
    def of_days(cls, days: Days) -> "ClockOffsets":
        """The whole hours by which the clock changes. What all days share is left in `rest`."""
        if not len(days):
            return cls.steady()
        part = np.angle(np.exp(2j * np.pi * days.late).sum()) / (2 * np.pi)
        whole = wrapped(np.rint(days.late - part))
        states = np.unique(ndimage.median_filter(whole, min(len(whole) - 1 | 1, 5), mode="mirror"))
        hours = states[_best_path(wrapped(days.late[:, None] - part - states))]
        usual = np.median(hours)
        base = usual if (hours == usual).mean() > 0.85 else hours[np.abs(hours + part).argmin()]
        rest = float(base + np.median(wrapped(days.late - hours)))
        last = np.flatnonzero(np.diff(hours))
        # It changes at night, half way between the two days that show it.
        nights = np.rint(np.diff(days.middles)[last] / (DAY // TICK)).astype(np.int64)
        changes = days.middles[last] + ((nights - 1) // 2 * 2 + 1) * (DAY // TICK // 2)
        return cls(wrapped(hours[np.append(last, -1)] - base), changes, rest)

    def shifted(self, hours: float) -> "ClockOffsets":
        """With so many hours of the rest put down to the clock."""
        return replace(self, hours=self.hours + hours, rest=(self.rest or 0.0) - hours)

    def period(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.changes, times, side="right")

    def undo(self, readings: Readings) -> Readings:
        """The readings at their true times."""
        if not self.hours.any():
            return readings
        hours = self.hours[self.period(ticks(readings.spans.starts))]
        shifts = np.rint(hours * (HOUR // TICK)).astype("m8[us]")
        spans = Spans(readings.spans.starts - shifts, readings.spans.ends - shifts)
        reached = np.maximum.accumulate(ticks(spans.ends))
        apart = np.append(True, ticks(spans.starts)[1:] >= reached[:-1])[: len(spans)]
        return Readings(spans, readings.values)[apart]


def nearest_zone(late: float, readings: Readings) -> float:
    """In whole hours; or in halves, as India's zone is, where the rows are short enough to tell."""
    fine = abs(late) > GROSS_SHIFT and np.median(readings.spans.hours) < 0.6
    # Values that are repeated from one full hour to the next tell no more than hourly rows do.
    changes = ticks(readings.spans.starts)[1:][np.diff(readings.values) != 0]
    fine = fine and np.count_nonzero(changes % (HOUR // TICK)) > 0.25 * len(changes)
    return round(2 * late) / 2 if fine and abs(late - round(late)) > 0.38 else float(round(late))


def wrapped(hours: np.ndarray) -> np.ndarray:
    return (hours + 12) % 24 - 12


def lateness(hours: float) -> str:
    return f"{duration(abs(hours) * HOUR)} {'behind' if hours > 0 else 'ahead of'}"


def _best_path(misses: np.ndarray) -> np.ndarray:
    """The state of each day, from days × states of hours off (Viterbi's algorithm)."""
    # The cap keeps a stormy day from counting for much.
    costs = np.minimum(np.abs(misses), 1) + 1e-3 * np.abs(misses)
    path = np.full(len(costs), costs.sum(axis=0).argmin())
    gains = np.cumsum(costs[:, path[:1]] - costs, axis=0)
    if (gains - np.minimum.accumulate(gains).clip(max=0)).max() <= SWITCH_COST:
        return path  # no run of days gains enough from another state to pay for the switch
    for day in range(1, len(costs)):
        costs[day] += np.minimum(costs[day - 1], costs[day - 1].min() + SWITCH_COST)
    path[-1] = costs[-1].argmin()
    for day in range(len(costs) - 2, -1, -1):
        stays = costs[day, path[day + 1]] <= costs[day].min() + SWITCH_COST
        path[day] = path[day + 1] if stays else costs[day].argmin()
    return path
