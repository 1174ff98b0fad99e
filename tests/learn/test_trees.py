from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from pvcore.learn.learners.trees import Sample, boost, grow
from pvcore.learn.tables.rows import DistinctRows


def table(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4)).astype(np.float32).astype(float)
    X[:, 3] = X[:, 3].round()
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 3] + rng.normal(0, 0.1, rows)


def grown(X, y, weights=None, **settings):
    usual = {"n_trees": 12, "random_splits": False, "min_leaf": 3, "inputs_tried": 2}
    return grow(Sample.of(X, y, weights), **usual | settings, seed=0, threads=1)


def leaves_by_hand(trees, X):
    """Rows × trees."""

    def walk(row, node):
        while node < len(trees.thresholds):
            column, left, right = trees.links[node]
            node = right if row[column] > trees.thresholds[node] else left
        return node - len(trees.thresholds)

    return np.array([[walk(row, root) for root in trees.roots] for row in X])


@pytest.mark.parametrize("min_leaf", [1, 5, 20])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_tree_on_all_rows_and_inputs_is_scikit_learns(min_leaf, weighted):
    X, y = table()
    weights = np.random.default_rng(1).uniform(0.1, 2, len(y)) if weighted else None
    ours = grown(X, y, weights, n_trees=1, min_leaf=min_leaf, inputs_tried=4, chances=np.ones(300))
    theirs = DecisionTreeRegressor(min_samples_leaf=min_leaf, random_state=0).fit(X, y, weights)
    assert ours.trees.predict(X, 1) == pytest.approx(theirs.predict(X))
    if min_leaf > 1:  # any input parts two rows equally well
        shares = ours.gains / ours.gains.sum()
        assert shares == pytest.approx(theirs.feature_importances_, abs=0.01)


@pytest.mark.parametrize("random_splits", [False, True])
def test_each_leaf_describes_the_bagged_rows_that_reach_it(simd, random_splits):
    X, y = table(120)
    growth = grown(X, y, np.linspace(0.5, 2, 120), random_splits=random_splits, n_trees=3)
    trees, sample = growth.trees, growth.sample
    reached = leaves_by_hand(trees, sample.X)
    for leaf, mean in enumerate(trees.means):
        rows = np.flatnonzero(((reached == leaf) & growth.in_bag.T).any(axis=1))
        assert len(rows) >= 3
        assert mean == pytest.approx(np.average(sample.y[rows], weights=sample.weights[rows]))
        assert set(trees.kept[leaf]) <= set(rows)


@pytest.mark.parametrize("n_trees", [1, 2, 7, 33])
def test_means_and_quantiles_are_those_of_the_leaves_reached(simd, n_trees):
    trees = grown(*table(), n_trees=n_trees).trees
    X, levels = table(37, seed=1)[0], [0.001, 0.3, 0.5, 0.95]
    reached = leaves_by_hand(trees, X)
    pooled = trees.targets[trees.kept[reached]].reshape(37, -1)
    assert trees.predict(X, 1) == pytest.approx(trees.means[reached].mean(axis=1))
    expected = np.quantile(pooled, levels, axis=1, method="hazen").T
    assert trees.quantiles(X, levels, 1) == pytest.approx(expected)


def test_out_of_bag_rows_use_only_the_trees_that_left_them_out(simd):
    X, y = table(100)
    growth = grown(X, y, n_trees=5)
    trees, reached = growth.trees, leaves_by_hand(growth.trees, growth.sample.X)
    left_out = ~growth.in_bag.T
    means, medians = growth.oob_predictions(1), growth.oob_quantiles([0.5], 1)[:, 0]
    never = ~left_out.any(axis=1)
    assert 0 < never.sum() < 30
    assert np.isnan([means[never], medians[never]]).all()
    for row in np.flatnonzero(~never):
        leaves = reached[row, left_out[row]]
        assert means[row] == pytest.approx(trees.means[leaves].mean())
        assert medians[row] == pytest.approx(np.median(trees.targets[trees.kept[leaves]]))


def test_the_targets_that_leaves_keep_follow_the_weights():
    y = np.linspace(0, 1, 1001)
    trees = grown(np.zeros((1001, 1)), y, y, n_trees=300).trees
    levels = np.array([0.05, 0.5, 0.95])
    assert trees.quantiles(np.zeros((1, 1)), levels, 1)[0] == pytest.approx(levels**0.5, abs=0.02)


@pytest.mark.parametrize("random_splits", [False, True])
def test_leaves_of_a_long_table_describe_the_rows_that_reach_them(random_splits):
    X, y = table(45_000)
    y += X[:, 1] * (1 - X[:, 3])  # on a pure interaction, a lone tree's error is mostly luck
    X[:, 2] = 1e9 + np.exp(3 * X[:, 2])
    growth = grown(X, y, random_splits=random_splits, n_trees=1, min_leaf=20, inputs_tried=4)
    trees, sample, bag = growth.trees, growth.sample, growth.in_bag[0]
    numbered = replace(trees, means=np.arange(len(trees.means), dtype=float))
    leaf = numbered.predict(sample.X, 1).astype(int)
    sizes = np.bincount(leaf[bag])
    assert sizes.min() >= 20
    assert trees.means == pytest.approx(np.bincount(leaf[bag], sample.y[bag]) / sizes)
    assert (leaf[trees.kept] == np.arange(len(sizes))[:, None]).all()
    if not random_splits:
        centred = sample.X - [0, 0, 1e9, 0]
        peer = DecisionTreeRegressor(min_samples_leaf=20).fit(centred[bag], sample.y[bag])
        ours, theirs = trees.predict(sample.X[~bag], 1), peer.predict(centred[~bag])
        assert np.std(ours - sample.y[~bag]) < 1.1 * np.std(theirs - sample.y[~bag])


BOOSTING = {"patience": 20, "rate": 0.1, "depth": 3, "min_leaf": 2, "inputs_tried": 4}
BOOSTING |= {"bag_share": 1, "least_gain": 0, "seed": 0}


def test_boosted_trees_are_as_accurate_as_scikit_learns():
    (X, y), (new, actual) = table(2000), table(2000, seed=1)
    ours = boost(DistinctRows.of(X, y + 1e6, None, 1), None, most_trees=100, **BOOSTING)
    theirs = GradientBoostingRegressor(random_state=0).fit(X, y)
    errors = ours.predict(new, 1) - 1e6 - actual, theirs.predict(new) - actual
    assert len(ours.roots) == 100
    assert np.mean(errors[0] ** 2) < 1.3 * np.mean(errors[1] ** 2)


def test_boosting_stops_when_held_out_rows_gain_nothing():
    rng = np.random.default_rng(0)
    rows = DistinctRows.of(rng.random((600, 4)), rng.normal(size=600), None, 1)
    trees = boost(rows.take(slice(300)), rows.take(slice(300, None)), most_trees=500, **BOOSTING)
    assert len(trees.roots) < 30


def with_first(values, first):
    changed = values.copy()
    changed.flat[0] = first
    return changed


@pytest.mark.parametrize(
    "damage",
    [
        lambda t: {"roots": with_first(t.roots, 10**6)},
        lambda t: {"roots": with_first(t.roots, 2**32 - 1)},
        lambda t: {"roots": t.roots[:0]},
        lambda t: {"links": with_first(t.links, 4)},
        lambda t: {"links": t.links * np.uint32([1, 0, 0])},
        lambda t: {"links": t.links | np.uint32([0, 2**32 - 1, 2**32 - 1])},
        lambda t: {"links": t.links[:, :2]},
        lambda t: {"thresholds": t.thresholds[1:]},
        lambda t: {"means": t.means[1:]},
        lambda t: {"kept": t.kept + np.uint32(2**31)},
        lambda t: {"targets": t.targets[:5]},
    ],
)
def test_damaged_arrays_are_refused_on_loading_and_on_use(damage):
    X, y = table()
    trees = grown(X, y).trees
    trees._check_state()
    damaged = replace(trees, **damage(trees))
    with pytest.raises(ValueError, match="damaged"):
        damaged._check_state()
    with pytest.raises(ValueError, match="damaged"):
        damaged.quantiles(X, [0.5], 1)


def test_a_row_on_a_threshold_goes_left_whatever_its_sign_or_size():
    values = np.array([-1e308, -2.5, -5e-324, -0.0, 0.0, 5e-324, 1.0, np.nextafter(1, 2), 1e308])
    stump = grown(values[:, None], np.arange(9.0), n_trees=1, min_leaf=4, chances=np.ones(9)).trees
    for threshold in values:
        trees = replace(stump, thresholds=np.array([threshold]))
        expected = trees.means[leaves_by_hand(trees, values[:, None])[:, 0]]
        np.testing.assert_array_equal(trees.predict(values[:, None], 1), expected)
