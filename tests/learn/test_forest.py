import pickle

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from pvcore import ForestRegressor
from pvcore.learn import coverage


def table(rows, seed=0):
    """Input 0 sets the mean, input 1 the noise, and input 2 nothing."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(rows, 3))
    return X, 4 * np.sin(4 * X[:, 0]) + rng.normal(0, 0.2 + X[:, 1])


def forest(**settings):
    return ForestRegressor(random_state=0, n_jobs=1, **settings)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize(
    ("splitter", "peer"), [("best", RandomForestRegressor), ("random", ExtraTreesRegressor)]
)
def test_as_accurate_as_scikit_learn_in_under_half_the_bytes(splitter, peer):
    ours = forest(splitter=splitter).fit(*table(1500))
    theirs = peer(min_samples_leaf=5, max_features=1 / 3, random_state=0).fit(*table(1500))
    assert rmse(ours, *table(3000, 1)) < 1.01 * rmse(theirs, *table(3000, 1))
    assert len(pickle.dumps(ours)) < len(pickle.dumps(theirs)) / 2


@pytest.mark.parametrize("trees", [1, 10, 100])
@pytest.mark.parametrize("repeats", [1, 2, 10])
def test_errors_and_intervals_stay_honest_with_few_trees_and_repeated_rows(trees, repeats):
    X, y = table(1500)
    # A lone tree that draws its inputs is good or bad by luck, which no stand-in can share.
    model = forest(n_estimators=trees, max_features=None if trees == 1 else 1 / 3)
    model.fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    X, y = table(3000, 1)
    assert model.oob_error_ == pytest.approx(rmse(model, X, y), rel=0.15)
    assert 0.87 < coverage(y, *model.predict_distribution(X).interval(0.9)) < 0.95


def test_intervals_have_tails_where_the_leaves_have_none():
    grid = np.indices((10, 10, 10)).reshape(3, -1).T.astype(float)
    np.random.default_rng(0).shuffle(grid)
    y = 100 * grid[:, 0] + 10 * grid[:, 1] + np.sin(grid @ [5, 7, 11])
    model = forest(min_samples_leaf=1, max_features=None).fit(grid[:500], y[:500])
    assert coverage(y[500:], *model.predict_distribution(grid[500:]).interval(0.99)) > 0.97


def test_quantiles_widen_with_the_noise():
    model = forest(min_samples_leaf=30, max_features=None).fit(*table(6000))
    low, high = model.predict_quantiles([[0.4, 0.05, 0.5], [0.4, 0.95, 0.5]], [0.16, 0.84]).T
    assert (high - low)[1] > 1.5 * (high - low)[0]
    assert (low + high) / 2 == pytest.approx(4 * np.sin(1.6), abs=0.4)


def test_importances_find_the_input_that_matters():
    importances = forest(max_features=None).fit(*table(500)).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[0] > 0.9


def test_a_common_factor_of_the_weights_changes_nothing():
    X, y = table(200)
    plain = forest().fit(X, y).predict(X)
    for factor in (1e-9, 0.5, 1000):
        assert forest().fit(X, y, np.full(200, factor)).predict(X) == pytest.approx(plain)


def test_weights_tilt_the_mean_and_rows_of_no_weight_are_out_of_every_bag():
    X, y = np.zeros((300, 1)), np.repeat([0, 1, 50], 100) + np.linspace(0, 1e-6, 300)
    model = forest().fit(X, y, np.repeat([0.1, 0.3, 0], 100))
    assert model.predict(X[:1]) == pytest.approx(0.75, abs=0.01)
    assert model.oob_prediction_[200:] == pytest.approx(model.predict(X[200:]))


def test_weights_of_very_different_sizes():
    X, y = table(1000)
    model = forest().fit(X, y, np.where(np.arange(1000) % 2, 1e-30, 1))
    assert rmse(model, *table(1000, 1)) < 1.2


def test_a_few_trees_on_a_long_table_get_true_intervals():
    rng = np.random.default_rng(0)
    X = rng.random((50_000, 2))
    y = X[:, 0] + rng.normal(size=50_000)
    model = ForestRegressor(3, random_state=0).fit(X[:42_000], y[:42_000])
    assert model.oob_error_ == pytest.approx(np.std(model.predict(X[42_000:]) - y[42_000:]), 0.04)
    assert 0.88 < coverage(y[42_000:], *model.predict_distribution(X[42_000:]).interval(0.9)) < 0.92


def test_a_few_rows_repeated_many_times_are_learnt_exactly():
    X = np.tile([[0], [1], [2]], (100, 1))
    assert forest().fit(X, X[:, 0] ** 2).predict(X[:3]) == pytest.approx([0, 1, 4])


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("pair", [(1, np.nextafter(1, 2)), (-1.7e308, 1.7e308), (0, 5e-324)])
def test_any_two_numbers_can_be_told_apart(splitter, pair):
    X = np.repeat(pair, 30)[:, np.newaxis]
    model = forest(splitter=splitter).fit(X, np.repeat([0.0, 1.0], 30))
    assert model.predict(X[[0, -1]]) == pytest.approx([0, 1])


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_threads_change_nothing(splitter):
    X, y = table(2000)
    one, three = (forest(splitter=splitter).set_params(n_jobs=n).fit(X, y) for n in (1, 3))
    assert np.array_equal(one.predict(X), three.predict(X))
    assert np.array_equal(one.predict_quantiles(X, [0.2]), three.predict_quantiles(X, [0.2]))


@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"splitter": "worst"},
        {"min_samples_leaf": 0.5},
        {"max_features": 0},
        {"max_features": 1.5},
        {"max_features": "all"},
    ],
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        forest(**setting).fit(*table(20))
