"""Weather columns that were made from the plant's output, found by what they do.

A sensor on the modules' plane follows the output closely too. But it sees light while the inverter
sleeps or is down, and it does not lose with heat as the modules do.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import next_fast_len

from pvcore.pv.quality.findings import Finding, report
from pvcore.pv.quality.intake import KNOWN
from pvcore.pv.quality.values import peak_of
from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.sky import Weather, light_columns
from pvcore.pv.solar.snow import snow_may_lie
from pvcore.pv.solar.sun import Sun
from pvcore.pv.stamps import DAY, HOUR, duration

# The constants below were set on a dozen public plants, with their own columns and made-up leaks.
# How far output typically strays from a function of the column, as a share of itself:
EXACT, TIGHT, TIGHT_BY_DAY = 0.004, 0.025, 0.01
LOOSE = 0.15  # further than any sensor that wakes and sleeps with the plant strays from it
RELATED = 0.25  # the correlation of quick changes, from which a column is looked at closely
UNEXPLAINED = 0.01  # of its variance, at most, if it is a sum or mean of the output
HEAT_SHOWS = -0.2  # the correlation of those strays with the air's temperature
ALWAYS = 0.97  # of the rows
DAWN, BRIGHTEST = 30, 1500  # W/m²
LONGEST_LAG = 8 * DAY
FEWEST_ROWS, MOST_ROWS = 20, 2000


def suspects(names: list[str]) -> list[str]:
    """The columns that may be leaks. The only source of light has no other to be held against."""
    further = [name for name in names if name not in KNOWN]
    return further + ["poa_global"] * ("poa_global" in names and "ghi" in names)


def find_leaks(weather: Weather, power: np.ndarray, sun: Sun, found: list[Finding]) -> list[str]:
    """The names of the leaks. Weather and power are on the same regular rows, on any clocks."""
    names = suspects(list(weather))
    source = light_columns([name for name in weather if name not in names])
    # The sun alone does not show that there was light to see at dawn.
    guess = np.where(sun.clear > DAWN, sun.clear / 2, 0.1 * sun.lit)
    light = weather[source[0]] if source else guess
    output = _Output(power, light, weather.get("temp_air", np.nan * power), sun)
    leaks = []
    for name in names if output.peak > 0 else []:
        if reason := output.explains(weather[name], trusted=name in KNOWN):
            message = f"The column {name} {reason}, so it is not weather; left out."
            found += report("leak", message, sun.starts[np.isfinite(weather[name])])
            leaks.append(name)
    return leaks


@dataclass(frozen=True)
class _Output:
    power: np.ndarray
    light: np.ndarray
    air: np.ndarray
    sun: Sun

    @cached_property
    def peak(self) -> float:
        return peak_of(self.power)

    @cached_property
    def standby(self) -> float:
        """What the meter shows while the plant is off."""
        at_night = self.power[self.sun.night & np.isfinite(self.power)]
        return min(float(np.median(at_night)), 0.01 * self.peak) if len(at_night) else 0.0

    @cached_property
    def day(self) -> int:
        return DAY // self.sun.step

    def explains(self, column: np.ndarray, trusted: bool) -> str | None:
        """How the column was made from the output, in words. A `trusted` one is named as light."""
        known = column[np.isfinite(column)]
        if len(known) < FEWEST_ROWS or not np.ptp(known):
            return None
        by_day = column[np.isfinite(column) & ~self.sun.night]
        dim, top = np.quantile(by_day if len(by_day) else known, [0.25, 0.995])
        like_light = max(0.4 * self.sun.clear.max(), 2 * dim * (self.day > 1)) < top < BRIGHTEST
        lag, likeness = self._best_lag(column)
        # A noisy factor, such as a price, can hide the likeness. The sun's own position has none.
        erratic = np.sqrt(np.mean(np.nan_to_num(self._unusual(column)) ** 2)) > 0.2 * known.std()
        lag *= likeness > RELATED
        if (likeness > RELATED or erratic) and self._is_copy(column, lag, like_light, trusted):
            if not lag:
                return "follows the plant's own output"
            side = "before" if lag > 0 else "later"
            return f"follows the plant's output of {duration(abs(lag) * self.sun.step)} {side}"
        if trusted:
            return None
        if not like_light and likeness > 0.6 and self._is_net(column):
            return "is the plant's own output less a load"
        if not like_light and self._follows_outages(column, self.power):
            return "stops whenever the plant does"
        smoothed = likeness < 0.95 and self._is_mean(column, lag)
        if smoothed or self._is_counter(column) or self._is_total(column):
            return "is a sum or a mean of the plant's own output"
        scatter = self._scatter(column * self.light, self.power)[0]
        if scatter < 2 * EXACT and 5 * scatter < self._scatter(self.light, self.power)[0] > EXACT:
            return "is the plant's own output over the light"
        return None

    def _is_copy(self, column: np.ndarray, lag: int, like_light: bool, trusted: bool) -> bool:
        power = _delayed(self.power, lag)
        scatter, heat = self._scatter(column, power)
        if not trusted and (scatter < EXACT / 2 or self._is_priced(column, power)):
            return True
        tight = scatter < (TIGHT if self.day > 1 else TIGHT_BY_DAY) and not heat < HEAT_SHOWS
        # At dawn and dusk, and in outages, output and light differ on whether the plant is on.
        known, on = np.isfinite(column + power + self.light), power > self.standby
        disputed = known & np.where(on, self.light <= 0, self.light > 0.5)
        faint = known & on & (power < 0.02 * self.peak)
        agrees = self._at_rest(column, power, 1e-9) != on
        in_step = disputed.sum() >= 5 and faint.any()
        in_step = in_step and agrees[disputed & ~on].sum() >= ALWAYS * (disputed & ~on).sum()
        in_step = in_step and agrees[faint | (disputed & on)].mean() > (0.5 if tight else 0.9)
        if in_step and scatter < EXACT:
            return True
        in_step = in_step and disputed.sum() >= 10
        in_step = in_step or (tight and self._is_proportional(column, power))
        if trusted or like_light:
            unlike_a_sensor = tight or scatter > LOOSE or self._follows_outages(column, power)
            return not trusted and in_step and unlike_a_sensor
        return tight or in_step

    def _is_proportional(self, column: np.ndarray, power: np.ndarray) -> bool:
        """Whether it keeps its ratio to the faintest output. Against light, a plant falls short."""
        rate = ratio(column, power * (power > self.standby))
        faint = rate[np.isfinite(rate) & (power < 0.03 * self.peak)]
        strong = rate[np.isfinite(rate) & (power > 0.1 * self.peak)]
        if min(len(faint), len(strong)) < FEWEST_ROWS / 2 or not (usual := np.median(strong)):
            return False
        return bool(np.quantile(np.abs(faint / usual - 1), 0.75) < TIGHT)

    def _is_priced(self, column: np.ndarray, power: np.ndarray) -> bool:
        """Whether the column is output times a rate that holds for hours, or recurs daily."""
        rate = ratio(column, power * ((power > 0.1 * self.peak) & (power < 0.9 * self.peak)))
        for rows in {max(self.day // 24, 1), self.day}:
            change = np.abs(ratio(rate[rows:], rate[:-rows]) - 1)
            change = change[np.isfinite(change)]
            if len(change) >= FEWEST_ROWS and np.median(change) < EXACT / 4:
                return True
        return False

    def _at_rest(self, column: np.ndarray, power: np.ndarray, tolerance: float) -> np.ndarray:
        """Where the column has the value that it has at night."""
        at_night = column[np.isfinite(column) & (power <= self.standby) & (self.light <= 0)]
        level = np.median(at_night) if len(at_night) else 0
        return np.abs(column - level) <= tolerance * np.nanquantile(np.abs(column - level), 0.995)

    def _follows_outages(self, column: np.ndarray, power: np.ndarray) -> bool:
        """Snow covers sensors too, so it does not count."""
        bright = np.isfinite(column) & (self.light > (200 if self.day > 1 else 50))
        off = bright & (power <= self.standby)
        if off.sum() >= 3:
            off &= ~snow_may_lie(self.air, self.sun.step)
        on = bright & (power > 0.1 * self.peak)
        if off.sum() < max(8 * HOUR / self.sun.step, 3) or on.sum() < FEWEST_ROWS:
            return False
        rests = self._at_rest(column, power, 0.02)
        return bool(min(rests[off].mean(), 1 - rests[on].mean()) > ALWAYS)

    def _is_counter(self, column: np.ndarray) -> bool:
        rises = np.diff(column, prepend=np.nan)
        if (rises < 0).sum() > 0.25 * (rises > 0).sum():
            return False
        rises[rises < 0] = np.nan  # a reset
        lag, likeness = self._best_lag(rises)
        return likeness > RELATED and self._is_copy(rises, lag, False, False)

    def _is_net(self, column: np.ndarray) -> bool:
        """Whether the column is drawn at night and fed by day. Cold modules are, with the air."""
        night = np.isfinite(column) & (self.power <= self.standby) & (self.light <= 0)
        if night.sum() < FEWEST_ROWS or np.quantile(column[night], 0.9) >= 0:
            return False
        with_air = pd.Series(column[night]).corr(pd.Series(self.air[night])) > 0.5
        return np.median(column[night]) < -0.01 * np.nanmax(column) < 0 and not with_air

    def _is_mean(self, column: np.ndarray, lag: int) -> bool:
        """Whether the column is a moving mean, or any other weighted sum, of nearby output."""
        unusual = self._unusual(column)
        if np.isfinite(unusual).sum() < FEWEST_ROWS:
            return False
        if _unexplained(column, _delayed(self.power, lag), 3) < UNEXPLAINED * np.nanvar(unusual):
            return True
        # From row to row, a long mean changes by the few values that enter it and leave it.
        reach, quick = min(self.day + 2, 50) if self.day > 1 else 8, self._quick(column)
        left = _unexplained(quick, self._unusual(self.power), reach)
        return bool(left < UNEXPLAINED * np.mean(np.nan_to_num(quick) ** 2))

    def _is_total(self, column: np.ndarray) -> bool:
        """Whether the column holds still through each day, at that day's output or the last's."""
        firsts = np.flatnonzero(np.abs(np.diff(column)) > 0) + 1
        if self.day == 1 or not FEWEST_ROWS < len(firsts) < 1.1 * len(column) / self.day:
            return False
        totals = np.add.reduceat(np.nan_to_num(self.power), firsts)
        return any(_strays(column[firsts], _delayed(totals, lag))[0] < EXACT for lag in (0, 1))

    def _scatter(self, column: np.ndarray, power: np.ndarray) -> tuple[float, float]:
        """How far output strays from a function of the column, and how that goes with heat."""
        rows = np.flatnonzero((power > 0.1 * self.peak) & (power < 0.9 * self.peak))
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        return _strays(column[rows], power[rows], self.air[rows])

    def _quick(self, values: np.ndarray) -> np.ndarray:
        return np.diff(self._unusual(values), prepend=np.nan)

    def _unusual(self, values: np.ndarray) -> np.ndarray:
        """Less the value of the day before, and so without what the sun explains."""
        return values - _delayed(values, self.day)

    @cached_property
    def _spectrum(self) -> tuple[np.ndarray, int]:
        return _unit_spectrum(self._quick(self.power), self._reach)

    @cached_property
    def _reach(self) -> int:
        return min(LONGEST_LAG // self.sun.step, len(self.power) // 4)

    def _best_lag(self, column: np.ndarray) -> tuple[int, float]:
        """By how many rows the column follows the output, and the correlation at that lag."""
        (ours, size), reach = self._spectrum, self._reach
        theirs = _unit_spectrum(self._quick(column), reach)[0]
        scores = np.abs(np.roll(np.fft.irfft(theirs * ours.conj(), size), reach)[: 2 * reach + 1])
        return int(scores.argmax()) - reach, float(scores.max())


def _unexplained(target: np.ndarray, power: np.ndarray, reach: int) -> float:
    """The mean square of `target` that is left by the best sum of the rows within `reach`."""
    width = 2 * reach + 1
    if len(target) < 6 * width:
        return np.inf
    target, gaps = target[reach:-reach], np.convolve(np.isnan(power), np.ones(width), "valid")
    rows = np.flatnonzero(np.isfinite(target) & (gaps == 0) & (target != 0))
    rows = rows[:: len(rows) // max(8 * width, 300) + 1]
    if len(rows) < 4 * width:
        return np.inf
    windows, target = sliding_window_view(power, width)[rows], target[rows]
    gram = windows.T @ windows
    weights = np.linalg.solve(
        gram + (1e-12 * gram.trace() + 1e-30) * np.eye(width), target @ windows
    )
    return float(np.mean((windows @ weights - target) ** 2))


def _unit_spectrum(values: np.ndarray, padding: int) -> tuple[np.ndarray, int]:
    values = np.nan_to_num(values)
    values = np.sign(values) * np.sqrt(np.abs(values))  # so that a few spikes do not decide
    size = next_fast_len(len(values) + padding, real=True)
    return np.fft.rfft(values / (np.linalg.norm(values) or 1), size), size


def _strays(
    column: np.ndarray, power: np.ndarray, air: np.ndarray | None = None
) -> tuple[float, float]:
    """Each row against the line through its two neighbours in the order of the column."""
    # Shuffled, as rows that tie would otherwise be neighbours in time, and alike for that reason.
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(column) & (power > 0)))
    if len(rows) < FEWEST_ROWS:
        return np.inf, np.nan
    rows = rows[np.argsort(column[rows], kind="stable")]
    x, y = column[rows], power[rows]
    span = x[2:] - x[:-2]
    share = np.divide(x[1:-1] - x[:-2], span, out=np.full(len(span), 0.5), where=span > 0)

    def off_line(values: np.ndarray) -> np.ndarray:
        return values[1:-1] - values[:-2] - share * (values[2:] - values[:-2])

    strays = off_line(y) / y[1:-1]
    scatter = float(np.median(np.abs(strays)))
    if air is None or not scatter:
        return scatter, np.nan
    heat, strays = np.nan_to_num(off_line(air[rows])), strays.clip(-3 * scatter, 3 * scatter)
    return scatter, float(heat @ strays / (np.linalg.norm(heat) * np.linalg.norm(strays) or 1))


def _delayed(values: np.ndarray, lag: int) -> np.ndarray:
    return pd.Series(values).shift(lag).to_numpy()
