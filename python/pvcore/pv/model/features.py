"""What the learners are told of each interval: the sun, the light, and the weather around it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.quality.intake import LIGHT
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.sky import Weather, light_columns
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import HOUR

DIM = 0.03  # kW/m² added to a clear sky, so that shares of it stay calm at dawn
SCALE_FLOOR = 0.15  # of the plant's size, for the same reason
# The most noise, in standard deviations, that an input gets while networks train.
SHARP, BLURRED, SLOW = 0.0, 0.1, 1.0


@dataclass
class Features:
    """Rows for the learners. Output is in shares of the plant's size."""

    inputs: np.ndarray  # rows × inputs; NaN where a column has a gap
    terms: np.ndarray  # rows × estimates of the output, the physical model's first
    scale: np.ndarray  # about what a clear sky would give; the learners learn shares of it
    cues: np.ndarray  # rows × the conditions that calibration heeds, the sun's height first
    days: np.ndarray  # each row's local date, counted from 1970
    jitter: np.ndarray  # for each input

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        parts = {name: part[rows] for name, part in vars(self).items() if name != "jitter"}
        return Features(**parts, jitter=self.jitter)

    def __len__(self) -> int:
        return len(self.scale)


def sunlit_columns(weather: Weather, sun: Sun) -> list[str]:
    """The columns that rise and set with the sun, and so say most as a share of a clear sky."""

    def is_dark_at_night(values: np.ndarray) -> bool:
        known, times = ~np.isnan(values), np.array([~sun.night, sun.night])
        by_day, by_night = ratio(times[:, known] @ abs(values[known]), times[:, known].sum(axis=1))
        return by_night < 0.05 * by_day

    return [name for name, values in weather.items() if name in LIGHT or is_dark_at_night(values)]


def features_of(
    weather: Weather,
    sun: Sun,
    expected: np.ndarray,
    clear: np.ndarray,
    sunlit: list[str],
    rows: np.ndarray,
) -> Features:
    """For `rows` of regular `weather`. Physics gives `expected`, and `clear` under a clear sky."""
    around = _Surroundings(sun)
    sky = sun.clear / 1000
    source = light_columns(weather)
    light = weather["ghi"] / 1000 if source == ["ghi"] else expected
    clearness = light / ((sky if source == ["ghi"] else clear) + DIM)
    scale = clear + SCALE_FLOOR
    earlier, later = around.neighbours(expected)
    half_day, day = around.mean(clearness, 7), around.daily(clearness)
    terms = [expected, earlier, later, clear, *around.neighbours(clear), light]
    terms += [clear * half_day, clear * around.rows_of(day)]

    table = _Table(rows)
    table.add(SHARP, expected / scale, sun.up, sun.east, sun.hour_angle, clear, expected)
    table.add(SHARP, earlier / scale, later / scale)
    table.add(SLOW, sun.north, sun.declination)
    if source:
        _add_light(table, around, clearness, half_day, day)
    if "temp_air" in weather:
        _add_warmth(table, around, weather["temp_air"], day)
    described = ["temp_air", *(source if len(source) == 1 else [])]
    for name in (name for name in weather if name not in described):
        values = weather[name] / (sky + DIM) if name in sunlit else weather[name]
        table.add(BLURRED if name in sunlit else SLOW, values)
        table.add(SLOW, around.mean(values, 5), around.rows_of(around.daily(values)))

    cues = [sun.up, sun.east, sun.east**2, around.rows_of(day)]
    inputs, dates, jitter = np.hstack(table.parts), sun.dates[rows], np.array(table.jitter)
    return Features(inputs, _cut(terms, rows), scale[rows], _cut(cues, rows), dates, jitter)


def _cut(columns: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.array(columns, np.float32).T[rows]


class _Table:
    """Inputs gathered one by one, each cut to the wanted rows at once to spare memory."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.parts: list[np.ndarray] = []
        self.jitter: list[float] = []

    def add(self, jitter: float, *columns: np.ndarray) -> None:
        self.parts.append(_cut(columns, self.rows))
        self.jitter += [jitter] * len(columns)


class _Surroundings:
    """Means over nearby rows, weighted by daylight, that pass over gaps."""

    def __init__(self, sun: Sun) -> None:
        self.hour = max(round(HOUR / sun.step), 1)  # rows
        self.weights = sun.clear / 1000 + 1e-4
        self.sum_days, self.rows_of = sun.sum_days, sun.repeat_days

    def mean(self, values: np.ndarray, hours: int) -> np.ndarray:
        both = _weighted(values, self.weights)
        total, weight = ndimage.uniform_filter1d(both, hours * self.hour | 1, mode="constant")
        return ratio(total, weight * (weight > 1e-10))  # a running mean leaves rounding in gaps

    def neighbours(self, values: np.ndarray, hours: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The values so many hours before and after; the row's own where these are missing."""
        return _shifted(values, hours * self.hour), _shifted(values, -hours * self.hour)

    def daily(self, values: np.ndarray, by_light: bool = True) -> np.ndarray:
        return ratio(*self.sum_days(_weighted(values, self.weights if by_light else 1.0)))


def _add_light(
    table: _Table,
    around: _Surroundings,
    clearness: np.ndarray,
    half_day: np.ndarray,
    day: np.ndarray,
) -> None:
    nearby = around.mean(clearness, 3)
    steady = np.where(around.weights > 0.02, clearness, nearby)
    hourly = around.mean(steady, 1)
    table.add(SHARP, clearness, nearby, *around.neighbours(hourly))
    if around.hour > 1:
        table.add(SHARP, hourly, _shifted(steady, 1), _shifted(steady, -1))
    flicker = np.abs(_shifted(steady, 1) - steady) + np.abs(_shifted(steady, -1) - steady)
    table.add(BLURRED, half_day, *around.neighbours(nearby, 2), around.mean(flicker, 3))
    days = day, around.daily(flicker), _shifted(day, 1), _shifted(day, -1)
    table.add(SLOW, *map(around.rows_of, days))


def _add_warmth(
    table: _Table, around: _Surroundings, air: np.ndarray, clearness: np.ndarray
) -> None:
    mean = around.daily(air, by_light=False)
    excess = air - around.rows_of(mean)
    swing = np.sqrt(around.daily(excess**2, by_light=False))
    # Snow falls on cold, dark days, and lies for a few more.
    snowfall = np.clip((3 - mean) / 3, 0, 1) * np.clip((0.8 - clearness) / 0.4, 0, 1)
    snow = np.convolve(np.nan_to_num(snowfall), [0, 1, 0.5, 0.25])[: len(mean)]
    days = mean, swing, mean - _shifted(mean, 1), snow
    table.add(SLOW, air, excess, *map(around.rows_of, days))


def _weighted(values: np.ndarray, weights: np.ndarray | float) -> np.ndarray:
    """The values times their weights, and the weights; both 0 in gaps."""
    both = np.empty((2, len(values)))
    both[0], both[1] = values * weights, weights
    np.copyto(both, 0, where=np.isnan(values))
    return both


def _shifted(values: np.ndarray, lag: int) -> np.ndarray:
    result = values.copy()
    if lag > 0:
        result[lag:] = values[:-lag]
    else:
        result[:lag] = values[-lag:]
    return np.where(np.isnan(result), values, result)
