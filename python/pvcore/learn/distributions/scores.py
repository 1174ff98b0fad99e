"""How good a forecast was."""

import numpy as np
from numpy.typing import ArrayLike

from pvcore.learn.distributions.levels import check_levels


def pinball_loss(actual: ArrayLike, quantiles: ArrayLike, levels: ArrayLike) -> float:
    """The mean pinball loss of some quantiles. Lower is better.

    Parameters
    ----------
    actual
        What came true, one value a row.
    quantiles
        Rows × levels.
    levels
        The probability of each column, strictly between 0 and 1.

    Returns
    -------
    The mean over rows and levels, in the unit of `actual`.
    """
    level = check_levels(levels)
    values = np.asarray(actual, np.float64).reshape(-1, 1)
    errors = values - np.reshape(quantiles, (len(values), level.size))
    return float(np.mean(errors * (level.ravel() - (errors < 0))))


def coverage(actual: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> float:
    """How often intervals held the truth.

    Parameters
    ----------
    actual
        What came true, one value a row.
    lower, upper
        The bounds of each row's interval, which count as inside it.

    Returns
    -------
    The share of the rows, from 0 to 1.
    """
    values = np.asarray(actual)
    return float(np.mean((np.asarray(lower) <= values) & (values <= np.asarray(upper))))
