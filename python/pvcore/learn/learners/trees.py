"""A forest as plain arrays, and how one is grown. Needs no scikit-learn."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pvcore._arrays import Floats, Integers
from pvcore._core import forest as core
from pvcore.learn.learners.laid_out import LaidOut
from pvcore.learn.tables.rows import DistinctRows

Bags = NDArray[np.bool_]


@dataclass
class Trees(LaidOut[core.Forest]):
    """The fitted arrays; cpp/forest/forest.hpp gives their layout."""

    roots: NDArray[np.uint32]
    thresholds: Floats
    links: NDArray[np.uint32]
    means: Floats
    kept: NDArray[np.uint32]
    targets: Floats
    n_inputs: int

    def predict(self, X: Floats, threads: int, in_bag: Bags | None = None) -> Floats:
        """With `in_bag`, trees × rows, a row is left to the trees that did not grow on it."""
        return self._in_core().predict(X, threads, in_bag)

    def quantiles(
        self, X: Floats, levels: ArrayLike, threads: int, in_bag: Bags | None = None
    ) -> Floats:
        """Of the targets in the leaves that each row reaches: rows × levels."""
        return self._in_core().predict_quantiles(X, levels, threads, in_bag)

    def _lay_out(self) -> core.Forest:
        return core.Forest(self)

    def _check_state(self) -> None:
        self._in_core()


@dataclass
class Sample:
    """The distinct training rows of some weight, in ascending order of target."""

    X: Floats
    y: Floats
    weights: Floats
    copies: Floats
    position: Integers  # of each of the caller's rows in `X` followed by `weightless`
    weightless: Floats

    @classmethod
    def of(cls, X: Floats, y: Floats, weights: ArrayLike | None = None, threads: int = 1) -> Self:
        rows = DistinctRows.of(X, y, weights, threads)
        order = np.argsort(rows.y, kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        unused = rows.position < 0
        position = np.where(unused, len(order) + unused.cumsum() - 1, place[rows.position])
        repeats = None if weights is None else _repeats(np.full(len(y), np.asarray(weights, float)))
        return cls(
            np.asarray(rows.X[order], np.float64),
            np.asarray(rows.y[order], np.float64),
            rows.weights[order] / rows.weights.max(),
            np.bincount(position, repeats)[: len(order)].astype(np.float64),
            position,
            X[unused],
        )


def _repeats(weights: Floats) -> Floats | Integers:
    """Whole weights are repeats, as in scikit-learn, once their common factor is taken out."""
    if weights.max() < 2**31 and np.array_equal(weights, weights.round()):
        return weights // np.gcd.reduce(weights.astype(np.int64))
    return np.sign(weights)


@dataclass
class Growth:
    """Trees, and what is known of them only while their training rows are at hand."""

    trees: Trees
    gains: Floats  # the squared error that each input's splits removed
    sample: Sample
    in_bag: Bags  # trees × the sample's rows

    def oob_predictions(self, threads: int) -> Floats:
        """For each of the caller's rows, from the trees that left it out; NaN if none did."""
        bagged = self.trees.predict(self.sample.X, threads, self.in_bag)
        rest = self.trees.predict(self.sample.weightless, threads)
        return np.concatenate([bagged, rest])[self.sample.position]

    def oob_quantiles(self, levels: ArrayLike, threads: int) -> Floats:
        bagged = self.trees.quantiles(self.sample.X, levels, threads, self.in_bag)
        rest = self.trees.quantiles(self.sample.weightless, levels, threads)
        return np.concatenate([bagged, rest])[self.sample.position]

    def held_out(self, most: int) -> "Growth":
        """The same trees with at most this many rows, each of which some tree left out."""
        rows = np.flatnonzero(~self.in_bag.all(axis=0))
        rows = rows[:: len(rows) // most + 1]
        old = self.sample
        columns = old.X[rows], old.y[rows], old.weights[rows], old.copies[rows]
        sample = Sample(*columns, np.arange(len(rows)), old.X[:0])
        return Growth(self.trees, self.gains, sample, self.in_bag.take(rows, axis=1))


def grow(
    sample: Sample,
    *,
    n_trees: int,
    random_splits: bool,
    min_leaf: int,
    inputs_tried: int,
    seed: int,
    threads: int,
    chances: Floats | None = None,
) -> Growth:
    """`chances` are those of each of the sample's rows to be in a tree's bag."""
    if chances is None:
        # A bootstrap leaves out about a third. Random splits vary enough to need less.
        chances = 1 - (1 / 5 if random_splits else 1 / 3) ** sample.copies
    rows = sample.X, sample.y, sample.weights, sample.copies, chances
    arrays, gains, in_bag = core.grow(
        *rows, n_trees, random_splits, min_leaf, inputs_tried, seed, threads
    )
    trees = Trees(**arrays, targets=sample.y, n_inputs=sample.X.shape[1])
    return Growth(trees, gains, sample, in_bag)
