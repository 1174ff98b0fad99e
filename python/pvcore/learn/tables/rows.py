"""Training rows with their repeats merged, and the ways to hold some of them out."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from pvcore._arrays import Floats, Integers
from pvcore._core import base as core
from pvcore.learn.tables.folds import MOST_JUDGED

_MOST_SET_APART = 100_000  # rows that weights may be turned into


@dataclass
class DistinctRows:
    """Each distinct row once, in an order that depends on the values alone.

    A repeated row and a row of weight 2 then train the same model, and a row can never be held
    out while its copy is trained on. `position` gives each original row's place, or -1 if its
    weight was 0.
    """

    X: Floats
    y: Floats
    weights: Floats
    position: Integers

    @classmethod
    def of(
        cls, X: Floats, y: Floats, sample_weight: ArrayLike | None, threads: int
    ) -> "DistinctRows":
        given = None if sample_weight is None else checked_weights(sample_weight, len(y))
        if given is not None and not given.all():
            kept = given > 0
            rows = cls.of(X[kept], y[kept], given[kept], threads)
            rows.position = np.where(kept, rows.position[kept.cumsum() - 1], -1)
            return rows
        if given is not None and _whole(given):  # a common factor is no sign of repeats
            given = given / np.gcd.reduce(given.astype(np.int64))
        first, position = core.distinct_rows(X, y, threads)
        weights = np.bincount(position, given).astype(np.float64)
        return cls(X.take(first, axis=0), y.take(first), weights, position)

    @classmethod
    def of_table(
        cls, X: Floats, y: Floats, sample_weight: ArrayLike | None, threads: int
    ) -> "DistinctRows":
        """The same for a user's table, which may have gaps, and repeats that are no copies.

        Where most inputs recur with several targets, as categories and counts do, rows agree by
        chance. Holding those out together would misjudge a model, so they stay apart.
        """
        gaps = np.isnan(X)
        rows = cls.of(np.where(gaps, np.inf, X) if gaps.any() else X, y, sample_weight, threads)
        copies = rows.copies()
        if 1.1 * len(rows) < copies.sum() <= max(len(y), _MOST_SET_APART):
            inputs = len(core.distinct_rows(rows.X, np.zeros(len(rows)), threads)[0])
            if 3 * inputs <= 2 * len(rows):
                rows = rows._set_apart(copies.astype(np.intp))
        if gaps.any():
            rows.X[np.isinf(rows.X)] = np.nan
        return rows

    def _set_apart(self, copies: Integers) -> "DistinctRows":
        """Each of the caller's rows takes one of its copies' places, in turn."""
        order = np.random.default_rng(0).permutation(copies.sum())
        source = np.repeat(np.arange(len(self)), copies)[order]
        by_row = np.argsort(self.position, kind="stable")
        turn = np.empty_like(by_row)
        turn[by_row] = np.arange(len(by_row))
        copy = (copies.cumsum() - copies)[self.position] + turn % copies[self.position]
        position = np.where(self.position < 0, -1, np.argsort(order)[copy])
        return DistinctRows(self.X[source], self.y[source], np.ones(len(source)), position)

    def take(self, places: Integers | slice) -> "DistinctRows":
        """Some of the rows, as if they were all that the caller gave."""
        y = self.y[places]
        return DistinctRows(self.X[places], y, self.weights[places], np.arange(len(y)))

    def given(self, places: Integers, weights: Floats) -> "DistinctRows":
        """Those that the caller gave at some places, out of all with these `weights`."""
        totals = np.bincount(self.position[places], weights[places], len(self))
        return replace(self, weights=totals.astype(np.float64)).take(np.flatnonzero(totals))

    def copies(self) -> Floats:
        """How many rows each stands for. Whole weights are repeats, as in scikit-learn."""
        return self.weights if _whole(self.weights) else np.ones(len(self))

    def __len__(self) -> int:
        return len(self.y)

    def relative_weights(self) -> Floats:
        """The weights, scaled to be 1 on average."""
        return self.weights / self.weights.mean()

    def hold_out(self, count: int, rng: np.random.Generator) -> Floats:
        """One member's training weights, 0 for `count` judged rows. The heaviest always train."""
        light = np.flatnonzero(self.weights[:MOST_JUDGED] <= 4 * self.weights.mean())
        weights = self.relative_weights()
        weights[rng.choice(light, min(count, len(light)), replace=False)] = 0
        return weights[np.newaxis].astype(np.float32)

    def bootstrap(self, members: int, rng: np.random.Generator) -> Floats:
        """How often each member draws each row, with replacement and in proportion to weight."""
        total = self.weights.sum()
        draws = round(np.clip(total / np.median(self.weights), len(self), 10 * len(self)))
        even = np.ptp(self.weights) == 0
        counts = np.empty((members, len(self)), np.float32)
        for member in counts:
            if even:
                member[:] = np.bincount(rng.integers(len(self), size=draws), minlength=len(self))
            else:
                member[:] = rng.multinomial(draws, self.weights / total)
        return counts


def _whole(weights: Floats) -> bool:
    return bool(weights.max() < 2**31) and np.array_equal(weights, weights.round())


def checked_weights(sample_weight: ArrayLike, rows: int) -> Floats:
    """One for each of so many rows."""
    weights = np.ma.filled(np.ma.asarray(sample_weight, np.float64), np.nan)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be non-zero")
    return weights
