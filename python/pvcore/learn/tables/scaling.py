"""A centre and a scale for every column of a table.

A constant column gets the scale 0. It can teach a model nothing, so any value of it scales to 0.
"""

import numpy as np

from pvcore._arrays import Floats

_ROWS_ABREAST = 64


def column_ranges(table: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest value of each column; NaN if it has one."""
    rows, columns = table.shape
    if table.flags.c_contiguous and rows > 4 * _ROWS_ABREAST:
        # NumPy reduces a table of few columns many times faster as one of long rows.
        whole = rows - rows % _ROWS_ABREAST
        wide = table[:whole].reshape(-1, _ROWS_ABREAST * columns)
        ends = np.reshape([wide.min(axis=0), wide.max(axis=0)], (-1, columns))
        table = np.vstack([ends, table[whole:]])
    return table.min(axis=0), table.max(axis=0)


def by_range(table: Floats) -> Floats:
    """The centres and, in a second row, the scales that map each column onto [-1, 1]."""
    low, high = column_ranges(table)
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
    """Each column less its centre, over its scale."""
    centre, scale = scaling
    result = table - centre
    result /= np.where(scale > 0, scale, np.inf)
    return result


def standardised(table: Floats) -> Floats:
    """Each column with mean 0 and deviation 1, or all 0."""
    return scaled(table, by_deviation(table))
