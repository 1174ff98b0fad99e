"""The general regression neural network."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pvcore._arrays import Floats
from pvcore._core import grnn as core
from pvcore._threads import thread_count
from pvcore.learn.learners.kernel import KernelRows
from pvcore.learn.regressors.base import Regressor
from pvcore.learn.tables.folds import MOST_JUDGED, split_rows

_ROWS_PER_SPREAD = 25  # with fewer, the search flatters the errors that it minimises


class GRNNRegressor(Regressor):
    """The mean of the training targets, each weighted by 2^(−d²/spread²) at distance d.

    Distances are measured on inputs scaled to [0, 1] by their training range.

    Parameters
    ----------
    spread
        A number, one per input, or "auto" for one per input with the least leave-one-out error.
        Labelled spreads are matched to the columns by name. Only "auto" evens out skewed inputs
        and sets wild cells aside.
    n_jobs
        The number of threads; None for every core that the process may use.

    Attributes
    ----------
    spread_
        The spread of each input, as a share of its range.
    """

    def __init__(self, spread: ArrayLike | str = "auto", *, n_jobs: int | None = None) -> None:
        self.spread = spread
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the GRNN and its intervals.

        Parameters
        ----------
        X
            Rows × inputs: numbers, text, categories or booleans, with or without gaps.
        y
            One finite target a row.
        sample_weight
            One weight a row, not negative. A weight of 2 is the same as a repeated row.

        Returns
        -------
        The fitted model.
        """
        rows = self._training_rows(X, y, sample_weight, rescale=isinstance(self.spread, str))
        given, table = self._given_spread(), KernelRows(rows, thread_count(self.n_jobs))
        spread = table.best_spread() if given is None else given[self._sources()]
        self.spread_ = spread[: self.n_features_in_]
        self.blocks_, self.boxes_, self.scaling_ = model = table.arranged(spread)

        judged = np.arange(min(len(rows), MOST_JUDGED))
        mean, *covariates = _covariates(table.left_out(model, judged))
        tuned_on_few = given is None and 2 < len(rows) < _ROWS_PER_SPREAD * len(spread)
        honest = _untuned_means(table)[judged] if tuned_on_few else mean
        self._calibrate(rows, judged, honest, mean, *covariates, rows.X[judged])
        return self

    def _predict(self, inputs: Floats) -> Floats:
        threads = thread_count(self.n_jobs)
        return core.mean(self.blocks_, self.boxes_, self.scaling_, inputs, None, threads).ravel()

    def _claim(self, inputs: Floats) -> tuple[Floats, ...]:
        threads = thread_count(self.n_jobs)
        moments = core.moments(self.blocks_, self.boxes_, self.scaling_, inputs, None, threads)
        mean, *covariates = _covariates(moments)
        return mean, mean, *covariates, inputs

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


def _untuned_means(table: KernelRows) -> Floats:
    """Leave-one-out predictions, each by spreads that were chosen without its row."""
    means = np.empty(len(table.rows))
    for train, test in split_rows(len(means), 5):
        spread = KernelRows(table.rows.take(train), table.threads).best_spread()
        means[test] = table.left_out(table.arranged(spread), test)[:, 0]
    return means


def _covariates(moments: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the log of the neighbours' variance, and how many neighbours there are."""
    mean, variance, log_weight = moments.T
    return mean, np.log(variance + 1e-4), np.arcsinh(log_weight / 2)
