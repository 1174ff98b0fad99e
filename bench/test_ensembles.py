"""pvcore's default stack holds a GRNN, eight networks and a forest; scikit-learn's holds nearest
neighbours, one network and ExtraTrees, and must be no more accurate. The pairwise peer follows the
same procedure with scikit-learn's networks. pvcore's fits are mostly vector arithmetic, so AVX2
slows them more than it does the peers.
"""

from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, StackingRegressor
from sklearn.metrics import root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pvcore
from bench import regressor_peers as peers
from bench.tables import no_worse, public_split, rows_in_words, table
from pvcore.learn import coverage

slow = pytest.mark.slow
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("name", ["energy", "kin8nm", "power-plant", "protein"])
@pytest.mark.parametrize(
    "model",
    ["Forest", pytest.param("Pairwise", marks=slow), pytest.param("Stacked", marks=slow)],
)
def test_coverage(figure, data, model, name):
    shares = []
    for seed in range(8 if name == "energy" else 1):  # one split of it has too few test rows
        X, X_test, y, y_test = public_split(data, name, 2 / 3, seed)
        fitted = getattr(pvcore, f"{model}Regressor")(random_state=seed, n_jobs=1).fit(X, y)
        shares.append(coverage(y_test, *fitted.predict_distribution(X_test).interval(0.9)))
    case = f"{model}Regressor: coverage of 90 % intervals on {name}"
    figure(case, 100 * np.mean(shares), at_least=87, at_most=94, unit="%")


def scikit_learns_stack(threads):
    network = MLPRegressor(hidden_layer_sizes=(48, 32), max_iter=400, random_state=0)
    members = [
        ("neighbours", make_pipeline(StandardScaler(), KNeighborsRegressor(weights="distance"))),
        ("network", make_pipeline(StandardScaler(), network)),
        ("forest", ExtraTreesRegressor(random_state=0)),
    ]
    return StackingRegressor(members, n_jobs=threads)


def as_accurate(X_test, y_test):
    def check(*models):
        ours, theirs = (root_mean_squared_error(y_test, model.predict(X_test)) for model in models)
        assert ours < 1.01 * theirs

    return check


@slow
@pytest.mark.parametrize(("name", "rows"), [("energy", 150), ("kin8nm", 1000), ("protein", 5000)])
def test_stack_fit(race, threads, data, name, rows):
    X, X_test, y, y_test = public_split(data, name, rows, 0)
    race(
        f"Stack fit, {rows:,} rows of {name}",
        lambda: pvcore.StackedRegressor(random_state=0).fit(X, y),
        {"scikit-learn": lambda: scikit_learns_stack(threads).fit(X, y)},
        agree=as_accurate(X_test[:5000], y_test[:5000]),
        rounds=5 if rows < 5000 else 1,
    )


@slow
@pytest.mark.parametrize("rows", [200, 2000])
def test_pairwise_fit(race, threads, rows):
    X, y = centred_table(rows)
    race(
        f"Pairwise fit, {rows:,} rows",
        lambda: pvcore.PairwiseRegressor(random_state=0).fit(X, y),
        {"scikit-learn": lambda: peers.Pairwise(X, y, threads)},
        agree=as_accurate(*centred_table(2000, seed=1)),
    )


def centred_table(rows, seed=0):
    X, y = table(rows, 6, seed)
    return 2 * X - 1, y


@cache
def fitted(kind):
    X, y = centred_table(1000)
    ours = getattr(pvcore, f"{kind}Regressor")(random_state=0).fit(X, y)
    theirs = scikit_learns_stack(1).fit(X, y) if kind == "Stacked" else peers.Pairwise(X, y, 1)
    as_accurate(*centred_table(2000, seed=1))(ours, theirs)
    return ours, theirs


@slow
@pytest.mark.parametrize("rows", [1, 1000, 30_000])
@pytest.mark.parametrize("kind", ["Stacked", "Pairwise"])
def test_predict(race, threads, kind, rows):
    (ours, theirs), X = fitted(kind), centred_table(rows, seed=2)[0]
    race(
        f"{kind} predict with 90 % intervals, against none, {rows_in_words(rows)}",
        lambda: ours.predict_distribution(X).interval(0.9),
        peers.on_threads("scikit-learn", theirs.predict, X, threads),
        agree=lambda bounds, predictions: no_worse(0.9, coverage(predictions, *bounds)),
    )
