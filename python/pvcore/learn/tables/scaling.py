"""A centre and a scale for every column of a table.

A constant column gets the scale 0. It can teach a model nothing, so any value of it scales to 0.
"""

import numpy as np

from pvcore._arrays import Floats


def by_range(table: Floats) -> Floats:
    """The centres and, in a second row, the scales that map each column onto [-1, 1]."""
    columns = np.ascontiguousarray(table.T)  # NumPy reduces along rows many times faster
    low, high = columns.min(axis=1), columns.max(axis=1)
    reach = high / 2 - low / 2
    beyond_rounding = reach > np.maximum(4e-16 * np.abs(high), 1e-300)
    return np.array([low + reach, reach * beyond_rounding])


def by_deviation(table: Floats) -> Floats:
    """The centres and scales that give each column mean 0 and deviation 1."""
    centre, reach = scaling = by_range(table)
    ranged = scaled(table, scaling)  # squares of these cannot overflow
    mean = np.einsum("ij->j", ranged) / len(table)
    variance = np.einsum("ij,ij->j", ranged, ranged) / len(table) - mean**2
    return np.array([centre + reach * mean, reach * np.sqrt(variance)])


def scaled(table: Floats, scaling: Floats) -> Floats:
    centre, scale = scaling
    result = table - centre
    result /= np.where(scale > 0, scale, np.inf)
    return result
