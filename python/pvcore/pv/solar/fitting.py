"""Least squares for a handful of parameters. scipy.optimize takes ten times as long to import."""

from collections.abc import Callable

import numpy as np

MOST_STEPS = 30
NUDGE = 1e-6  # for the slopes; the parameters are of order 1
TOLERANCE = 1e-4  # a step that removes a smaller share of the cost is the last


def least_squares(
    residuals: Callable[[np.ndarray], np.ndarray], start: np.ndarray
) -> tuple[np.ndarray, float]:
    """The parameters and their sum of squared residuals, by Levenberg and Marquardt's method."""
    best, errors, damping = start, residuals(start), 1e-4
    # Not BLAS, whose long sums change with its threads.
    cost = np.einsum("r,r", errors, errors)
    for _ in range(MOST_STEPS):
        slopes = np.array([residuals(x) - errors for x in best + NUDGE * np.eye(len(best))]) / NUDGE
        gram, downhill = np.einsum("ir,jr", slopes, slopes), -np.einsum("ir,r", slopes, errors)
        while True:
            trial = best + np.linalg.solve(gram + damping * np.diag(np.diag(gram)), downhill)
            its_errors = residuals(trial)
            gain = cost - np.einsum("r,r", its_errors, its_errors)
            if gain > 0:
                break
            if (damping := 10 * damping) > 1e4:
                return best, float(cost)
        best, errors, cost, damping = trial, its_errors, cost - gain, damping / 10
        if gain < TOLERANCE * cost:
            break
    return best, float(cost)
