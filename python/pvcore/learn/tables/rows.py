"""Training rows with their repeats merged, and the ways to hold some of them out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pvcore._arrays import Floats, Integers
from pvcore._core import base as core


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
        given = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        if given is not None and not given.all():
            kept = given > 0
            rows = cls.of(X[kept], y[kept], given[kept], threads)
            rows.position = np.where(kept, rows.position[kept.cumsum() - 1], -1)
            return rows
        first, position = core.distinct_rows(X, y, threads)
        weights = np.bincount(position, given).astype(np.float64)
        return cls(X.take(first, axis=0), y.take(first), weights, position)

    def __len__(self) -> int:
        return len(self.y)

    def relative_weights(self) -> Floats:
        """The weights, scaled to be 1 on average."""
        return self.weights / self.weights.mean()

    def hold_out(self, count: int, rng: np.random.Generator) -> Floats:
        """One member's training weights, 0 for `count` rows. The heaviest rows always train."""
        light = np.flatnonzero(self.weights <= 4 * self.weights.mean())
        weights = self.relative_weights()
        weights[rng.choice(light, count, replace=False)] = 0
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


def _checked_weights(sample_weight: ArrayLike, rows: int) -> Floats:
    weights = np.asarray(sample_weight, np.float64)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise ValueError("sample_weight must be finite and not negative")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be non-zero")
    return weights
