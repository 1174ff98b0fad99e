"""A forecast's rows cut into shorter ones that follow the sun and keep each row's energy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.resampling.grids import MOST_ROWS, Spans, ratio
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.stamps import DAY, MINUTE, TICK, duration, from_ticks, ticks

FLICKER = 0.045  # gives hours of a daily model about 90 % coverage, on seven plants
SMOOTHING_PASSES = 4


def flicker_of(
    parts: np.ndarray, median: np.ndarray, size: float, rate: float = FLICKER
) -> np.ndarray:
    """The kW by which each of so many `parts` of a step strays from its share of that step."""
    return rate * np.log(np.fmax(parts, 1)) * np.sqrt(np.fmax(median, 0) * size)


def step_of(text: str | pd.Timedelta) -> pd.Timedelta:
    """A step that people have typed."""
    try:
        step = pd.Timedelta(text)
    except (TypeError, ValueError):
        step = pd.NaT
    if not MINUTE <= step <= DAY or DAY % step:
        raise ValueError(f"step must divide the day, as '15min' or '1h' does, not {text!r}")
    return step


@dataclass(frozen=True)
class Division:
    """The parts of each of a timeline's distinct intervals."""

    timeline: Timeline
    parents: np.ndarray  # the interval that each part belongs to
    shape: np.ndarray  # each part's power over its interval's

    @classmethod
    def of(cls, timeline: Timeline, power: np.ndarray, step: pd.Timedelta) -> "Division":
        """`power` has each interval's expected kW."""
        spans, width = timeline.distinct[0], step // TICK
        if (uneven := spans.steps % width > 0).any():
            rows = duration(int(spans.steps[uneven][0]) * TICK)
            raise ValueError(f"rows of {rows} cannot be cut into steps of {duration(step)}")
        counts = np.rint((ticks(spans.ends) - ticks(spans.starts)) / width).astype(int)
        if counts.sum() > MOST_ROWS:
            raise ValueError(f"that step gives {counts.sum():,} rows; the limit is {MOST_ROWS:,}")
        parents = np.repeat(np.arange(len(spans)), counts)
        places = np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
        starts = ticks(spans.starts)[parents] + places * width
        parts = Spans(*(from_ticks(x, timeline.site.tz) for x in (starts, starts + width)))
        sunshine = np.mean([parts.sunshine(x) for x in (timeline.site, *timeline.others)], axis=0)
        index = parts.starts.rename("time")
        fine = Timeline(timeline.site, index, parts.starts, parts.ends, timeline.others)
        return cls(fine, parents, _shape(parts, parents, sunshine, np.nan_to_num(power)))

    def share_out(self, values: np.ndarray, top: np.ndarray) -> np.ndarray:
        """From intervals × values to parts × values, flattened where a part would pass `top`."""
        firsts = np.flatnonzero(np.diff(self.parents, prepend=-1))
        peak = np.maximum.reduceat(self.shape, firsts)[:, None]
        room = np.fmin(ratio(np.maximum(top[:, None] - values, 0), values * (peak - 1)), 1)
        return values[self.parents] * (1 + room[self.parents] * (self.shape[:, None] - 1))


def _shape(
    parts: Spans, parents: np.ndarray, sunshine: np.ndarray, power: np.ndarray
) -> np.ndarray:
    """The clear sky times a clear-sky index that runs smoothly from one interval to the next."""

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(parents, values) / np.bincount(parents)

    times = (parts.middles - parts.middles[0]).astype(float)
    lit = (means(sunshine) > 0) & (power > 0)
    if not lit.any():
        return np.ones(len(parts))
    centres, curve = ratio(means(times * sunshine), means(sunshine))[lit], sunshine
    for _ in range(SMOOTHING_PASSES):
        curve = curve * np.interp(times, centres, power[lit] / means(curve)[lit])
    return np.nan_to_num(ratio(curve, means(curve)[parents]), nan=1.0)
