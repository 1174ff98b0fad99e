"""Weather and power as they come, made into one table that is fit to learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pvcore.pv.quality import clocks, faults, intake, values
from pvcore.pv.quality.clocks import Clock
from pvcore.pv.quality.findings import DataError, Finding, describe
from pvcore.pv.quality.intake import LIGHT
from pvcore.pv.resampling.grids import COARSER, Readings, Spans, grid_over, overlap, regrid
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import columns_of, light_columns
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, LABELS, MINUTE, TICK, intervals

COVERAGE = 0.7  # of an interval, for its mean to count
DAILY_COVERAGE = 0.9
MINOR_STEP = 0.2  # a step in force for a smaller share of the time does not set the table's


@dataclass(frozen=True)
class Timing:
    """How a model reads time stamps."""

    step: pd.Timedelta
    label: str
    weather_shifts: tuple[float, ...] = ()  # hours by which the training weather ran late

    def _check_state(self) -> None:
        if not (isinstance(self.step, pd.Timedelta) and MINUTE <= self.step <= DAY):
            raise ValueError("the model's step is not between a minute and a day")
        if self.label not in LABELS:
            raise ValueError("the model's label is unknown")
        if not all(isinstance(x, float) and abs(x) <= 24 for x in self.weather_shifts):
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
) -> History:
    """Align and clean. Findings go into `found` as they arise, so that they outlive an error."""
    found = [] if found is None else found
    columns = _read_weather(site, weather, label, found)
    output = _read_power(site, power, label, found)
    light = next(iter(light_columns(list(columns))), None)
    weather_clock, power_clock = _clocks(site, columns[light] if light else None, output, found)
    columns = {name: weather_clock.undo(column) for name, column in columns.items()}
    output, peak = power_clock.undo(output), values.peak_of(output.values)

    guide = columns[light] if light else next(iter(columns.values()), output)
    step, grid = _common_grid(site, guide.spans, output.spans)
    if step == DAY:
        columns = {name: _by_date(column, grid) for name, column in columns.items()}
        output = _by_date(output, grid)
    index = grid.starts.tz_convert(site.tz).rename("time")
    table = pd.DataFrame(weather_on(site, columns, grid, coverage(step)), index=index)
    output = output[output.spans.steps <= COARSER * (step // TICK)]
    measured = pd.Series(regrid(output, grid, coverage(step), site), index=index, name="power")
    if light:
        rest = power_clock.rest if power_clock.sure else 0
        measured = faults.in_step(measured, table[light], step, rest, found)
    shifts = tuple(weather_clock.hours.tolist()) if weather_clock.hours.any() else ()
    return _screened(site, table, measured, peak, Timing(step, label, shifts), found)


def _clocks(
    site: Site, light: Readings | None, power: Readings, found: list[Finding]
) -> tuple[Clock, Clock]:
    """The clocks of the weather and of power."""
    weather = Clock.steady() if light is None else clocks.weather_clock(site, light)
    own = clocks.power_clock(site, power, light, weather)
    clocks.require_longitude(site, [own] if light is None else [weather, own], power.spans.starts)
    if light is not None:
        found += clocks.clock_findings(site, "Weather", weather, light)
    found += clocks.clock_findings(site, "Power", own, power)
    return weather, own


def _screened(
    site: Site,
    weather: pd.DataFrame,
    measured: pd.Series,
    peak: float,
    timing: Timing,
    found: list[Finding],
) -> History:
    step, names = timing.step, light_columns(weather.columns)
    sun = sun_over(site, weather.index, step)
    if step < DAY:
        faults.require_daytime("Power", measured, 0.1 * peak, sun)
        measured = _without(measured, faults.night_output(measured, peak, sun, step, found))
    light = sun.clear / 2
    unknown = np.zeros(len(weather), bool)
    if names:
        faults.require_daytime("Weather", weather[names[0]], clocks.GLOW, sun)
        light = np.where(sun.night, 0, weather[names[0]])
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


def weather_on(
    site: Site, columns: dict[str, Readings], grid: Spans, least: float
) -> dict[str, np.ndarray]:
    return {
        name: regrid(column, grid, least, site if name in LIGHT else None)
        for name, column in columns.items()
    }


def coverage(step: pd.Timedelta) -> float:
    return DAILY_COVERAGE if step == DAY else COVERAGE


def _read(
    site: Site, table: pd.DataFrame, what: str, label: str, found: list[Finding]
) -> dict[str, Readings]:
    table = table.set_axis(intake.zoned(site, table.index, what))
    table = intake.tidy(site, values.without_codes(site, table, found), what, found)
    spans = Spans(*intervals(table.index, label, intake.step_of(table.index, what)))
    return intake.readings_of(table, label, spans)


def _read_weather(
    site: Site, weather: pd.DataFrame, label: str, found: list[Finding]
) -> dict[str, Readings]:
    """The columns that have any values."""
    given, kept = _read(site, intake.weather_table(weather), "weather", label, found), {}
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
    [(name, output)] = _read(site, intake.power_table(power), "power", label, found).items()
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
