"""Every forest has 100 trees, five rows a leaf and a third of the inputs per split, and pvcore's
test error may be no more than 1 % above the peer's. Time and size follow the depth of the trees, so
the lead is least where ExtraTrees stop growing early, as they do with one input per split.
"""

import pickle
from functools import cache, partial

import numpy as np
import pytest
from quantile_forest import RandomForestQuantileRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.metrics import root_mean_squared_error
from xgboost import XGBRFRegressor

from bench.tables import public_split, within
from pvcore import ForestRegressor
from pvcore.learn import pinball_loss

SETTINGS = {"min_samples_leaf": 5, "max_features": 1 / 3, "random_state": 0}
LEVELS = np.arange(1, 20) / 20
FORESTS = {
    "best": lambda: ForestRegressor(**SETTINGS),
    "random": lambda: ForestRegressor(splitter="random", **SETTINGS),
    "scikit-learn": lambda: RandomForestRegressor(**SETTINGS),
    "ExtraTrees": lambda: ExtraTreesRegressor(**SETTINGS),
    "quantile-forest": lambda: RandomForestQuantileRegressor(**SETTINGS),
    "XGBoost": lambda: XGBRFRegressor(
        max_depth=0, min_child_weight=5, subsample=0.632, colsample_bynode=1 / 3
    ),
}


class Task:
    def __init__(self, data, name, rows):
        self.X, self.X_test, self.y, self.y_test = public_split(data, name, rows, 1)
        self.name = f"{rows:,} rows of {name}"
        self.fitted = cache(self.fit)

    def fit(self, forest, threads):
        return FORESTS[forest]().set_params(n_jobs=threads).fit(self.X, self.y)

    def error(self, predictions):
        return root_mean_squared_error(self.y_test, predictions)

    def as_accurate(self, ours, theirs):
        assert self.error(ours) < 1.01 * self.error(theirs)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("protein", 36_000), marks=pytest.mark.slow),
        ("kin8nm", 1000),
        pytest.param(("power-plant", 1000), marks=pytest.mark.slow),
    ],
    ids=lambda param: param[0],
)
def task(data, request):
    return Task(data, *request.param)


@pytest.mark.parametrize(
    ("splitter", "peers", "target"),
    [("best", ["scikit-learn", "XGBoost"], 4), ("random", ["ExtraTrees"], 2)],
    ids=["best", "random"],
)
def test_fit(race, threads, task, splitter, peers, target):
    race(
        f"Forest fit, 100 trees with {splitter} splits, {task.name}",
        lambda: task.fit(splitter, threads),
        {peer: lambda peer=peer: task.fit(peer, threads) for peer in peers},
        agree=lambda *models: task.as_accurate(*(model.predict(task.X_test) for model in models)),
        target=target,
    )


@pytest.mark.parametrize(
    ("splitter", "peer", "target"),
    [("best", "scikit-learn", 3), ("best", "XGBoost", 2), ("random", "ExtraTrees", 3)],
)
def test_predict(race, threads, task, splitter, peer, target):
    ours, theirs = task.fitted(splitter, threads), task.fitted(peer, threads)
    race(
        f"Forest predict, {len(task.X_test):,} rows; {splitter} splits on {task.name}"
        + ", against XGBoost" * (peer == "XGBoost"),
        lambda: ours.predict(task.X_test),
        {peer: lambda: theirs.predict(task.X_test)},
        agree=task.as_accurate,
        target=target,
    )


def test_predict_one_row(race, task):
    ours, row = task.fitted("best", 1), task.X_test[:1]
    race(
        f"Forest predict, one row; best splits on {task.name}",
        lambda: ours.predict(row),
        {peer: partial(task.fitted(peer, 1).predict, row) for peer in ("scikit-learn", "XGBoost")},
        agree=within(0.5 * task.y.std()),
    )


@pytest.mark.parametrize(("splitter", "peer"), [("best", "scikit-learn"), ("random", "ExtraTrees")])
def test_size(figure, task, splitter, peer):
    ours, theirs = (len(pickle.dumps(task.fitted(forest, 1))) for forest in (splitter, peer))
    case = f"Forest size over scikit-learn's; {splitter} splits on {task.name}"
    figure(case, ours / theirs, at_most=0.5)


@pytest.mark.parametrize("calibrated", [False, True])
def test_quantiles(race, threads, task, calibrated):
    ours, theirs = task.fitted("best", threads), task.fitted("quantile-forest", threads)

    def as_sharp(*quantiles):
        our_loss, their_loss = (pinball_loss(task.y_test, values, LEVELS) for values in quantiles)
        assert our_loss < 1.01 * their_loss

    race(
        f"Forest {'distribution' if calibrated else 'quantiles'}, 19 levels of "
        f"{len(task.X_test):,} rows; trained on {task.name}",
        (lambda: ours.predict_distribution(task.X_test).quantile(LEVELS))
        if calibrated
        else lambda: ours.predict_quantiles(task.X_test, LEVELS),
        {"quantile-forest": lambda: theirs.predict(task.X_test, LEVELS.tolist())},
        agree=as_sharp,
        target=2 if calibrated else 3,
    )
