"""Bagged regression trees."""

from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from pvcore._arrays import Floats
from pvcore._threads import thread_count
from pvcore.learn.distributions.calibration import MOST_ROWS, ErrorCalibration, LevelCalibration
from pvcore.learn.distributions.distribution import Distribution, Quantiles
from pvcore.learn.distributions.levels import check_levels
from pvcore.learn.distributions.scores import coverage
from pvcore.learn.learners.trees import Growth, Sample, grow
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed, match_rows
from pvcore.learn.settings import check_choice, check_count

_LOGITS = np.linspace(-4.5, 4.5, 25)
_LEVELS = expit(_LOGITS)
_BLUR = 0.15  # of the out-of-bag error
_ROWS_FOR_QUANTILES = 200
# With fewer, the trees that left a row out are too few to stand for the whole forest.
_ENOUGH_TREES = 30


class ForestRegressor(Regressor):
    """A random forest, or extremely randomised trees, with quantiles from its leaves.

    Parameters
    ----------
    n_estimators
        The number of trees. Each grows on a random part of the rows; a lone tree on all.
    splitter
        "best" tries every threshold of an input, and "random" one.
    min_samples_leaf
        The fewest rows in a leaf.
    max_features
        The inputs tried at each split: a count, a share, "sqrt", "log2", or None for all.

    Attributes
    ----------
    oob_prediction_
        For each training row, the mean of the trees that left it out; NaN if none did.
    oob_error_
        The root mean squared error on rows left out, weighted as in training.
    feature_importances_
        Each input's share of the squared error that the splits removed.
    """

    calibration_: LevelCalibration | ErrorCalibration

    def __init__(
        self,
        n_estimators: int = 100,
        splitter: str = "best",
        min_samples_leaf: int = 5,
        max_features: float | str | None = 1 / 3,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.splitter = splitter
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Whole-number weights count as repeated rows."""
        weights = match_rows(X, sample_weight, "sample_weight")
        inputs, targets = self._training_data(X, y)
        threads = thread_count(self.n_jobs)
        sample = Sample.of(inputs, targets, weights, threads)
        trees = check_count(self.n_estimators, "n_estimators")
        grow_trees = partial(
            grow,
            sample,
            random_splits=check_choice(self.splitter, "splitter", ("best", "random")) == "random",
            min_leaf=check_count(self.min_samples_leaf, "min_samples_leaf"),
            inputs_tried=_inputs_tried(self.max_features, self.n_features_in_),
            seed=draw_seed(self.random_state),
            threads=threads,
        )
        every_row = np.ones(len(sample.y))
        growth = grow_trees(n_trees=trees, chances=every_row if trees == 1 else None)
        self.trees_ = growth.trees
        self.feature_importances_ = growth.gains / (growth.gains.sum() or 1)
        self.oob_prediction_ = held_out = growth.oob_predictions(threads)

        # With few trees, or most rows repeated so often that they are in every bag, the errors
        # come from stand-ins: so many that about `trees` of them leave out each distinct row.
        stand_in = trees < _ENOUGH_TREES or bool(growth.in_bag.all(axis=0).mean() > 0.5)
        if stand_in:
            count = 3 * min(trees, _ENOUGH_TREES) - 2
            growth = grow_trees(n_trees=count, chances=every_row * 2 / 3)
            held_out = growth.oob_predictions(threads)
        self.oob_error_ = _weighted_error(sample, held_out)
        self.calibration_ = self._calibrate(growth.held_out(MOST_ROWS), stand_in, threads)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        inputs = self._query(X, core_checks_finite=True)
        return self.trees_.predict(inputs, thread_count(self.n_jobs))

    def predict_quantiles(self, X: ArrayLike, levels: ArrayLike) -> Floats:
        """Rows × levels, straight from the leaves: without the calibration of a distribution."""
        inputs = self._query(X, core_checks_finite=True)
        return self.trees_.quantiles(
            inputs, check_levels(levels).ravel(), thread_count(self.n_jobs)
        )

    def predict_distribution(self, X: ArrayLike) -> Distribution:
        """The leaves' distribution for each row, calibrated on the rows left out of bags."""
        inputs, threads = self._query(X, core_checks_finite=True), thread_count(self.n_jobs)
        if isinstance(self.calibration_, LevelCalibration):
            claimed = self._blurred(self.trees_.quantiles(inputs, _LEVELS, threads))
            return self.calibration_.distribution(claimed)
        prediction = self.trees_.predict(inputs, threads)
        return self.calibration_.distribution(prediction, prediction, inputs, threads=threads)

    def _calibrate(
        self, held_out: Growth, stand_in: bool, threads: int
    ) -> LevelCalibration | ErrorCalibration:
        X, y = held_out.sample.X, held_out.sample.y
        if len(y) >= _ROWS_FOR_QUANTILES and not stand_in:
            quantiles = held_out.oob_quantiles(_LEVELS, threads)
            # Small leaves on clean data may all hold the same few targets, and so show no spread.
            if coverage(y, quantiles[:, 0], quantiles[:, -1]) > 0.9:
                return LevelCalibration.fit(self._blurred(quantiles), y)
        prediction = held_out.oob_predictions(threads)
        return ErrorCalibration.fit(y - prediction, prediction, X)

    def _blurred(self, quantiles: Floats) -> Quantiles:
        """Leaves stop at their last target, but calibration can only stretch a tail that slopes."""
        return Quantiles(_LEVELS, quantiles + _BLUR * self.oob_error_ * _LOGITS)

    def _check_state(self) -> None:
        super()._check_state()
        if self.__sklearn_is_fitted__() and self.trees_.n_inputs != self.n_features_in_:
            raise ValueError("the trees were grown on another number of inputs")


def _inputs_tried(max_features: Any, inputs: int) -> int:
    named = {None: inputs, "sqrt": np.sqrt(inputs), "log2": np.log2(inputs)}
    if isinstance(max_features, Integral) and int(max_features) >= 1:
        return min(int(max_features), inputs)
    if isinstance(max_features, Real) and 0 < float(max_features) <= 1:
        return max(int(float(max_features) * inputs), 1)
    if isinstance(max_features, str | None) and max_features in named:
        return max(int(named[max_features]), 1)
    raise ValueError(
        "max_features must be a count, a share up to 1, 'sqrt', 'log2' or None, "
        f"not {max_features!r}"
    )


def _weighted_error(sample: Sample, predictions: Floats) -> float:
    distinct = np.empty(len(sample.y) + len(sample.weightless))
    distinct[sample.position] = predictions
    errors = sample.y - distinct[: len(sample.y)]
    known = ~np.isnan(errors)
    if not known.any():
        return 0.0
    return float(np.sqrt(np.average(errors[known] ** 2, weights=sample.weights[known])))
