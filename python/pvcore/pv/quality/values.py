"""Faults that show in one column by itself: units, codes for "missing", stuck values, spikes."""

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore._words import number
from pvcore.pv.quality.codes import is_code
from pvcore.pv.quality.findings import DataError, Finding, describe, report, runs, within
from pvcore.pv.quality.intake import LIGHT
from pvcore.pv.resampling.grids import Readings
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import columns_of
from pvcore.pv.stamps import DAY, TICK

# What each quantity can be, its unit, and the units that it is mistaken for.
RANGES = {
    **dict.fromkeys(LIGHT, (-50, 2000, "W/m²", "J/m² or Wh/m²")),
    "temp_air": (-90, 60, "°C", "kelvin or Fahrenheit"),
    "wind_speed": (0, 120, "m/s", "another unit"),
}
BRIGHTEST_DAY = 1100  # W/m² as a day's mean, on a tracker in polar summer
WRONG_UNIT_SHARE = 0.05  # more impossible values than this are no accident
# Rules of thumb. On 13 public plants, they find no spike, and stuck values at one site only.
SPIKE = 1.5  # times the peak, and times the neighbours
SHORTEST_STUCK = (4, 3.0)  # rows and hours
DEEPEST_STANDBY = (
    0.05  # of the peak; judged, as inverters and transformers draw under a fifth of it
)
FEEDING = 150  # W/m² of clear sky, under which no plant gives its peak


def without_codes(site: Site, table: pd.DataFrame, found: list[Finding]) -> pd.DataFrame:
    """NaN for infinities, and for -9999 and its like."""
    for name, values in columns_of(table).items():
        coded = is_code(values)
        if not coded.any():
            continue
        codes = ", ".join(f"{code:.10g}" for code in np.unique(values[coded]))
        message = f"{name} holds a code for missing ({codes}) on {{count}} ({{dates}}); left out."
        stamps = table.index[coded].dropna().sort_values()
        found += report("sentinel", message, stamps.tz_convert(site.tz))
        table = table.copy()
        table[name] = np.where(coded, np.nan, values)
    return table


def possible_weather(site: Site, name: str, readings: Readings, found: list[Finding]) -> Readings:
    """Without what the quantity cannot be. Many such values mean a wrong unit: an error."""
    if name not in RANGES or not len(readings):
        return readings
    lowest, highest, unit, mistaken = RANGES[name]
    values, starts = readings.values, readings.spans.starts.tz_convert(site.tz)
    daily = readings.spans.steps == DAY // TICK
    high = values > (np.where(daily, BRIGHTEST_DAY, highest) if name in LIGHT else highest)
    if high.sum() > WRONG_UNIT_SHARE * len(values) and np.ptp(values[high]) + high.all() > 0:
        message = f"{name} reaches {number(values.max())}, which is impossible in {unit}"
        raise DataError(describe("units", f"{message}: convert it from {mistaken}.", starts))
    impossible = high | (values < lowest)
    if impossible.any():
        message = f"{name} is impossible in {unit} on {{count}} ({{dates}}); left out."
        found += report("impossible", message, starts[impossible])
        readings = readings[~impossible]
    if name not in LIGHT:
        return readings
    _require_bright(site, name, readings)
    return Readings(readings.spans, np.maximum(readings.values, 0))


def _require_bright(site: Site, name: str, light: Readings) -> None:
    top = light.values.max(initial=0)
    if not 0 < top < 45 or (name == "dni" and len(light) < 240):
        return
    # Weeks of days cannot all be dark, though a few hours can.
    weeks = len(light) >= 14 and np.median(light.spans.hours) > 20
    if top < (0.13 if weeks else 0.005) * light.spans.sunshine(site).max() > 1:
        message = (
            f"{name} never passes {number(top, 3)}, which is impossible in W/m² with the sun so "
            "high: convert it from kW/m², kWh/m² or MJ/m²."
        )
        raise DataError(describe("units", message, light.spans.starts.tz_convert(site.tz)))


def peak_of(values: np.ndarray) -> float:
    """The highest level that the values really reach, whatever spikes they hold."""
    smooth = ndimage.median_filter(np.nan_to_num(values), 3)
    lit = smooth[smooth > 0] if (smooth > 0).any() else values[values > 0]
    return float(np.quantile(lit, 0.99)) if len(lit) else 0.0


def possible_power(site: Site, power: Readings, found: list[Finding]) -> Readings:
    """Without spikes, and with the plant's own draw as zero output."""
    values, starts = power.values, power.spans.starts.tz_convert(site.tz)
    peak = peak_of(values)
    rows = int(3 / np.median(power.spans.hours)) | 1  # in three hours
    if rows > 3 and len(values) > 24 * rows:
        # In short rows, spikes that last an hour can be so many that they pass for the peak.
        lasting = peak_of(ndimage.median_filter(values, rows))
        peak = lasting if peak > 5 * lasting > 0 else peak
    if problem := _power_problem(site, power, peak):
        raise DataError(describe("units", problem, starts))
    late = _caught_up(site, power)
    message = "A counter stands still and then catches up, on {count} ({dates}); left out."
    found += report("stuck", message, starts[late])
    power = power[~late]
    values, starts = power.values, starts[~late]
    # A few rows do not show the peak: one bright hour may well tower over them.
    limit = SPIKE * peak * (1 if (values > 0).sum() >= 40 else 10)
    spike = (values > 2 * limit) | (values < -0.2 * peak)
    high = values > limit
    if high.any():
        spike |= high & (values > SPIKE * ndimage.median_filter(values, 7))
    message = (
        f"Power spikes far beyond its peak of {number(peak)} kW on {{count}} ({{dates}}); left out."
    )
    found += report("spike", message, starts[spike])
    message = "Power is below zero on {count}, as when an inverter draws at night; taken as zero."
    found += report("negative", message, starts[(values < 0) & ~spike])
    power = Readings(power.spans, np.maximum(values, 0))
    return power[~spike]


def _caught_up(site: Site, power: Readings) -> np.ndarray:
    """Rows of no output, with the row after them if it holds the energy that they lack."""
    values, hours = power.values, power.spans.hours
    firsts, stops = runs(values[:-1] <= 0)
    if not len(firsts) or (values > 0).sum() < 10:
        return np.zeros(len(values), bool)
    others = values.copy()
    others[stops] = 0
    rows = int(30 * 24 / np.median(hours))
    most = ndimage.maximum_filter1d(others, rows)[stops]  # kW, in the month around
    lump = (values[stops] > SPIKE * most) & (most > 0)
    if lump.any():
        light = np.append(0, np.cumsum(power.spans.sunshine(site) * hours))
        usual = values @ hours / light[-1] * (light[stops + 1] - light[firsts])
        share = values[stops] * hours[stops] / np.maximum(usual, 1e-12)
        lump &= (share > 0.3) & (share < 3) & (light[stops] > light[firsts])
    return within(firsts[lump], stops[lump] + 1, len(values))


def _power_problem(site: Site, power: Readings, peak: float) -> str | None:
    values, hours = power.values, power.spans.hours
    deep = values[values < -5 * peak]
    # If the sign is wrong, the peak is the night's draw. One repeated value may be a code.
    share = 0.1 if len(np.unique(deep)) > 5 else 1
    if len(deep) > max(share * (values > 0.5 * peak).sum(), 5):
        return "Power is negative where it should be positive: change its sign."
    if _counts_each_day(values):
        return (
            "Power rises all day and then falls back at once, as a counter of the day's yield "
            "does: pass the mean kW of each row. `pv.read` converts a counter."
        )
    rises = np.diff(values)
    if hours.sum() > 240 and (rises > 0).sum() > max(30 * (rises < 0).sum(), 20):
        return "Power only ever rises, as a meter's total does: pass the mean kW of each row."
    if hours.sum() > 240 and (load := _load(values, max(peak, (site.kwp or 0) / 2))):
        return (
            f"Power is about {number(load, 2)} kW below zero for much of the time, as on a meter "
            "that takes off what the site uses: pass the plant's own output. To forecast the "
            "export itself, set the negative values to 0."
        )
    if site.capacity is None or peak == 0:
        return None
    if peak > SPIKE * site.capacity or (peak < site.capacity / 200 and hours.sum() > 240):
        return (
            f"Power peaks at {number(peak)}, but the site's capacity is "
            f"{number(site.capacity)} kW: both must be in kW. If it is energy in kWh a row, name "
            "the series 'energy'."
        )
    return None


def _counts_each_day(values: np.ndarray) -> bool:
    """Whether values fall only to start afresh. Output falls with each cloud, and through dusk."""
    changes = np.diff(values)
    falls = np.flatnonzero(changes < 0)
    resets = (values[falls + 1] < values[falls] / 4).sum()
    return bool(resets >= max(0.9 * len(falls), 3) and (changes > 0).sum() > 4 * len(falls))


def _load(values: np.ndarray, peak: float) -> float:
    """The usual kW below zero, if they are more than a working plant draws itself; else 0."""
    drawn = -values[values < 0]
    # One repeated value may be a code, and a plant that is down has no peak to go by.
    if len(np.unique(drawn)) <= 5 or min(len(drawn), (values > 0).sum()) < 0.15 * len(values):
        return 0
    load = float(np.median(drawn))
    return load if load > DEEPEST_STANDBY * peak else 0


def unstuck(site: Site, name: str, readings: Readings, found: list[Finding]) -> Readings:
    """Without the stretches where a logger repeated its last value."""
    values = readings.values
    firsts, lasts = runs((values[1:] == values[:-1]) & (values[1:] > 0))
    elapsed = np.append(0, np.cumsum(readings.spans.hours))
    hours = elapsed[lasts + 1] - elapsed[firsts]
    long = (lasts + 1 - firsts >= SHORTEST_STUCK[0]) & (hours >= SHORTEST_STUCK[1])
    if not long.any():
        return readings
    peak, level = peak_of(values), values[firsts]
    resolution = np.diff(np.unique(values)).min(initial=peak)
    # An inverter at its limit holds still too, and so does a coarse meter on a dull day.
    natural = (level > 0.9 * peak) | (level < 20 * resolution)
    idle = level < 0.02 * peak  # at night, or in an outage
    stuck = long & ~idle & (~natural | (hours > 14))
    stuck &= lasts + 1 - firsts < len(values)  # a constant column is an assumption, not a sensor
    if name == "Power" and stuck.any():
        # What the sun could have fed throughout is a cap. A stuck meter runs on into the dusk.
        unfed = np.append(0, np.cumsum(readings.spans.sunshine(site) < FEEDING * values / peak))
        stuck &= (unfed[lasts + 1] > unfed[firsts]) | (hours > 14)
    rows = within(firsts[stuck], lasts[stuck] + 1, len(values))
    message = f"{name} is stuck at one value on {{count}} ({{dates}}); left out."
    found += report("stuck", message, readings.spans.starts[rows].tz_convert(site.tz))
    return readings[~rows]
