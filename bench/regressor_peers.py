"""The regressors' jobs in other libraries, each written to run as fast as that library allows."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy import linalg
from sklearn.base import clone
from sklearn.ensemble import VotingRegressor
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPRegressor

CACHED_VALUES = 2**16


def on_threads(name, predict, X, threads):
    """A peer's ways to predict X: in one call, and with the rows split between the threads."""
    ways = {name: lambda: predict(X)}
    if 1 < threads <= len(X):
        pool, parts = ThreadPoolExecutor(threads), np.array_split(X, threads)
        ways[f"{name}, split"] = lambda: np.concatenate(list(pool.map(predict, parts)))
    return ways


def small_network():
    return MLPRegressor(hidden_layer_sizes=10, activation="tanh", solver="lbfgs", random_state=0)


class Conformal:
    """A predictor's held-out errors, scaled by a small network that learns their size."""

    def __init__(self, predict, X, y):
        self.predict, errors = predict, y - predict(X)
        self.size = small_network().set_params(alpha=0.1).fit(X, np.abs(errors))
        self.errors = np.sort(errors / self.widths(X))

    def widths(self, X):
        return np.maximum(self.size.predict(X), 1e-3)

    def quantiles(self, X, levels):
        errors = self.errors[(levels * len(self.errors)).astype(int)]
        return (errors[:, None] * self.widths(X) + self.predict(X)).T


class Pairwise:
    """Differences from 20 reference rows, by the pair of networks that does best on five folds."""

    def __init__(self, X, y, threads):
        self.inputs, self.targets = X[:20], y[:20]
        first, second = np.repeat(np.arange(len(X)), 3), np.arange(3 * len(X)) % 20
        data = np.hstack([X[first], X[second]]), y[first] - y[second]
        brief = MLPRegressor(hidden_layer_sizes=(48, 32), max_iter=10)
        candidates = [
            VotingRegressor([(f"{k}", clone(network).set_params(random_state=k)) for k in (0, 1)])
            for network in (small_network(), brief)
        ]
        best = max(candidates, key=lambda c: cross_val_score(c, *data, n_jobs=threads).mean())
        self.network = best.fit(*data)

    def predict(self, X):
        pairs = np.hstack([np.repeat(X, 20, axis=0), np.tile(self.inputs, (len(X), 1))])
        return (self.network.predict(pairs).reshape(-1, 20) + self.targets).mean(axis=1)


def grnn_numpy(X, y, spread):
    """A predictor that gets all squared distances of a cache-sized block from one product."""
    low, gain = X.min(axis=0), 1 / (np.ptp(X, axis=0) * spread)
    rows = (X - low) * gain
    right = np.vstack([2 * rows.T, -(rows**2).sum(axis=1)])
    sums = np.column_stack([y, np.ones(len(y))])
    step = max(CACHED_VALUES // len(X), 4)

    def predict(queries, leave_out=False):
        left = np.column_stack([(queries - low) * gain, np.ones(len(queries))])
        totals, block = np.empty((len(left), 2)), np.empty((step, len(X)))
        for start in range(0, len(left), step):
            some = left[start : start + step]
            weights = np.matmul(some, right, out=block[: len(some)])
            if leave_out:
                np.fill_diagonal(weights[:, start:], -np.inf)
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


def ensemble_numpy(networks, X):
    first, first_bias, last, last_bias = as_one_wide_network(networks, X.dtype)
    step = CACHED_VALUES // len(last)
    result, block = np.empty((len(X), 1), X.dtype), np.empty((step, len(last)), X.dtype)
    for start in range(0, len(X), step):
        some = X[start : start + step]
        units = np.matmul(some, first, out=block[: len(some)])
        units += first_bias
        np.matmul(np.tanh(units, out=units), last, out=result[start : start + step])
    return result[:, 0] + last_bias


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


def as_scikit_learn(networks, X, y):
    """The same ReLU network in scikit-learn, in float32 and with its scaling folded in."""
    sizes, weights, (centre, scale) = networks.sizes, networks.weights[0], networks.scaling
    peer = MLPRegressor(hidden_layer_sizes=sizes[1:-1], max_iter=1).fit(X.astype(np.float32), y)
    for depth, (before, after) in enumerate(pairwise(sizes)):
        layer, weights = np.split(weights, [(before + 1) * after])
        matrix, bias = layer.reshape(after, -1)[:, :-1].T, layer[before :: before + 1]
        if depth == 0:
            matrix = matrix / scale[:-1, None]
            bias = bias - centre[:-1] @ matrix
        if depth == len(sizes) - 2:
            matrix, bias = matrix * scale[-1], bias * scale[-1] + centre[-1]
        peer.coefs_[depth][:], peer.intercepts_[depth][:] = matrix, bias
    return peer


def adam_torch(X, y, hidden, epochs, threads):
    """Trains a ReLU network on batches of 128, and returns its predictions for X."""
    import torch

    torch.set_num_threads(threads)
    torch.manual_seed(0)
    inputs, targets = torch.tensor(X), torch.tensor(y)[:, None]
    layers = []
    for before, after in zip([X.shape[1], *hidden], hidden, strict=False):
        layers += [torch.nn.Linear(before, after), torch.nn.ReLU()]
    network = torch.nn.Sequential(*layers, torch.nn.Linear(hidden[-1], 1))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for _ in range(epochs):
        order = torch.randperm(len(X))
        for some, wanted in zip(inputs[order].split(128), targets[order].split(128), strict=True):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(some), wanted).backward()
            optimiser.step()
    return network(inputs).detach().numpy().ravel()
