import numpy as np
import pytest

from pvcore.learn.learners.packed_trees import PackedTrees
from pvcore.learn.learners.trees import Sample, grow

LEVELS = [0.05, 0.5, 0.95]


def forest(X, y):
    settings = {"random_splits": True, "min_leaf": 4, "inputs_tried": 2, "seed": 0, "threads": 1}
    return grow(Sample.of(X, y), n_trees=40, **settings).trees


def test_a_packed_forest_answers_alike_in_seven_bytes_a_leaf():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(3000, 4)) * [1, 1e6, 1e-6, 0]
    trees = forest(X, np.sin(5 * X[:, 0]) + X[:, 1] / 1e6 + 0.1 * rng.standard_t(3, 3000))
    packed = PackedTrees.of(trees)
    assert sum(x.nbytes for x in vars(packed).values()) < 7.2 * len(trees.means)
    moved = packed.quantiles(X, LEVELS, 1) - trees.quantiles(X, LEVELS, 1)
    assert np.abs(moved).mean() < 0.015


def test_whole_numbers_in_300_inputs_are_packed_exactly():
    X = np.random.default_rng(0).integers(2, size=(500, 300)).astype(float)
    trees = forest(X, X[:, 299] + 2 * X[:, 0])
    found = PackedTrees.of(trees).quantiles(X, LEVELS, 1)
    np.testing.assert_array_equal(found, trees.quantiles(X, LEVELS, 1))


@pytest.mark.parametrize("rows", [1, 50])
def test_trees_without_a_split(rows):
    X = np.arange(2.0 * rows).reshape(rows, 2)
    assert (PackedTrees.of(forest(X, np.full(rows, 3.0))).quantiles(X, LEVELS, 1) == 3).all()
