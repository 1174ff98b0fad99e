"""The levels at which a plant's quantiles are learnt, and their standard normal scores."""

from statistics import NormalDist

import numpy as np

# For a few values, these spare every command the import of scipy.special.
score_of = np.vectorize(NormalDist().inv_cdf, [float])
level_of = np.vectorize(NormalDist().cdf, [float])

LEVELS = np.array([1, 2.5, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 97.5, 99]) / 100
MIDDLE = len(LEVELS) // 2
SCORES = score_of(LEVELS)


def widened(
    quantiles: np.ndarray, deviation: np.ndarray, scores: np.ndarray = SCORES
) -> np.ndarray:
    """About the quantiles that adding an independent normal error would give.

    Their `scores` are symmetric about that of the median.
    """
    median = quantiles[..., len(scores) // 2, None]
    added = scores * deviation[..., None]
    return median + np.sign(scores) * np.sqrt((quantiles - median) ** 2 + added**2)
