"""Moving values from one set of intervals onto another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pvcore.pv.site import Site
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, TICK, from_ticks, intervals, length_of, localize, ticks

MOST_ROWS = 50_000_000
LONGEST_HOLE = 366 * DAY  # a longer one is cut out of a grid, but for a margin on each side
MARGIN = 7 * DAY
COARSER = 1.5  # times as long


@dataclass(frozen=True)
class Spans:
    """Intervals in order, none overlapping the next."""

    starts: pd.DatetimeIndex
    ends: pd.DatetimeIndex

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray | slice) -> "Spans":
        return Spans(self.starts[rows], self.ends[rows])

    @cached_property
    def steps(self) -> np.ndarray:
        return length_of(self.starts, self.ends)

    @property
    def middles(self) -> np.ndarray:
        return (ticks(self.starts) + ticks(self.ends)) // 2

    @cached_property
    def hours(self) -> np.ndarray:
        return (ticks(self.ends) - ticks(self.starts)) / 3.6e9

    def coincide(self, other: "Spans") -> bool:
        pairs = (self.starts, other.starts), (self.ends, other.ends)
        return all(np.array_equal(ticks(ours), ticks(theirs)) for ours, theirs in pairs)

    def sunshine(self, site: Site) -> np.ndarray:
        """Each interval's clear-sky irradiance, kept above zero for as long as the sun is up."""
        steps, light = self.steps, np.empty(len(self))
        for step in pd.unique(steps):
            sun = sun_over(site, self.starts[steps == step], step * TICK)
            light[steps == step] = sun.clear + sun.lit
        # A day's light is the same in 23 hours as in 25.
        return light * np.where(steps == DAY // TICK, 24 / self.hours, 1)


@dataclass(frozen=True)
class Readings:
    """One quantity's means over its own intervals. What is missing has no row."""

    spans: Spans
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> "Readings":
        """The rows that a mask keeps."""
        if rows.all():
            return self
        return Readings(self.spans[rows], self.values[rows])


def grid_over(spans: Spans, step: pd.Timedelta, anchor: pd.Timestamp) -> Spans:
    """Regular intervals that cover `spans`, in phase with `anchor`; days follow its wall clock."""
    daily = step == DAY
    starts, ends = spans.starts.tz_convert(anchor.tz), spans.ends.tz_convert(anchor.tz)
    if daily:
        starts, ends, origin = (x.tz_localize(None) for x in (starts, ends, anchor))
    else:
        origin = anchor
    zero, width = origin.as_unit("us").asm8.view(np.int64), step // TICK
    low, high = ticks(starts) - zero, ticks(ends) - zero
    holes = np.flatnonzero(low[1:] - high[:-1] > LONGEST_HOLE // TICK)
    firsts = np.append(low[0], low[holes + 1] - MARGIN // TICK) // width
    stops = -(-np.append(high[holes] + MARGIN // TICK, high[-1]) // width)
    if (stops - firsts).sum() > MOST_ROWS:
        raise ValueError(
            f"from {starts[0]:%Y-%m-%d} to {ends[-1]:%Y-%m-%d} there are {(stops - firsts).sum():,}"
            f" steps, and the limit is {MOST_ROWS:,} rows: check the dates, or pass a shorter span"
        )
    grid = zero + width * np.concatenate(list(map(np.arange, firsts, stops)))
    if daily:
        days = localize(pd.DatetimeIndex(grid.view("M8[us]")), anchor.tz).dropna()
        return Spans(*intervals(days, step=DAY))
    return Spans(from_ticks(grid, anchor.tz), from_ticks(grid + width, anchor.tz))


def overlap(source: Spans, target: Spans) -> csr_array:
    """Targets × sources: the share of each target that a source covers."""
    low, high = ticks(target.starts), ticks(target.ends)
    starts, ends = ticks(source.starts), ticks(source.ends)
    firsts = np.searchsorted(ends, low, side="right")
    counts = np.maximum(np.searchsorted(starts, high) - firsts, 0)
    bounds = np.append(0, np.cumsum(counts))
    rows = np.repeat(np.arange(len(target)), counts)
    columns = np.arange(bounds[-1]) + (firsts - bounds[:-1])[rows]
    shared = np.minimum(ends[columns], high[rows]) - np.maximum(starts[columns], low[rows])
    return csr_array((shared / (high - low)[rows], columns, bounds), (len(target), len(source)))


def regrid(readings: Readings, grid: Spans, least: float, site: Site | None = None) -> np.ndarray:
    """Means over `grid`; NaN where the readings cover less than the share `least` of an interval.

    With `site`, the quantity follows the sun. Its coverage is then counted in sunshine, so that a
    logger may sleep at night, and a long reading is shared out as a clear sky's light would be.
    """
    spans = readings.spans
    if spans.coincide(grid):
        return readings.values.copy()
    shares = overlap(spans, grid)
    covered = shares.sum(axis=1)
    totals = shares @ readings.values
    means = ratio(totals, covered)
    long = spans.steps > COARSER * np.median(grid.steps)
    coarse = shares @ long > 0
    if site is None:
        if coarse.any():
            means[coarse] = np.interp(grid.middles[coarse], spans.middles, readings.values)
        return np.where(covered >= least, means, np.nan)
    uneven = coarse | ((covered > 0) & (covered < 1 - 1e-9))
    if not uneven.any():
        return means
    backwards = shares.T
    used = backwards @ uneven > 0
    whole, sunshine = np.zeros(len(grid)), np.zeros(len(spans))
    whole[uneven], sunshine[used] = grid[uneven].sunshine(site), spans[used].sunshine(site)
    # Taken from its own parts, a long reading's sunshine keeps the reading's mean exactly.
    tiled = long & np.isclose(backwards @ (grid.hours * uneven), spans.hours)
    seen = shares @ np.where(tiled, backwards @ (grid.hours * whole) / spans.hours, sunshine)
    scaled = np.where(coarse | (seen >= least * whole), totals * whole, np.nan)
    return np.where(uneven & (seen + whole > 0), ratio(scaled, seen), means)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """NaN where `below` is not positive."""
    return above / np.where(below > 0, below, np.nan)
