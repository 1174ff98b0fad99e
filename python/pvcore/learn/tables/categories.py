"""How a column of categories becomes numbers, without any row seeing its own target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from pvcore._arrays import Floats, Integers
from pvcore.learn.tables import scaling

_MOST_MARKED_LEVELS = 12
# Among more levels than that, only some of the commonest are: those with this many rows and share.
_MOST_COMMON, _COMMON_ROWS, _COMMON_SHARE = 20, 40, 0.01
_FOLDS = 10
_PASSES = 4


@dataclass
class Categories:
    """`values` has a row of numbers for each of the `levels`, and a last one for any other."""

    levels: list[str]
    values: Floats

    @property
    def width(self) -> int:
        """The number of columns that it makes."""
        return self.values.shape[1]

    def encode(self, codes: Floats) -> Floats:
        """Rows × `width`."""
        return self.values[codes.astype(np.intp)]

    def _check_state(self) -> None:
        fits = self.values.ndim == 2 and len(self.values) == len(self.levels) + 1 and self.width
        if not (fits and np.isfinite(self.values).all()):
            raise ValueError("the encoding of a column holds impossible values")
        if len(set(self.levels)) < len(self.levels):
            raise ValueError("the encoding of a column repeats a level")


def fit_categories(
    columns: Floats, levels: Sequence[Sequence[str]], numbers: Floats, y: Floats, weights: Floats
) -> list[tuple[Categories, Floats]]:
    """For each column of codes: its encoding, and the training rows as they are to be learnt from.

    A few levels are each marked by a column of 0 and 1. Among many only the common ones are, and a
    first column holds the effect of any other on the target, given the other `numbers` and columns.
    The rows are in random order.
    """
    fitted, coded, rare = [], [], {}
    for place, (column, names) in enumerate(zip(columns.T, levels, strict=True)):
        seen, codes = np.unique(column.astype(np.intp), return_inverse=True)
        shares = np.bincount(codes, weights) / weights.sum()
        many = len(seen) > _MOST_MARKED_LEVELS
        marked = _common(codes) if many else np.arange(1 if len(seen) == 2 else len(seen))
        values = np.vstack([np.arange(len(seen))[:, np.newaxis] == marked, shares[marked]])
        if many:
            values = np.column_stack([np.zeros(len(values)), values])
            rare[place] = np.where(np.isin(codes, marked), len(seen), codes)
        fitted.append(Categories([names[code] for code in seen], values))
        coded.append(values[codes])
    if rare:
        model = _AdditiveModel(np.hstack([numbers, *coded]), list(rare.values()), y, weights)
        folds = np.arange(len(y)) % _FOLDS
        for fold in range(min(_FOLDS, len(y))):
            held_out = folds == fold
            for (place, codes), effects in zip(rare.items(), model.effects(held_out), strict=True):
                coded[place][held_out, 0] = effects[codes[held_out]]
        for place, effects in zip(rare, model.effects(folds < 0), strict=True):
            fitted[place].values[: len(effects), 0] = effects
    return list(zip(fitted, coded, strict=True))


def _common(codes: Integers) -> Integers:
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_COMMON]
    return commonest[counts[commonest] >= max(_COMMON_ROWS, _COMMON_SHARE * len(codes))]


class _AdditiveModel:
    """The target as a ridge of parabolas in some numbers, plus a random effect for each level.

    Taking the other inputs out leaves far less noise in a level's effect than its mean target has.
    """

    def __init__(
        self, numbers: Floats, columns: list[Integers], y: Floats, weights: Floats
    ) -> None:
        straight = scaling.standardised(numbers)
        curved = scaling.standardised(straight**2)
        self.basis = np.column_stack([np.ones(len(y)), straight, curved])
        self.columns, self.y, self.weights = columns, y, weights
        self.gram = self._gram(slice(None))

    def effects(self, held_out: np.ndarray) -> list[Floats]:
        """For each column, by level, from the rows that are not held out."""
        weights = np.where(held_out, 0, self.weights)
        ridge = np.diag([1e-9] + [len(self.gram) / 2] * (len(self.gram) - 1))
        factor = linalg.cho_factor(self.gram - self._gram(held_out) + ridge)
        effects = [np.zeros(codes.max() + 1) for codes in self.columns]
        rest = self.y - np.average(self.y, weights=weights)
        for _ in range(_PASSES):
            line = self.basis @ linalg.cho_solve(factor, (weights * rest) @ self.basis)
            rest -= line
            for place, codes in enumerate(self.columns):
                rest += effects[place][codes]
                effects[place] = _shrunk_means(codes, rest, weights)
                rest -= effects[place][codes]
            rest += line
        return effects

    def _gram(self, rows: np.ndarray | slice) -> Floats:
        return (self.basis[rows].T * self.weights[rows]) @ self.basis[rows]


def _shrunk_means(codes: Integers, values: Floats, weights: Floats) -> Floats:
    """Each level's mean, drawn towards 0 as far as an analysis of variance finds noise."""
    sizes, sums = np.bincount(codes, weights), np.bincount(codes, weights * values)
    means = sums / np.where(sizes > 0, sizes, 1)
    rows, levels = np.count_nonzero(weights), np.count_nonzero(sizes)
    noise = weights @ (values - means[codes]) ** 2 / max(int(rows - levels), 1)
    signal = (sums @ means - levels * noise) / sizes.sum()
    if rows == levels or signal <= 0:
        return np.zeros(len(sizes))
    return means * sizes / np.maximum(sizes + noise / signal, 1e-300)
