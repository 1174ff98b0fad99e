"""Bagged regression trees."""

from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from pvcore._arrays import Floats
from pvcore._threads import thread_count
from pvcore.learn.distributions.calibration import LevelCalibration
from pvcore.learn.distributions.distribution import Quantiles
from pvcore.learn.distributions.levels import check_levels
from pvcore.learn.distributions.scores import coverage
from pvcore.learn.learners.trees import Growth, Sample, grow, usual_chances
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed
from pvcore.learn.settings import check_choice, check_count
from pvcore.learn.tables.folds import MOST_JUDGED, ROWS_TO_SPARE
from pvcore.learn.tables.rows import DistinctRows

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
    random_state
        A seed, for a repeatable fit.
    n_jobs
        The number of threads; None for every core that the process may use.

    Attributes
    ----------
    oob_prediction_
        For each training row, the mean of the trees that left it out; NaN if none did.
    oob_error_
        The root mean squared error on rows left out, weighted as in training.
    feature_importances_
        Each input's share of the squared error that the splits removed.
    """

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
        """Fit the forest and its intervals.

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
        random_splits = check_choice(self.splitter, "splitter", ("best", "random")) == "random"
        # The best threshold depends only on the order of an input's values.
        rows = self._training_rows(X, y, sample_weight, rescale=random_splits)
        threads, sample = thread_count(self.n_jobs), Sample.of_rows(rows)
        trees = check_count(self.n_estimators, "n_estimators")
        grow_trees = partial(
            grow,
            sample,
            random_splits=random_splits,
            min_leaf=check_count(self.min_samples_leaf, "min_samples_leaf"),
            inputs_tried=_inputs_tried(self.max_features, rows.X.shape[1]),
            seed=draw_seed(self.random_state),
            threads=threads,
        )
        every_row = np.ones(len(sample.y))
        chances = every_row if trees == 1 else usual_chances(sample, random_splits)
        # A long table can spare a few trees some rows that none of them sees.
        spares = 1 < trees < _ENOUGH_TREES and len(rows) >= ROWS_TO_SPARE
        spared = spares & (sample.origins < MOST_JUDGED)
        growth = grow_trees(n_trees=trees, chances=np.where(spared, 0, chances))
        self.trees_ = growth.trees
        gains = np.bincount(self._sources(), growth.gains)
        self.feature_importances_ = gains / (gains.sum() or 1)
        held_out = growth.oob_predictions(threads)
        self.oob_prediction_ = np.empty(len(rows))
        self.oob_prediction_[sample.origins] = held_out
        self.oob_prediction_ = self.oob_prediction_[rows.position]

        # Otherwise, with few trees or most rows repeated so often that they are in every bag, the
        # errors come from stand-ins: so many that about `trees` of them leave out each row.
        few = trees < _ENOUGH_TREES
        if spares:
            growth, held_out = growth.of_rows(np.flatnonzero(spared)), held_out[spared]
        elif stand_in := few or bool(growth.in_bag.all(axis=0).mean() > 0.5):
            count = 3 * min(trees, _ENOUGH_TREES) - 2
            growth = grow_trees(n_trees=count, chances=every_row * 2 / 3)
            held_out = growth.oob_predictions(threads)
        self.oob_error_ = _weighted_error(growth.sample, held_out)
        self._calibrate_out_of_bag(rows, growth, spares or stand_in, threads)
        if (weightless := rows.position < 0).any():
            self.oob_prediction_[weightless] = self._predict(self._query(X)[weightless])
        return self

    def predict_quantiles(self, X: ArrayLike, levels: ArrayLike) -> Floats:
        """Quantiles straight from the leaves, without the calibration of a distribution.

        Parameters
        ----------
        X
            Rows × inputs, as for `predict`.
        levels
            Probabilities, strictly between 0 and 1.

        Returns
        -------
        Rows × levels, in the target's unit.
        """
        inputs, wanted = self._query(X), check_levels(levels).ravel()
        return self.trees_.quantiles(inputs, wanted, thread_count(self.n_jobs))

    def _predict(self, inputs: Floats) -> Floats:
        return self.trees_.predict(inputs, thread_count(self.n_jobs))

    def _claim(self, inputs: Floats) -> tuple[Any, ...]:
        if isinstance(self.calibration_, LevelCalibration):
            quantiles = self.trees_.quantiles(inputs, _LEVELS, thread_count(self.n_jobs))
            return (self._blurred(quantiles),)
        prediction = self._predict(inputs)
        return prediction, prediction, inputs

    def _calibrate_out_of_bag(
        self, rows: DistinctRows, growth: Growth, by_errors: bool, threads: int
    ) -> None:
        """On rows that are spread evenly through the order of the targets."""
        left_out = np.flatnonzero(~growth.in_bag.all(axis=0))
        count = min(len(left_out), MOST_JUDGED)
        held_out = growth.of_rows(
            left_out[(2 * np.arange(count) + 1) * len(left_out) // (2 * count or 1)]
        )
        sample = held_out.sample
        if count >= _ROWS_FOR_QUANTILES and not by_errors:
            quantiles = held_out.oob_quantiles(_LEVELS, threads)
            # Small leaves on clean data may all hold the same few targets, and so show no spread.
            if coverage(sample.y, quantiles[:, 0], quantiles[:, -1]) > 0.9:
                return self._calibrate(rows, sample.origins, self._blurred(quantiles))
        prediction = held_out.oob_predictions(threads)
        return self._calibrate(rows, sample.origins, prediction, prediction, sample.X)

    def _blurred(self, quantiles: Floats) -> Quantiles:
        """Leaves stop at their last target, but calibration can only stretch a tail that slopes."""
        return Quantiles(_LEVELS, quantiles + _BLUR * self.oob_error_ * _LOGITS)

    def _check_state(self) -> None:
        super()._check_state()
        if self.__sklearn_is_fitted__() and self.trees_.n_inputs != len(self._sources()):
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
    errors = sample.y - predictions
    known = ~np.isnan(errors)
    if not known.any():
        return 0.0
    return float(np.sqrt(np.average(errors[known] ** 2, weights=sample.weights[known])))
