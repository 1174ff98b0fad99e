"""How good a forecast was."""

import numpy as np
from numpy.typing import ArrayLike

from pvcore.learn.distributions.levels import check_levels


def pinball_loss(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> float:
    """The mean pinball loss of rows × levels `quantiles`, in the unit of `actual`."""
    level = check_levels(levels)
    values = np.asarray(actual, np.float64).reshape(-1, 1)
    errors = values - np.reshape(quantiles, (len(values), level.size))
    return float(np.mean(errors * (level.ravel() - (errors < 0))))


def coverage(actual: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> float:
    """The share of values that lie within their bounds."""
    values = np.asarray(actual)
    return float(np.mean((np.asarray(lower) <= values) & (values <= np.asarray(upper))))
