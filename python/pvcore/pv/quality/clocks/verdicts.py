"""The clocks of a history or of new weather: what is moved, what is refused, and what is said."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pvcore.pv.quality.clocks.lags import agreement, brightness
from pvcore.pv.quality.clocks.offsets import GROSS_SHIFT, ClockOffsets, lateness, wrapped
from pvcore.pv.quality.clocks.power import power_clock
from pvcore.pv.quality.clocks.weather import Guide, weather_clock
from pvcore.pv.quality.findings import DataError, Finding, dates, describe
from pvcore.pv.resampling.grids import Readings, grid_over, regrid
from pvcore.pv.site import Site, sign_defies_zone, suits_zone
from pvcore.pv.stamps import DAY, ticks

SAMPLED = 0.3  # hours; weather so far from the sun holds samples taken at their stamps, not means
CLEAR_DATE = 0.15  # the gain in `agreement` that tells one day from the next


def history_clocks(
    site: Site, weather: dict[str, Readings], power: Readings, found: list[Finding]
) -> tuple[ClockOffsets, ClockOffsets]:
    """The offsets of the weather's stamps, and of power's."""
    guide = Guide.of(site, weather)
    of_weather = weather_clock(guide, weather)
    sampled = not guide.is_rough and abs(of_weather.rest or 0) > SAMPLED
    on_time = {name: of_weather.undo(column) for name, column in weather.items()}
    of_power = power_clock(site, power, on_time, sampled)
    timed = [clock for clock in (of_power, of_weather) if clock.rest is not None]
    _require_longitude(site, timed, power.spans.starts)

    open_dates = _open_dates(site, of_weather, guide.is_rough), _open_dates(site, of_power)
    if open_dates[0].any() and open_dates[1].any():
        raise _half_a_day("Weather and power run", site, power)
    if open_dates[0].any():
        ways = _both_ways(of_weather, open_dates[0])
        of_weather = ways[_dated(site, "Weather", weather, power, [(x, of_power) for x in ways])]
    elif open_dates[1].any() and weather:
        ways = _both_ways(of_power, open_dates[1])
        of_power = ways[_dated(site, "Power", weather, power, [(of_weather, x) for x in ways])]
    if guide.name:
        found += _findings(site, "Weather", of_weather, weather[guide.name])
    found += _findings(site, "Power", of_power, power)
    return of_weather, of_power


def new_weather_clock(
    site: Site,
    weather: dict[str, Readings],
    known: Sequence[float],
    usual: float | None,
    found: list[Finding],
) -> ClockOffsets:
    """The offsets of weather to predict from; see `weather_clock`."""
    guide = Guide.of(site, weather)
    clock = weather_clock(guide, weather, known, usual)
    if guide.name is None or not clock.hours.any():
        return clock
    readings = weather[guide.name]
    if usual is None and not (known or guide.is_rough):  # no history vouches for the site
        _require_longitude(site, [clock], readings.spans.starts)
    if (_open_dates(site, clock, guide.is_rough) & ~np.isin(clock.hours, known)).any():
        raise _half_a_day("Weather runs", site, readings)
    hours = clock.hours[-1]
    if known and abs(hours) > GROSS_SHIFT and np.abs(hours - np.array(known)).min() > 12:
        message = (
            f"Weather runs {lateness(hours)} the sun, or {lateness(hours - 24 * np.sign(hours))} "
            "it, which is nearer to what the training weather did: check the stamps' time zone."
        )
        raise DataError(describe("clock", message, readings.spans.starts.tz_convert(site.tz)))
    if len(guide.days):
        found += _findings(site, "Weather", clock, readings)
    elif len(readings):
        message = (
            f"Weather does not show its clock, and is taken to run {lateness(clock.hours[0])} the "
            "sun, as the training weather did."
        )
        found.append(describe("clock", message, readings.spans.starts.tz_convert(site.tz)))
    return clock


def _open_dates(site: Site, clock: ClockOffsets, rough: bool = False) -> np.ndarray:
    """The periods that may as well be off in the other direction: the sun does not tell dates."""
    near_the_date_line = abs(site.longitude) > 150
    return np.abs(clock.hours) > (9.4 if rough or near_the_date_line else 11.4)


def _both_ways(clock: ClockOffsets, open_dates: np.ndarray) -> list[ClockOffsets]:
    return [clock, replace(clock, hours=clock.hours - 24 * np.sign(clock.hours) * open_dates)]


def _dated(
    site: Site,
    what: str,
    weather: dict[str, Readings],
    power: Readings,
    choices: list[tuple[ClockOffsets, ClockOffsets]],
) -> int:
    """Which of two pairs of clocks makes the weather's dull days those of power."""
    if bright := brightness(list(weather)):
        days = grid_over(power.spans, DAY, power.spans.starts[0].tz_convert(site.tz).normalize())
        light, sign = weather[bright[0]], bright[1]
        first, second = (
            sign
            * agreement(
                regrid(ours.undo(power), days, 0.5, site), regrid(theirs.undo(light), days, 0.7), 0
            )
            for theirs, ours in choices
        )
        # Weather that cannot tell one day from the next in a month serves alike on either.
        if abs(first - second) > CLEAR_DATE or (len(days) >= 30 and np.isfinite(first + second)):
            return int(second > first)
    raise _half_a_day(f"{what} runs", site, power)


def _half_a_day(subject: str, site: Site, readings: Readings) -> DataError:
    message = (
        f"{subject} about 12 hours behind the sun or ahead of it, which leaves the dates in doubt: "
        "check the stamps' time zone, and a.m. and p.m."
    )
    return DataError(describe("clock", message, readings.spans.starts.tz_convert(site.tz)))


def _findings(site: Site, what: str, clock: ClockOffsets, readings: Readings) -> list[Finding]:
    found = []
    starts = readings.spans.starts.tz_convert(site.tz)
    shifts = clock.hours[clock.period(ticks(starts))]
    for hours in np.unique(clock.hours[clock.hours != 0]):
        kind, cause = _cause(clock)
        if len(rows := starts[shifts == hours]):
            when = dates(rows, bridged=30)  # gaps do not end a clock's fault
            message = f"{what} runs {lateness(hours)} the sun ({when}), {cause}; put right."
            found.append(describe(kind, message, rows))
    return found


def _cause(clock: ClockOffsets) -> tuple[str, str]:
    changes = clock.changes[np.diff(clock.hours) != 0]
    if not len(changes):
        end_labels = "with stamps at the end of each hour, or " if clock.hours[0] == 1 else ""
        return "clock", f"as {end_labels}in a wrong time zone"
    in_season = pd.DatetimeIndex(changes.view("M8[us]")).month.isin([3, 4, 9, 10, 11]).all()
    if in_season and np.ptp(clock.hours) == 1:
        return "daylight saving", "as its clock and its stamps disagree on daylight saving"
    return "clock", "as when a clock is reset"


def _require_longitude(site: Site, clocks: list[ClockOffsets], stamps: pd.DatetimeIndex) -> None:
    """The site is at fault if its sign explains the shifts, or if data and zone both defy it."""
    flipped = float(wrapped(np.array(2 * site.longitude / 15)))
    off = [clock.hours.all() for clock in clocks]
    misses = [np.abs(wrapped(x.hours + (x.rest or 0) - flipped)).min() for x in clocks]
    if (
        abs(flipped) > GROSS_SHIFT
        and any(off)
        and (sign_defies_zone(site) or (all(off) and min(misses) < 0.6))
    ):
        message = (
            f"The data runs {lateness(round(flipped))} the sun, as it would at longitude "
            f"{-site.longitude:g}: check the sign (east is positive), or else the stamps' zone."
        )
        raise DataError(describe("clock", message, stamps.tz_convert(site.tz)))
    if suits_zone(site, site.longitude):
        return
    for hours in (float(np.median(clock.hours)) for clock in clocks if clock.hours.all()):
        if abs(hours) >= GROSS_SHIFT and suits_zone(site, site.longitude - 15 * hours):
            message = (
                f"The data runs {lateness(hours)} the sun, and longitude {site.longitude:g} lies "
                f"far from the zone {site.tz}: check the longitude, and that it is not swapped "
                "with the latitude; or else the stamps' zone."
            )
            raise DataError(describe("clock", message, stamps.tz_convert(site.tz)))
