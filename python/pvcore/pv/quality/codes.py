"""The numbers that loggers write for "missing"."""

import numpy as np

_LOW = [-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9900, -99999, -32768]
_HIGH = [999.9, 9999, 9999.9, 99999, 32767, 65535, 6553.5, 2**31 - 1, 2**32 - 1]
CODES = np.array([*_LOW, *_HIGH], np.float32)


def is_code(values: np.ndarray) -> np.ndarray:
    """Infinities, and -9999 and its like where they lie apart from all other values."""
    extremes = [np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)]
    if not _look_coded(np.array(extremes)).any():
        return np.zeros(len(values), bool)
    coded = _look_coded(values)
    rest = values[~coded & ~np.isnan(values)]
    if len(rest):
        coded &= (values < 1.1 * min(rest.min(), 0)) | (values > 1.1 * max(rest.max(), 0))
    return coded


def _look_coded(values: np.ndarray) -> np.ndarray:
    single = values.clip(-1e30, 1e30).astype(np.float32)  # some files round the codes so
    return np.isinf(values) | (single == CODES[:, None]).any(axis=0)
