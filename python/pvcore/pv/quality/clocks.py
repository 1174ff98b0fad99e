"""Finding and undoing wrong zones, hidden daylight saving and end labels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore.pv.quality.daylight import Days, days_of
from pvcore.pv.quality.findings import DataError, Finding, dates, describe, report
from pvcore.pv.resampling.grids import Readings, Spans, grid_over, regrid
from pvcore.pv.site import Site
from pvcore.pv.stamps import DAY, HOUR, TICK, duration, ticks

# Offsets from the sun, in hours.
SAMPLED = 0.33  # weather so far off holds samples taken at their stamps, not means
SAMPLED_IN_WEEKS = 0.22  # a short history measures that less well, so doubt begins sooner
CLEAR_SHIFT = 0.7  # shade and inverter thresholds move a day's middle by less
GROSS_SHIFT = 2.0  # nothing but a clock does this
SWITCH_COST = 2.5  # the misfit that a change of the clock must explain
GLOW = 100  # W/m² that a faulty sensor may show at night
FEWEST_DAYS_FOR_AN_HOUR = 7


@dataclass(frozen=True)
class Clock:
    """How late a series runs: `hours[i]` until `changes[i]`, and the last of them from then on."""

    hours: np.ndarray
    changes: np.ndarray  # ticks, on the series' own clock
    rest: float = 0.0  # hours behind the sun that remain, too few or too doubtful to act on
    sure: bool = True  # whether the weather's own timing is good enough to judge `rest` by

    @classmethod
    def steady(cls, hours: float = 0.0) -> "Clock":
        return cls(np.array([hours]), np.array([], np.int64))

    @classmethod
    def of_days(cls, days: Days, hours: np.ndarray, rest: float = 0.0) -> "Clock":
        last = np.flatnonzero(np.diff(hours))
        # It changes at night, half way between the two days that show it.
        nights = np.rint(np.diff(days.middles)[last] / (DAY // TICK)).astype(np.int64)
        changes = days.middles[last] + ((nights - 1) // 2 * 2 + 1) * (DAY // TICK // 2)
        return cls(hours[np.append(last, -1)], changes, rest)

    def period(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.changes, times, side="right")

    def shifts(self, stamps: pd.DatetimeIndex) -> np.ndarray:
        return np.rint(self.hours[self.period(ticks(stamps))] * (HOUR // TICK)).astype("m8[us]")

    def undo(self, readings: Readings) -> Readings:
        if not self.hours.any():
            return readings
        shifts = self.shifts(readings.spans.starts)
        spans = Spans(readings.spans.starts - shifts, readings.spans.ends - shifts)
        reached = np.maximum.accumulate(ticks(spans.ends))
        apart = np.append(True, ticks(spans.starts)[1:] >= reached[:-1])
        return Readings(spans, readings.values)[apart]


def weather_clock(site: Site, light: Readings, known: tuple[float, ...] = ()) -> Clock:
    """The clock of irradiance. If `known` shifts are expected, one day can choose among them."""
    days = days_of(site, light, GLOW)
    if not known:
        return _read(days, allowance=0.2)  # samples taken at their stamps seem a little late
    if not len(days.late):
        return Clock.steady(known[-1])
    states = np.unique([0.0, *known])
    return Clock.of_days(days, states[_best_path(_wrapped(days.late[:, None] - states))])


def power_clock(site: Site, power: Readings, light: Readings | None, weather: Clock) -> Clock:
    """The clock of power, judged by the sun, and for a shift of an hour by the weather as well."""
    days = days_of(site, power, 0)
    # Sampled weather lies as near to power that is on time as to power that is an hour off.
    sampled = abs(weather.rest) > (SAMPLED if len(days.late) > 60 else SAMPLED_IN_WEEKS)
    clock = replace(_read(days, np.copysign(0.9, weather.rest) if sampled else 0), sure=not sampled)
    doubtful = np.flatnonzero((clock.hours != 0) & (np.abs(clock.hours) < GROSS_SHIFT))
    if not len(doubtful):
        return clock
    grid = grid_over(power.spans, HOUR, power.spans.starts[0])
    output = regrid(power, grid, 0.7)
    sky = np.nan * output if light is None else regrid(weather.undo(light), grid, 0.7, site)
    hours = clock.hours.copy()
    for each in doubtful:
        rows, own = clock.period(grid.middles) == each, clock.period(days.middles) == each
        moved, still = (agreement(output[rows], sky[rows], lag) for lag in (int(hours[each]), 0))
        # Shade can make a day start late, but only a clock can make it run on after sunset.
        in_the_dark = np.median(np.abs(days.late[own]) - days.asleep[own]) > 0.1
        if moved < still - 0.03 or not (in_the_dark or moved > still + 0.1):
            hours[each] = 0
    return replace(clock, hours=hours)


def _read(days: Days, allowance: float) -> Clock:
    """The clock that the edges of the days show. An offset near 0 or `allowance` is no shift."""
    if not len(days.late):
        return Clock.steady()
    rest = float(np.angle(np.exp(2j * np.pi * days.late).sum()) / (2 * np.pi))
    states = np.unique(ndimage.median_filter(_wrapped(np.rint(days.late - rest)), 5, mode="mirror"))
    hours = states[_best_path(_wrapped(days.late[:, None] - rest - states))]
    usual = np.median(hours)
    base = usual if (hours == usual).mean() > 0.85 else hours[np.abs(hours + rest).argmin()]
    offset = float(base + rest)
    short = len(hours) < FEWEST_DAYS_FOR_AN_HOUR and abs(offset) < GROSS_SHIFT
    if short or min(abs(offset), abs(offset - allowance)) < CLEAR_SHIFT:
        return Clock.of_days(days, hours - base, offset)
    if days.fine and abs(offset) > GROSS_SHIFT and abs(rest) > 0.38:  # a zone such as India's
        half = np.copysign(0.5, rest)
        return Clock.of_days(days, hours + half, rest - half)
    return Clock.of_days(days, hours, rest)


def _wrapped(hours: np.ndarray) -> np.ndarray:
    return (hours + 12) % 24 - 12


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


def agreement(power: np.ndarray, light: np.ndarray, lag: int) -> float:
    """The correlation of the quick changes of light with those of power `lag` rows later."""
    shared = max(len(power) - abs(lag), 0)
    ours, theirs = (
        np.diff(power[max(lag, 0) :][:shared], 2),
        np.diff(light[max(-lag, 0) :][:shared], 2),
    )
    both = np.isfinite(ours + theirs)
    ours, theirs = ours[both], theirs[both]
    scale = np.sqrt((ours**2).sum() * (theirs**2).sum())
    return float((ours * theirs).sum() / scale) if scale > 0 and both.sum() >= 12 else np.nan


def clock_findings(site: Site, what: str, clock: Clock, readings: Readings) -> list[Finding]:
    found: list[Finding] = []
    starts = readings.spans.starts.tz_convert(site.tz)
    shifts = clock.hours[clock.period(ticks(starts))]
    if abs(clock.rest) > CLEAR_SHIFT + 0.2:
        message = (
            f"{what} seems to run {lateness(round(clock.rest))} the sun, but the evidence is not "
            "clear; left as stamped. Check whether its stamps mark the end of each row."
        )
        found += report("offset", message, starts[shifts == 0])
    for hours in np.unique(clock.hours[clock.hours != 0]):
        kind, cause = _cause(clock)
        other = "its later rows" if found and found[0].kind == "offset" else "the sun"
        if len(rows := starts[shifts == hours]):
            when = dates(rows, bridged=30)  # gaps do not end a clock's fault
            message = f"{what} runs {lateness(hours)} {other} ({when}), {cause}; put right."
            found.append(describe(kind, message, rows))
    return found


def _cause(clock: Clock) -> tuple[str, str]:
    changes = clock.changes[np.diff(clock.hours) != 0]
    if not len(changes):
        end_labels = "with stamps at the end of each hour, or " if clock.hours[0] == 1 else ""
        return "clock", f"as {end_labels}in a wrong time zone"
    in_season = pd.DatetimeIndex(changes.view("M8[us]")).month.isin([3, 4, 9, 10, 11]).all()
    if in_season and np.ptp(clock.hours) == 1 and abs(clock.rest) < CLEAR_SHIFT:
        return "daylight saving", "as its clock and its stamps disagree on daylight saving"
    return "clock", "as when a clock is reset"


def lateness(hours: float) -> str:
    return f"{duration(abs(hours) * HOUR)} {'behind' if hours > 0 else 'ahead of'}"


def require_longitude(site: Site, clocks: list[Clock], stamps: pd.DatetimeIndex) -> None:
    """If everything is off by just what a wrong sign explains, the site is at fault."""
    flipped = float(_wrapped(np.array(2 * site.longitude / 15)))
    if abs(flipped) > GROSS_SHIFT and all(
        clock.hours.all() and np.abs(_wrapped(clock.hours + clock.rest - flipped)).min() < 0.5
        for clock in clocks
    ):
        message = (
            f"The data runs {lateness(round(flipped))} the sun, as it would at longitude "
            f"{-site.longitude:g}: check the sign (east is positive), or else the stamps' zone."
        )
        raise DataError(describe("clock", message, stamps.tz_convert(site.tz)))
