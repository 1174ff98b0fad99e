"""Regression on differences between rows: a reconstruction of An et al. (2020), section 4."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pvcore._arrays import Floats
from pvcore.learn.distributions.calibration import ErrorCalibration
from pvcore.learn.distributions.distribution import Distribution, Quantiles
from pvcore.learn.distributions.student import StudentT
from pvcore.learn.ensembles.committee import small_networks, suits_lm, wide_networks
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed, seeded_clone
from pvcore.learn.settings import check_count
from pvcore.learn.tables.folds import (
    MOST_JUDGED,
    ROWS_TO_SPARE,
    Fold,
    held_out_rows,
    leading_folds,
    refit_factor,
    split_rows,
)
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
        """Rows × references, from encoded rows."""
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


class _Trial(NamedTuple):
    rmse: float
    errors: Floats
    estimator: Any
    model: Differences | None  # of the last fold


class PairwiseRegressor(Regressor):
    """Learns (x_a, x_b) → y_a − y_b, so that each reference row b gives an estimate for a new x.

    Parameters
    ----------
    estimator
        Any scikit-learn regressor, to learn the differences; by default a network.
    n_references
        How many training rows give an estimate.
    random_state
        A seed, for a repeatable fit.
    n_jobs
        The number of threads; None for every core that the process may use.

    Attributes
    ----------
    cv_rmse_
        The root mean squared error on rows held out of training, in the target's unit.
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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model of differences and its intervals.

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
        seed = draw_seed(self.random_state)
        check_count(self.n_references, "n_references", least=2)
        rows = self._training_rows(X, y, sample_weight, rescale=self.estimator is None)
        # A short table misses every row held out, and can afford more folds. A long one runs only
        # some, and small ones keep their errors close to those of the last fit.
        count = 10 if len(rows) > MOST_JUDGED else min(max(1100 // len(rows), 5), 12)
        folds = leading_folds(len(rows), count)
        judged = held_out_rows(folds)

        def try_out(estimator: Any, folds: list[Fold]) -> _Trial:
            errors, model = [np.empty(0)], None
            for train, test in folds:
                model = self._learn(estimator, rows.take(train), seed)
                errors.append(rows.y[test] - model.estimates(rows.X[test]).mean(axis=1))
            joined, weights = np.concatenate(errors), rows.weights[held_out_rows(folds)]
            rmse = np.sqrt(np.sum(weights * joined**2) / (weights.sum() or 1))
            return _Trial(float(rmse), joined, estimator, model)

        best = min((try_out(each, folds) for each in self._candidates(rows)), key=lambda t: t.rmse)
        spared = best.model if len(rows) >= ROWS_TO_SPARE else None
        self.differences_ = spared or self._learn(best.estimator, rows, seed)
        self.cv_rmse_ = best.rmse
        factor = refit_factor(
            best.errors, count, lambda: try_out(best.estimator, split_rows(len(rows), 2)).errors
        )
        # The estimates' spread is no covariate: it differs more between fits than between rows.
        honest = rows.y[judged] - best.errors
        self._calibrate(rows, judged, honest, honest, rows.X[judged], factor=factor, symmetric=True)
        assert isinstance(self.calibration_, ErrorCalibration)
        self.degrees_of_freedom_ = _degrees_of_freedom(self.calibration_, self.n_references - 1)
        return self

    def predict_estimates(self, X: ArrayLike) -> Floats:
        """The paper's preliminary estimates, one from each reference row.

        Parameters
        ----------
        X
            Rows × inputs, as for `predict`.

        Returns
        -------
        Rows × `n_references`, in the target's unit.
        """
        inputs = self._query(X)
        return self.differences_.estimates(inputs)

    def predict_distribution(self, X: ArrayLike) -> Distribution:
        """Student's t about the estimates' mean, as wide and heavy-tailed as held-out errors.

        Parameters
        ----------
        X
            Rows × inputs, as for `predict`.

        Returns
        -------
        A `StudentT`; or, if the target has a floor or a ceiling, a `Distribution` that keeps to it.
        """
        errors = super().predict_distribution(X)
        if self.bounds_ is not None:
            return errors
        lower, upper = errors.interval(0.9)
        scale = (upper - lower) / 2 / special.stdtrit(self.degrees_of_freedom_, 0.95)
        return StudentT(errors.mean(), scale, self.degrees_of_freedom_)

    def _predict(self, inputs: Floats) -> Floats:
        return self.differences_.estimates(inputs).mean(axis=1)

    def _claim(self, inputs: Floats) -> tuple[Floats, ...]:
        mean = self._predict(inputs)
        return mean, mean, inputs

    def _candidates(self, rows: DistinctRows) -> list[Any]:
        if self.estimator is not None:
            return [self.estimator]
        pairs = len(rows) * _PAIRS_PER_ROW
        lm = suits_lm(pairs, 2 * rows.X.shape[1])
        thorough = small_networks(2, self.n_jobs) if lm else wide_networks(pairs, self.n_jobs)
        # Pairs repeat each row's noise, which long training mistakes for signal.
        return [thorough, wide_networks(pairs, self.n_jobs, epochs=10)]

    def _learn(self, estimator: Any, rows: DistinctRows, seed: int) -> Differences:
        """Each row is paired with a few of the references: the only pairs that are ever asked.

        Its weight sets how many, and its chance to be a reference.
        """
        weights = rows.relative_weights()
        shuffled = np.argsort(np.random.default_rng(seed).exponential(1 / weights))
        references = np.resize(shuffled, self.n_references)
        pairs = np.diff(np.rint(_PAIRS_PER_ROW * weights[shuffled].cumsum()), prepend=0)
        first = np.repeat(shuffled, pairs.astype(np.intp))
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
