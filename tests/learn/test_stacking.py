import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from pvcore import ForestRegressor, GRNNRegressor, StackedRegressor, load, save
from pvcore.learn import coverage

LINE_AND_PARROT = [("line", LinearRegression()), ("parrot", KNeighborsRegressor(1))]


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, X @ [3, -2, 1] + rng.normal(size=rows)


def test_it_is_scikit_learns_stack_given_the_same_folds_and_second_level():
    settings = {"estimators": LINE_AND_PARROT, "final_estimator": Ridge(), "cv": KFold(4)}
    X = table(seed=1)[0]
    ours = StackedRegressor(**settings).fit(*table())
    assert ours.predict(X) == pytest.approx(StackingRegressor(**settings).fit(*table()).predict(X))


@pytest.mark.parametrize("final", ["ridge", "lasso", "svr"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_member_that_only_remembers_gets_no_weight(final, repeats):
    X, y = (np.repeat(values, repeats, axis=0) for values in table())
    model = StackedRegressor(LINE_AND_PARROT, final).fit(X, y)
    assert model.final_estimator_.coef_ == pytest.approx([1, 0], abs=0.12)
    assert model.member_rmse_["line"] == pytest.approx(1, abs=0.1)
    assert model.member_rmse_["parrot"] > 1.5


@pytest.mark.parametrize("final", ["ridge", "lasso", "svr"])
def test_the_blend_does_not_depend_on_the_targets_unit(final):
    X, y = table()
    plain, scaled = (StackedRegressor(LINE_AND_PARROT, final, KFold()) for _ in range(2))
    expected = plain.fit(X, y).predict(X)
    assert (scaled.fit(X, 1e-6 * y + 5).predict(X) - 5) * 1e6 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(), ShuffleSplit(8, random_state=0), GroupKFold(3)], ids=repr
)
def test_any_splitter_gives_true_intervals(cv):
    groups = np.arange(1000) // 50 if isinstance(cv, GroupKFold) else None
    members = [LinearRegression(), GRNNRegressor(0.1), ForestRegressor(30)]
    model = StackedRegressor(members, cv=cv, random_state=0).fit(*table(1000), groups=groups)
    X, y = table(3000, seed=1)
    assert 0.87 < coverage(y, *model.predict_distribution(X).interval(0.9)) < 0.94


def test_a_second_level_that_overfits_cannot_narrow_the_intervals():
    model = StackedRegressor(LINE_AND_PARROT, DecisionTreeRegressor(), random_state=0)
    X, y = table(3000, seed=1)
    distribution = model.fit(*table(1000)).predict_distribution(X)
    assert 0.86 < coverage(y, *distribution.interval(0.9)) < 0.94


def test_a_member_may_pick_columns_by_name():
    X, y = table()
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    picky = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), LinearRegression())
    model = StackedRegressor([picky, DummyRegressor()]).fit(frame, y)
    assert model.score(frame[["c", "b", "a"]], y) > 0.8


def test_the_default_copes_with_more_inputs_than_levenberg_marquardt_can():
    X = np.random.default_rng(0).normal(size=(20, 520))
    model = StackedRegressor(cv=2, random_state=0).fit(X, X[:, 0])
    assert "small networks" not in model.members_
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimators": []}, "estimators must be a list"),
        ({"estimators": ["forest"]}, r"estimators\[0\]"),
        ({"estimators": LINE_AND_PARROT * 2}, "a name of its own"),
        ({"final_estimator": "mean"}, "final_estimator"),
        ({"cv": 1}, "cv must be"),
        ({"cv": [(range(10), range(5, 15))]}, "never test on its training rows"),
    ],
)
def test_an_impossible_setting_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        StackedRegressor(**{"estimators": LINE_AND_PARROT} | settings).fit(*table(30))


def fitted_default(X, y, **more):
    return StackedRegressor(cv=3, random_state=0, n_jobs=1).fit(X, y, **more)


def test_the_default_is_as_good_as_ridge_on_a_wide_linear_table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1150, 60))
    y = X @ rng.normal(size=60) / 3 + rng.normal(size=1150)
    steps = []
    stack = fitted_default(X[:150], y[:150], progress=lambda *step: steps.append(step))
    ridge = RidgeCV().fit(X[:150], y[:150])
    ours, theirs = (np.std(model.predict(X[150:]) - y[150:]) for model in (stack, ridge))
    assert ours < 1.08 * theirs
    assert steps == sorted(steps)
    assert (steps[0][0], steps[-1][0]) == (0, steps[-1][1])


def test_the_default_finds_steps_with_trees_and_a_curve_with_small_networks():
    X = np.random.default_rng(0).random((1500, 4))
    steps, curve = np.floor(4 * X[:, 0]) * (X[:, 1] > 0.5), np.tanh(X @ [1, -2, 0.5, 1])
    for y, most in [(steps + 0.01 * X[:, 2], 0.3), (curve, 1e-3)]:
        assert np.std(fitted_default(X[:500], y[:500]).predict(X[500:]) - y[500:]) < most


def test_the_default_takes_a_splitter_and_weights():
    (X, y), (new, actual) = table(200), table(500, seed=1)
    weights = np.arange(200) % 3
    model = StackedRegressor(cv=TimeSeriesSplit(2), random_state=0)
    assert model.fit(X, y + 99 * (weights == 0), sample_weight=weights).score(new, actual) > 0.85


def test_a_member_that_takes_no_weights_is_named():
    with pytest.raises(ValueError, match=r"KNeighborsRegressor.*takes no sample_weight"):
        StackedRegressor(LINE_AND_PARROT).fit(*table(30), sample_weight=np.arange(30))


def test_the_default_survives_a_model_file(tmp_path):
    X, y = table(40)
    model = StackedRegressor(cv=2, random_state=0).fit(X, y)
    save(model, tmp_path / "stack.pvcore")
    assert np.array_equal(load(tmp_path / "stack.pvcore").predict(X), model.predict(X))
