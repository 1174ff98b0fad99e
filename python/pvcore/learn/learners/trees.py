"""A forest as plain arrays, and how one is grown or boosted. Needs no scikit-learn."""

from dataclasses import dataclass
from typing import Any, Self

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
    origins: Integers  # each row's place among the distinct rows

    @classmethod
    def of(cls, X: Floats, y: Floats, weights: ArrayLike | None = None, threads: int = 1) -> Self:
        """From finite rows, which may repeat."""
        return cls.of_rows(DistinctRows.of(X, y, weights, threads))

    @classmethod
    def of_rows(cls, rows: DistinctRows) -> Self:
        """From rows that are already distinct."""
        order = np.argsort(rows.y, kind="stable")
        X, y = (np.asarray(values.take(order, axis=0), np.float64) for values in (rows.X, rows.y))
        return cls(X, y, rows.weights[order] / rows.weights.max(), rows.copies()[order], order)


@dataclass
class Growth:
    """Trees, and what is known of them only while their training rows are at hand."""

    trees: Trees
    gains: Floats  # the squared error that each input's splits removed
    sample: Sample
    in_bag: Bags  # trees × the sample's rows

    def oob_predictions(self, threads: int) -> Floats:
        """For each of the sample's rows, from the trees that left it out; NaN if none did."""
        return self.trees.predict(self.sample.X, threads, self.in_bag)

    def oob_quantiles(self, levels: ArrayLike, threads: int) -> Floats:
        """The same, rows × levels."""
        return self.trees.quantiles(self.sample.X, levels, threads, self.in_bag)

    def of_rows(self, places: Integers) -> "Growth":
        """The same trees, with only some of the sample's rows."""
        sample = Sample(*(column[places] for column in vars(self.sample).values()))
        return Growth(self.trees, self.gains, sample, self.in_bag.take(places, axis=1))


def usual_chances(sample: Sample, random_splits: bool) -> Floats:
    """A bootstrap leaves out about a third of the rows. Random splits vary enough to need less."""
    return 1 - (1 / 5 if random_splits else 1 / 3) ** sample.copies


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
        chances = usual_chances(sample, random_splits)
    rows = sample.X, sample.y, sample.weights, sample.copies, chances
    arrays, gains, in_bag = core.grow(
        *rows, n_trees, random_splits, min_leaf, inputs_tried, seed, threads
    )
    trees = Trees(**arrays, targets=sample.y, n_inputs=sample.X.shape[1])
    return Growth(trees, gains, sample, in_bag)


def boost(rows: DistinctRows, held_out: DistinctRows | None, **settings: Any) -> Trees:
    """Boosted trees, which stop where they do best on any rows `held_out`. They keep no targets.

    cpp/forest/boost.hpp describes the `settings`.
    """
    parts = [rows] if held_out is None else [rows, held_out]
    X, y, weights = (
        np.concatenate([getattr(p, name) for p in parts]) for name in ("X", "y", "weights")
    )
    arrays = core.boost(X, y, weights / rows.weights.mean(), len(rows), **settings)
    return Trees(**arrays, targets=np.zeros(1), n_inputs=X.shape[1])
