"""What every regressor promises, on awkward input too."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import pvcore
from pvcore.learn import coverage
from pvcore.learn.regressors.base import seeded_clone

SMALL_NETWORK = pvcore.MLPRegressor(5, max_iter=40)
MODELS = {
    "grnn": pvcore.GRNNRegressor(),
    "lm": pvcore.MLPRegressor(max_iter=100),
    "adam": pvcore.MLPRegressor((16, 16), solver="adam", max_iter=100, batch_size=32),
    "pinball": pvcore.MLPRegressor(
        16, solver="adam", max_iter=100, batch_size=32, quantiles=[0.05, 0.3, 0.5, 0.7, 0.95]
    ),
    "bootstrap": pvcore.BootstrapRegressor(SMALL_NETWORK, 8),
    "bagged trees": pvcore.BootstrapRegressor(DecisionTreeRegressor(min_samples_leaf=2), 8),
    "forest": pvcore.ForestRegressor(30),
    "pairwise": pvcore.PairwiseRegressor(pvcore.MLPRegressor(4, max_iter=15)),
    "stacked": pvcore.StackedRegressor(
        [pvcore.GRNNRegressor(0.2), pvcore.ForestRegressor(30)], cv=3
    ),
}


@pytest.fixture(params=MODELS)
def model(request):
    estimator = clone(MODELS[request.param])
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator


def table(rows, seed=0):
    """Whole numbers, which every dtype holds, with noise that grows along the last input."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 1000, (rows, 3)).astype(float)
    return X, np.round(X[:, 0] + X[:, 1] ** 2 / 1000 + rng.normal(0, 20 + X[:, 2] / 4))


def test_passes_scikit_learns_checks(model):
    check_estimator(model, on_skip=None)


def test_works_in_a_grid_search_over_a_pipeline_and_through_pickle(model):
    X, y = table(150)
    name = f"{type(model).__name__.lower()}__n_jobs"
    search = GridSearchCV(make_pipeline(StandardScaler(), model), {name: [1]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.6
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_intervals_are_honest_and_follow_the_input(model):
    (X, y), (new, actual) = table(2500), table(3000, seed=1)
    distribution = model.fit(X, y).predict_distribution(new)
    lower, upper = distribution.interval(0.9)
    assert 0.86 < coverage(actual, lower, upper) < 0.94
    assert (upper - lower)[new[:, 2] > 700].mean() > 1.3 * (upper - lower)[new[:, 2] < 300].mean()
    assert (np.diff(distribution.quantile(np.linspace(0.001, 0.999, 50))) >= 0).all()
    assert np.abs(distribution.mean() - model.predict(new)).mean() < 0.05 * y.std()
    far = distribution.prob_above(distribution.quantile(1 - 1e-15) + 5 * distribution.std())
    assert ((far > 0) & (far < 1e-15)).mean() > 0.9


@pytest.mark.parametrize("name", ["grnn", "lm", "adam"])
def test_intervals_are_honest_on_a_table_that_could_be_learnt_by_heart(name):
    X, y = make_friedman1(1000, n_features=8, noise=1, random_state=0)
    tables = enumerate(np.arange(500).reshape(-1, 25))
    fits = (seeded_clone(MODELS[name], seed, 1).fit(X[rows], y[rows]) for seed, rows in tables)
    shares = [coverage(y[500:], *fit.predict_distribution(X[500:]).interval(0.9)) for fit in fits]
    assert 0.86 < np.mean(shares) < 0.96


def test_the_thread_count_changes_nothing(model):
    X, y = table(2500)
    one, three = (clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 3))
    np.testing.assert_array_equal(one.predict(X), three.predict(X))
    np.testing.assert_array_equal(*(m.predict_distribution(X).interval(0.9) for m in (one, three)))


def test_infinite_values_and_missing_targets_are_refused(model):
    X, y = table(40)
    spoilt = X.copy()
    spoilt[7, 2] = -np.inf
    for targets in (
        np.append(y[1:], np.nan),
        np.append(y[1:], np.inf),
        np.ma.masked_greater(y, 900),
    ):
        with pytest.raises(ValueError, match="Input y contains"):
            model.fit(X, targets)
    with pytest.raises(ValueError, match="infinity in row 7 of column 2"):
        model.fit(spoilt, y)
    for method in (model.fit(X, y).predict, model.predict_distribution):
        with pytest.raises(ValueError, match="infinity in row 7 of column 2"):
            method(spoilt)


def test_missing_rows_and_a_missing_fit_are_refused(model):
    X, y = table(40)
    with pytest.raises(ValueError, match="0 sample"):
        model.fit(X[:0], y[:0])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        model.fit(X, y[1:])
    for method in (model.predict, model.predict_distribution):
        with pytest.raises(NotFittedError):
            method(X)


def test_labelled_input_is_matched_by_label(model):
    X, y = table(60)
    frame, target = pd.DataFrame(X, columns=["ghi", "temp", "wind"]), pd.Series(y)
    expected = clone(model).fit(X, y).predict(X)
    model.fit(frame, target[::-1])
    np.testing.assert_array_equal(model.predict(frame[["wind", "ghi", "temp"]]), expected)
    with pytest.raises(ValueError, match=r"(?s)gust.*wind"):
        model.predict(frame.rename(columns={"wind": "gust"}))
    with pytest.raises(ValueError, match="temp"):
        model.predict(frame.drop(columns="temp"))
    with pytest.raises(ValueError, match="different row labels"):
        model.fit(frame, target.set_axis(target.index + 1))


def test_a_frame_of_any_kind_of_numbers_is_as_their_array(model):
    X, y = table(60)
    X[:, 2] = X[:, 2] > 500
    expected = clone(model).fit(X, y).predict(X)
    for kinds in ({"a": int}, {"a": "Int64", "b": "double[pyarrow]"}, {"a": "uint16", "c": bool}):
        frame = pd.DataFrame(X, columns=["a", "b", "c"]).astype(kinds)
        np.testing.assert_array_equal(model.fit(frame, pd.Series(y)).predict(frame), expected)
        assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert np.isfinite(model.predict(frame.astype("Int64").shift())).all()
    with pytest.raises(ValueError, match="could not convert"):
        model.predict(frame.assign(b="cloudy"))


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def test_any_dtype_or_layout_gives_the_same_result(model):
    X, y = table(60)
    expected = clone(model).fit(X, y).predict(X)
    for form in (
        np.float32,
        np.int32,
        np.ndarray.tolist,
        np.asfortranarray,
        lambda values: np.repeat(values, 2, axis=0)[::2],
        read_only,
    ):
        np.testing.assert_allclose(
            model.fit(form(X), form(y)).predict(form(X)), expected, atol=0.01
        )


def test_rounding_to_float32_hardly_moves_the_result(model):
    X, y = (values / 7 for values in table(100))
    y += np.random.default_rng(0).random(100)  # rounding would reorder differences that tie
    expected = clone(model).fit(X, y).predict(X)
    rounded = model.fit(X.astype(np.float32), y.astype(np.float32)).predict(X)
    assert np.abs(rounded - expected).mean() < 0.02 * y.std()


def test_inputs_far_from_zero_are_as_good_as_centred_ones(model):
    if isinstance(getattr(model, "estimator", None), DecisionTreeRegressor):
        pytest.skip("scikit-learn's trees round their inputs to float32")
    X, y = table(100)
    expected = clone(model).fit(X, y).score(X, y)
    assert model.fit(X + 1e9, y).score(X + 1e9, y) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_a_constant_target_is_predicted_with_certainty(model, rows):
    X, _ = table(rows)
    distribution = model.fit(X, np.full(rows, 7.5)).predict_distribution(X + 1)
    np.testing.assert_allclose(distribution.interval(0.9), 7.5)
    np.testing.assert_allclose(distribution.std(), 0, atol=1e-9)
    np.testing.assert_allclose(distribution.prob_between(7, 8), 1)


def test_a_constant_column_is_not_heard(model):
    X, y = table(100)
    X[:, 2] = 5
    expected = model.fit(X, y).predict(X)
    assert model.score(X, y) > 0.6
    X[:, 2] = 500
    np.testing.assert_array_equal(model.predict(X), expected)


def test_repeated_rows_do_not_narrow_the_intervals(model):
    (X, y), (new, actual) = table(500), table(2000, seed=1)
    model.fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert coverage(actual, *model.predict_distribution(new).interval(0.9)) > 0.82


def untidy(rows, seed=0):
    """Gaps, words and booleans, each of which matters."""
    rng = np.random.default_rng(seed)
    x, roof, shaded = rng.random(rows), rng.integers(3, size=rows), rng.random(rows) < 0.5
    gap = rng.random(rows) < 0.2
    y = np.where(gap, -3, 4 * x) + np.array([0, 4, 2])[roof] + 2 * shaded + rng.normal(0, 0.3, rows)
    words = np.array(["flat", "pitched", None])[roof]
    return pd.DataFrame({"x": np.where(gap, np.nan, x), "roof": words, "shaded": shaded}), y


def test_gaps_words_and_booleans_are_learnt_from_and_saved(model, tmp_path):
    (X, y), (new, actual) = untidy(300), untidy(500, seed=1)
    assert model.fit(X, y).score(new, actual) > 0.85
    unseen = model.predict(new.assign(roof="dome", shaded=None))
    assert abs(unseen.mean() - actual.mean()) < actual.std()
    if not isinstance(getattr(model, "estimator", None), DecisionTreeRegressor):
        pvcore.save(model, tmp_path / "model")
        np.testing.assert_array_equal(
            pvcore.load(tmp_path / "model").predict(new), model.predict(new)
        )


def test_light_rows_move_neither_predictions_nor_intervals(model):
    (X, y), (new, actual) = table(800), table(1000, seed=1)
    light = np.arange(800) % 4 == 0
    model.fit(X, y + 3000 * light, sample_weight=np.where(light, 1e-6, 1))
    lower, upper = model.predict_distribution(new).interval(0.9)
    assert model.score(new, actual) > 0.7
    assert coverage(actual, lower, upper) > 0.82
    assert np.median(upper - lower) < 1000


def test_a_floor_and_a_ceiling_get_their_share_of_probability(model):
    (X, y), (new, actual) = table(1000), table(2000, seed=1)
    model.fit(X, y.clip(800, 1300))
    distribution, predictions = model.predict_distribution(new), model.predict(new)
    assert 800 <= predictions.min() <= predictions.max() <= 1300
    assert not (distribution.prob_below(800) + distribution.prob_above(1300)).any()
    for chance, happened in [
        (1 - distribution.prob_above(800), actual <= 800),
        (1 - distribution.prob_below(1300), actual >= 1300),
    ]:
        assert chance.mean() == pytest.approx(happened.mean(), abs=0.08)
        assert np.mean((chance - happened) ** 2) < 0.65 * happened.var()


def test_far_queries_give_finite_answers(model):
    distribution = model.fit(*table(60)).predict_distribution(np.array([[1e30, -1e30, 0]]))
    assert np.isfinite(distribution.interval(0.9)).all()
