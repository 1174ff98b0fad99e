"""Faults that show once power stands beside the weather and the sun."""

import numpy as np
import pandas as pd
from scipy import ndimage

from pvcore.pv.quality.clocks.offsets import lateness
from pvcore.pv.quality.findings import DataError, Finding, describe, report, runs, within
from pvcore.pv.quality.values import peak_of
from pvcore.pv.site import Site
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun, sun_over
from pvcore.pv.stamps import DAY, HOUR

# Rules of thumb. On 13 public plants, they call at most 1 % of a plant's rows an outage, and find
# one dead sensor; no plant has 0.1 % of its energy at night.
GLOW = 100  # W/m² that a faulty sensor may show at night
MOST_AT_NIGHT = 0.1  # of the energy
DEAD = 0.002  # of the peak
DUSK = 40  # W/m², under which an inverter may sleep
BRIGHT = 150  # W/m², in which no working plant is dead
SHORTEST_OUTAGE = 400  # Wh/m² of light lost
SNOW_IN_A_THAW = 3 * DAY  # at most


def require_daytime(what: str, values: np.ndarray, floor: float, sun: Sun) -> None:
    """The last defence, for a clock that the edges of the days did not explain.

    Values under `floor` may be a sensor's glow, and repeated ones a stuck sensor's: they do
    not count.
    """
    values = np.where((values > floor) & (np.diff(values, prepend=0) != 0), values, 0)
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
        raise DataError(describe("clock", message, sun.starts))


def require_latitude(values: np.ndarray, is_light: bool, sun: Sun) -> None:
    """Raise if the days are as long as those of the other hemisphere, and not of the site's.

    Shade can make a plant's day short, but not a day of irradiance, and nothing makes one long.
    """
    peak, known = peak_of(values), np.isfinite(values)
    on, off = values > 0.04 * peak, is_light & (values <= 0.002 * peak)

    def misfit(sun: Sun) -> float:
        """Hours a day, in the better half of the day: a shifted clock spoils only one."""
        wrong = (on & sun.night) | (off & (sun.clear > BRIGHT))
        return (
            24
            * min(wrong[known & (side * sun.hour_angle > 0)].sum() for side in (-1, 1))
            / known.sum()
        )

    if sun.step > HOUR or known.sum() < 3 * DAY / sun.step or (ours := misfit(sun)) < 0.3:
        return
    mirrored = sun_over(Site(-sun.site.latitude, sun.site.longitude), sun.starts, sun.step)
    if misfit(mirrored) < ours / 10:
        message = (
            f"The days are as long as they are at latitude {-sun.site.latitude:g}: check the sign "
            "(north is positive), and that day and month are not swapped."
        )
        raise DataError(describe("location", message, sun.starts))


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
