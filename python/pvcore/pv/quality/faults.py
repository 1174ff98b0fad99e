"""Faults that show once power stands beside the weather and the sun."""

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore.pv.quality.clocks import agreement, lateness
from pvcore.pv.quality.findings import DataError, Finding, describe, report, runs, within
from pvcore.pv.quality.values import peak_of
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import DAY, HOUR

MOST_AT_NIGHT = 0.1  # of the energy
DEAD = 0.002  # of the peak
DUSK = 40  # W/m², under which an inverter may sleep
BRIGHT = 150  # W/m², in which no working plant is dead
SHORTEST_OUTAGE = 400  # Wh/m² of light lost
SNOW_IN_A_THAW = 3 * DAY  # at most


def require_daytime(what: str, series: pd.Series, floor: float, sun: Sun) -> None:
    """The last defence, for a clock that the edges of the days did not explain.

    Values under `floor` may be a sensor's glow, and do not count.
    """
    values = np.where(series.to_numpy() > floor, series.to_numpy(), 0)
    at_night = values[sun.night].sum() / max(values.sum(), 1e-300)
    if at_night <= MOST_AT_NIGHT:
        return
    pull = (values * np.exp(1j * sun.hour_angle)).sum()
    if abs(pull) > 0.3 * values.sum():
        shift = lateness(round(np.angle(pull) * 12 / np.pi, 1))
        message = (
            f"{what} has {at_night:.0%} of its total at night, and on average runs {shift} the "
            "sun: check the stamps' zone and label, and the site's coordinates."
        )
        raise DataError(describe("clock", message, series.index))


def in_step(
    power: pd.Series, light: pd.Series, step: pd.Timedelta, rest: float, found: list[Finding]
) -> pd.Series:
    """Undo what the sun cannot show, but clouds can: a lag of a day, or of one short step.

    `rest` is the hours by which power runs behind the sun.
    """
    values, sky = power.to_numpy(), light.to_numpy()
    lag = 0
    if pd.Timedelta(0) == DAY % step:
        rows = DAY // step
        lag = rows * _clear_lag(_means(values, rows), _means(sky, rows), 0.15)
    if not lag and HOUR / 6 <= step <= HOUR:
        lag = _clear_lag(values, sky, 0.45)  # only measured weather agrees so well
        lag *= abs(rest - lag * (step / HOUR)) < abs(rest)  # or else it is the weather that is off
    if not lag:
        return power
    message = f"Power runs {lateness(lag * (step / HOUR))} the weather ({{dates}}); put right."
    found += report("clock", message, power.dropna().index)
    return power.shift(-lag)


def _means(values: np.ndarray, rows: int) -> np.ndarray:
    """Of the known values in each so many rows."""
    firsts, known = np.arange(0, len(values), rows), ~np.isnan(values)
    return ratio(
        np.add.reduceat(np.where(known, values, 0), firsts), np.add.reduceat(known, firsts)
    )


def _clear_lag(power: np.ndarray, light: np.ndarray, least: float) -> int:
    if len(power) < 20:
        return 0
    early, none, late = (agreement(power, light, lag) for lag in (-1, 0, 1))
    best = max(early, late)
    chance = 4 / np.sqrt(np.count_nonzero(power * light > 0) + 1)
    clear = best > max(min(chance, 0.8), least) and none < best / 3
    return (1 if late > early else -1) if clear else 0


def night_output(
    power: pd.Series, peak: float, sun: Sun, step: pd.Timedelta, found: list[Finding]
) -> np.ndarray:
    """Rows with real output more than an hour into the night."""
    near = 2 * -(-HOUR // step) + 1
    deep = ndimage.minimum_filter1d(sun.night, near)
    rows = deep & (power.to_numpy() > 0.05 * peak)
    message = "Power is well above zero at night on {count} ({dates}); left out."
    found += report("spike", message, power.index[rows])
    return rows


def outages(
    power: pd.Series,
    light: np.ndarray,
    temperature: pd.Series | None,
    step: pd.Timedelta,
    found: list[Finding],
) -> np.ndarray:
    """Rows in which the plant was off. Snow is weather, so a model must know of it: it stays."""
    daylight = ~np.isnan(power.to_numpy()) & (light > 0)
    rows = np.flatnonzero(daylight & (light > (DUSK if step < DAY else 0)))
    values, light = power.to_numpy()[rows], light[rows]
    firsts, stops = runs(values <= DEAD * peak_of(values))
    bright = np.where(light > (BRIGHT if step < DAY else BRIGHT / 4), light, 0)
    received = np.append(0, np.cumsum(bright)) * (step / HOUR)
    long = received[stops] - received[firsts] > SHORTEST_OUTAGE
    firsts, stops = rows[firsts[long]], rows[stops[long] - 1] + 1
    snow = np.zeros(len(firsts), bool)
    if temperature is not None and len(firsts):
        air = temperature.to_numpy()
        after_frost = snow_may_lie(air, step)
        warmth = np.append(0, np.cumsum(np.nan_to_num(air)))
        lasting = (stops - firsts < SNOW_IN_A_THAW / step) | (warmth[stops] < warmth[firsts])
        snow = (after_frost[firsts] | after_frost[stops - 1]) & lasting
    off, covered = (within(firsts[x], stops[x], len(power)) & daylight for x in (~snow, snow))
    message = "An outage: no output in good light on {count} ({dates}); left out of training."
    found += report("outage", message, power.index[off])
    message = "No output after frost on {count} ({dates}), probably under snow; kept."
    found += report("snow", message, power.index[covered])
    return off


def dead_sensor(power: pd.Series, light: pd.Series, sun: Sun, found: list[Finding]) -> np.ndarray:
    """The daylight rows of days on which the weather sees no light while the plant works well."""
    columns = power.to_numpy(), light.to_numpy(), sun.clear
    both = ~(np.isnan(columns[0] + columns[1]) | sun.night)
    output, seen, clear = (sun.sum_days(np.where(both, x, 0)) for x in columns)
    usual = output[seen > 0] / seen[seen > 0]
    if not len(usual):
        return np.zeros(len(power), bool)
    dead = (seen < 0.08 * clear) & (output > np.median(usual) * np.maximum(4 * seen, 0.1 * clear))
    # A forecast misses a day now and then, but not most days of a week, and not all the light.
    lasting = (
        ndimage.maximum_filter1d(ndimage.uniform_filter1d(1.0 * dead, 7, mode="constant"), 7) > 0.5
    )
    dead = np.where(lasting, seen < 0.15 * clear, dead & (seen < 0.002 * clear))
    rows = sun.repeat_days(dead) & both
    message = f"{light.name} is near zero while the plant produces ({{dates}}); left out."
    found += report("sensor", message, power.index[rows])
    return rows
