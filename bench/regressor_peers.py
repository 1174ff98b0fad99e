"""The regressors' jobs in other libraries, each written to run as fast as that library allows."""

import numpy as np
from scipy import linalg
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

CACHED_VALUES = 2**16


def catboost(X, y):
    from catboost import CatBoostRegressor

    words = list(X.select_dtypes(exclude="number"))
    model = CatBoostRegressor(thread_count=1, verbose=0, allow_writing_files=False)
    return model.fit(X, y, cat_features=words)


def prepared(X, y, X_test):
    """Standardised numbers, for peers that take neither gaps nor words."""
    words = TargetEncoder(target_type="continuous", cv=KFold(5))
    filled = make_column_transformer(
        (words, make_column_selector(dtype_exclude="number")),
        remainder=SimpleImputer(strategy="median", add_indicator=True),
    )
    steps = make_pipeline(filled, StandardScaler())
    return steps.fit_transform(X, y), steps.transform(X_test)


def mapie_quantiles(X, y, X_test, levels):
    """Cross-conformal intervals about LightGBM, for levels that lie evenly about a half."""
    from lightgbm import LGBMRegressor
    from mapie.regression import CrossConformalRegressor

    held = 1 - 2 * levels[levels < 0.5]
    model = CrossConformalRegressor(LGBMRegressor(n_jobs=1, verbose=-1), list(held), method="base")
    bounds = model.fit_conformalize(X, y).predict_interval(X_test)[1]
    return np.sort(bounds.reshape(len(X_test), -1))


def grnn_numpy(X, y, spread):
    """A predictor that gets all squared distances of a cache-sized block from one product."""
    low, gain = X.min(axis=0), 1 / (np.ptp(X, axis=0) * spread)
    rows = (X - low) * gain
    right = np.vstack([2 * rows.T, -(rows**2).sum(axis=1)])
    sums = np.column_stack([y, np.ones(len(y))])
    step = max(CACHED_VALUES // len(X), 4)

    def predict(queries):
        left = np.column_stack([(queries - low) * gain, np.ones(len(queries))])
        totals, block = np.empty((len(left), 2)), np.empty((step, len(X)))
        for start in range(0, len(left), step):
            some = left[start : start + step]
            weights = np.matmul(some, right, out=block[: len(some)])
            weights -= weights.max(axis=1, keepdims=True)
            np.maximum(weights, -1000, out=weights)  # underflow is slow
            np.matmul(np.exp2(weights, out=weights), sums, out=totals[start : start + step])
        return totals[:, 0] / totals[:, 1]

    return predict


def levenberg_marquardt_numpy(X, y, hidden, epochs):
    """Trains a tanh network with one hidden layer, and returns its predictor."""
    half_range = np.ptp(y) / 2
    target = (y - y.min()) / half_range - 1
    low, gain = X.min(axis=0), 2 / np.ptp(X, axis=0)

    def prepared(rows):
        return np.vstack([((rows - low) * gain - 1).T, np.ones(len(rows))])

    inputs = prepared(X)
    first = hidden * len(inputs)
    weights = np.random.default_rng(0).uniform(-0.6, 0.6, first + hidden + 1)
    jacobian = np.ones((len(weights), len(X)))

    def forward(w, inputs=inputs, target=target):
        units = np.tanh(w[:first].reshape(hidden, -1) @ inputs)
        return units, w[first:-1] @ units + w[-1] - target

    damping, (units, excess) = 1.0, forward(weights)
    for _ in range(epochs):
        slopes = (1 - units * units) * weights[first:-1, None]
        np.multiply(slopes[:, None], inputs, out=jacobian[:first].reshape(hidden, -1, len(X)))
        jacobian[first:-1] = units
        curvature, gradient = jacobian @ jacobian.T, jacobian @ excess
        for _ in range(30):
            damped = curvature + damping * np.eye(len(weights))
            _, move, failed = linalg.lapack.dposv(damped.T, gradient, overwrite_a=True)
            trial = forward(weights - move)
            if not failed and trial[1] @ trial[1] < excess @ excess:
                weights, (units, excess), damping = weights - move, trial, damping / 2
                break
            damping *= 4
    return lambda rows: forward(weights, prepared(rows), -1)[1] * half_range + y.min()


def as_one_wide_network(networks, dtype):
    """An ensemble with one hidden layer, scaling folded in, as two matrices and their biases."""
    inputs, hidden, _ = networks.sizes
    centre, scale = networks.scaling
    first = networks.weights[:, : hidden * (inputs + 1)].reshape(-1, inputs + 1)
    last = networks.weights[:, hidden * (inputs + 1) :] * scale[-1] / len(networks.weights)
    weights = (first[:, :-1] / scale[:-1]).T
    parts = (
        weights,
        first[:, -1] - centre[:-1] @ weights,
        last[:, :-1].reshape(-1, 1),
        [last[:, -1].sum() + centre[-1]],
    )
    return [np.ascontiguousarray(part, dtype) for part in parts]


def ensemble_onnx(networks):
    """An ONNX Runtime session on one thread, from input "x" to output "y"."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    parts = zip(as_one_wide_network(networks, np.float32), ["w", "b", "v", "c"], strict=True)
    graph = helper.make_graph(
        [
            helper.make_node("Gemm", ["x", "w", "b"], ["sums"]),
            helper.make_node("Tanh", ["sums"], ["units"]),
            helper.make_node("Gemm", ["units", "v", "c"], ["y"]),
        ],
        "ensemble",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, int(networks.sizes[0])])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, 1])],
        [numpy_helper.from_array(part, name) for part, name in parts],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)
