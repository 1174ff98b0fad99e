"""The slow wander of a plant's yield: dust, haze, a forecast's seasonal bias."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from pvcore.pv.model.learning.seasons import Seasons, day_of_year

# Set on validation splits in the training periods of 15 public plants.
SMOOTHING = 7.0  # days
MEMORY = 270.0  # days in which the last yield fades back to the usual one
SPELL = 5  # days; a shorter run of odd ones says nothing of the yield
# Dirt and faults last, while a yield above the usual one is more often luck. These scale what each
# learner follows; the blend then carries on about 0.6 of a fall, and a quarter of a rise.
OF_A_FALL, OF_A_RISE = 1.5, 0.7
LOWEST_YIELD, HIGHEST_YIELD = 0.25, 4.0


@dataclass(frozen=True)
class Drift:
    """Yields are logarithms of the ratio to the usual one. Days count from 1970."""

    last_day: float
    last_yield: float  # as far as it is expected to last
    spread: float  # of the past yields
    memory: float  # days in which the last yield fades by a factor of e
    seasons: Seasons

    @classmethod
    def fit(
        cls,
        days: np.ndarray,
        output: np.ndarray,
        expected: np.ndarray,
        telling: np.ndarray,
        latitude: float,
    ) -> tuple["Drift", np.ndarray]:
        """The drift that the `telling` rows show, and the yield at every row."""
        last_day, seasons = float(days[-1]), Seasons.fit(days, latitude)
        if not telling.any():
            return cls(last_day, 0.0, 0.0, MEMORY, seasons), np.zeros(len(days))
        dates, day = np.unique(days[telling], return_inverse=True)
        weights = np.bincount(day, expected[telling]) + 1e-9
        yields = np.bincount(day, output[telling]) / weights
        yields = ndimage.median_filter(yields, SPELL, mode="mirror")
        actual, usual = ndimage.gaussian_filter1d(
            [yields * weights, weights], SMOOTHING, mode="constant"
        )
        logs = np.log(np.clip(actual / usual, LOWEST_YIELD, HIGHEST_YIELD))
        logs -= np.average(logs, weights=weights)
        last = logs[-1] * (OF_A_RISE if logs[-1] > 0 else OF_A_FALL)
        drift = cls(last_day, float(last), float(logs.std()), MEMORY, seasons)
        return drift, np.interp(days, dates, logs)

    def ahead(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected yield on these days, and its standard deviation."""
        kept = np.exp(-np.abs(days - self.last_day) / self.memory)
        lasting = 1 - self.seasons.drift_lost[day_of_year(days)]
        return self.last_yield * kept * lasting, self.spread * np.sqrt(1 - kept**2)

    def _check_state(self) -> None:
        if not np.isfinite([self.last_day, self.last_yield, self.spread, self.memory]).all():
            raise ValueError("the drift of the plant's yield is not a finite number")
