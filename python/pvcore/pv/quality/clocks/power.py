"""The clock of power, judged by when output starts and stops, and in doubt by a fit.

The peak of a day cannot tell the time: a roof that faces west peaks late. But any roof has the
sky's light from sunrise to sunset, so its output starts and stops with the sun.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore.pv.quality.clocks.lags import agreement
from pvcore.pv.quality.clocks.offsets import (
    GROSS_SHIFT,
    NO_DAYS,
    ClockOffsets,
    Days,
    lateness,
    nearest_zone,
    wrapped,
)
from pvcore.pv.quality.clocks.weather import lit_days
from pvcore.pv.quality.findings import DataError, dates, describe, runs, within
from pvcore.pv.quality.values import peak_of
from pvcore.pv.resampling.grids import Readings, Spans, grid_over, regrid
from pvcore.pv.site import Site
from pvcore.pv.solar.fitting import fit_to_sky
from pvcore.pv.solar.sky import Weather, light_columns, sky_over
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, from_ticks

AWAKE = (0.01, 0.03)  # of the peak, and of the day's own: the least output that counts
MOST_ASLEEP = 2.5  # hours of daylight; a day that misses more has an outage, snow or a gap
# The constants below were set on a dozen public plants, and on simulated ones behind hills.
LEAST_SHIFT = 0.55  # hours from the sun; any less is nearer to no shift than to an hour's
NEAR_AN_HOUR, LEAST_GAIN = 0.8, 0.02  # hours, under which a shift must better the fit by this
DAY_NOISE = 0.3  # hours by which one day's timing strays
IN_THE_DARK = 0.1  # hours of output beyond sunrise or sunset
CLOUDS_AGREE = 0.3  # an `agreement` that is no chance
CLOUDS_SPEAK = (-0.03, 0.15)  # the gain in it that speaks against a shift, and for it
# The share of a fit's error that a shift must remove, by those hours. A fitted azimuth takes up
# most of a shift, so where output runs up to the dark, it is enough that the fit does not object.
FIT_GAIN = (-0.25, 0.0), (0.04, -0.04)
DULL, FEWEST_DULL_DAYS = 0.6, 5  # of the energy of the best day in the month around
JUMP_DAYS = 14  # compared on each side of a change
TRIAL_ROWS = 2000  # hours that a trial is fitted on


def power_clock(
    site: Site, power: Readings, weather: dict[str, Readings], sampled: bool
) -> ClockOffsets:
    """The offsets of power's stamps. `weather` is on true time, or if `sampled`, near it."""
    if (step := np.median(power.spans.hours)) > 1.5:  # too coarse to show when output starts
        return _coarse_clock(site, power, step)
    days, asleep, dull = _productive_days(site, power)
    clock = ClockOffsets.of_days(days)
    late = clock.rest or 0.0
    if len(days) and abs(late) > LEAST_SHIFT + DAY_NOISE / np.sqrt(len(days)):
        clock = clock.shifted(nearest_zone(late, power))
    if not clock.hours.any():
        return clock
    grid = grid_over(power.spans, HOUR, power.spans.starts[0])
    sky = {name: regrid(weather[name], grid, 0.7, site) for name in light_columns(list(weather))}
    trial, hours = _Trial(site, grid, regrid(power, grid, 0.7), sky), clock.hours.copy()
    stamps, periods = power.spans.starts.tz_convert(site.tz), clock.period(days.middles)
    diffuse = np.where(dull, wrapped(days.late - hours[periods]), np.nan)
    if (np.abs(hours) >= GROSS_SHIFT).all() and not _on_the_hour(diffuse):
        _require_one_hour(clock, np.median(asleep), trial[clock.period(grid.middles) == 0], stamps)
    for each in np.flatnonzero((hours != 0) & (np.abs(hours) < GROSS_SHIFT)):
        own = periods == each
        # Shade can make a day start late, but only a clock can make it run on after sunset.
        dark = np.median(np.sign(hours[each]) * days.late[own] - asleep[own])
        off = abs(np.median(days.late[own]))
        part, unshaded = trial[clock.period(grid.middles) == each], _on_the_hour(diffuse[own])
        if part.favours(int(hours[each]), off, dark, sampled, unshaded and off > LEAST_SHIFT):
            continue
        sides = [cut for cut in (each - 1, each) if 0 <= cut < len(clock.changes)]
        if not sides or not all(_jumps(clock, int(cut), days, asleep) for cut in sides):
            hours[each] = 0
        elif off <= NEAR_AN_HOUR:  # the clock did change, but these days may be the ones on time
            if clock.hours.all():
                return clock.shifted(-hours[each])
            message = (
                f"Power's clock jumps around {dates(from_ticks(clock.changes[sides], site.tz))}, "
                "and the sun does not show which side is on time: put all stamps on one clock."
            )
            raise DataError(describe("clock", message, stamps))
    return replace(clock, hours=hours, rest=clock.rest if hours.any() else late)


def _on_the_hour(diffuse: np.ndarray) -> bool:
    """Whether dull days, which have no shade, are near the sun once moved. Others are NaN."""
    late = diffuse[np.isfinite(diffuse)]
    return len(late) >= FEWEST_DULL_DAYS and abs(np.median(late)) < LEAST_SHIFT


def _jumps(clock: ClockOffsets, cut: int, days: Days, asleep: np.ndarray) -> bool:
    """Whether the days move by whole hours at this change, and keep their length. Shade cannot."""
    periods = clock.period(days.middles)
    before = np.flatnonzero(periods == cut)[-JUMP_DAYS:]
    after = np.flatnonzero(periods == cut + 1)[:JUMP_DAYS]
    both = np.array([wrapped(days.late - clock.hours[periods]), asleep])
    change = np.median(both[:, after], axis=1) - np.median(both[:, before], axis=1)
    return min(len(before), len(after)) >= JUMP_DAYS / 2 and np.abs(change).max() < DAY_NOISE


def _require_one_hour(
    clock: ClockOffsets, asleep: float, trial: "_Trial", stamps: pd.DatetimeIndex
) -> None:
    """Raise if a wrong zone falls between two hours, and short days leave room for either."""
    hours, rest = clock.hours[0], clock.rest or 0.0
    if hours % 1 or 1 - abs(rest) > min(NEAR_AN_HOUR - IN_THE_DARK / 2, asleep + IN_THE_DARK):
        return
    other, light = hours + np.sign(rest), next(iter(trial.light.values()), np.nan * trial.power)
    ours, theirs = (agreement(trial.power, light, int(lag)) for lag in (hours, other))
    if not ours > max(CLOUDS_AGREE, theirs + CLOUDS_SPEAK[1]):
        message = (
            f"Power runs {min(abs(hours), abs(other)):g} or "
            f"{lateness(max(hours, other, key=abs))} the sun, and its days are too short to tell "
            "which: check the stamps' time zone."
        )
        raise DataError(describe("clock", message, stamps))


def _coarse_clock(site: Site, power: Readings, step: float) -> ClockOffsets:
    """For rows of `step` hours, which show only a shift of about a row or more."""
    late = ClockOffsets.of_days(lit_days(site, power)).rest
    if late is None or abs(late) < max(GROSS_SHIFT, 0.7 * step):
        return ClockOffsets.steady()
    rows = step * round(late / step)
    return ClockOffsets.steady(rows if abs(late - rows) < 1 else round(late), 0.0)


@dataclass(frozen=True)
class _Trial:
    """Hourly power and light, on which a shift is tried."""

    site: Site
    grid: Spans
    power: np.ndarray
    light: Weather

    def __getitem__(self, rows: np.ndarray) -> "_Trial":
        light = {name: values[rows] for name, values in self.light.items()}
        return _Trial(self.site, self.grid[rows], self.power[rows], light)

    def favours(self, lag: int, off: float, dark: float, sampled: bool, unshaded: bool) -> bool:
        """Whether power runs `lag` hours late, being `off` the sun, with `dark` hours at night.

        It is `unshaded` if dull days show the lag too.
        """
        light = next(iter(self.light.values()), np.nan * self.power)
        still, moved = (agreement(self.power, light, each) for each in (0, lag))
        # Sampled weather lies as near to power that is on time as to power that is an hour off.
        if not sampled and max(still, moved) > CLOUDS_AGREE:
            if moved < still + CLOUDS_SPEAK[0]:
                # A forecast can mistime its clouds, but dull days and the fit do not both err.
                return unshaded and off > NEAR_AN_HOUR and self.fit_gain(lag) > FIT_GAIN[1][0]
            if moved > still + CLOUDS_SPEAK[1]:
                return True
        if unshaded and self.fit_gain(lag) > FIT_GAIN[1][-1]:
            return True
        if off > NEAR_AN_HOUR and dark > IN_THE_DARK:
            return dark > 4 * IN_THE_DARK or self.fit_gain(lag) > 2 * FIT_GAIN[1][-1]
        # Shade at one end of the day suits a shift too, but the clouds then tell against it.
        if dark < -2.5 * IN_THE_DARK or (moved < still and not sampled):
            return False
        needed = np.interp(dark, *FIT_GAIN)
        return self.fit_gain(lag) > (needed if off > NEAR_AN_HOUR else max(needed, LEAST_GAIN))

    def fit_gain(self, lag: int) -> float:
        """The share of a fitted physical model's error that goes when power is moved."""
        both = np.array([self.power, np.roll(self.power, -lag)])
        rows = np.flatnonzero(np.isfinite(both.sum(axis=0) + sum(self.light.values())))
        if len(rows) > TRIAL_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(rows, TRIAL_ROWS, replace=False))
        sun = sun_over(self.site, self.grid.starts[rows], HOUR)
        if not (both[:, rows] * sun.clear).any(axis=1).all():
            return 0.0
        sky, errors = sky_over(self[rows].light, sun), []
        for power in both[:, rows]:
            physics = fit_to_sky(self.site, sky, power, "poa_global" in self.light)
            errors.append(np.abs(physics.power(sky) - power).sum())
        return 1 - errors[1] / max(errors[0], 1e-300)


def _productive_days(site: Site, power: Readings) -> tuple[Days, np.ndarray, np.ndarray]:
    """The days with clear edges, the hours of daylight missed at each, and which days are dull."""
    power = power[power.spans.steps <= HOUR // TICK]
    if len(power) < 8:
        return NO_DAYS, np.empty(0), np.empty(0, bool)
    grid = grid_over(power.spans, HOUR, power.spans.starts[len(power) // 2])
    values = regrid(power, grid, 0.01)
    firsts, stops = runs(unknown := np.isnan(values))
    short = stops - firsts <= 2
    brief = np.flatnonzero(within(firsts[short], stops[short], len(values)))
    values[brief] = np.interp(brief, np.flatnonzero(~unknown), values[~unknown])
    values = np.nan_to_num(values)  # many loggers sleep at night
    values = np.pad(values - ndimage.minimum_filter1d(values, 25), 1)  # a meter's offset
    awake = np.maximum(AWAKE[0] * peak_of(values), AWAKE[1] * ndimage.maximum_filter1d(values, 25))
    firsts, stops = runs(values > awake)
    whole = (stops - firsts >= 3) & (firsts > 1) & (stops < len(values) - 1)
    guessed = ndimage.maximum_filter1d(np.isin(np.arange(len(values)), brief + 1), 3)
    measured = whole & ~guessed[firsts] & ~guessed[stops - 1]
    if measured.sum() >= max(7, whole.sum() / 3):
        whole = measured
    if not whole.any():
        return NO_DAYS, np.empty(0), np.empty(0, bool)
    firsts, lasts = firsts[whole], stops[whole] - 1
    before, after = _reach(values, firsts, 1), _reach(values, lasts, -1)
    length = lasts - firsts - 1 + before + after
    middles = grid.middles[firsts - 1] + ((0.5 - before + length / 2) * 3.6e9).astype(np.int64)
    sun = sun_over(site, from_ticks(middles, "UTC") - DAY / 2, DAY)
    asleep = 24 * sun.lit - length
    clear = (np.abs(asleep) < MOST_ASLEEP) & (sun.lit < 0.9)
    asleep += guessed[firsts] | guessed[lasts]  # a bridged gap makes a day look longer
    energy = np.cumsum(values)[lasts] - np.cumsum(values)[firsts - 1]
    dull = energy < DULL * ndimage.maximum_filter1d(energy, 31)
    return Days(middles[clear], sun.hour_angle[clear] * 12 / np.pi), asleep[clear] / 2, dull[clear]


def _reach(values: np.ndarray, edge: np.ndarray, inwards: int) -> np.ndarray:
    """How much of the hour at the edge of a day is lit, if light grows steadily from its start."""
    # Lit for the share f, that hour has the mean f²/2 and the next f + 1/2.
    share = (values[edge] + values[edge - inwards]) / values[edge + inwards]
    return np.minimum(share + np.sqrt(share**2 + share), 1.5)
