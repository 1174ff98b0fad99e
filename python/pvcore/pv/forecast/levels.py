"""The levels at which a new plant model learns quantiles, and how such quantiles are widened."""

import numpy as np

LEVELS = np.array([1, 2.5, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 97.5, 99]) / 100


def median_of(quantiles: np.ndarray) -> np.ndarray:
    """Along the last axis, whose levels are symmetric about the median."""
    return quantiles[..., quantiles.shape[-1] // 2]


def widened(quantiles: np.ndarray, deviation: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """About the quantiles, at these normal scores, that an independent normal error would give."""
    median = median_of(quantiles)[..., None]
    added = scores * deviation[..., None]
    return median + np.sign(scores) * np.sqrt((quantiles - median) ** 2 + added**2)
