"""Cross-validation folds for the ensembles that learn from out-of-fold predictions."""

from collections.abc import Callable

import numpy as np

from pvcore._arrays import Floats, Integers
from pvcore.learn.tables.rows import DistinctRows

Fold = tuple[Integers, Integers]

_SHORT_TABLE = range(20, 1000)  # with fewer rows a slope is noise; with more, it is near 0
# Learning curves flatten, and one measured slope is noisy, so only a part of it is carried on.
_SLOPE_KEPT = 0.25


def shuffled_folds(X: Floats, y: Floats, count: int, seed: int) -> list[Fold]:
    """Training and held-out rows. Repeats of a row share a fold; one distinct row has no folds."""
    rows = DistinctRows.of(X, y, None, 1)
    fold = np.random.default_rng(seed).permutation(len(rows))[rows.position] % count
    folds = range(min(count, len(rows)) if len(rows) > 1 else 0)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in folds]


def refit_factor(errors: Floats, count: int, errors_of_halves: Callable[[], Floats]) -> float:
    """How much smaller than the `errors` of `count` folds those of a fit on all rows will be.

    On a short table the rows that a fold holds out are missed, and its errors would make intervals
    too wide. Two folds give a second point on the learning curve, error ∝ rows^−slope.
    """
    if len(errors) not in _SHORT_TABLE or count < 3 or not errors.any():
        return 1.0
    share = 1 - 1 / count
    growth = np.abs(errors_of_halves()).mean() / np.abs(errors).mean()
    slope = np.log(max(growth, 1)) / np.log(2 * share)
    return float(share ** min(_SLOPE_KEPT * slope, 1))


def held_out_rows(folds: list[Fold]) -> Integers:
    return np.concatenate([np.empty(0, np.intp), *(test for _, test in folds)])
