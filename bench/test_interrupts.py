"""The wait from Ctrl-C to `KeyboardInterrupt`, 0.1 s into a call that would take far longer."""

import signal
import threading
import time
from functools import partial

import numpy as np
import pytest

import pvcore
from pvcore import transport

rng = np.random.default_rng(0)


def table(rows, inputs):
    return rng.random((rows, inputs)), rng.random(rows)


def fitting(model, rows, inputs):
    X, y = table(rows, inputs)
    return lambda: model.fit(X, y)


def predicting(model, rows, queries, method="predict"):
    predict, new = getattr(model.fit(*table(rows, 4)), method), table(queries, 4)[0]
    return lambda: predict(new)


def hard_costs(size):
    """Sines of products, on which no shortlist and no first guess helps much."""
    return np.sin(9 * np.outer(rng.random(size), rng.random(size)))


def learning(method):
    plans = transport.solve_many(rng.random((300, 300)), *rng.random((2, 200, 300))).plan
    return lambda: transport.CostLearner(method).fit(plans)


def adam(**options):
    return pvcore.MLPRegressor((300, 300), solver="adam", early_stopping=False, **options)


CALLS = {
    "GRNN fit": lambda: fitting(pvcore.GRNNRegressor(), 100_000, 12),
    "GRNN predict": lambda: predicting(pvcore.GRNNRegressor(1.0), 30_000, 1_000_000),
    "Levenberg–Marquardt fit": lambda: fitting(pvcore.MLPRegressor(490), 5000, 8),
    "Adam fit": lambda: fitting(adam(), 20_000, 8),
    "bootstrap fit": lambda: fitting(pvcore.BootstrapRegressor(adam()), 20_000, 8),
    "bootstrap predict": lambda: predicting(
        pvcore.BootstrapRegressor(adam(max_iter=1)), 50, 1_000_000
    ),
    "forest fit": lambda: fitting(pvcore.ForestRegressor(500), 300_000, 12),
    "forest distribution": lambda: predicting(
        pvcore.ForestRegressor(300), 5000, 500_000, "predict_distribution"
    ),
    "pairwise fit": lambda: fitting(pvcore.PairwiseRegressor(), 100_000, 20),
    "stacked fit": lambda: fitting(pvcore.StackedRegressor(), 100_000, 12),
    "solve": lambda: partial(transport.solve, hard_costs(6000), *rng.random((2, 6000))),
    "assign": lambda: partial(transport.assign, hard_costs(6000)),
    "points": lambda: partial(transport.solve, transport.Distances(*rng.random((2, 100_000, 2)))),
    "solve_many": lambda: partial(
        transport.solve_many, hard_costs(200), *rng.random((2, 20_000, 200))
    ),
    "logistic cost fit": lambda: learning("logistic"),
    "perturbed cost fit": lambda: learning("perturbed"),
}


def wait_for(call):
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    start = time.perf_counter()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        timer.cancel()
    # Counted from when it was due: a call that held the GIL would keep the timer waiting too.
    return time.perf_counter() - start - 0.1


@pytest.mark.slow
def test_ctrl_c(figure):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts deaf to it
    longest = max(wait_for(prepare()) for prepare in CALLS.values())
    figure(f"Ctrl-C, the longest of {len(CALLS)} calls", longest, at_most=0.5, unit="s", timed=True)
