"""Tables are a smooth function of uniform inputs, plus noise. The NumPy GRNN gets its distances
from one matrix product per cache-sized block. The NumPy Levenberg–Marquardt uses BLAS for JᵀJ and
LAPACK's Cholesky, and runs as many epochs as pvcore, whose time also covers validation, the choice
of weight decay and calibration; errors on new rows must agree within 5 %. ONNX Runtime gets the
ensemble as one wide network, 1,024 rows at a time. On two threads, a peer that predicts is also
tried with its rows split between them.

Where a ratio is short:

- The GRNN's fit on 200 rows spends half its time on the errors' width, which the peer omits.
- With AVX2 forced, ONNX Runtime keeps vectors twice as wide. Four fifths of pvcore's time is tanh.
"""

import copy
import timeit
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn import neural_network
from sklearn.ensemble import BaggingRegressor
from threadpoolctl import ThreadpoolController, threadpool_info

from bench import regressor_peers as peers
from bench.tables import no_worse, rows_in_words, table, within
from pvcore import BootstrapRegressor, GRNNRegressor, MLPRegressor
from pvcore._threads import thread_count

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def ensemble():
    return BootstrapRegressor(random_state=0).fit(*table(1000, 4))


@pytest.mark.parametrize(
    ("rows", "queries", "inputs", "spread", "target"),
    [
        (100, 100, 4, 0.1, 2),
        (1100, 950, 4, 0.1, 3),
        (10_000, 1000, 8, 0.3, 2),
        pytest.param(100_000, 10_000, 4, 0.03, 20, marks=slow),
    ],
)
def test_grnn_predict(race, threads, rows, queries, inputs, spread, target):
    X, y = table(rows, inputs)
    new = table(queries, inputs, seed=1)[0]
    model, peer = GRNNRegressor(spread).fit(X, y), peers.grnn_numpy(X, y, spread)
    race(
        f"GRNN predict, {rows:,} × {queries:,} rows, {inputs} inputs, spread {spread}",
        lambda: model.predict(new),
        peers.on_threads("NumPy in blocks", peer, new, threads),
        agree=within(1e-8),
        target=target,
    )


@slow
@pytest.mark.filterwarnings("ignore")
def test_grnn_automatic_spread(race):
    """statsmodels' time grows with the square of the rows, so it is raced on what it can finish."""
    from statsmodels.nonparametric.kernel_regression import KernelReg

    (X, y), (new, actual) = table(1000, 4), table(1000, 4, seed=1)

    def compare(ours, theirs):
        no_worse(*(np.mean((p - actual) ** 2) for p in (ours.predict(new), theirs.fit(new)[0])))

    race(
        "GRNN fit with automatic spreads, 1,000 rows, 4 inputs",
        lambda: GRNNRegressor(n_jobs=1).fit(X, y),
        {"statsmodels": lambda: KernelReg(y, X, "cccc", reg_type="lc", bw="cv_ls")},
        agree=compare,
        target=100,
    )


@pytest.mark.parametrize("rows", [200, 4000])
def test_grnn_fit_with_a_given_spread(race, threads, rows):
    """All that is learnt is each row's error when left out, on which intervals rest."""
    X, y = table(rows, 4)

    def as_wide(model, errors):
        lower, upper = model.predict_distribution(X).interval(0.9)
        assert np.mean(upper - lower) == pytest.approx(
            np.ptp(np.quantile(errors, [0.05, 0.95])), 0.25
        )

    race(
        f"GRNN fit with a given spread and its leave-one-out errors, {rows:,} rows, 4 inputs",
        lambda: GRNNRegressor(0.1).fit(X, y),
        {"NumPy in blocks": lambda: y - peers.grnn_numpy(X, y, 0.1)(X, leave_out=True)},
        agree=as_wide,
    )


def test_grnn_automatic_spread_on_many_rows(figure):
    X, y = table(10_000, 4)
    seconds = min(timeit.repeat(lambda: GRNNRegressor(n_jobs=1).fit(X, y), number=1, repeat=2))
    figure("GRNN fit with automatic spreads, 10,000 rows", seconds, unit="s", timed=True)


@pytest.mark.parametrize(
    ("rows", "inputs", "hidden", "target"),
    [
        (150, 4, 5, 2),
        (1100, 4, 10, 3),
        (6000, 6, 14, 2),
        pytest.param(2000, 20, 40, 2, marks=slow),
        pytest.param(60_000, 6, 14, 2, marks=slow),
    ],
)
def test_levenberg_marquardt(race, threads, rows, inputs, hidden, target):
    """The whole fit, with its calibration, against as many bare epochs."""
    (X, y), (new, actual) = table(rows, inputs), table(5000, inputs, seed=1)
    model = MLPRegressor(hidden, max_iter=100, early_stopping=False, random_state=0)
    epochs = model.fit(X, y).n_iter_
    scipys = [pool["filepath"] for pool in threadpool_info() if "scipy.libs" in pool["filepath"]]
    scipys_blas = ThreadpoolController().select(filepath=scipys)

    @scipys_blas.wrap(limits=1)  # NumPy's pool and SciPy's would fight over the cores
    def by_numpy():
        return peers.levenberg_marquardt_numpy(X, y, hidden, epochs)

    race(
        f"Levenberg–Marquardt fit, up to 100 epochs, {rows:,} rows, {inputs}-{hidden}-1",
        lambda: model.fit(X, y).predict,
        {"NumPy and SciPy": by_numpy},
        agree=lambda *both: no_worse(*(np.mean((p(new) - actual) ** 2) for p in both)),
        target=target,
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_adam(race, threads):
    X, y = table(20_000, 32)
    X, y = ((X - 0.5) * 12**0.5).astype(np.float32), y.astype(np.float32)
    shared = {"activation": "relu", "solver": "adam", "max_iter": 10, "batch_size": 128}
    ours = MLPRegressor((48, 48), early_stopping=False, random_state=0, **shared)
    theirs = neural_network.MLPRegressor(hidden_layer_sizes=(48, 48), random_state=0, **shared)
    rivals = {"scikit-learn": lambda: theirs.fit(X, y).predict(X)}
    if find_spec("torch"):
        rivals["PyTorch"] = lambda: peers.adam_torch(X, y, (48, 48), 10, threads)
    race(
        "Adam, 10 epochs, 20,000 rows, 32-48-48-1, batches of 128",
        lambda: ours.fit(X, y).predict(X),
        rivals,
        agree=lambda *both: no_worse(*(np.mean((p - y) ** 2) for p in both)),
        target=4,
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rows", [1, 1000, 100_000])
def test_wide_network_predict(race, threads, rows):
    X, y = table(2000, 32)
    ours = MLPRegressor((48, 48), "relu", "adam", 1).fit(X, y)
    theirs = peers.as_scikit_learn(ours.networks_, X, y)
    new = table(rows, 32, seed=1)[0].astype(np.float32)
    race(
        f"One network of 32-48-48-1, {rows_in_words(rows)}, float32",
        lambda: ours.predict(new),
        peers.on_threads("scikit-learn", theirs.predict, new, threads),
        agree=within(1e-4),
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rows", [300, pytest.param(5000, marks=slow)])
def test_bootstrap_fit(race, threads, rows):
    (X, y), (new, actual) = table(rows, 4), table(5000, 4, seed=1)
    member = peers.small_network()
    bagging = BaggingRegressor(member, 20, random_state=0, n_jobs=threads)
    race(
        f"Bootstrap fit, 20 networks of 4-10-1, {rows:,} rows",
        lambda: BootstrapRegressor(random_state=0).fit(X, y),
        {"scikit-learn": lambda: bagging.fit(2 * X - 1, y)},
        agree=lambda ours, theirs: no_worse(
            *(np.mean((p - actual) ** 2) for p in (ours.predict(new), theirs.predict(2 * new - 1)))
        ),
    )


@pytest.mark.parametrize("rows", [1, 100, 200_000])
def test_ensemble_float32(race, threads, ensemble, rows):
    X = table(rows, 4, seed=1)[0].astype(np.float32)
    run = peers.ensemble_onnx(ensemble.members_).run

    def in_blocks(X):
        starts = range(0, len(X), 1024)
        return np.concatenate([run(["y"], {"x": X[at : at + 1024]})[0] for at in starts])

    rivals = peers.on_threads("ONNX Runtime", in_blocks, X, threads)
    race(
        f"20 networks of 4-10-1, {rows_in_words(rows)}, float32",
        lambda: ensemble.predict(X),
        rivals if rows > 1024 else {"ONNX Runtime": lambda: run(["y"], {"x": X})[0]},
        agree=lambda ours, theirs: within(1e-4)(ours, theirs.ravel()),
    )


def test_ensemble_float64(race, threads, ensemble):
    X = table(200_000, 4, seed=1)[0]
    race(
        "20 networks of 4-10-1, 200,000 rows, float64",
        lambda: ensemble.predict(X),
        peers.on_threads(
            "NumPy in blocks", partial(peers.ensemble_numpy, ensemble.members_), X, threads
        ),
        agree=within(1e-10),
        target=2.5,
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rows", [1, 100_000])
def test_predict_a_data_frame(race, rows):
    (X, y), new = table(500, 4), table(rows, 4, seed=1)[0]
    X, new = (pd.DataFrame(values, columns=list("abcd")) for values in (X, new))
    ours = MLPRegressor(random_state=0, n_jobs=1).fit(X, y)
    theirs = peers.small_network().fit(X, y)
    race(
        f"One network of 4-10-1, a DataFrame of {rows_in_words(rows)}",
        lambda: ours.predict(new),
        {"scikit-learn": lambda: theirs.predict(new)},
        agree=lambda *both: within(0.1)(np.abs(np.subtract(*both)).mean(), 0),
    )


@pytest.mark.skipif(thread_count(None) < 2, reason="needs two cores")
class TestTwoThreads:
    @staticmethod
    def run(race, case, model, call):
        one, two = (copy.deepcopy(model).set_params(n_jobs=n_jobs) for n_jobs in (1, 2))
        rival = {"one thread": lambda: call(one)}
        race(f"Two threads: {case}", lambda: call(two), rival, agree=within(0), target=1.8)

    def test_grnn(self, race):
        model, X = GRNNRegressor(0.3).fit(*table(10_000, 8)), table(10_000, 8, seed=1)[0]
        self.run(race, "GRNN predict, 10,000 × 10,000 rows", model, lambda m: m.predict(X))

    def test_levenberg_marquardt(self, race):
        model = MLPRegressor(14, max_iter=40, early_stopping=False, random_state=0)
        X, y = table(100_000, 6)
        case = "Levenberg–Marquardt fit, 100,000 rows, 6-14-1"
        self.run(race, case, model, lambda m: m.fit(X, y).loss_curve_)

    def test_bootstrap_fit(self, race):
        X, y = table(4000, 4)
        case = "bootstrap fit, 20 networks, 4,000 rows"
        self.run(race, case, BootstrapRegressor(random_state=0), lambda m: m.fit(X, y).oob_rmse_)

    @pytest.mark.parametrize("dtype", ["float32", "float64"])
    def test_ensemble(self, race, ensemble, dtype):
        X = table(1_000_000, 4, seed=1)[0].astype(dtype)
        self.run(race, f"20 networks, 1,000,000 rows, {dtype}", ensemble, lambda m: m.predict(X))
