"""How much less sure a model must be in the seasons that its history lacks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from pvcore.pv.forecast.levels import median_of, widened

YEAR = 365
# The constants were set on validation splits in the training periods of public plants.
# Further deviations, for each day away from a season seen: as shares of the output, and of the
# learners' own deviation, which is far larger under forecast weather than under measured.
OF_OUTPUT, OF_DEVIATION = 0.0005, 0.006
# A sun lower than any seen finds new shade, snow and haze, and mostly when output is low. This is
# times the root of the output, and the logarithm of the ratio of the two suns' heights at noon.
OF_LOW_SUN = 0.35
# Under a higher sun than any seen, winter's shade and snow are gone, and the learners cannot know
# by how much. Times that logarithm: an upward deviation likewise, and the share left to physics.
OF_HIGH_SUN, TO_PHYSICS = 0.25, 0.7
DRIFT_FADING = 4.0  # the rate at which a drift fades with that logarithm
LASTING = 0.3  # the share of the variance that holds for a whole season, far from any seen
LASTING_DAYS = 40  # away from a season seen, at which half of that is reached
OBLIQUITY = np.radians(23.44)  # of the Earth's axis


@dataclass(frozen=True)
class Seasons:
    """Each has a value for every day of the year. Days count from 1970."""

    of_output: np.ndarray
    of_deviation: np.ndarray
    of_root: np.ndarray
    lasting: np.ndarray
    upwards: np.ndarray
    to_physics: np.ndarray
    drift_lost: np.ndarray

    @classmethod
    def fit(cls, days: np.ndarray, latitude: float) -> "Seasons":
        seen = np.bincount(day_of_year(days), minlength=YEAR) > 0
        gaps = _days_from(seen)
        declination = -OBLIQUITY * np.cos(2 * np.pi * (np.arange(YEAR) + 10) / YEAR)
        noon = np.maximum(np.cos(np.radians(latitude) - declination), 0.02)
        lower = np.log(noon[seen].min() / noon).clip(0, 1)
        lasting = LASTING * gaps / (gaps + LASTING_DAYS)
        higher = np.log(noon / noon[seen].max()).clip(0, 1)
        both_ways = OF_OUTPUT * gaps, OF_DEVIATION * gaps, OF_LOW_SUN * lower
        lost = -np.expm1(-DRIFT_FADING * higher)
        return cls(*both_ways, lasting, OF_HIGH_SUN * higher, TO_PHYSICS * higher, lost)

    def deviation(
        self, days: np.ndarray, quantiles: np.ndarray, levels: np.ndarray, clear: np.ndarray
    ) -> np.ndarray:
        """The further deviation of rows with these quantiles, and this output under a clear sky."""
        day, median, tail = day_of_year(days), median_of(quantiles), np.searchsorted(levels, 0.95)
        deviation = (quantiles[:, tail] - quantiles[:, -1 - tail]) / (2 * ndtri(levels[tail]))
        # An unseen season's dull hours may surprise as much as its bright ones.
        variance = (self.of_output[day] * (median + clear) / 2) ** 2
        variance += (self.of_deviation[day] * deviation) ** 2
        return np.sqrt(variance + self.of_root[day] ** 2 * np.maximum(median, 0))

    def under_a_higher_sun(
        self, days: np.ndarray, quantiles: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Learners × rows × levels, drawn to the first, which is physics, and opened upwards."""
        day = day_of_year(days)
        if not (self.upwards[day].any() or self.to_physics[day].any()):
            return quantiles
        quantiles = quantiles + self.to_physics[day, None] * (quantiles[0] - quantiles)
        deviation = self.upwards[day] * np.sqrt(np.maximum(median_of(quantiles), 0))
        return np.where(scores > 0, widened(quantiles, deviation, scores), quantiles)

    def lasting_on(self, days: np.ndarray) -> np.ndarray:
        """The share of an error's variance that is the same throughout the season."""
        return self.lasting[day_of_year(days)]

    def _check_state(self) -> None:
        table = np.array([*vars(self).values()], float)
        possible = table.shape[1:] == (YEAR,) and ((table >= 0) & (table < 10)).all()
        if not possible or max(self.lasting) > 1:
            raise ValueError("the model's doubts about the seasons are malformed")


def _days_from(seen: np.ndarray) -> np.ndarray:
    """For each day of the year, how far it lies from the nearest of those `seen`."""
    marks, days = np.flatnonzero(np.tile(seen, 3)) - YEAR, np.arange(YEAR)
    after = np.searchsorted(marks, days)
    return np.minimum(marks[after] - days, days - marks[after - 1])


def day_of_year(days: np.ndarray) -> np.ndarray:
    return (days % 365.2425).astype(int) % YEAR
