"""Each value among its neighbours. scipy.ndimage would take longer to import than these to run."""

from typing import Any

import numpy as np


def around(values: np.ndarray, size: int, mode: Any = "symmetric") -> np.ndarray:
    """Size × values: the window centred on each. `mode` says how `np.pad` continues the ends."""
    if not len(values):
        return np.empty((size, 0), values.dtype)
    padded = np.pad(values, (size // 2, (size - 1) // 2), mode)
    return np.ndarray((size, len(values)), padded.dtype, padded, strides=2 * padded.strides)


def moving_median(values: np.ndarray, size: int, mode: Any = "symmetric") -> np.ndarray:
    """Over an odd number of values."""
    windows = around(values, size, mode)
    if size == 3:
        before, own, after = windows
        return own.clip(np.minimum(before, after), np.maximum(before, after))
    return np.sort(windows.T)[:, size // 2]


def moving_sum(values: np.ndarray, size: int) -> np.ndarray:
    """Along the last axis, over an odd number of values, at a cost that does not grow with it."""
    padded = np.zeros((*values.shape[:-1], values.shape[-1] + size))
    padded[..., size // 2 + 1 :][..., : values.shape[-1]] = values
    totals = padded.cumsum(axis=-1, out=padded)
    return totals[..., size:] - totals[..., :-size]


def closing(values: np.ndarray, size: int) -> np.ndarray:
    """With the dips that are narrower than `size` filled: the upper edge, its steps kept sharp."""
    return around(around(values, size).max(axis=0), size).min(axis=0)
