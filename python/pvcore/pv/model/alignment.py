"""Weather at predict time, brought onto a model's step, and results brought back."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pvcore.pv.quality import faults, intake, values
from pvcore.pv.quality.clocks.verdicts import new_weather_clock
from pvcore.pv.quality.coverage import coverage
from pvcore.pv.quality.findings import Finding
from pvcore.pv.quality.forecast_runs import issue_times, one_run
from pvcore.pv.quality.history import Timing
from pvcore.pv.quality.units import Ranges, require_weather_units
from pvcore.pv.resampling.grids import COARSER, Spans, grid_over, overlap, ratio, regrid
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import Weather, light_columns
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, from_ticks, intervals, length_of, ticks, usual_step


@dataclass(frozen=True)
class AlignedWeather:
    """The caller's weather on a model's step, and the way back to the caller's rows."""

    weather: Weather
    sun: Sun  # start-labelled in the site's zone, as a History's is
    index: pd.Index  # the caller's own
    starts: pd.DatetimeIndex  # of the interval that each of the caller's rows stands for
    ends: pd.DatetimeIndex
    weights: csr_array  # the distinct intervals × the rows of `weather`
    intervals: np.ndarray  # that of each of the caller's rows
    known: np.ndarray  # whether each of the caller's rows has weather
    same_step: bool
    findings: list[Finding]  # what was moved or left out
    issued: pd.DatetimeIndex | None  # of each of the caller's rows

    def restore(self, values: np.ndarray) -> np.ndarray:
        """From rows of `weather` to the caller's rows: NaN where these have no weather."""
        restored = (self.weights @ values)[self.intervals]
        restored[~self.known] = np.nan
        return restored


def align_weather(
    site: Site, weather: pd.DataFrame, timing: Timing, columns: list[str], ranges: Ranges
) -> AlignedWeather:
    """`columns` of `weather`, which may be in any step, zone and order, and have gaps.

    The caller's rows keep their times. Weather that is off the sun is moved from row to row.
    """
    weather = one_run(site, weather)
    given, found = intake.weather_table(weather, columns), list[Finding]()
    table = given.set_axis(intake.zoned(site, given.index, "weather"))
    intake.require_nearby(site, weather, table.index)
    found += intake.conflicts(site, table)
    ordered = intake.in_order(values.without_codes(site, table, found))
    step = _step(site, ordered.index, timing.step)
    spans = Spans(*intervals(ordered.index, timing.label, step))
    readings = {
        name: values.possible_weather(site, name, column, found)
        for name, column in intake.readings_of(ordered, timing.label, spans).items()
    }
    clock = new_weather_clock(site, readings, timing.weather_shifts, timing.weather_offset, found)
    readings = {name: clock.undo(column) for name, column in readings.items()}

    light, grid = light_columns(readings), _grid(site, spans, step, timing.step, clock.hours)
    sun = sun_over(site, grid.starts.tz_convert(site.tz), timing.step)
    least = coverage(DAY) if timing.step == DAY else 1e-9
    aligned = {
        name: regrid(column, grid, least, site if name in intake.LIGHT else None)
        for name, column in readings.items()
    }
    if light:
        faults.require_daytime("Weather", aligned[light[0]], faults.GLOW, sun)
    require_weather_units(aligned, sun, step == DAY, ranges, found)

    weights = overlap(grid, spans)
    own = [regrid(readings[name], spans, 0.5) for name in light or readings]
    lacking = np.isnan(own).reshape(len(own), len(spans)).sum(axis=0)
    known = lacking < (1 if light else max(len(own), 1))
    finer = COARSER * spans.steps < timing.step // TICK
    if finer.any():
        targets, sources = weights.tocoo().coords
        part = _light(site, spans, own[: len(light)])[targets]
        whole = _light(site, grid, [aligned[name] for name in light])[sources]
        weights.data *= np.where(finer[targets], np.nan_to_num(ratio(part, whole)), 1)

    rows = ordered.index.get_indexer(table.index)
    starts, ends = (np.append(ticks(x), pd.NaT.value)[rows] for x in (spans.starts, spans.ends))
    return AlignedWeather(
        aligned,
        sun,
        given.index,
        from_ticks(starts, site.tz),
        from_ticks(ends, site.tz),
        weights,
        rows,
        known[rows] & (rows >= 0),
        bool((spans.steps == timing.step // TICK).all()),
        found,
        issue_times(site, weather),
    )


def _grid(
    site: Site, spans: Spans, step: pd.Timedelta, models: pd.Timedelta, shifts: np.ndarray
) -> Spans:
    """On the model's step: in phase with the weather's rows, or else with the site's days.

    It also holds the weather that `shifts`, in hours, move off those rows: the rest of their day.
    """
    anchor = spans.starts[len(spans) // 2]
    if step < models or (step == DAY and models < DAY):
        anchor = anchor.tz_convert(site.tz).replace(hour=12, minute=0, second=0, microsecond=0)
        anchor = anchor.normalize() if models == DAY else anchor
    if shifts.any():
        early, late = max(shifts.max(), 0) * HOUR, min(shifts.min(), 0) * HOUR
        spans = Spans(spans.starts - early, spans.ends - late)
    return grid_over(spans, models, anchor)


def _step(site: Site, index: pd.DatetimeIndex, models: pd.Timedelta) -> pd.Timedelta:
    """The weather's step. Rows picked here and there show none, and get the model's."""
    if len(index) < 2:
        return models
    step = usual_step(index)
    if step <= models:
        return step
    steady = (length_of(index[:-1], index[1:]) == step // TICK).mean() > 0.5
    dates = index.is_normalized or index.tz_convert(site.tz).is_normalized
    return step if steady and (dates if step == DAY else step < DAY and len(index) > 2) else models


def _light(site: Site, spans: Spans, columns: list[np.ndarray]) -> np.ndarray:
    """What a step's output is shared out by. The sun's part serves where the weather says none."""
    sunshine = spans.sunshine(site)
    return np.where(sunshine > 0, sum(columns) + 1e-6 * sunshine, 0)
