"""Probability levels, checked."""

import numpy as np
from numpy.typing import ArrayLike

from pvcore._arrays import Floats


def check_levels(levels: ArrayLike, name: str = "levels") -> Floats:
    values = np.asarray(levels, np.float64)
    inside = (values > 0) & (values < 1)
    if not inside.all():
        raise ValueError(
            f"{name} must lie strictly between 0 and 1, as 0.9 for 90 %, not {values[~inside][0]}"
        )
    return values
