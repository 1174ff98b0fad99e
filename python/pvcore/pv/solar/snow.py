"""When snow may lie on a plant's modules."""

import numpy as np
import pandas as pd
from scipy import ndimage

FREEZING = 2.0  # °C in the air; snow falls at up to this, and modules under a clear sky are colder
SNOW_LASTS = pd.Timedelta(days=2)  # after the last frost
# Of the expected energy. A day after frost that gives less is put down to snow; the loss of half of
# the strings is not.
YIELD_UNDER_SNOW = 0.4


def snow_may_lie(temp_air: np.ndarray, step: pd.Timedelta) -> np.ndarray:
    """For each of these regular rows, whether it or the two days before it had frost.

    The rule is generous: it tells what low output may be put down to, and not that output is low.
    """
    rows = -(-SNOW_LASTS // step) + 1
    return ndimage.maximum_filter1d(
        temp_air < FREEZING, rows, mode="constant", origin=(rows - 1) // 2
    )
