"""Plants' forecasts, brought onto the rows that the whole fleet shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore.pv.fleets.coupling import Errors
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.model.model import PlantModel
from pvcore.pv.resampling.grids import COARSER, Readings, Spans, grid_over, overlap, regrid
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.site import Site
from pvcore.pv.stamps import TICK

WHOLE = 0.99  # of an interval's sunshine; stamps may jitter


@dataclass(frozen=True)
class Member:
    """All that a fleet needs of one plant. Unlike the model, it is small enough to send back."""

    forecast: Forecast
    label: str
    errors: Errors

    @classmethod
    def of(
        cls, model: PlantModel, weather: pd.DataFrame, measured: pd.Series | None = None
    ) -> "Member":
        forecast, timing = model.predict(weather, measured), model.timing_
        errors = Errors(model.errors_, model.error_widths_, timing.step)
        return cls(forecast, timing.label, errors)

    def flicker(self, intervals: Spans) -> np.ndarray:
        """The deviation that the fleet's intervals have for being finer than the model's step."""
        if self.forecast.flicker is None:
            return np.zeros(len(intervals))
        spans, rows, _ = self.forecast.timeline.distinct
        shares = overlap(spans, intervals)
        variance = shares.power(2) @ self.forecast.flicker[rows] ** 2
        return np.sqrt(variance) * (COARSER * intervals.steps < self.errors.step // TICK)


def covers(forecast: Forecast, intervals: Spans) -> np.ndarray:
    """Whether the forecast has weather for the daylight of each of the fleet's intervals."""
    site, spans = forecast.timeline.site, forecast.timeline.distinct[0][forecast.has_weather]
    known = overlap(spans, intervals).sum(axis=1) > 1 - 1e-9
    if not known.all():
        known[~known] = intervals[~known].sunshine(site) == 0
        if len(spans):
            known |= ~np.isnan(regrid(Readings(spans, np.ones(len(spans))), intervals, WHOLE, site))
    return known


def shared_timeline(members: Sequence[Member]) -> tuple[Timeline, str]:
    """The plants' own rows if all have the same; otherwise the coarsest step, over all their spans.

    Also gives the rows' label: the plants' own if they agree, and otherwise "start".
    """
    lines = [member.forecast.timeline for member in members]
    # Sites within a tenth of a degree have the same daylight.
    places = {(round(x.site.latitude, 1), round(x.site.longitude, 1)): x.site for x in lines}
    first, sites = lines[0], tuple(places.values())
    labels = {member.label for member in members}
    label = labels.pop() if len(labels) == 1 else "start"
    if all(_same(first, line) for line in lines[1:]):
        return Timeline(first.site, first.index, first.starts, first.ends, sites), label

    spans = [line.distinct[0] for line in lines]
    steps = [int(np.quantile(each.steps, 0.5, method="lower")) for each in spans]
    coarsest, site = spans[np.argmax(steps)], lines[np.argmax(steps)].site
    whole = Spans(
        pd.DatetimeIndex([min(each.starts[0] for each in spans)]),
        pd.DatetimeIndex([max(each.ends[-1] for each in spans)]),
    )
    grid = grid_over(whole, max(steps) * TICK, coarsest.starts[len(coarsest) // 2])
    grid = grid[np.flatnonzero(sum(overlap(x, grid).sum(axis=1) for x in spans) > 1 - WHOLE)]
    return timeline_of(site, grid, label, sites), label


def timeline_of(site: Site, grid: Spans, label: str, others: tuple[Site, ...] = ()) -> Timeline:
    """A row for each interval, in the site's zone."""
    starts, ends = grid.starts.tz_convert(site.tz), grid.ends.tz_convert(site.tz)
    index = {"start": starts, "end": ends, "instant": starts + (ends - starts) / 2}[label]
    return Timeline(site, index.rename("time"), starts, ends, others)


def _same(one: Timeline, other: Timeline) -> bool:
    ours, theirs = Spans(one.starts, one.ends), Spans(other.starts, other.ends)
    return one.index.equals(other.index) and ours.coincide(theirs)
