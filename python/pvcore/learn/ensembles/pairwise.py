"""Regression on differences between rows: a reconstruction of An et al. (2020), section 4."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pvcore._arrays import Floats, Integers
from pvcore._threads import thread_count
from pvcore.learn.distributions.calibration import MOST_ROWS, ErrorCalibration
from pvcore.learn.distributions.distribution import Quantiles
from pvcore.learn.distributions.student import StudentT
from pvcore.learn.ensembles.committee import small_networks, suits_lm, wide_networks
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed, seeded_clone
from pvcore.learn.settings import check_count
from pvcore.learn.tables.folds import Fold, held_out_rows, refit_factor, shuffled_folds
from pvcore.learn.tables.rows import DistinctRows

_PAIRS_PER_ROW = 3
_VALUES_AT_ONCE = 2**20


@dataclass
class Differences:
    """A model of differences, and the rows that it measures from."""

    model: Any
    inputs: Floats
    targets: Floats

    def estimates(self, X: Floats) -> Floats:
        count, columns = self.inputs.shape
        block = min(len(X), _VALUES_AT_ONCE // (2 * self.inputs.size) + 1)
        pairs = np.empty((block, count, 2 * columns))
        pairs[:, :, columns:] = self.inputs
        estimates = np.empty((len(X), count))
        for start in range(0, len(X), block):
            rows = X[start : start + block]
            pairs[: len(rows), :, :columns] = rows[:, np.newaxis]
            differences = self.model.predict(pairs[: len(rows)].reshape(-1, 2 * columns))
            estimates[start : start + block] = self.targets + np.reshape(differences, (-1, count))
        return estimates

    def _check_state(self) -> None:
        if self.inputs.ndim != 2 or self.targets.shape != self.inputs[:, :1].ravel().shape:
            raise ValueError("the reference rows do not have one target each")


class PairwiseRegressor(Regressor):
    """Learns (x_a, x_b) → y_a − y_b, so that each reference row b gives an estimate for a new x.

    Parameters
    ----------
    estimator : any scikit-learn regressor, to learn the differences; by default a network.
    n_references : how many training rows give an estimate.

    Attributes
    ----------
    cv_rmse_ : the root mean squared error on rows held out of training.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_references: int = 20,
        *,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_references = n_references
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        threads, seed = thread_count(self.n_jobs), draw_seed(self.random_state)
        check_count(self.n_references, "n_references", least=2)
        rows = DistinctRows.of(*self._training_data(X, y), None, threads)
        # A short table misses every row held out, and can afford more folds.
        count = min(max(1100 // len(rows), 5), 12)
        folds = shuffled_folds(rows.X, rows.y, count, seed)
        folds = folds[: count * MOST_ROWS // (2 * len(rows)) + 1]  # a long table needs only one

        def errors_of(estimator: Any, folds: list[Fold]) -> Floats:
            errors = [np.empty(0)]
            for train, test in folds:
                estimates = self._learn(estimator, rows, train, seed).estimates(rows.X[test])
                errors.append(rows.y[test] - estimates.mean(axis=1))
            return np.concatenate(errors)

        trials = [(errors_of(each, folds), each) for each in self._candidates(rows)]
        errors, best = min(trials, key=lambda trial: np.square(trial[0]).sum())
        self.differences_ = self._learn(best, rows, np.arange(len(rows)), seed)
        self.cv_rmse_ = float(np.sqrt(np.sum(errors**2) / max(len(errors), 1)))
        halves = shuffled_folds(rows.X, rows.y, 2, seed)
        factor = refit_factor(errors, count, lambda: errors_of(best, halves))
        judged = held_out_rows(folds)
        # The estimates' spread is no cue: it differs more between two fits than between two rows.
        calibration = ErrorCalibration.fit(factor * errors, rows.y[judged] - errors, rows.X[judged])
        self.degrees_of_freedom_ = _degrees_of_freedom(calibration, self.n_references - 1)
        self.calibration_ = calibration
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self.predict_estimates(X).mean(axis=1)

    def predict_estimates(self, X: ArrayLike) -> Floats:
        """Rows × `n_references`: the paper's preliminary estimates."""
        inputs = self._query(X).astype(np.float64, copy=False)
        return self.differences_.estimates(inputs)

    def predict_distribution(self, X: ArrayLike) -> StudentT:
        """Student's t about the estimates' mean, as wide and heavy-tailed as held-out errors."""
        inputs = self._query(X).astype(np.float64, copy=False)
        mean = self.differences_.estimates(inputs).mean(axis=1)
        errors = self.calibration_.distribution(
            mean, mean, inputs, threads=thread_count(self.n_jobs)
        )
        lower, upper = errors.interval(0.9)
        scale = (upper - lower) / 2 / special.stdtrit(self.degrees_of_freedom_, 0.95)
        return StudentT(mean, scale, self.degrees_of_freedom_)

    def _candidates(self, rows: DistinctRows) -> list[Any]:
        if self.estimator is not None:
            return [self.estimator]
        pairs = len(rows) * _PAIRS_PER_ROW
        lm = suits_lm(pairs, 2 * self.n_features_in_)
        thorough = small_networks(2, self.n_jobs) if lm else wide_networks(pairs, self.n_jobs)
        # Pairs repeat each row's noise, which long training mistakes for signal.
        return [thorough, wide_networks(pairs, self.n_jobs, epochs=10)]

    def _learn(self, estimator: Any, rows: DistinctRows, train: Integers, seed: int) -> Differences:
        """Each row is paired with a few of the references: the only pairs that are ever asked."""
        shuffled = np.random.default_rng(seed).permutation(train)
        references = np.resize(shuffled, self.n_references)
        first = np.repeat(shuffled, _PAIRS_PER_ROW)
        second = np.resize(references, len(first))
        model = seeded_clone(estimator, seed, self.n_jobs)
        model.fit(np.hstack([rows.X[first], rows.X[second]]), rows.y[first] - rows.y[second])
        return Differences(model, rows.X[references], rows.y[references])


def _degrees_of_freedom(calibration: ErrorCalibration, most: int) -> int:
    """Those whose 50 % and 99 % intervals, beside the 90 %, are most like the errors'."""
    levels = np.array([0.75, 0.95, 0.995])
    shape = Quantiles(calibration.levels, calibration.errors[np.newaxis])
    widths = (shape.quantile(levels) - shape.quantile(1 - levels))[0]
    choices = np.arange(min(3, most), most + 1)
    # Differences of logarithms do not depend on the scale.
    wanted = np.diff(np.log(widths + 1e-12))
    offered = np.diff(np.log(special.stdtrit(choices[:, np.newaxis], levels)))
    return int(choices[np.square(offered - wanted).sum(axis=1).argmin()])
