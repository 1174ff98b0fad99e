"""The rows of a forecast, and the calendar periods that they add up to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset
from scipy.sparse import csr_array

from pvcore.pv.resampling.grids import Spans
from pvcore.pv.site import Site
from pvcore.pv.stamps import HOUR, TICK, duration, from_ticks, ticks

HOUR_TICKS = HOUR // TICK
ALIASES = {"H": "h", "d": "D", "M": "MS", "Q": "QS", "Y": "YS"}  # spellings that pandas has dropped
NEGLIGIBLE_IRRADIATION = 15.0  # Wh/m² of clear sky that rows may leave out at dawn or dusk


@dataclass(frozen=True)
class Timeline:
    """The caller's rows in the caller's order, and the interval that each stands for."""

    site: Site
    index: pd.Index
    starts: pd.DatetimeIndex
    ends: pd.DatetimeIndex
    others: tuple[Site, ...] = ()  # the further sites of a fleet, whose daylight counts too

    @cached_property
    def distinct(self) -> tuple[Spans, np.ndarray, np.ndarray]:
        """The intervals in order, a row for each, and for each row its interval."""
        _, rows, inverse = np.unique(ticks(self.starts), return_index=True, return_inverse=True)
        undated = int(self.starts.hasnans)  # NaT sorts first
        rows = rows[undated:]
        return Spans(self.starts[rows], self.ends[rows]), rows, inverse - undated


@dataclass(frozen=True)
class Periods:
    """Local calendar periods, and how a timeline's distinct intervals add up to them."""

    timeline: Timeline
    hours: csr_array  # periods × intervals
    whole: np.ndarray  # whether the intervals span each one's daylight


def periods_of(timeline: Timeline, period: str, since: pd.Timestamp | None = None) -> Periods:
    """With `since`, only the time from then on counts, and the first period begins there."""
    site = timeline.site
    spans = timeline.distinct[0]
    offset = _offset(period, float(np.median(spans.hours)))
    holes = _holes(spans, offset, site.tz)
    middles = from_ticks(np.concatenate([spans.middles, holes.middles]), site.tz)
    order = np.argsort(ticks(middles), kind="stable")
    sizes = pd.Series(0, index=middles[order]).resample(offset).size()
    group = np.empty(len(order), int)
    group[order] = np.repeat(np.arange(len(sizes)), sizes)
    own, of_holes = group[: len(spans)], group[len(spans) :]

    sunshine = np.max([holes.sunshine(each) for each in (site, *timeline.others)], axis=0)
    unseen = sunshine * _hours_since(holes, since)
    missed = np.bincount(of_holes, unseen > NEGLIGIBLE_IRRADIATION, len(sizes)) > 0
    counted = _hours_since(spans, since)
    used = np.flatnonzero(counted)
    if not len(used):
        raise ValueError(f"the forecast ends before {since}")
    kept = slice(own[used[0]], own[-1] + 1)
    labels = sizes.index[kept].rename("time")
    hours = csr_array((counted[used], (own[used] - kept.start, used)), (len(labels), len(spans)))
    ordered = np.concatenate([ticks(spans.starts), ticks(holes.starts)])[order]
    last = np.concatenate([ticks(spans.ends), ticks(holes.ends)]).max()
    bounds = from_ticks(np.append(ordered, last)[np.append(0, np.cumsum(sizes))], site.tz)
    starts = bounds[:-1][kept]
    if since is not None:
        labels, starts = (x.where(x > since, since.tz_convert(site.tz)) for x in (labels, starts))
    return Periods(Timeline(site, labels, starts, bounds[1:][kept]), hours, ~missed[kept])


def _hours_since(spans: Spans, since: pd.Timestamp | None) -> np.ndarray:
    if since is None:
        return spans.hours
    return np.clip(((spans.ends - since) / HOUR).to_numpy(), 0, spans.hours)


def _offset(period: str, step_hours: float) -> pd.DateOffset:
    try:
        offset = to_offset(ALIASES.get(period, period))
    except (TypeError, ValueError):
        raise ValueError(f"period must be such as 'h', 'D', 'W' or 'MS', not {period!r}") from None
    first = pd.Timestamp(0) + offset
    if (first + offset - first).total_seconds() < 3600 * step_hours - 1:
        raise ValueError(
            f"period {period!r} is shorter than the rows, of {duration(step_hours * HOUR)}"
        )
    return offset


def _holes(spans: Spans, offset: pd.DateOffset, tz: str) -> Spans:
    """The time between the intervals, and at least a day beyond each end, cut at every hour."""
    starts, ends = ticks(spans.starts), ticks(spans.ends)
    day = 24 * HOUR_TICKS
    # Going back by a whole period leaves "7D" counting from the first row.
    first = spans.starts[0].tz_convert(tz).tz_localize(None)
    lead = max((first - (first - offset)) // TICK, day)
    marks = np.arange(starts[0] - lead, ends[-1] + day + 1, HOUR_TICKS)
    cuts = np.unique(np.concatenate([starts, ends, marks]))
    before = np.searchsorted(starts, cuts[:-1], side="right") - 1
    # Stamps that jitter leave slivers between the intervals.
    empty = ((before < 0) | (cuts[:-1] >= ends[before])) & (np.diff(cuts) > HOUR_TICKS // 120)
    return Spans(from_ticks(cuts[:-1][empty], tz), from_ticks(cuts[1:][empty], tz))
