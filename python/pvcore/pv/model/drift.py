"""The slow wander of a plant's yield: dust, haze, a forecast's seasonal bias."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.model.seasons import Seasons

SMOOTHING = 7.0  # days
MEMORY = 180.0  # days in which the last level fades back to the usual one
SPELL = 5  # days; a shorter run of odd ones, as of snow, says nothing of the level


@dataclass(frozen=True)
class Drift:
    """Levels are logarithms of the yield over its usual value. Days count from 1970."""

    last_day: float
    last_level: float
    spread: float  # of the past levels
    seasons: Seasons

    @classmethod
    def fit(
        cls, days: np.ndarray, output: np.ndarray, expected: np.ndarray, latitude: float
    ) -> tuple["Drift", np.ndarray]:
        """The drift, and the level at each of these rows."""
        _, day = np.unique(days, return_inverse=True)
        weights = np.bincount(day, expected) + 1e-9
        yields = ndimage.median_filter(np.bincount(day, output) / weights, SPELL, mode="mirror")
        actual, usual = ndimage.gaussian_filter1d(
            [yields * weights, weights], SMOOTHING, mode="constant"
        )
        levels = np.log(np.clip(actual / usual, 0.25, 4))
        levels -= np.average(levels, weights=weights)
        seasons = Seasons.fit(days, latitude)
        return cls(float(days[-1]), float(levels[-1]), float(levels.std()), seasons), levels[day]

    def ahead(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected level on these days, and its standard deviation."""
        kept = np.exp(-np.abs(days - self.last_day) / MEMORY)
        return self.last_level * kept, self.spread * np.sqrt(1 - kept**2)

    def _check_state(self) -> None:
        if not isinstance(self.seasons, Seasons):
            raise ValueError("the seasons that the model has seen are malformed")
        if not np.isfinite([self.last_day, self.last_level, self.spread]).all():
            raise ValueError("the drift of the plant's yield is not a finite number")
