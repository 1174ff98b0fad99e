"""The limit at which an inverter clips, from the output alone."""

import numpy as np

LIMIT_TOLERANCE = 0.01  # how closely an inverter holds its limit
FEWEST_ROWS = 50  # with output
FEWEST_CLIPPED, LEAST_CLIPPED_SHARE = 10, 0.015


def clipping_limit(power: np.ndarray) -> float | None:
    """The power at which these values pile up, if they do. Unclipped, they thin out at the top."""
    lit = power[power > 0]
    if len(lit) < FEWEST_ROWS:
        return None
    top = float(np.quantile(lit, 0.995))
    just_below = np.abs(lit / top - (1 - 4 * LIMIT_TOLERANCE)) <= 3 * LIMIT_TOLERANCE
    needed = max(just_below.sum(), LEAST_CLIPPED_SHARE * len(lit), FEWEST_CLIPPED)
    return top if is_clipped(lit, top).sum() >= needed else None


def is_clipped(power: np.ndarray, limit: float) -> np.ndarray:
    """Which values lie at the limit."""
    return np.abs(power / limit - 1) < LIMIT_TOLERANCE
