"""The general regression neural network."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from pvcore._arrays import Floats
from pvcore._core import grnn as core
from pvcore._threads import one_blas_thread, thread_count
from pvcore.learn.distributions.calibration import MOST_ROWS, ErrorCalibration
from pvcore.learn.distributions.distribution import Distribution
from pvcore.learn.regressors.base import Regressor
from pvcore.learn.tables import scaling
from pvcore.learn.tables.folds import shuffled_folds
from pvcore.learn.tables.rows import DistinctRows

_NARROWEST = 1e-18  # only the nearest row counts long before this
_SEARCHED = (1e-4, 100)
_FIRST_TRIES = (0.01, 0.03, 0.1, 0.3, 1.0)
_ROWS_PER_SPREAD = 25  # with fewer, the search flatters the errors that it minimises


class GRNNRegressor(Regressor):
    """The mean of the training targets, each weighted by 2^(−d²/spread²) at distance d.

    Distances are measured on inputs scaled to [0, 1] by their training range.

    Parameters
    ----------
    spread : a number, one per input, or "auto" for one per input with the least leave-one-out
        error. Labelled spreads are matched to the columns by name.

    Attributes
    ----------
    spread_ : the spread of each input.
    """

    def __init__(self, spread: ArrayLike | str = "auto", *, n_jobs: int | None = None) -> None:
        self.spread = spread
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        threads = thread_count(self.n_jobs)
        inputs, targets = self._training_data(X, y)
        given = self._given_spread()
        table = _Table(inputs, targets, threads)
        self.spread_ = table.best_spread() if given is None else given
        self.blocks_, self.boxes_, self.scaling_ = model = table.arranged(self.spread_)

        X_judged, y_judged = table.sample.X[-MOST_ROWS:], table.sample.y[-MOST_ROWS:]
        mean, *cues = _cues(core.moments(*model, X_judged, y_judged, threads))
        tuned_on_few = given is None and 2 < len(y_judged) < _ROWS_PER_SPREAD * inputs.shape[1]
        errors = y_judged - (table.untuned_means(X_judged, y_judged) if tuned_on_few else mean)
        self.calibration_ = ErrorCalibration.fit(errors, mean, *cues, X_judged)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        inputs = self._query(X, core_checks_finite=True)
        threads = thread_count(self.n_jobs)
        return core.mean(self.blocks_, self.boxes_, self.scaling_, inputs, None, threads).ravel()

    def predict_distribution(self, X: ArrayLike) -> Distribution:
        """One distribution per row, calibrated on leave-one-out errors."""
        inputs = self._query(X, core_checks_finite=True)
        threads = thread_count(self.n_jobs)
        moments = core.moments(self.blocks_, self.boxes_, self.scaling_, inputs, None, threads)
        mean, *cues = _cues(moments)
        return self.calibration_.distribution(mean, mean, *cues, inputs, threads=threads)

    def _given_spread(self) -> Floats | None:
        given: Any = self.spread
        if isinstance(given, str):
            if given == "auto":
                return None
            raise ValueError(f'spread must be "auto", a number, or one per input, not {given!r}')
        if hasattr(given, "keys"):
            names = list(getattr(self, "feature_names_in_", range(self.n_features_in_)))
            if set(given.keys()) != set(names):
                raise ValueError(f"spread must be labelled by the columns of X: {names}")
            given = [given[name] for name in names]
        spread = np.asarray(given, np.float64)
        if spread.shape not in ((), (self.n_features_in_,)):
            raise ValueError(f"spread has {spread.size} values for {self.n_features_in_} inputs")
        if not (np.isfinite(spread) & (spread > 0)).all():
            raise ValueError(f"spread must be positive and finite, not {self.spread!r}")
        return np.full(self.n_features_in_, spread)


class _Table:
    """The training rows, ready to be arranged for any spread."""

    def __init__(self, X: Floats, y: Floats, threads: int) -> None:
        table = np.column_stack([X, y])
        self.scaling = scaling.by_range(table)
        self.scaled = scaling.scaled(table, self.scaling)
        self.sample = DistinctRows.of(X, y, None, threads)
        self.threads = threads

    def arranged(self, spread: Floats) -> tuple[Floats, Floats, Floats]:
        spread = np.maximum(spread, _NARROWEST)
        blocks, boxes = core.arrange(self.scaled[:, :-1] / (2 * spread), self.scaled[:, -1])
        return blocks, boxes, np.vstack([self.scaling, np.append(spread, 1)])

    def loss(self, log_spread: Floats, rows: int) -> tuple[float, Floats]:
        """The log of the leave-one-out squared error on the first rows, and its gradient."""
        X, y = self.sample.X[:rows], self.sample.y[:rows]
        results = core.slopes(*self.arranged(np.exp(log_spread)), X, y, self.threads)
        scale = self.scaling[1, -1] or 1.0
        excess = (results[:, 0] - y) / scale
        error = np.sum(excess**2) + 1e-20
        return np.log(error), 2 * np.einsum("i,ik->k", excess, results[:, 1:]) / scale / error

    @one_blas_thread()
    def best_spread(self) -> Floats:
        ones = np.ones(self.scaled.shape[1] - 1)
        start = min(np.log(_FIRST_TRIES), key=lambda value: self.loss(value * ones, 512)[0])
        found = optimize.minimize(
            self.loss,
            start * ones,
            args=(MOST_ROWS,),
            jac=True,
            method="L-BFGS-B",
            bounds=[np.log(_SEARCHED)] * len(ones),
            options={"maxfun": 60, "ftol": 1e-4, "gtol": 1e-3},
        )
        return np.exp(found.x)

    def untuned_means(self, X: Floats, y: Floats) -> Floats:
        """Leave-one-out predictions for some of the rows, each by spreads chosen without it."""
        means = np.empty(len(y))
        for train, test in shuffled_folds(X, y, 5, 0):
            model = self.arranged(_Table(X[train], y[train], self.threads).best_spread())
            means[test] = core.moments(*model, X[test], y[test], self.threads)[:, 0]
        return means


def _cues(moments: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the log of the neighbours' variance, and how many neighbours there are."""
    mean, variance, log_weight = moments.T
    return mean, np.log(variance + 1e-4), np.arcsinh(log_weight / 2)
