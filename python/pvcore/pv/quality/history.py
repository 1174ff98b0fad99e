"""Weather and power as they come, made into one table that is fit to learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pvcore.pv.quality import faults, intake, leaks, units, values
from pvcore.pv.quality.clocks.lags import brightness, lag_of
from pvcore.pv.quality.clocks.offsets import ClockOffsets
from pvcore.pv.quality.clocks.verdicts import SAMPLED, history_clocks
from pvcore.pv.quality.coverage import COVERAGE, SPARSE_COVERAGE, means_over, require_one_device
from pvcore.pv.quality.findings import DataError, Finding, describe
from pvcore.pv.quality.forecast_runs import one_run
from pvcore.pv.quality.intake import LIGHT
from pvcore.pv.resampling.grids import COARSER, Readings, Spans, grid_over, overlap, regrid
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import columns_of, light_columns
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, LABELS, MINUTE, TICK, intervals

MINOR_STEP = 0.2  # a step in force for a smaller share of the time does not set the table's


@dataclass(frozen=True)
class Timing:
    """How a model reads time stamps."""

    step: pd.Timedelta
    label: str
    weather_shifts: tuple[float, ...] = ()  # hours by which the training weather ran late
    weather_offset: float | None = None  # hours by which it still did, once put right

    def _check_state(self) -> None:
        if not (isinstance(self.step, pd.Timedelta) and MINUTE <= self.step <= DAY):
            raise ValueError("the model's step is not between a minute and a day")
        if self.label not in LABELS:
            raise ValueError("the model's label is unknown")
        hours = (*self.weather_shifts, self.weather_offset or 0.0)
        if not all(isinstance(x, float) and abs(x) <= 24 for x in hours):
            raise ValueError("the shifts of the model's weather are not hours of a day")


@dataclass(frozen=True)
class History:
    """Start-labelled rows in the site's zone, regular but for holes of more than a year."""

    weather: pd.DataFrame  # NaN in gaps
    power: pd.Series  # kW; NaN for what must not be trained on
    measured: pd.Series  # kW; as `power`, but outages stay in
    sun: Sun
    timing: Timing
    findings: list[Finding]

    @property
    def step(self) -> pd.Timedelta:
        return self.timing.step

    @cached_property
    def has_weather(self) -> np.ndarray:
        """The rows whose light is known."""
        weather = columns_of(self.weather)
        light = sum((weather[name] for name in light_columns(weather)), np.zeros(len(self.sun)))
        return ~np.isnan(light)

    @property
    def usable(self) -> np.ndarray:
        return self.has_weather & ~np.isnan(self.power.to_numpy())


def prepare_history(
    site: Site,
    weather: pd.DataFrame,
    power: pd.Series | pd.DataFrame,
    label: str = "start",
    found: list[Finding] | None = None,
    *,
    keep_leaks: bool = False,
) -> History:
    """Align and clean. Findings go into `found` as they arise, so that they outlive an error."""
    found = [] if found is None else found
    columns = _read_weather(site, weather, label, found)
    output = _read_power(site, power, label, found)
    if screened := leaks.suspects(list(columns)) and not keep_leaks:
        columns = _without_leaks(site, columns, output, found)
    weather_clock, power_clock = history_clocks(site, columns, output, found)
    columns = {name: weather_clock.undo(column) for name, column in columns.items()}
    output, peak = power_clock.undo(output), values.peak_of(output.values)
    if screened and len(weather_clock.changes) + len(power_clock.changes):
        columns = _without_leaks(site, columns, output, found)  # a change of clock can hide one

    weather, measured, sun, sparse = _on_one_grid(site, columns, output)
    faults.require_latitude(measured.to_numpy(), False, sun)
    for name in light_columns(list(columns))[:1]:
        faults.require_latitude(weather[name].to_numpy(), name == "ghi", sun)
        faults.require_daytime("Weather", weather[name].to_numpy(), faults.GLOW, sun)
    if bright := brightness(list(columns)):
        rest = 0 if abs(weather_clock.rest or 0) > SAMPLED else power_clock.rest or 0
        if lag := lag_of(
            measured, bright[1] * weather[bright[0]].to_numpy(), sun.step, rest, found
        ):
            output = ClockOffsets.steady(lag).undo(output)
            weather, measured, sun, sparse = _on_one_grid(site, columns, output)
    found += sparse
    daily = bool(np.median(_guide(columns, output).spans.hours) > 20)
    units.require_weather_units(columns_of(weather), sun, daily, None, found)
    shifts = tuple(weather_clock.hours.tolist()) if weather_clock.hours.any() else ()
    timing = Timing(sun.step, label, shifts, weather_clock.rest)
    return _screened(weather, measured, peak, sun, timing, found)


def _on_one_grid(
    site: Site, columns: dict[str, Readings], output: Readings
) -> tuple[pd.DataFrame, pd.Series, Sun, list[Finding]]:
    """Weather, power and the sun on the same regular rows, and what was found sparse."""
    step, grid = _common_grid(site, _guide(columns, output).spans, output.spans)
    if step == DAY:
        columns = {name: _by_date(column, grid) for name, column in columns.items()}
        output = _by_date(output, grid)
    sun, found = (
        sun_over(site, grid.starts.tz_convert(site.tz).rename("time"), step),
        list[Finding](),
    )
    means = {
        name: means_over(name, column, grid, step, site if name in LIGHT else None, found)
        for name, column in columns.items()
    }
    output = output[output.spans.steps <= COARSER * (step // TICK)]
    power = means_over("Power", output, grid, step, site, found)
    return pd.DataFrame(means, sun.starts), pd.Series(power, sun.starts, name="power"), sun, found


def _without_leaks(
    site: Site, columns: dict[str, Readings], power: Readings, found: list[Finding]
) -> dict[str, Readings]:
    """Before the clocks are judged, as a leak keeps the time of power and not of the weather."""
    step, grid = _common_grid(site, _guide(columns, power).spans, power.spans)
    weather = {name: regrid(column, grid, SPARSE_COVERAGE) for name, column in columns.items()}
    sun = sun_over(site, grid.starts.tz_convert(site.tz), step)
    names = leaks.find_leaks(weather, regrid(power, grid, SPARSE_COVERAGE), sun, found)
    return {name: column for name, column in columns.items() if name not in names}


def _guide(columns: dict[str, Readings], power: Readings) -> Readings:
    """The column whose rows count as the weather's."""
    return next((columns[name] for name in light_columns(list(columns)) or columns), power)


def _screened(
    weather: pd.DataFrame,
    measured: pd.Series,
    peak: float,
    sun: Sun,
    timing: Timing,
    found: list[Finding],
) -> History:
    step, names = timing.step, light_columns(weather.columns)
    if step < DAY:
        faults.require_daytime("Power", measured.to_numpy(), 0.1 * peak, sun)
        measured = _without(measured, faults.night_output(measured, peak, sun, step, found))
    light = sun.clear / 2
    unknown = np.zeros(len(weather), bool)
    if names:
        light = np.where(sun.night, 0, weather[names[0]])
    units.require_one_power_unit(measured, light, weather.get("temp_air"), sun)
    if names in (["ghi"], ["poa_global"]):
        unknown = faults.dead_sensor(measured, weather[names[0]], sun, found)
    if unknown.any():
        weather.loc[unknown, weather.columns.intersection(LIGHT)] = np.nan
    off = faults.outages(measured, light, weather.get("temp_air"), step, found)
    return History(weather, _without(measured, off | unknown), measured, sun, timing, found)


def _without(power: pd.Series, rows: np.ndarray) -> pd.Series:
    return pd.Series(np.where(rows, np.nan, power.to_numpy()), power.index, name=power.name)


def _by_date(readings: Readings, days: Spans) -> Readings:
    """Daily rows stand for dates, so those of another zone go to the nearest day, not over two."""
    if not len(readings) or (readings.spans.steps != DAY // TICK).any():
        return readings
    shares = overlap(readings.spans, days).tocoo()
    nearest = shares.data > 0.5
    if not nearest.any():
        return readings
    return Readings(days[shares.row[nearest]], readings.values[shares.col[nearest]])


def power_on(site: Site, power: pd.Series | pd.DataFrame, label: str, spans: Spans) -> pd.Series:
    """Mean kW over `spans`, labelled by their starts; cleaned, but on its own clock."""
    output = _read_power(site, power, label, [])
    output = output[output.spans.steps <= COARSER * spans.steps.max()]
    return pd.Series(regrid(output, spans, COVERAGE, site), spans.starts, name="power")


def _read(
    site: Site, table: pd.DataFrame, what: str, label: str, found: list[Finding]
) -> dict[str, Readings]:
    """`table` has stamps with a zone."""
    table = intake.tidy(site, values.without_codes(site, table, found), what, found)
    spans = Spans(*intervals(table.index, label, intake.step_of(table.index, what)))
    return intake.readings_of(table, label, spans)


def _read_weather(
    site: Site, weather: pd.DataFrame, label: str, found: list[Finding]
) -> dict[str, Readings]:
    """The columns that have any values."""
    table = intake.weather_table(one_run(site, weather))
    table = table.set_axis(intake.zoned(site, table.index, "weather"))
    intake.require_nearby(site, weather, table.index)
    given, kept = _read(site, table, "weather", label, found), {}
    for name, column in given.items():
        column = values.possible_weather(site, name, column, found)
        column = values.unstuck(site, name, column, found) if name in LIGHT else column
        if len(column):
            kept[name] = column
    if (light := light_columns(list(given))) and not light_columns(list(kept)):
        raise ValueError(f"the weather's {light[0]} has no values")
    return kept


def _read_power(
    site: Site, power: pd.Series | pd.DataFrame, label: str, found: list[Finding]
) -> Readings:
    table = intake.power_table(power)
    table = table.set_axis(intake.zoned(site, table.index, "power"))
    require_one_device(site, table.iloc[:, 0])
    [(name, output)] = _read(site, table, "power", label, found).items()
    if not len(output):
        raise ValueError("power has no values")
    if name == "energy":
        output = Readings(output.spans, output.values / output.spans.hours)
    return values.unstuck(site, "Power", values.possible_power(site, output, found), found)


def _common_grid(site: Site, weather: Spans, power: Spans) -> tuple[pd.Timedelta, Spans]:
    """The coarser of the two steps, over the time that both tables span."""
    first, last = max(weather.starts[0], power.starts[0]), min(weather.ends[-1], power.ends[-1])
    coarser = max(power, weather, key=_main_step)
    shared = coarser[(coarser.ends > first) & (coarser.starts < last)]
    if first >= last or not len(shared):
        spans = [
            f"from {x.starts[0].tz_convert(site.tz):%Y-%m-%d %H:%M} "
            f"to {x.ends[-1].tz_convert(site.tz):%Y-%m-%d %H:%M}"
            for x in (weather, power)
        ]
        message = f"Weather and power do not overlap: weather runs {spans[0]}, power {spans[1]}."
        raise DataError(describe("overlap", message, power.starts.tz_convert(site.tz)))
    step = _main_step(coarser)
    in_step = coarser.starts[coarser.steps == step // TICK]
    anchor = in_step[len(in_step) // 2] if step >= MINUTE else first.floor("D")
    step = max(step, MINUTE)
    return step, grid_over(shared, step, anchor)


def _main_step(spans: Spans) -> pd.Timedelta:
    """The longest step that is in force for much of the time."""
    kind, steps = pd.factorize(spans.steps)
    time, fine = np.bincount(kind, spans.hours), steps < DAY // TICK
    # Months of finer rows teach more than the years of daily totals that came before them.
    if time[fine].sum() > min(90 * 24, time.sum() / 2):
        steps, time = steps[fine], time[fine]
    return int(steps[time >= min(MINOR_STEP * time.sum(), time.max())].max()) * TICK
