"""The stack meets default CatBoost, extra trees and ridge on the four UCI sets and on ten made-up
tables: skewed, wild, missing, categorical, wide, linear and stepped, of 200 to 100,000 rows. CRPS
is taken up to 10,000 rows. Coverage is that of seven regressors on made-up tables, below 5,000 rows
as the mean of five; on a million rows they have lighter settings. In other races the test errors
agree within 5 %. ONNX Runtime gets the networks as one wide one, 1,024 rows at a time.
"""

import time
from functools import partial

import numpy as np
import pytest
from quantile_forest import RandomForestQuantileRegressor
from sklearn import ensemble, neural_network
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error
from xgboost import XGBRFRegressor

from bench import regressor_peers as peers
from bench.tables import made_up, plain, public
from pvcore import (
    BootstrapRegressor,
    ForestRegressor,
    GRNNRegressor,
    MLPRegressor,
    PairwiseRegressor,
    StackedRegressor,
    _core,
)
from pvcore.learn import coverage, pinball_loss
from pvcore.learn.regressors.base import seeded_clone

slow = pytest.mark.slow
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LEVELS = np.arange(1, 40, 2) / 40
PUBLIC = {"energy": 576, "kin8nm": 6144, "power-plant": 7176, "protein": 34_297}
MADE_UP = [
    ("clean", 200, 8),
    ("skewed", 1500, 10),
    ("wild", 700, 10),
    ("missing", 3000, 10),
    ("categorical", 600, 6),
    ("categorical", 10_000, 6),
    ("clean", 1200, 60),
    ("linear", 400, 80),
    ("steps", 2500, 8),
    ("missing", 100_000, 8),
]
FOREST = {"min_samples_leaf": 5, "max_features": 1 / 3, "random_state": 0}


def as_accurate(X_test, y_test, slack=1.05):
    def check(*models):
        ours, theirs = (root_mean_squared_error(y_test, model.predict(X_test)) for model in models)
        assert ours < slack * theirs

    return check


def within(tolerance):
    return partial(np.testing.assert_allclose, rtol=0, atol=tolerance)


@slow
def test_stack(family, figure, data):
    tables = {name: public(data, name, rows) for name, rows in PUBLIC.items()}
    tables |= {f"{kind}, {n:,} × {inputs}": made_up(kind, n, inputs) for kind, n, inputs in MADE_UP}
    fitted = {}

    def member(name):
        X, y = tables[name][:2]
        ours, theirs = StackedRegressor(random_state=0), partial(peers.catboost, X, y)
        keep = lambda *both: fitted.update({name: both})  # noqa: E731  # they are judged below
        return name, partial(ours.fit, X, y), {"CatBoost": theirs}, keep

    *others, longest = map(member, tables)
    family("Stack fit with intervals, 13 tables", others, target=1, floor=0.2, rounds=1)
    family("Stack fit with intervals, 100,000 rows", [longest], target=0.5, rounds=1)

    errors, scores = {}, {}
    for name, (X, y, X_test, y_test) in tables.items():
        (stack, boosted), (A, A_test) = fitted[name], peers.prepared(X, y, X_test)
        plainer = ensemble.ExtraTreesRegressor(random_state=0), RidgeCV(np.logspace(-3, 4, 15))
        rivals = [boosted.predict(X_test), *(peer.fit(A, y).predict(A_test) for peer in plainer)]
        error = partial(root_mean_squared_error, y_test)
        errors[name] = error(stack.predict(X_test)) / min(map(error, rivals))
        if len(y) <= 10_000:
            forest = RandomForestQuantileRegressor(random_state=0).fit(A, y)
            rivals = (
                forest.predict(A_test, list(LEVELS)),
                peers.mapie_quantiles(A, y, A_test, LEVELS),
            )
            loss = partial(pinball_loss, y_test, levels=LEVELS)
            ours = loss(stack.predict_distribution(X_test).quantile(LEVELS))
            scores[name] = ours / min(map(loss, rivals))
    print(errors, scores)
    case = "Stack's RMSE over the best of CatBoost, extra trees and ridge"
    figure(f"{case}: median", np.median([*errors.values()]), at_most=0.97)
    figure(f"{case}: worst", max(errors.values()), at_most=1.08)
    case = "Stack's CRPS over the best of quantile-forest and MAPIE on LightGBM: median"
    figure(case, np.median([*scores.values()]), at_most=0.95)


def covered(model, kind, rows, seed=0):
    X, y, X_test, y_test = made_up(kind, rows, 5, seed)
    if rows >= 5000:  # so that the test rows' own luck adds little
        X_test, y_test = (made_up(kind, 16_000, 5, seed + 1)[k] for k in (0, 1))
    distribution = seeded_clone(model, seed, None).fit(X, y).predict_distribution(X_test)
    return 100 * coverage(y_test, *distribution.interval(0.9))


@slow
def test_coverage(figure):
    usual = [GRNNRegressor(), MLPRegressor(), MLPRegressor(solver="adam"), BootstrapRegressor()]
    usual += [ForestRegressor(), PairwiseRegressor(), StackedRegressor()]
    kinds = list(enumerate(["clean", "skewed", "wild", "missing", "categorical"]))
    short = [
        np.mean([covered(model, kind, rows, seed) for seed, kind in kinds])
        for model in usual
        for rows in (200, 1000)
    ]
    brief = MLPRegressor(solver="adam", max_iter=3)
    light = [GRNNRegressor(0.03), MLPRegressor(max_iter=10), brief, BootstrapRegressor(brief, 5)]
    light += [ForestRegressor(10, "random", 50), PairwiseRegressor(RidgeCV())]
    light += [StackedRegressor([brief, RidgeCV()], cv=2)]
    long = [covered(model, "missing", 5000) for model in usual]
    long += [covered(model, "clean", 1_000_000) for model in light]
    print(np.round(short, 1), np.round(long, 1))
    for sizes, shares, reach in ("200 and 1,000", short, 4), ("5,000 to 1,000,000", long, 2):
        case = f"Coverage of 90 % intervals, {sizes} rows"
        figure(f"{case}: lowest", min(shares), at_least=90 - reach, unit="%")
        figure(f"{case}: highest", max(shares), at_most=90 + reach, unit="%")


@slow
def test_forest_time_grows_with_the_rows(figure):
    def seconds(rows):
        (X, y), start = plain(rows, 10)[:2], time.perf_counter()
        ForestRegressor(**FOREST, n_jobs=1).fit(X, y)
        return time.perf_counter() - start

    growth = seconds(1_000_000) / seconds(100_000)
    figure("Forest fit, time of a million rows over 100,000", growth, at_most=13, timed=True)


@slow
def test_forest_on_a_million_rows(race):
    X, y, X_test, y_test = plain(1_000_000, 10)
    race(
        "Forest fit, 20 trees, a million rows × 10",
        lambda: ForestRegressor(20, **FOREST).fit(X, y),
        {"XGBoost": lambda: xgboost_forest(20).fit(X, y)},
        agree=as_accurate(X_test, y_test, 1.01),
        target=4,
        rounds=1,
    )


def xgboost_forest(trees):
    shape = {"max_depth": 0, "min_child_weight": 5, "subsample": 0.632, "colsample_bynode": 1 / 3}
    return XGBRFRegressor(n_estimators=trees, n_jobs=1, **shape)


@slow
def test_forest(family):
    fits, quantiles = [], []
    for rows, inputs in (1000, 30), (12_000, 9):
        X, y, X_test, y_test = plain(rows, inputs)
        ours, leaves = ForestRegressor(**FOREST), RandomForestQuantileRegressor(**FOREST).fit(X, y)
        rivals = {
            "scikit-learn": ensemble.RandomForestRegressor(**FOREST),
            "XGBoost": xgboost_forest(100),
        }
        rivals = {name: partial(rival.fit, X, y) for name, rival in rivals.items()}
        name = f"{rows:,} × {inputs}"
        fits.append((name, partial(ours.fit, X, y), rivals, as_accurate(X_test, y_test)))

        def as_sharp(ours, theirs, actual=y_test):
            assert pinball_loss(actual, ours, LEVELS) < 1.05 * pinball_loss(actual, theirs, LEVELS)

        rivals = {"quantile-forest": partial(leaves.predict, X_test, list(LEVELS))}
        quantiles.append((name, partial(ours.predict_quantiles, X_test, LEVELS), rivals, as_sharp))
    family("Forest fit, 100 trees", fits, target=4, floor=2, rounds=2)
    family("Forest quantiles, 20 levels of 4,000 rows", quantiles, target=3, floor=2)


def test_grnn_predict(family):
    members = []
    for rows, inputs, spread in (2000, 4, 0.1), (10_000, 8, 0.3), (30_000, 3, 0.03):
        X, y, X_test, _ = plain(rows, inputs)
        ours, theirs = GRNNRegressor(spread).fit(X, y), peers.grnn_numpy(X, y, spread)
        rivals = {"NumPy in blocks": partial(theirs, X_test)}
        members.append(
            (f"{rows:,} × {inputs}", partial(ours.predict, X_test), rivals, within(1e-7))
        )
    family("GRNN predict, 4,000 rows", members, floor=2)


@slow
def test_network_fit(family):
    """Each is the whole fit, with its calibration, against as many bare epochs."""
    members = []
    for rows, inputs, hidden in (1100, 5, 10), (6000, 6, 14), (2000, 20, 20):
        X, y, X_test, y_test = plain(rows, inputs)
        model = MLPRegressor(hidden, max_iter=100, early_stopping=False, random_state=0)
        theirs = partial(peers.levenberg_marquardt_numpy, X, y, hidden, model.fit(X, y).n_iter_)

        def agree(ours, predict, X_test=X_test, y_test=y_test):
            error = partial(root_mean_squared_error, y_test)
            assert error(ours.predict(X_test)) < 1.05 * error(predict(X_test))

        rivals = {"NumPy and SciPy": theirs}
        members.append((f"{rows:,} × {inputs}", partial(model.fit, X, y), rivals, agree))
    family("Levenberg–Marquardt fit, up to 100 epochs", members)

    members, shared = [], {"activation": "relu", "solver": "adam", "batch_size": 128}
    for rows, inputs, epochs in (2000, 10, 100), (20_000, 32, 20):
        X, y, X_test, y_test = plain(rows, inputs)
        X, X_test = (np.float32(12**0.5 * (values - 0.5)) for values in (X, X_test))
        settings = shared | {"hidden_layer_sizes": (48, 48), "max_iter": epochs, "random_state": 0}
        ours = MLPRegressor(early_stopping=False, **settings)
        theirs = neural_network.MLPRegressor(n_iter_no_change=epochs, **settings)
        rivals = {"scikit-learn": partial(theirs.fit, X, np.float32(y))}
        agree = as_accurate(X_test, y_test)
        members.append((f"{rows:,} × {inputs}", partial(ours.fit, X, y), rivals, agree))
    family("Adam fit, two layers of 48", members)


def test_twenty_networks(race):
    model = BootstrapRegressor(random_state=0).fit(*plain(1000, 4)[:2])
    X = np.float32(plain(200_000, 4, seed=1)[0])
    run = peers.ensemble_onnx(model.members_).run
    blocks = np.array_split(X, len(X) // 1024)
    race(
        f"20 networks of 4-10-1, 200,000 rows in float32, on {_core.simd().upper()}",
        lambda: model.predict(X),
        {"ONNX Runtime": lambda: np.vstack([run(["y"], {"x": x})[0] for x in blocks])[:, 0]},
        agree=within(1e-3),
        rounds=15,
    )
