import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from pvcore import GRNNRegressor
from pvcore.learn.learners.kernel import KernelRows
from pvcore.learn.tables.rows import DistinctRows


def reference(X, y, spread, queries, leave_out=False):
    squared = (((queries[:, None] - X) / np.ptp(X, axis=0) / spread) ** 2).sum(axis=2)
    if leave_out:
        np.fill_diagonal(squared, np.inf)
    weights = np.exp2(squared.min(axis=1, keepdims=True) - squared)
    return weights @ y / weights.sum(axis=1)


def table(rows, inputs, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs))
    return X, np.sin(2 * X[:, 0]) + rng.normal(0, 0.1, rows)


@pytest.mark.parametrize("spread", [1e-9, 0.002, 0.03, 0.3, 50])
@pytest.mark.parametrize(("rows", "inputs"), [(2, 1), (63, 2), (65, 9), (1500, 3)])
def test_matches_numpy_within_the_bound_on_skipped_blocks(simd, rows, inputs, spread):
    X, y = table(rows, inputs)
    queries = 2 * table(70, inputs, seed=1)[0]
    spreads = spread * np.linspace(1, 2, inputs)
    predicted = GRNNRegressor(spreads).fit(X, y).predict(queries)
    np.testing.assert_allclose(predicted, reference(X, y, spreads, queries), 0, 1e-9 * np.ptp(y))


def test_leave_one_out_loss_and_its_gradient_match_numpy(simd):
    X, y = table(200, 3)

    def loss(log_spread):
        excess = reference(X, y, np.exp(log_spread), X, leave_out=True) - y
        return np.log(np.sum((excess / (np.ptp(y) / 2)) ** 2))

    at = np.log([0.02, 0.1, 0.5])
    value, gradient = KernelRows(DistinctRows.of(X, y, None, 1), 1).loss(at, len(y))
    assert value == pytest.approx(loss(at), abs=1e-8)
    np.testing.assert_allclose(gradient, approx_fprime(at, loss, 1e-7), atol=1e-5)


def test_weights_multiply_the_kernel_and_a_row_left_out_is_not_heard(simd):
    (X, y), weights = table(150, 2), np.random.default_rng(1).lognormal(0, 3, 150)
    kernel = weights * np.exp2(-(((X[:, None] - X) / np.ptp(X, axis=0) / 0.1) ** 2).sum(axis=2))
    assert GRNNRegressor(0.1).fit(X, y, weights).predict(X) == pytest.approx(
        kernel @ y / kernel.sum(axis=1)
    )
    np.fill_diagonal(kernel, 0)
    rows = KernelRows(DistinctRows.of(X, y, weights, 1), 1)
    left_out = rows.left_out(rows.arranged(np.full(2, 0.1)), rows.rows.position)[:, 0]
    assert left_out == pytest.approx(kernel @ y / kernel.sum(axis=1))


def test_a_far_query_gets_its_nearest_row():
    model = GRNNRegressor(0.01).fit([[0], [1]], [10, 20])
    assert model.predict([[100], [0.4], [0.5], [1e300], [-1e300]]).tolist() == [20, 10, 15, 20, 10]


def test_automatic_spreads_widen_on_idle_inputs_and_ignore_duplicates():
    X, y = table(400, 3)
    spread = GRNNRegressor().fit(X, y).spread_
    assert spread[1:].min() > 5 * spread[0]
    repeated = GRNNRegressor().fit(np.tile(X, (3, 1)), np.tile(y, 3)).spread_
    assert repeated[0] == pytest.approx(spread[0], rel=0.05)


def test_labelled_spreads_are_matched_by_name():
    X, y = table(30, 2)
    model = GRNNRegressor(pd.Series({"b": 0.2, "a": 0.1})).fit(
        pd.DataFrame(X, columns=["a", "b"]), y
    )
    assert model.spread_.tolist() == [0.1, 0.2]


@pytest.mark.parametrize("spread", [0, -1, np.nan, [0.1, 0], [0.1] * 3, "best", None, {"a": 1}])
def test_an_impossible_spread_is_refused(spread):
    with pytest.raises(ValueError, match="spread"):
        GRNNRegressor(spread).fit(*table(10, 2))
