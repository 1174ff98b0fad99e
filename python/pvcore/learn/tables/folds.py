"""Cross-validation folds of distinct rows, which come in random order."""

from collections.abc import Callable

import numpy as np

from pvcore._arrays import Floats, Integers

Fold = tuple[Integers, Integers]

MOST_JUDGED = 4096
"""Held-out rows worth the time: these pin a 90 % interval's coverage to half a point."""

ENOUGH_JUDGED = 2500
"""Where more would take another fit: these keep that coverage within two points."""

ROWS_TO_SPARE = 10 * MOST_JUDGED
"""From here on a model hardly misses the rows held out, and is not fitted again with them."""

SHORT_TABLE = 1000
"""Below this many rows, a fold's model is plainly worse for those that it holds out."""

_ROWS_FOR_SLOPE = 20
# Learning curves flatten, and one measured slope is noisy, so only a part of it is carried on.
_SLOPE_KEPT = 0.25


def split_rows(rows: int, count: int) -> list[Fold]:
    """Training and held-out rows, each row held out once and in order. One row has no folds."""
    everything = np.arange(rows)
    tests = np.array_split(everything, min(count, rows)) if rows > 1 else []
    return [(np.delete(everything, test), test) for test in tests]


def leading_folds(rows: int, count: int) -> list[Fold]:
    """As few such folds as hold out enough rows, and no more than `MOST_JUDGED` in all."""
    if rows <= MOST_JUDGED:
        return split_rows(rows, count)
    size = min(max(rows // count, 1), MOST_JUDGED)
    starts, everything = range(0, ENOUGH_JUDGED, size), np.arange(rows)
    tests = [everything[start : min(start + size, MOST_JUDGED)] for start in starts]
    return [(np.delete(everything, test), test) for test in tests]


def refit_factor(errors: Floats, count: int, errors_of_halves: Callable[[], Floats]) -> float:
    """How much smaller than the `errors` of `count` folds those of a fit on all rows will be.

    On a short table the rows that a fold holds out are missed, and its errors would make intervals
    too wide. Two folds give a second point on the learning curve, error ∝ rows^−slope.
    """
    if not _ROWS_FOR_SLOPE <= len(errors) < SHORT_TABLE or count < 3 or not errors.any():
        return 1.0
    share = 1 - 1 / count
    growth = np.abs(errors_of_halves()).mean() / np.abs(errors).mean()
    slope = np.log(max(growth, 1)) / np.log(2 * share)
    return float(share ** min(_SLOPE_KEPT * slope, 1))


def held_out_rows(folds: list[Fold]) -> Integers:
    """Those of each fold in turn."""
    return np.concatenate([np.empty(0, np.intp), *(test for _, test in folds)])
