"""Rows that are sparse or uneven: used for what they say, or refused."""

import numpy as np
import pandas as pd

from pvcore.pv.quality.findings import DataError, Finding, describe, report
from pvcore.pv.resampling.grids import COARSER, Readings, Spans, grid_over, regrid
from pvcore.pv.site import Site
from pvcore.pv.stamps import DAY, HOUR, MINUTE, TICK, duration, ticks

COVERAGE = 0.7  # of an interval, for its mean to count
DAILY_COVERAGE = 0.9
# Where most intervals fall short of those, the few that do not are no fair sample. Then:
SPARSE_COVERAGE = 0.03  # of an hour, in which any reading says much of the rest
SPARSE_LONG_COVERAGE = 0.6  # of the hours of a longer interval
MOST_CONFLICTS = 0.2  # of the stamps with output, that may repeat with another value


def coverage(step: pd.Timedelta) -> float:
    return DAILY_COVERAGE if step == DAY else COVERAGE


def means_over(
    what: str,
    readings: Readings,
    grid: Spans,
    step: pd.Timedelta,
    site: Site | None,
    found: list[Finding],
) -> np.ndarray:
    """As `regrid`. A quantity that follows the sun at `site` is refused if it is too sparse."""
    means = regrid(readings, grid, coverage(step), site)
    lacking = np.isnan(means)
    finer = len(readings) and COARSER * np.median(readings.spans.steps) < step // TICK
    if not finer or lacking.mean() < 0.05:
        return means
    loose = regrid(readings, grid, SPARSE_COVERAGE, site)
    touched = loose > 0 if site else ~np.isnan(loose)
    if (lacking & touched).sum() <= 0.25 * touched.sum():
        return means
    if step > HOUR:
        hours = grid_over(readings.spans, HOUR, grid.starts[0])
        hourly = regrid(readings, hours, SPARSE_COVERAGE, site)
        known = ~np.isnan(hourly)
        loose = regrid(Readings(hours[known], hourly[known]), grid, SPARSE_LONG_COVERAGE, site)
    if site is None:
        return loose
    stamps = grid.starts.tz_convert(site.tz)
    if (np.isnan(loose) & touched).sum() > 0.7 * touched.sum():
        message = (
            f"{what} is too sparse for rows of {duration(step)}: most of them lack readings for "
            f"over {1 - SPARSE_LONG_COVERAGE:.0%} of their daylight. Give finer weather and power, "
            "or each row's own mean."
        )
        raise DataError(describe("sparse", message, stamps[touched]))
    message = f"{what} is sparse: on {{count}} ({{dates}}), a few readings stand for the whole row."
    found += report("sparse", message, stamps[lacking & touched & ~np.isnan(loose)])
    return loose


def require_one_device(site: Site, power: pd.Series) -> None:
    """Raise if the rows of several inverters were stacked, where they should have been added."""
    power = power[(power.to_numpy() > 0) & power.index.notna()]
    if len(power) < 40:
        return
    times = np.sort(ticks(power.index))
    gaps = np.diff(times)
    repeats = (gaps == 0).sum()
    how = _taking_turns(gaps[gaps > 0])
    if repeats > MOST_CONFLICTS * (len(times) - repeats):
        stamps = power.groupby(level=0)
        if (stamps.max() > 1.01 * stamps.min()).mean() > MOST_CONFLICTS:
            how = "repeat with different values"
    if how:
        message = (
            f"The stamps of power {how}, as when the rows of several inverters are stacked: "
            "bring each to the same stamps, and add them up."
        )
        raise DataError(describe("repeats", message, power.index.sort_values().tz_convert(site.tz)))


def _taking_turns(gaps: np.ndarray) -> str | None:
    """Whether unequal gaps recur, as those of loggers that share a step but not a start."""
    gaps, slack = gaps[: 10**4], MINUTE // TICK // 3
    if len(gaps) < 40 or np.mean(np.abs(np.diff(gaps)) > slack) < 0.3:
        return None
    for devices in range(2, 7):
        steps = np.convolve(gaps, np.ones(devices), "valid")
        step = np.median(steps)
        steady = np.abs(steps - step) <= slack
        own = gaps[: len(steps)][steady]
        uneven = len(own) and np.quantile(own, 0.9) > np.quantile(own, 0.1) + 3.5 * slack
        if steady.mean() > 0.6 and step <= HOUR // TICK + slack and uneven:
            return (
                f"are those of {devices} series of {duration(round(step) * TICK)} that take turns"
            )
    return None
