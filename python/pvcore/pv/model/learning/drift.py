"""The slow wander of a plant's yield: dust, haze, a forecast's seasonal bias."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.model.learning.seasons import Seasons

SMOOTHING = 7.0  # days
MEMORY = 180.0  # days in which the last yield fades back to the usual one
SPELL = 5  # days; a shorter run of odd ones, as of snow, says nothing of the yield


@dataclass(frozen=True)
class Drift:
    """Yields are logarithms of the ratio to the usual one. Days count from 1970."""

    last_day: float
    last_yield: float
    spread: float  # of the past yields
    memory: float  # days in which the last yield fades by a factor of e
    seasons: Seasons

    @classmethod
    def fit(
        cls, days: np.ndarray, output: np.ndarray, expected: np.ndarray, latitude: float
    ) -> tuple["Drift", np.ndarray]:
        """The drift, and the yield at each of these rows."""
        _, day = np.unique(days, return_inverse=True)
        weights = np.bincount(day, expected) + 1e-9
        yields = ndimage.median_filter(np.bincount(day, output) / weights, SPELL, mode="mirror")
        actual, usual = ndimage.gaussian_filter1d(
            [yields * weights, weights], SMOOTHING, mode="constant"
        )
        log_yields = np.log(np.clip(actual / usual, 0.25, 4))
        log_yields -= np.average(log_yields, weights=weights)
        seasons = Seasons.fit(days, latitude)
        drift = cls(
            float(days[-1]), float(log_yields[-1]), float(log_yields.std()), MEMORY, seasons
        )
        return drift, log_yields[day]

    def ahead(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected yield on these days, and its standard deviation."""
        kept = np.exp(-np.abs(days - self.last_day) / self.memory)
        return self.last_yield * kept, self.spread * np.sqrt(1 - kept**2)

    def _check_state(self) -> None:
        if not np.isfinite([self.last_day, self.last_yield, self.spread, self.memory]).all():
            raise ValueError("the drift of the plant's yield is not a finite number")
