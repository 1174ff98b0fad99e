"""pvcore's regressors beside scikit-learn's on one table, as in Table 4 of An et al. (2020)."""

import time
import timeit
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import check_consistent_length

from pvcore._arrays import Floats, Integers
from pvcore._progress import Progress
from pvcore._threads import thread_count
from pvcore.learn.distributions.scores import coverage
from pvcore.learn.ensembles.bootstrap import BootstrapRegressor
from pvcore.learn.ensembles.pairwise import PairwiseRegressor
from pvcore.learn.ensembles.stacking import StackedRegressor
from pvcore.learn.regressors.base import Regressor, Seed, checked_targets, draw_seed, seeded_clone
from pvcore.learn.regressors.forest import ForestRegressor
from pvcore.learn.regressors.grnn import GRNNRegressor
from pvcore.learn.regressors.mlp import MLPRegressor
from pvcore.learn.settings import check_choice
from pvcore.learn.tables import columns
from pvcore.learn.tables.encoding import Encoding
from pvcore.learn.tables.rows import DistinctRows

_FEWEST_ROWS = 20
_MOST_TEST_ROWS = 20_000
_MOST_ROWS = 100_000
# Their time grows with the cube and the square of the rows.
_MOST_ROWS_OF = {"gaussian-process": 1000, "quadratic-svm": 5000}
_MANY_INPUTS = 30


def compare(
    X: Any,
    y: Any,
    *,
    models: Sequence[str] | None = None,
    ordered: bool = False,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """Train each model on three quarters of the rows, and score it on the rest.

    Parameters
    ----------
    X
        Rows × inputs: numbers, text, categories or booleans, with or without gaps.
    y
        One finite target a row.
    models
        The names of those to run; by default all.
    ordered
        Test on the last rows instead of random ones, as a time series needs.
    random_state
        A seed for the split and the models.
    n_jobs
        The number of threads; None for every core that the process may use.
    progress
        Called with the number of models done, and the number in all.

    Returns
    -------
    A row a model: `library`, `r2`, `rmse`, `coverage` of its 90 % intervals if it has any,
    `train_seconds`, `rows_per_second` predicted, and `train_rows`, which is lower for a model that
    would take too long on all. `attrs` has the `train_rows` on offer and the `test_rows`.
    """
    threads, seed = thread_count(n_jobs), draw_seed(random_state)
    table, y = columns.as_table(X), checked_targets(X, y)
    check_consistent_length(table, y)
    levels, labels = columns.find_levels(table), columns.labels_of(table)
    values = np.ascontiguousarray(columns.as_floats(table, levels), np.float64)
    columns.refuse_infinity(values, labels)
    train, test = _split(np.nan_to_num(values, nan=np.inf), y, ordered, np.random.default_rng(seed))
    offered, train = len(train), train[:_MOST_ROWS]
    as_given = table.take(train, axis=0), table.take(test, axis=0)
    # scikit-learn's models take neither gaps nor words, so they get those as pvcore encodes them.
    rows = DistinctRows.of_table(values[train], y[train], None, threads)
    encoding, encoded = Encoding.fit(rows, levels, labels, rescale=False)
    numbers = (
        encoded[rows.position],
        encoding.encode(columns.as_floats(as_given[1], encoding.levels)),
    )
    known = _models(encoded.shape[1], threads)
    names = [check_choice(name, "a model", tuple(known)) for name in models or known]
    results = {}
    for done, name in enumerate(names):
        if progress:
            progress(done, len(names))
        model, some = seeded_clone(known[name], seed, threads), slice(_MOST_ROWS_OF.get(name))
        X_train, X_test = as_given if isinstance(model, Regressor) else numbers
        results[name] = _score(model, X_train[some], y[train[some]], X_test, y[test])
    if progress:
        progress(len(names), len(names))
    scores = pd.DataFrame.from_dict(results, orient="index").rename_axis("model")
    scores.attrs.update(train_rows=offered, test_rows=len(test))
    return scores


def _split(X: Floats, y: Floats, ordered: bool, rng: np.random.Generator) -> tuple[Integers, ...]:
    """Training and test rows, each shuffled. At random, a row and its repeats stay on one side."""
    distinct = DistinctRows.of(X, y, None, 1)
    if len(distinct) < _FEWEST_ROWS:
        raise ValueError(f"a comparison needs {_FEWEST_ROWS} different rows, not {len(distinct)}")
    # Rows are drawn by their place in the table, so that other columns get the same test rows.
    first = np.unique(distinct.position, return_index=True)[1]
    place = np.arange(len(y)) if ordered else rng.permutation(len(y))[first[distinct.position]]
    tested = place > np.quantile(np.unique(place), 0.75)
    train, test = (rng.permutation(np.flatnonzero(side)) for side in (~tested, tested))
    return train, test[:_MOST_TEST_ROWS]


def _models(inputs: int, threads: int) -> dict[str, Any]:
    few = inputs <= _MANY_INPUTS
    network = MLPRegressor() if few else MLPRegressor((48, 32), "relu", "adam", max_iter=100)
    lengths = np.full(inputs if few else 1, np.sqrt(inputs))
    kernel = kernels.ConstantKernel() * kernels.RBF(lengths) + kernels.WhiteKernel(0.1)
    svm = make_pipeline(StandardScaler(), SVR(kernel="poly", degree=2, coef0=1))
    return {
        "grnn": GRNNRegressor(),
        "network": network,
        "bootstrap": BootstrapRegressor(network),
        "forest": ForestRegressor(),
        "pairwise": PairwiseRegressor(),
        "stacked": StackedRegressor(),
        "decision-tree": DecisionTreeRegressor(min_samples_leaf=5),
        "gaussian-process": make_pipeline(
            StandardScaler(), GaussianProcessRegressor(kernel, normalize_y=True)
        ),
        "random-forest": RandomForestRegressor(
            min_samples_leaf=5, max_features=1 / 3, n_jobs=threads
        ),
        "quadratic-svm": TransformedTargetRegressor(svm, transformer=StandardScaler()),
    }


def _score(model: Any, X: Any, y: Floats, X_test: Any, y_test: Floats) -> dict[str, Any]:
    start = time.perf_counter()
    # The Gaussian process warns of every input that it finds no use for.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    trained = time.perf_counter()
    predictions = model.predict(X_test)
    seconds = time.perf_counter() - trained
    if seconds < 0.1:  # too short for one timing to be trusted
        seconds = min(timeit.repeat(lambda: model.predict(X_test), number=1, repeat=3))
    return {
        "library": "pvcore" if isinstance(model, Regressor) else "scikit-learn",
        "r2": r2_score(y_test, predictions),
        "rmse": root_mean_squared_error(y_test, predictions),
        "coverage": _coverage(model, X_test, y_test),
        "train_seconds": trained - start,
        "rows_per_second": len(y_test) / seconds,
        "train_rows": len(y),
    }


def _coverage(model: Any, X: Any, y: Floats) -> float:
    if isinstance(model, Regressor):
        return coverage(y, *model.predict_distribution(X).interval(0.9))
    if "gaussianprocessregressor" in getattr(model, "named_steps", ()):
        mean, deviation = model.predict(X, return_std=True)
        reach = special.ndtri(0.95) * deviation
        return coverage(y, mean - reach, mean + reach)
    return np.nan
