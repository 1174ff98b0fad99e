"""The slow wander of a plant's yield: dust, haze, a forecast's seasonal bias."""

from dataclasses import dataclass

import numpy as np

from pvcore.pv.windows import around, moving_median

SMOOTHING = 7.0  # days
MEMORY = 180.0  # days in which the last level fades back to the usual one
UNSEEN_WANDER = 0.0012  # of the output, for each day away from a season seen
YEAR = 365
SPELL = 5  # days; a shorter run of odd ones, as of snow, says nothing of the level


@dataclass(frozen=True)
class Drift:
    """Levels are logarithms of the yield over its usual value. Days count from 1970."""

    last_day: float
    last_level: float
    spread: float  # of the past levels
    seen: np.ndarray  # whether each day of the year is in the history

    @classmethod
    def fit(
        cls, days: np.ndarray, output: np.ndarray, expected: np.ndarray
    ) -> tuple["Drift", np.ndarray]:
        """The drift, and the level at each of these rows."""
        _, day = np.unique(days, return_inverse=True)
        weights = np.bincount(day, expected) + 1e-9
        yields = moving_median(np.bincount(day, output) / weights, SPELL, "reflect")
        actual, usual = (_smoothed(x) for x in (yields * weights, weights))
        levels = np.log(np.clip(actual / usual, 0.25, 4))
        levels -= np.average(levels, weights=weights)
        seen = np.bincount(_day_of_year(days), minlength=YEAR) > 0
        return cls(float(days[-1]), float(levels[-1]), float(levels.std()), seen), levels[day]

    def ahead(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected level on these days, and its standard deviation."""
        kept = np.exp(-np.abs(days - self.last_day) / MEMORY)
        return self.last_level * kept, self.spread * np.sqrt(1 - kept**2)

    def strangeness(self, days: np.ndarray) -> np.ndarray:
        """The further deviation, as a share of the output, in a season that the history lacks."""
        seen, wanted = np.flatnonzero(np.tile(self.seen, 3)) - YEAR, _day_of_year(days)
        after = np.searchsorted(seen, wanted)
        return UNSEEN_WANDER * np.minimum(seen[after] - wanted, wanted - seen[after - 1])

    def _check_state(self) -> None:
        if self.seen.shape != (YEAR,) or self.seen.dtype != bool or not self.seen.any():
            raise ValueError("the seasons that the model has seen are malformed")
        if not np.isfinite([self.last_day, self.last_level, self.spread]).all():
            raise ValueError("the drift of the plant's yield is not a finite number")


def _smoothed(daily: np.ndarray) -> np.ndarray:
    offsets = np.arange(-4 * SMOOTHING, 4 * SMOOTHING + 1) / SMOOTHING
    return np.einsum("k,kd", np.exp(-(offsets**2) / 2), around(daily, len(offsets), "constant"))


def _day_of_year(days: np.ndarray) -> np.ndarray:
    return (days % 365.2425).astype(int) % YEAR
