"""Weather at predict time, brought onto a model's step, and results brought back."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pvcore.pv.quality import clocks, intake, values
from pvcore.pv.quality.daylight import AWAKE
from pvcore.pv.quality.history import Timing, coverage, weather_on
from pvcore.pv.resampling.grids import COARSER, Readings, Spans, grid_over, overlap, ratio, regrid
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import Weather, light_columns
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, from_ticks, intervals, length_of, ticks, usual_step


@dataclass(frozen=True)
class Placement:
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

    def restore(self, values: np.ndarray) -> np.ndarray:
        """From rows of `weather` to the caller's rows: NaN where these have no weather."""
        restored = (self.weights @ values)[self.intervals]
        restored[~self.known] = np.nan
        return restored


def place_weather(
    site: Site, weather: pd.DataFrame, timing: Timing, columns: list[str]
) -> Placement:
    """`columns` of `weather`, which may be in any step, zone and order, and have gaps."""
    given = intake.weather_table(weather, columns)
    table = given.set_axis(intake.zoned(site, given.index, "weather"))
    placed, light = _place(site, table, given.index, timing)
    if light is None or not (timing.weather_shifts or _may_be_shifted(placed)):
        return placed
    clock = _clock(site, light, timing)
    if not clock.hours.any():
        return placed
    on_time = table.set_axis(table.index - clock.shifts(table.index))
    return _place(site, on_time, given.index, timing)[0]


def _place(
    site: Site, table: pd.DataFrame, own_index: pd.Index, timing: Timing
) -> tuple[Placement, Readings | None]:
    """With the stamps as they are. Also gives the readings of light, if there are any."""
    ordered = intake.in_order(values.without_codes(site, table, []))
    step = _step(site, ordered.index, timing.step)
    spans = Spans(*intervals(ordered.index, timing.label, step))
    readings = {
        name: values.possible_weather(site, name, column, [])
        for name, column in intake.readings_of(ordered, timing.label, spans).items()
    }
    light, grid = light_columns(readings), _grid(site, spans, step, timing.step)
    least = coverage(DAY) if timing.step == DAY else 1e-9
    placed = weather_on(site, readings, grid, least)

    weights = overlap(grid, spans)
    own = [regrid(readings[name], spans, 0.5) for name in light or readings]
    lacking = np.isnan(own).reshape(len(own), len(spans)).sum(axis=0)
    known = lacking < (1 if light else max(len(own), 1))
    finer = COARSER * spans.steps < timing.step // TICK
    if finer.any():
        targets, sources = weights.tocoo().coords
        part = _light(site, spans, own[: len(light)])[targets]
        whole = _light(site, grid, [placed[name] for name in light])[sources]
        weights.data *= np.where(finer[targets], np.nan_to_num(ratio(part, whole)), 1)

    rows = ordered.index.get_indexer(table.index)
    starts, ends = (np.append(ticks(x), pd.NaT.value)[rows] for x in (spans.starts, spans.ends))
    placement = Placement(
        placed,
        sun_over(site, grid.starts.tz_convert(site.tz), timing.step),
        own_index,
        from_ticks(starts, site.tz),
        from_ticks(ends, site.tz),
        weights,
        rows,
        known[rows] & (rows >= 0),
        bool((spans.steps == timing.step // TICK).all()),
    )
    return placement, readings[light[0]] if light else None


def _may_be_shifted(placed: Placement) -> bool:
    """A gross shift puts light into the night, where the rows are short enough to show it."""
    light = np.nan_to_num(placed.weather[light_columns(placed.weather)[0]])
    at_night = light[placed.sun.night].max(initial=0)
    return placed.sun.step > HOUR or at_night > AWAKE[0] * min(light.max(), 1000)


def _grid(site: Site, spans: Spans, step: pd.Timedelta, models: pd.Timedelta) -> Spans:
    """On the model's step: in phase with the weather's rows, or else with the site's days."""
    anchor = spans.starts[len(spans) // 2]
    if step < models or (step == DAY and models < DAY):
        anchor = anchor.tz_convert(site.tz).replace(hour=12, minute=0, second=0, microsecond=0)
        anchor = anchor.normalize() if models == DAY else anchor
    return grid_over(spans, models, anchor)


def _clock(site: Site, light: Readings, timing: Timing) -> clocks.Clock:
    """Weather may have the fault that the training weather had; a new one is refused."""
    clock = clocks.weather_clock(site, light, timing.weather_shifts)
    if timing.weather_shifts:
        return clock
    worst = clock.hours[np.abs(clock.hours).argmax()]
    if abs(worst) >= clocks.GROSS_SHIFT:
        raise ValueError(f"weather runs {clocks.lateness(worst)} the sun: check its time zone")
    return clocks.Clock.steady()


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
