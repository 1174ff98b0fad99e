"""Sudden and lasting changes in what a plant yields, as when strings fail or are added."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from pvcore.pv.resampling.grids import ratio
from pvcore.pv.solar.fitting import fit_to_sky, usual_physics
from pvcore.pv.solar.physics import Physics
from pvcore.pv.solar.sky import Sky, Weather, light_columns, mean_of_slices
from pvcore.pv.solar.snow import YIELD_UNDER_SNOW, snow_may_lie
from pvcore.pv.solar.sun import Sun

# Rules of thumb. In the whole histories of 13 public plants they find one change, a fall of 58 %.
WINDOW = 30  # days compared on each side
FEWEST_DAYS = 7
SMALLEST_STEP = np.log(1.15)  # the seasons do as much
THICKEST_DUST = np.log(1.6)  # a smaller step may be a cleaning, and needs twice the evidence
LEAST_EVIDENCE = 6.0  # standard errors; neighbouring days err alike, so fewer would be chance
WANDER_DAYS = 120  # a yield that wanders takes about this long to come back
ROUNDS = 3
CLOUDS_EXPLAIN = 0.15  # of the yield's variance, from which weather without light is of use


@dataclass(frozen=True)
class Change:
    """From `time` on, the plant yields `factor` times what it did before."""

    time: pd.Timestamp
    factor: float

    def _check_state(self) -> None:
        if not (isinstance(self.time, pd.Timestamp) and 0 < self.factor < np.inf):
            raise ValueError("a change of the plant's capacity is malformed")


def to_present(index: pd.DatetimeIndex, changes: list[Change]) -> np.ndarray:
    """For each row, the factor that turns its output into that of the plant as it is now."""
    factors = np.ones(len(index))
    for change in changes:
        factors[index < change.time] *= change.factor
    return factors


def fit_with_changes(
    sun: Sun, sky: Sky, power: np.ndarray, weather: Weather
) -> tuple[Physics, list[Change]]:
    """The physical model of the plant as it is now, and the changes that led there."""
    in_plane = "poa_global" in weather
    days = _Days(sun, power, sky)
    if days.cold.any() and light_columns(weather):
        buried = days.buried(usual_physics(sun.site, in_plane).power(sky))
        power = np.where(sun.repeat_days(buried), np.nan, power)
    physics = fit_to_sky(sun.site, sky, power, in_plane)
    expected = physics.power(sky)
    telling = days.telling(expected)
    if light_columns(weather):
        clouds = np.zeros(len(telling))
        steps = _sudden_steps(days.yields(expected)[telling], FEWEST_DAYS)
    else:
        telling, clouds, steps = _steps_without_light(days, expected, telling, weather)
    cuts = sorted(steps)
    changes: list[Change] = []
    # A change bends the first fit, and the bent fit hides part of the change: so go round.
    for turn in range(ROUNDS if cuts else 0):
        if turn:
            steps = _lasting_steps(days.yields(physics.power(sky))[telling] - clouds, cuts)
        changes = [
            Change(sun.starts[sun.day_starts[telling[cut]]], factor)
            for cut, factor in steps.items()
        ]
        physics = fit_to_sky(sun.site, sky, power * to_present(sun.starts, changes), in_plane)
    return physics, changes


class _Days:
    """A history summed by local day, over the rows that have both light and output."""

    def __init__(self, sun: Sun, power: np.ndarray, sky: Sky) -> None:
        self.sun = sun
        self.known = np.isfinite(power + mean_of_slices(sky.ghi))
        self.actual = self.total(power)
        self.cold = self.total(snow_may_lie(sky.temp_air[:, 0], sun.step)) > 0

    def total(self, values: np.ndarray | float) -> np.ndarray:
        return self.sun.sum_days(np.where(self.known, values, 0))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Weighted by a clear sky's light."""
        weights = np.where(np.isnan(values), 0, self.sun.clear)
        return ratio(self.total(np.nan_to_num(values) * weights), self.total(weights))

    def yields(self, expected: np.ndarray) -> np.ndarray:
        """The logarithm of actual over expected energy."""
        return np.log(np.maximum(self.actual, 1e-12) / np.maximum(self.total(expected), 1e-12))

    def buried(self, expected: np.ndarray) -> np.ndarray:
        """The days under snow, by the plant's best days: a robust fit fails if they are most."""
        energy = self.total(expected)
        if not (bright := energy > 0.25 * np.median(energy)).any():
            return np.zeros(len(energy), bool)
        best = np.quantile(self.actual[bright] / energy[bright], 0.9)
        return self.cold & (self.actual < YIELD_UNDER_SNOW / 2 * best * energy)

    def telling(self, expected: np.ndarray) -> np.ndarray:
        """The days that are bright enough to tell, with the plant neither off nor under snow."""
        energy = self.total(expected)
        bright = energy > 0.25 * np.quantile(energy[energy > 0], 0.75)
        least = np.where(self.cold, YIELD_UNDER_SNOW, 0.05)
        return np.flatnonzero(bright & (self.actual > least * energy))


def _steps_without_light(
    days: _Days, expected: np.ndarray, telling: np.ndarray, weather: Weather
) -> tuple[np.ndarray, np.ndarray, dict[int, float]]:
    """The days that tell, the part of their yield that the weather explains, and the steps.

    Against a clear sky, dull weeks look like a loss. So only days that the weather calls fair
    count, and the best of them must have changed too.
    """
    yields, fewest = days.yields(expected)[telling], WINDOW
    clouds = np.zeros(len(yields))
    clues = [values for name, values in weather.items() if name != "temp_air"]  # that is seasonal
    if clues and len(yields) >= 2 * FEWEST_DAYS:
        means = np.array([days.mean(values)[telling] for values in clues]).T
        table = pd.DataFrame(means)
        means = np.nan_to_num(ratio((table - table.mean()).to_numpy(), table.std().to_numpy()))
        terms = np.hstack([means, means**2]).clip(-4, 4)
        # Learnt from one day to the next, which a step hardly touches.
        slopes, rises = np.diff(terms, axis=0), np.diff(yields)
        gram = slopes.T @ slopes + np.eye(terms.shape[1])
        explained = terms @ np.linalg.solve(gram, rises @ slopes)
        chance = terms.shape[1] / len(rises)
        if np.var(rises - np.diff(explained)) < (1 - CLOUDS_EXPLAIN - chance) * np.var(rises):
            fair = explained >= np.quantile(explained, 0.4)
            telling, yields, clouds, fewest = (
                telling[fair],
                yields[fair],
                explained[fair],
                FEWEST_DAYS,
            )
    steps = {}
    for cut, factor in _sudden_steps(yields - clouds, fewest).items():
        before, after = yields[max(cut - WINDOW, 0) : cut], yields[cut : cut + WINDOW]
        if (np.quantile(after, 0.9) - np.quantile(before, 0.9)) / np.log(factor) > 0.6:
            steps[cut] = factor
    return telling, clouds, steps


def _sudden_steps(yields: np.ndarray, fewest: int) -> dict[int, float]:
    """The days on which the yield steps by far more than it scatters, and each step's factor."""
    if len(yields) < 2 * fewest:
        return {}
    padded = np.pad(yields, WINDOW, constant_values=np.nan)
    days = np.arange(fewest, len(yields) - fewest + 1)
    windows = sliding_window_view(padded, WINDOW)
    before, after = windows[days], windows[days + WINDOW]
    was, is_now = _median(before), _median(after)
    shift = is_now - was
    errors = np.abs(np.hstack([before - was[:, None], after - is_now[:, None]]))
    scatter = 1.5 * _median(errors) + 0.005
    counts = 1 / np.isfinite(before).sum(axis=1) + 1 / np.isfinite(after).sum(axis=1)
    evidence = np.abs(shift) / (1.25 * scatter * np.sqrt(counts))
    near = _median(after[:, :FEWEST_DAYS]) - _median(before[:, -FEWEST_DAYS:])
    likely = (
        (evidence > LEAST_EVIDENCE)
        & (np.abs(shift) > SMALLEST_STEP)
        & (near * shift > 0.6 * shift**2)
    )
    # Medians do not feel a cut that is a few days off, but the errors around them do.
    both = np.hstack([before, after])
    gain = np.nansum(np.abs(both - _median(both)[:, None]) - errors, axis=1)
    steps = {}
    while likely.any():
        best = np.flatnonzero(likely)[gain[likely].argmax()]
        steps[int(days[best])] = float(np.exp(shift[best]))
        likely &= np.abs(days - days[best]) >= np.where(
            shift * shift[best] > 0, WINDOW, FEWEST_DAYS
        )
    return steps


def _lasting_steps(yields: np.ndarray, cuts: list[int]) -> dict[int, float]:
    """The factor at each cut, between the whole stretches that it parts.

    A cut goes if this plant's yield wanders as far by itself, as with dust that rain washes off.
    """
    while cuts:
        stretches = np.split(yields, cuts)
        levels = np.array([np.median(stretch) for stretch in stretches])
        lengths = np.array([len(stretch) for stretch in stretches])
        wander = np.std(ndimage.median_filter(yields - levels.repeat(lengths), WINDOW // 2))
        doubt = 1 / (1 + lengths / WANDER_DAYS)
        chance = wander * np.sqrt(doubt[1:] + doubt[:-1])
        needed = np.maximum(3 * chance, np.clip(6 * chance, SMALLEST_STEP, THICKEST_DUST))
        margins = np.abs(np.diff(levels)) / needed
        if margins.min() > 1:
            return dict(zip(cuts, np.exp(np.diff(levels)).tolist(), strict=True))
        cuts = np.delete(cuts, margins.argmin()).tolist()
    return {}


def _median(windows: np.ndarray) -> np.ndarray:
    """Of each row's numbers; many times quicker than `np.nanmedian`."""
    ordered, counts = np.sort(windows, axis=1), np.isfinite(windows).sum(axis=1)
    rows = np.arange(len(windows))
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
