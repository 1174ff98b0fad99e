"""The clock of a weather table, judged by the sun."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.quality.clocks.offsets import NO_DAYS, ClockOffsets, Days, nearest_zone, wrapped
from pvcore.pv.resampling.grids import Readings, ratio
from pvcore.pv.site import Site
from pvcore.pv.solar.sky import light_columns
from pvcore.pv.solar.sun import sun_over
from pvcore.pv.stamps import DAY, HOUR, TICK, from_ticks, ticks

# The constants below were set on the weather of a dozen public plants.
# Hours behind the sun at which irradiance is on time. Samples, read as means, run 0.5 late.
ON_TIME = (-0.6, 0.72)
NEW_SHIFT = 0.6  # hours from the training weather's timing
DAY_NOISE = 0.25  # hours by which one day's timing strays
HALF_LIGHT = 0.025  # of a day's peak, at which light counts as half on
LEAST_MATCH = 0.93  # of a day's light with the sun's, as a cosine
LEAST_CONTRAST = 0.008  # by which the match falls an hour to either side
WARMEST_HOUR = 2.3  # after solar noon; from 1.2 to 3.6 at those plants
TEMPERATURE_DOUBT = (2.3, 4.5)  # hours by which that strays: between places, and on one day

_LAGS = 48  # half hours of a day
_HALF_HOUR = HOUR // TICK // 2


@dataclass(frozen=True)
class Guide:
    """The column that tells a weather table's time, and when it has the middle of each day."""

    name: str | None
    days: Days

    @classmethod
    def of(cls, site: Site, columns: dict[str, Readings]) -> "Guide":
        """Irradiance; or a column that rises and sets as it does; or the air's temperature."""
        for name in light_columns(list(columns))[:1]:
            return cls(name, lit_days(site, columns[name]))
        for name, column in columns.items():
            if len(column) and 0.2 < np.mean(column.values <= 0.01 * column.values.max()) < 0.8:
                days = lit_days(site, column)
                if len(days) > column.spans.hours.sum() / 48:
                    return cls(name, days)
        if "temp_air" in columns:
            return cls("temp_air", _warm_days(site, columns["temp_air"]))
        return cls(None, NO_DAYS)

    @property
    def is_rough(self) -> bool:
        return self.name == "temp_air"


def weather_clock(
    guide: Guide,
    columns: dict[str, Readings],
    known: Sequence[float] = (),
    usual: float | None = None,
) -> ClockOffsets:
    """The offsets of a table's stamps.

    At predict, the training weather was moved by the `known` hours, and then stayed `usual` hours
    behind the sun. Those decide only what this table's own days leave open.
    """
    if guide.name is None or not len(guide.days):
        return ClockOffsets.steady(known[-1] if known else 0)
    readings, noise = columns[guide.name], len(guide.days) ** -0.5
    if guide.is_rough:
        clock = ClockOffsets.steady(0, float(guide.days.late[0]))
        margin = TEMPERATURE_DOUBT[0] + TEMPERATURE_DOUBT[1] * noise
    else:
        clock = ClockOffsets.of_days(guide.days)
        margin = (NEW_SHIFT + DAY_NOISE * noise) * max(np.median(readings.spans.hours) / 2, 1)
    late = clock.rest or 0.0
    new = late - (usual or 0.0)
    expected = min([0.0, *known], key=lambda hours: abs(wrapped(np.array(new - hours))))
    if expected and abs(wrapped(np.array(new - expected))) < margin:
        return clock.shifted(expected)
    if usual is not None or guide.is_rough:
        # Weather from another source may be on time where the training weather was not.
        on_time = abs(new) < margin or abs(late) < margin / 3
        return clock if on_time else clock.shifted(nearest_zone(new, readings))
    if ON_TIME[0] < late * NEW_SHIFT / margin < ON_TIME[1]:
        return clock
    zone = nearest_zone(late, readings)
    return clock.shifted(zone - (late - zone < ON_TIME[1] - 1.1))


def lit_days(site: Site, light: Readings) -> Days:
    """Each day is slid along the sun's day until its light comes and goes with the sun.

    Light is taken as on or off, more or less, so that clouds and a sensor's tilt matter little.
    """
    if len(light) < 4:
        return NO_DAYS
    width = max(int(np.median(light.spans.steps)), HOUR // TICK)
    if width > 6 * HOUR // TICK or (DAY // TICK) % width or width % _HALF_HOUR:
        return NO_DAYS
    midnights, means = _by_day(light[light.spans.steps <= width], width)
    known, stride = ~np.isnan(means), width // _HALF_HOUR
    # Some sensors glow at night. Of a part of a day, the lowest values are night only if level.
    (least, _, third), peak = np.sort(means)[:, :3].T, np.fmax.reduce(means, axis=1)
    whole = known.mean(axis=1) > 0.8
    glow = np.where(whole | (third < np.minimum(2 * least + 0.01 * peak, 0.2 * peak)), least, 0)
    seen, counted = np.zeros((2, len(means), _LAGS))
    seen[:, ::stride], counted[:, ::stride] = _on(np.nan_to_num(means - glow[:, None])), known

    halves = (midnights[:, None] + np.arange(_LAGS) * _HALF_HOUR).ravel()
    sun = sun_over(site, from_ticks(halves, "UTC"), HOUR / 2)
    clear = (sun.clear + 10 * sun.lit).reshape(-1, _LAGS)
    clear = ndimage.uniform_filter1d(clear, stride, mode="wrap", origin=-(stride // 2))
    due = _on(clear)
    scale = np.sqrt((seen**2).sum(axis=1, keepdims=True) * (_slid(counted, due**2).clip(0) + 1e-3))
    match = np.nan_to_num(ratio(_slid(seen, due), scale))

    best = match.argmax(axis=1)
    far_before, before, top, after, far_after = (
        match[np.arange(len(best)), (best + lag) % _LAGS] for lag in (-stride, -1, 0, 1, stride)
    )
    late = (best + np.nan_to_num(ratio(after - before, 2 * top - before - after)) / 2) / 2
    timed = (top > LEAST_MATCH) & (top - np.maximum(far_before, far_after) > LEAST_CONTRAST)
    timed &= (known.mean(axis=1) > 0.3) & (sun.lit.reshape(-1, _LAGS).mean(axis=1) < 0.9)
    timed &= whole | (peak - glow > np.maximum(0.2 * peak.max(), 0.1 * sun.clear.max()))
    timed &= seen.sum(axis=1) > 0.55 * (due.sum(axis=1) / stride)  # both dawn and dusk, or nearly
    return Days(midnights[timed] + DAY // TICK // 2, wrapped(late[timed]))


def _by_day(light: Readings, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The start of each day, which is its darkest time, and days × means over `width` ticks."""
    middles, day = light.spans.middles, DAY // TICK
    turn = np.angle(light.values @ np.exp(2j * np.pi * (middles % day) / day)) / (2 * np.pi)
    phase = ticks(light.spans.starts)[len(light) // 2] % width
    origin = phase + round(((turn + 0.5) * day - phase) / width) * width
    dates, slot = np.divmod((middles - origin) // width, day // width)
    dates, row = np.unique(dates, return_inverse=True)
    cell, cells = row * (day // width) + slot, len(dates) * (day // width)
    means = ratio(np.bincount(cell, light.values, cells), np.bincount(cell, minlength=cells))
    return origin + dates * day, means.reshape(len(dates), -1)


def _on(light: np.ndarray) -> np.ndarray:
    """From 0 in the dark to nearly 1 in daylight."""
    light = light.clip(0)
    return light / (light + HALF_LIGHT * light.max(axis=1, keepdims=True) + 1e-9)


def _slid(ours: np.ndarray, suns: np.ndarray) -> np.ndarray:
    """Days × lags: the sum of products, with the sun's day made later by each lag."""
    return np.fft.irfft(np.fft.rfft(ours) * np.fft.rfft(suns).conj(), _LAGS)


def _warm_days(site: Site, air: Readings) -> Days:
    """The days of a table whose air warms and cools daily; they share one timing, a rough one."""
    air = air[air.spans.steps <= 3 * HOUR // TICK]
    rows = round(24 / np.median(air.spans.hours)) if len(air) else 1
    if (days := len(air) // rows) < 2:
        return NO_DAYS
    # The rate of warming is free of trends, and peaks a quarter of a day before the warmth does.
    warming = np.gradient(air.values, air.spans.middles / (DAY // TICK) * 2 * np.pi)
    angle = sun_over(site, from_ticks(air.spans.middles, "UTC"), TICK).hour_angle + np.pi / 2
    pulls = (warming * np.exp(1j * angle))[: days * rows].reshape(days, rows).mean(axis=1) * 2
    if abs(pulls.mean()) < max(0.8, 0.7 * np.abs(pulls).mean()):  # °C; fronts swamp a small swing
        return NO_DAYS
    late = np.angle(pulls.sum()) * 12 / np.pi - WARMEST_HOUR
    return Days(air.spans.middles[: days * rows : rows], wrapped(np.full(days, late)))
