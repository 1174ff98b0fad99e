from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize, special, stats

from pvcore import BootstrapRegressor, MLPRegressor
from pvcore.learn.learners.networks import Networks
from pvcore.learn.tables.rows import DistinctRows

ACTIVATIONS = {"tanh": np.tanh, "logistic": special.expit, "relu": lambda x: np.maximum(x, 0)}


def reference(networks, weights, X):
    """One member's outputs, rows × outputs, on the scaled target."""
    centre, scale = networks.scaling
    values = (X - centre[:-1]) / scale[:-1]
    for depth, units in enumerate(networks.sizes[1:]):
        layer, weights = np.split(weights, [units * (values.shape[1] + 1)])
        layer = layer.reshape(units, -1)
        values = ACTIVATIONS[networks.activation](values) if depth else values
        values = values @ layer[:, :-1].T + layer[:, -1]
    return values


def table(rows, inputs=2, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, inputs))
    return X, np.sin(X[:, 0]) * X[:, -1] + rng.normal(0, noise, rows)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
@pytest.mark.parametrize("sizes", [(1, 1), (4, 10, 1), (3, 7, 17, 1)])
def test_the_fused_pass_matches_numpy(simd, activation, dtype, tolerance, sizes):
    rng = np.random.default_rng(0)
    count = sum((before + 1) * after for before, after in pairwise(sizes))
    scaling = rng.uniform(0.5, 1, (2, sizes[0] + 1))
    networks = Networks(
        np.array(sizes), activation, rng.normal(size=(19, count)), scaling, np.zeros(0)
    )
    for rows in (1, 2, 17, 300):
        X = rng.normal(size=(rows, sizes[0])).astype(dtype)
        members = [reference(networks, weights, X)[:, 0] for weights in networks.weights]
        members = scaling[0, -1] + scaling[1, -1] * np.array(members)
        mean, deviation = networks.mean_and_deviation(X, 1)
        assert mean.dtype == dtype
        np.testing.assert_allclose(mean, members.mean(axis=0), tolerance, tolerance)
        np.testing.assert_allclose(deviation, members.std(axis=0), tolerance, tolerance)
        np.testing.assert_array_equal(networks.predict(X, 1), mean)
        np.testing.assert_array_equal(
            networks.mean_and_deviation(X[:1], 1), [mean[:1], deviation[:1]]
        )


def test_tanh_is_accurate_everywhere(simd):
    unit = np.array([[0, 0], [1, 1.0]])
    networks = Networks(np.array([1, 1, 1]), "tanh", np.array([[1, 0, 1, 0.0]]), unit, np.zeros(0))
    x = np.append(np.linspace(-25, 25, 20_001), [1e30, -1e30])
    for dtype, tolerance in [(np.float64, 1e-15), (np.float32, 3e-7)]:
        rows = x.astype(dtype)[:, None]
        np.testing.assert_allclose(
            networks.predict(rows, 1), np.tanh(rows[:, 0], dtype=float), 0, tolerance
        )


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("alpha", [1e-7, 0.05])  # curvature in double, and in single precision
def test_levenberg_marquardt_ends_where_scipy_finds_no_better(simd, activation, alpha):
    X, y = table(600)
    model = MLPRegressor((3, 2), activation, early_stopping=False, alpha=alpha, random_state=1)
    networks = model.fit(X, y).networks_
    target = (y - networks.scaling[0, -1]) / networks.scaling[1, -1]

    def residuals(weights):
        return np.append(reference(networks, weights, X)[:, 0] - target, np.sqrt(alpha) * weights)

    best = optimize.least_squares(residuals, networks.weights[0], max_nfev=4)
    assert np.sum(residuals(networks.weights[0]) ** 2) / 2 < best.cost * 1.001
    assert model.loss_curve_[-1] == pytest.approx(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("levels", [None, [0.1, 0.5, 0.8]])
def test_adams_first_step_goes_against_numpys_gradient(simd, activation, levels):
    X, y = table(700, inputs=9)
    rows = DistinctRows.of(X, y, None, 1)

    def after(rate):
        model = MLPRegressor(
            (18, 5),
            activation,
            "adam",
            1,
            1000,
            False,
            alpha=0,
            learning_rate=rate,
            quantiles=levels,
        )
        return model.trainer().train(rows, np.ones((1, len(y))), 0, 1).networks

    start = after(1e-30)
    target = (y[:, None] - start.scaling[0, -1]) / start.scaling[1, -1]

    def loss(weights):
        excess = reference(start, weights, X) - target
        return np.sum(excess * (excess if levels is None else (excess > 0) - np.array(levels)))

    gradient = optimize.approx_fprime(start.weights[0], loss)
    clear = np.abs(gradient) > 0.01
    move = (after(0.01).weights - start.weights)[0]
    assert clear.sum() >= 10
    np.testing.assert_allclose(move[clear], -0.01 * np.sign(gradient[clear]), atol=1e-4)


def test_a_formula_without_noise_is_learnt_to_many_digits(simd):
    (X, y), (new, actual) = table(800, noise=0), table(200, noise=0, seed=1)
    model = MLPRegressor(14, max_iter=400, random_state=0).fit(X, y)
    assert np.mean((model.predict(new) - actual) ** 2) < 1e-6


def test_exclusive_or():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    np.testing.assert_allclose(MLPRegressor(random_state=0).fit(X, y).predict(X), y, atol=0.05)


def test_early_stopping_keeps_the_best_epoch():
    X, y = table(120, noise=0.5)
    model = MLPRegressor(20, alpha=0, random_state=0).fit(X, y)
    best = model.validation_curve_.argmin()
    assert best < model.n_iter_ - 1 < 200
    again = MLPRegressor(20, alpha=0, random_state=0, max_iter=best + 1).fit(X, y)
    np.testing.assert_array_equal(again.predict(X), model.predict(X))


def test_decay_from_the_evidence_beats_none_on_a_small_noisy_set():
    (X, y), (new, actual) = table(45, inputs=5, noise=0.3), table(500, inputs=5, noise=0, seed=1)
    auto, none = (
        MLPRegressor(alpha=a, random_state=0).fit(X, y).score(new, actual) for a in ("auto", 0)
    )
    assert auto > max(none, 0.5)


def test_leave_one_out_outputs_are_exact_for_a_linear_model():
    X, y = table(30)
    rows = DistinctRows.of(X, y, None, 1)
    model = MLPRegressor((), alpha=0, early_stopping=False)
    honest = model.trainer().train(rows, np.ones((1, 30)), 0, 1, alone=True).honest[0, :, 0]
    design = np.column_stack([rows.X, np.ones(30)])
    fits = [np.linalg.lstsq(np.delete(design, i, 0), np.delete(rows.y, i))[0] for i in range(30)]
    np.testing.assert_allclose(honest, np.sum(design * fits, axis=1), atol=1e-6)


@pytest.mark.parametrize("early_stopping", [True, False])
def test_the_pinball_loss_learns_the_true_quantiles(early_stopping):
    X, y = table(6000, noise=0.3)
    levels = [0.05, 0.5, 0.95]
    model = MLPRegressor(
        24, "tanh", "adam", 60, 64, early_stopping, quantiles=levels, random_state=0
    )
    true = (np.sin(X[:, 0]) * X[:, 1])[:, None] + 0.3 * stats.norm.ppf(levels)
    assert np.abs(model.fit(X, y).predict_quantiles(X) - true).mean() < 0.05
    ensemble = BootstrapRegressor(model, 3, random_state=0).fit(X, y)
    assert np.abs(ensemble.predict_distribution(X).quantile(levels) - true).mean() < 0.05


@pytest.mark.parametrize("solver", ["lm", "adam"])
def test_sample_weights_pull_the_fit(solver):
    X = np.repeat(np.linspace(0, 1, 200), 2)[:, None]
    model = MLPRegressor(2, solver=solver, early_stopping=False, max_iter=300, random_state=0)
    model.fit(X, np.tile([0, 1], 200), sample_weight=np.tile([1, 3], 200))
    assert model.predict(X).mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden_layer_sizes": (100, 100)}, 'solver="adam"'),
        ({"hidden_layer_sizes": (10**5, 10**5), "solver": "adam"}, "limit"),
        ({"hidden_layer_sizes": (3, 0)}, "hidden_layer_sizes"),
        ({"activation": "sine"}, "activation"),
        ({"solver": "sgd"}, "solver"),
        ({"max_iter": 0}, "max_iter"),
        ({"alpha": -1}, "alpha"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"quantiles": [0.1, 0.9]}, 'solver="adam"'),
        ({"quantiles": [0.9, 0.1], "solver": "adam"}, "quantiles"),
        ({"quantiles": [10, 90], "solver": "adam"}, "quantiles"),
    ],
)
def test_impossible_settings_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        MLPRegressor(**options).fit(*table(20))
