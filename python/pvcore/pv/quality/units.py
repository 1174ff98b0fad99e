"""Wrong units that no single value gives away: they show against the sun, or against the past."""

import re

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore._words import number
from pvcore.pv.quality.findings import DataError, Finding, describe, report, runs
from pvcore.pv.quality.intake import KNOWN
from pvcore.pv.quality.sensor import WINDOW
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.sky import Weather
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, HOUR

Ranges = dict[str, list[float]]
"""A low and the highest value of each further column in training; for ghi, of clearness; for
temp_air, of a day's mean less the season's part."""

# Clearness is ghi over the light above the atmosphere. Set on the weather of 16 public plants:
BRIGHTEST_SKY = 1.1  # at a day's peak; a sensor that read 1.6 times too high stayed near this
BRIGHTEST_SENSOR = 1.8  # likewise, for one that is tilted or wrongly calibrated
DARKEST_SPELL = 0.075  # of the best of a few days; MJ/m² a day, read as W/m², never reach it
DULLEST_MONTH = 0.3  # of the best of 28 days under a high sun; J/cm² an hour never reach it
DEAD_DAY = 0.004
HIGH_SUN, LOW_SUN = 300, 30  # W/m² above the atmosphere, as a day's mean
WARMEST_DAY = (20, 1 / 16)  # °C, and more for each of those W/m²; the plants stayed 8 °C below
SEASON_LAG = 30 * DAY  # by which the air follows the sun
WARM_SPELL = (7, 10)  # °C over the warmest days in training: for weeks, and more for one day
DIM = 10  # W/m² that a day must pass to show a plant's yield
DEAD_SENSOR = 50  # W/m²; if a high sun gives no more all day, a clear sky is the better guide
UNIT_JUMP = 400  # times; a thousand, less what the seasons may do
LASTING_JUMP = 20  # times, at the end of a history; a smaller one is followed as a loss of capacity
_SHARES = re.compile("cloud|humid|prob", re.IGNORECASE)  # written as 0 to 1, or 0 to 100


def ranges_of(weather: Weather, sun: Sun) -> Ranges:
    """What later weather is held against."""
    ranges = {}
    for name, values in weather.items():
        if name not in KNOWN and len(known := values[np.isfinite(values)]):
            ranges[name] = [float(np.quantile(known, 0.05)), float(known.max())]
    if "ghi" in weather:
        daily, peaks, _ = _clearness(weather["ghi"], sun)
        if len(daily := daily[daily > DEAD_DAY]):
            ranges["ghi"] = [float(np.quantile(daily, 0.01)), float(np.quantile(peaks, 0.999))]
    if "temp_air" in weather:
        warmth = _daily_means(weather["temp_air"], sun) - _season(sun)
        if np.isfinite(warmth).sum() >= 28:
            ranges["temp_air"] = np.nanquantile(warmth, [0.02, 0.98]).tolist()
    return ranges


def require_weather_units(
    weather: Weather, sun: Sun, daily: bool, trained: Ranges | None, found: list[Finding]
) -> None:
    """Raise unless regular `weather`, made from `daily` rows or finer ones, is in pvlib's units.

    `trained` is None for weather to fit on, in which a steady error of a sensor does no harm.
    """
    problems = [_light_problem(weather["ghi"], sun, daily, trained)] if "ghi" in weather else []
    if "temp_air" in weather:
        problems.append(_warmth_problem(weather["temp_air"], sun))
        if trained and "temp_air" in trained:
            problems.append(_frost_problem(weather["temp_air"], sun, *trained["temp_air"]))
    for name in (trained or {}).keys() & weather.keys() - set(KNOWN):
        problems.append(_range_problem(name, weather[name], *(trained or {})[name]))
    if problem := min(filter(None, problems), default=None):
        raise DataError(describe("units", problem, sun.starts))
    if trained is not None and "ghi" in weather:
        clearness, _, above = _clearness(weather["ghi"], sun)
        dead = sun.repeat_days((clearness < DEAD_DAY) & (above > 3 * LOW_SUN))
        message = "ghi is near zero all day ({dates}), and so is the forecast: check those rows."
        found += report("sensor", message, sun.starts[dead])


def _clearness(ghi: np.ndarray, sun: Sun) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each day: its clearness, that of its peak, and the mean W/m² above the atmosphere.

    Rows without ghi count as night. A day that has little else has no clearness.
    """
    above = np.where(np.isnan(ghi), 0, sun.extra * sun.up * sun.lit)
    ghi = np.nan_to_num(ghi) * ~sun.night
    seen, due = sun.sum_days(np.array([ghi, above])) * (sun.step / DAY)
    if sun.step < HOUR:  # clouds' edges flash for minutes
        ghi = ndimage.uniform_filter1d(ghi, HOUR // sun.step)
    peak, ceiling = np.maximum.reduceat([ghi, above], sun.day_starts, axis=1)
    # The margin is for a low sun, whose light is mostly diffuse.
    peaks = peak / (ceiling + (100 if sun.step < DAY else 25))
    return ratio(seen, due * (due > LOW_SUN)), peaks, due


def _light_problem(ghi: np.ndarray, sun: Sun, daily: bool, trained: Ranges | None) -> str | None:
    clearness, peaks, above = _clearness(ghi, sun)
    darkest, brightest = (trained or {}).get("ghi", (DARKEST_SPELL, 1.0))
    # Over weeks, the model sees for itself that a sensor reads too high.
    lenient = trained is None or (len(peaks) >= WINDOW and sun.step <= HOUR)
    limit = max(BRIGHTEST_SENSOR if lenient else BRIGHTEST_SKY, 1.3 * brightest * bool(trained))
    if (peaks > limit).sum() > 0.05 * (above > 0).sum():
        units = "Wh/m² or J/cm² a day" if daily else "kJ/m² (divide an hour's by 3.6)"
        return (
            f"ghi reaches {number(peaks.max(), 2)} times the light above the atmosphere, which is "
            f"impossible in W/m²: convert it from {units}, or check the site's latitude. "
            "Light on the modules' plane is named poa_global."
        )
    days, best = np.isfinite(clearness).sum(), np.fmax.reduce(clearness, initial=0)
    too_dark = best < DARKEST_SPELL and (days >= 7 or (daily and (days >= 3 or best < darkest)))
    if best > 0 and (too_dark or (best < DULLEST_MONTH and (above > HIGH_SUN).sum() >= 28)):
        units = "MJ/m² a day (multiply by 11.57)" if daily else "J/cm² or MJ/m²"
        return (
            f"ghi never passes {best:.0%} of the light above the atmosphere, which is too dark for "
            f"W/m²: convert it from {units}, or check the sensor."
        )
    return None


def _daily_means(values: np.ndarray, sun: Sun) -> np.ndarray:
    known = ~np.isnan(values)
    return ratio(*sun.sum_days(np.array([np.where(known, values, 0), known])))


def _season(sun: Sun, lag: pd.Timedelta = SEASON_LAG) -> np.ndarray:
    """For each day, the °C that the sun of `lag` before adds to the air."""
    days = sun_over(sun.site, sun.starts[sun.day_starts] - lag, DAY)
    return WARMEST_DAY[1] * days.extra * days.up * days.lit


def _warmth_problem(air: np.ndarray, sun: Sun) -> str | None:
    means = _daily_means(air, sun)
    if not (means > 30).any() or np.nanmin(air) == np.nanmax(air):
        return None
    limit = np.maximum(WARMEST_DAY[0] + _season(sun, 0 * DAY), 30)
    if (means > limit).sum() <= 0.3 * np.isfinite(means).sum():
        return None
    return (
        f"temp_air averages {number(np.median(means[means > limit]), 3)} for whole days, which is "
        "impossible in °C at this place and season: convert it from Fahrenheit."
    )


def _frost_problem(air: np.ndarray, sun: Sun, low: float, high: float) -> str | None:
    """Frost in °F reads like a summer in °C. Only the place's own past tells the two apart."""
    means = _daily_means(air, sun)
    if not (known := np.isfinite(means)).any() or np.nanmin(air) == np.nanmax(air):
        return None
    mean, season = np.median(means[known]), np.median(_season(sun)[known])
    margin = WARM_SPELL[0] + WARM_SPELL[1] / np.sqrt(np.isfinite(air).sum() * (sun.step / DAY))
    # However hard the winter in training was, a high sun can bring a warm spring.
    sunniest = max(season, np.median(_season(sun, 0 * DAY)[known]))
    too_warm = mean > max(season + high + margin, 1.3 * sunniest, 15)
    if not (too_warm and (mean - 32) / 1.8 > season + low - WARM_SPELL[0]):
        return None
    return (
        f"temp_air averages {number(mean, 3)}, far too warm in °C for this season beside the "
        "weather in training, which it fits in °F: convert it from Fahrenheit."
    )


def _range_problem(name: str, values: np.ndarray, low: float, high: float) -> str | None:
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    top, steady = values.max(), low > 0.8 * high > 0  # as pressure is
    wrong = steady and top > 0 and not low / 5 < np.median(values) < 5 * high
    if _SHARES.search(name):
        fractions = high > 5 and top <= 1 and (values > 0.05).sum() > max(0.3 * len(values), 5)
        wrong |= fractions or top > 5 * high >= 2.5
    if not wrong:
        return None
    return (
        f"{name} reaches {number(top)}, but reached {number(high)} in training: "
        "give it in the unit that the model was fitted on."
    )


def require_one_power_unit(
    power: pd.Series, light: np.ndarray, air: pd.Series | None, sun: Sun
) -> None:
    """Raise if, for days on end, output follows the light at a thousandth of its size.

    A plant that is down or under snow gives nothing, or a flicker around noon.
    """
    values = power.to_numpy()
    peak, clear = np.fmax.reduceat([light, sun.clear], sun.day_starts, axis=1)
    dead = sun.repeat_days(peak < np.minimum(clear / 5, DEAD_SENSOR))
    light = np.where(dead, sun.clear / 2, light)
    known = np.isfinite(values + light) & (light > 0)
    output, seen, bright = sun.sum_days(np.where(known, [values, light, light > DIM], 0))
    awake, working, daylight = sun.sum_days(1 * np.array([values > 0, known & (values > 0), known]))
    days = np.flatnonzero((output > 0) & (bright > 0))
    if len(days) < 4:
        return
    yields = output[days] / seen[days]
    usual = ndimage.median_filter(yields, 3).max()
    for first, stop in zip(*runs(yields < usual / LASTING_JUMP), strict=True):
        low, rest = days[first:stop], yields[yields >= usual / LASTING_JUMP]
        rows = known & sun.repeat_days(np.isin(np.arange(len(output)), low))
        # Snow and a low sun spoil most days of a winter, but not its best.
        factor, best = np.quantile(rest, [0.5, 0.9]) / np.quantile(yields[first:stop], [0.5, 0.9])
        factor, lasting = max(factor, best * (best > UNIT_JUMP)), stop == len(days)
        # The last day or two set the unit of what is to come, so they cannot wait for a third.
        brief = stop - first < 3
        if brief and not (lasting and sun.step < DAY):
            continue
        if factor < (LASTING_JUMP if lasting and stop - first >= 7 else UNIT_JUMP):
            continue
        frost = air is not None and snow_may_lie(air.to_numpy(), sun.step)[rows].mean() > 0.5
        # Daily rows do not show a flicker, so only a length that snow seldom has will do.
        if frost and (factor < UNIT_JUMP or (sun.step == DAY and stop - first < 21)):
            continue
        some = values[rows & (values > 0)]
        varied = len(np.unique(some)) >= 3 and some.max() > 1.5 * np.quantile(some, 0.25)
        shares = ratio(working, daylight)
        hours = np.median(shares[low]) / np.median(shares[np.setdiff1d(days, low)])
        sleeps = np.median(awake[low]) < 18 * HOUR / sun.step
        follows = (
            varied and np.ptp(light[rows]) and np.corrcoef(values[rows], light[rows])[0, 1] > 0.4
        )
        if varied and 0.7 < hours < 1.5 and (follows or (sleeps and not brief)):
            times = 1000 ** round(np.log10(factor) / 3) if factor > UNIT_JUMP else round(factor)
            message = (
                f"Power is about {number(times)} times smaller for part of the "
                "time ({dates}), as when W turn to kW: give all of it in kW."
            )
            raise DataError(describe("units", message, power.index[rows]))
