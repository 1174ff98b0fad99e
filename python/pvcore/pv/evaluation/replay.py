"""Forecasts as they would have been issued, from no more than was known at the time."""

from dataclasses import dataclass, replace
from datetime import time

import numpy as np
import pandas as pd

from pvcore.pv.forecast.copula import Autocorrelation, Copula
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.forecast.updating import DIM
from pvcore.pv.model.kinds import stated_kind
from pvcore.pv.model.live import Expected, read_measured
from pvcore.pv.model.model import PlantModel
from pvcore.pv.quality.clocks.offsets import ClockOffsets
from pvcore.pv.quality.forecast_runs import issue_times, without_members
from pvcore.pv.quality.intake import zoned
from pvcore.pv.resampling.grids import Spans
from pvcore.pv.resampling.periods import Timeline
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, duration, ticks, usual_step

WARM_UP = 28 * DAY  # of readings before a fold, as a live forecast has them
CONTEXT = 3 * DAY  # of weather before each day, as snow lies for days
LONGEST_LEAD = 14 * DAY
SKY_LASTS = 6 * HOUR  # for so long, the rival is the last clear-sky index and not the day before


@dataclass(frozen=True)
class Schedule:
    """When each row's forecast is issued: at a `gate` on the day before, or a `lead` ahead."""

    gate: time | None
    lead: pd.Timedelta | None

    @classmethod
    def of(cls, gate: str | time | None, lead: str | pd.Timedelta | None) -> "Schedule | None":
        if gate is not None and lead is not None:
            raise ValueError("give gate or lead, not both")
        if gate is not None:
            try:
                clock = gate if isinstance(gate, time) else time.fromisoformat(gate.zfill(5))
            except (AttributeError, ValueError):
                clock = None
            if clock is None or clock.tzinfo or ":" not in str(gate):
                raise ValueError(f"gate is a time on the site's clock, like '12:00', not {gate!r}")
            return cls(clock, None)
        if lead is None:
            return None
        try:
            ahead = pd.Timedelta(lead)
        except ValueError:
            ahead = pd.Timedelta(0)
        if not pd.Timedelta("1s") <= ahead <= LONGEST_LEAD:
            raise ValueError(f"lead is a time of up to 14 days, like '15min' or '1h', not {lead!r}")
        return cls(None, ahead)

    def issued(self, spans: Spans) -> pd.DatetimeIndex:
        """A lead counts back from the row's end, so that one step ahead knows the row before."""
        if self.gate is None:
            if (self.lead or DAY) < (step := int(np.median(spans.steps)) * TICK):
                raise ValueError(f"lead must be at least the rows' step, of {duration(step)}")
            return (spans.ends - self.lead).where(
                spans.ends - self.lead < spans.starts, spans.starts
            )
        days = spans.starts.tz_localize(None).normalize() - DAY
        local = days + pd.Timedelta(self.gate.strftime("%H:%M:%S"))
        first = np.ones(len(local), bool)
        return local.tz_localize(spans.starts.tz, ambiguous=first, nonexistent="shift_forward")


class Records:
    """The caller's own tables, unrepaired, and when each of their rows ends."""

    def __init__(
        self, model: PlantModel, weather: pd.DataFrame, power: pd.Series | pd.DataFrame
    ) -> None:
        weather = without_members(weather)
        self.weather, self.power = weather, power
        issued = issue_times(model.site, weather)
        self._issued = (
            np.full(len(weather), np.iinfo(np.int64).min) if issued is None else ticks(issued)
        )
        self._runs = np.unique(self._issued)
        self._weather_ends, self._power_ends = _ends(model, weather), _ends(model, power)

    def history(self, now: pd.Timestamp) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame]:
        known = (self._weather_ends <= now) & (
            self._issued <= now.as_unit("us").asm8.view(np.int64)
        )
        return self.weather[known], self.power[self._power_ends <= now]

    def latest_runs(self, times: pd.DatetimeIndex) -> np.ndarray:
        """In ticks, the weather's last issue by each time; before the first, the time itself."""
        last = np.searchsorted(self._runs, ticks(times), "right") - 1
        return np.where(last < 0, ticks(times), self._runs[last])

    def weather_over(self, start: pd.Timestamp, end: pd.Timestamp, run: int) -> pd.DataFrame:
        within = (self._weather_ends > start) & (self._weather_ends < end + HOUR)
        return self.weather[within & (self._issued <= run)]


def replay(
    model: PlantModel, records: Records, spans: Spans, issued: pd.DatetimeIndex
) -> tuple[Forecast, np.ndarray, np.ndarray]:
    """The forecast of `spans`, each as `issued`; then physics alone and persistence, in kW."""
    site, step = model.site, model.timing_.step
    warm = (spans.starts[0] - issued[0] + WARM_UP) // step
    earlier = pd.date_range(
        end=spans.starts[0], periods=warm + 1, freq="D" if step == DAY else step
    )
    starts = earlier[:-1].as_unit("us").append(spans.starts)
    expected, physics = _from_weather(model, records, starts, issued)
    readings = read_measured(site, records.power, model.timing_, expected.size, [])
    power, rows = expected.on_rows(readings), np.arange(warm, len(starts))
    origins = np.searchsorted(ticks(expected.spans.ends), ticks(issued), "right") - 1

    # The meter's clock is judged afresh for each day, by the readings up to then.
    _, firsts, day = np.unique(expected.sun.dates[rows], return_index=True, return_inverse=True)
    lates = np.array([expected.hours_late(power[: x + 1]) for x in origins[firsts]])[day]
    quantiles, persistence = expected.quantiles[rows], np.full(len(rows), np.nan)
    for late in np.unique(lates).tolist():
        moved = ClockOffsets.steady(late).undo(readings)
        power, own = expected.on_rows(moved), (lates == late) & ~np.isnan(quantiles[:, 0])
        known = origins[own] - max(late, 0) * (HOUR // step)
        quantiles[own] = expected.updater(moved, power).ahead(known, rows[own], quantiles[own])
        persistence[own] = _persistence(expected, power, known, rows[own])
    night = expected.sun.night[rows]
    quantiles[night], persistence[night], physics = 0, 0, np.where(night, 0, physics[rows])

    # What outlasts the lead has been measured, and is no longer shared by a day's errors.
    errors, hours = expected.autocorrelation, ticks(spans.starts) / (HOUR // TICK)
    shares = errors.shares * (errors.timescales < ((spans.ends - issued) / HOUR).max() * 2)
    copula = Copula(Autocorrelation(shares / shares.sum(), errors.timescales), hours, 0 * hours)
    timeline = Timeline(site, spans.starts, spans.starts, spans.ends)
    top = np.full(len(rows), site.capacity or np.inf, float)
    forecast = Forecast(timeline, expected.levels, quantiles, top, copula, model.seed_)
    return forecast, physics.clip(0, site.capacity), persistence


def _from_weather(
    model: PlantModel, records: Records, starts: pd.DatetimeIndex, issued: pd.DatetimeIndex
) -> tuple[Expected, np.ndarray]:
    """Day by day and run by run, so that no later weather has a say. The last rows are `issued`."""
    warm = len(starts) - len(issued)
    runs = records.latest_runs(issued)[(np.arange(len(starts)) - warm).clip(0)]
    sun = sun_over(model.site, starts, model.timing_.step)
    quantiles = np.full((len(sun), len(model._levels)), np.nan)
    air, physics = np.full((2, len(sun)), np.nan)
    cuts = warm + np.flatnonzero(np.diff(sun.dates[warm - 1 :]) | np.diff(runs[warm - 1 :]))
    part = None
    for rows in np.split(np.arange(len(sun)), cuts):
        last = np.searchsorted(sun.dates, sun.dates[rows[-1]], "right") - 1  # of that day
        weather = records.weather_over(
            starts[rows[0]] - CONTEXT, starts[last] + sun.step, runs[rows[0]]
        )
        if not len(weather) or sun.night[rows].all():
            continue
        aligned = model._align(weather, quiet=True)
        part = model._expected(aligned, stated_kind(weather, None))
        places = part.sun.starts.get_indexer(starts[rows])
        rows, places = rows[places >= 0], places[places >= 0]
        quantiles[rows], physics[rows] = part.quantiles[places], model._physics(aligned)[places]
        air[rows] = np.nan if part.temp_air is None else part.temp_air[places]
    if part is None or np.isnan(quantiles[warm:]).all():
        raise ValueError(f"no weather was known in time for the days from {starts[warm]:%Y-%m-%d}")
    return replace(part, sun=sun, quantiles=quantiles, temp_air=air), physics


def _persistence(
    expected: Expected, power: np.ndarray, origins: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The last clear-sky index, or else the same time on the last day that is known."""
    step, clear = expected.sun.step, expected.plant.clear(expected.sun)
    day = max(round(DAY / step), 1)
    before = power[rows + (origins - rows) // day * day]
    lit = clear[origins] > DIM * expected.size
    index = power[origins] / np.where(
        lit & (rows - origins <= SKY_LASTS / step), clear[origins], np.nan
    )
    return np.where(np.isnan(index), before, np.minimum(index, 1.5) * clear[rows])


def _ends(model: PlantModel, table: pd.Series | pd.DataFrame) -> pd.DatetimeIndex:
    stamps = zoned(model.site, table.index, "the table")
    step = usual_step(stamps.dropna().unique().sort_values())
    return stamps + step * {"start": 1, "instant": 0.5, "end": 0}[model.label]
