"""What all regressors share: tables as they come, calibration, and seeds."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    column_or_1d,
    has_fit_parameter,
    validate_data,
)

from pvcore._arrays import Floats, Integers
from pvcore._threads import thread_count
from pvcore.learn.distributions.bounds import Bounds, Piled
from pvcore.learn.distributions.calibration import ErrorCalibration, LevelCalibration
from pvcore.learn.distributions.distribution import Distribution, Quantiles
from pvcore.learn.tables import columns
from pvcore.learn.tables.encoding import Encoding
from pvcore.learn.tables.rows import DistinctRows

Seed = int | np.random.RandomState | None


class Regressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor whose `fit` starts with `_training_rows` and ends with `_calibrate`.

    A subclass predicts from encoded rows, in `_predict` and `_claim`.
    """

    n_jobs: int | None
    n_features_in_: int
    encoding_: Encoding | None  # None in a model saved before format 3
    bounds_: Bounds | None
    calibration_: ErrorCalibration | LevelCalibration

    def predict(self, X: ArrayLike) -> Floats:
        """The expected target of each row.

        Parameters
        ----------
        X
            Rows × inputs, with the columns of training. A DataFrame's may come in any order.

        Returns
        -------
        One value a row, in the target's unit, within any floor and ceiling that training showed.
        """
        return self._within_bounds(self._predict(self._query(X)))

    def predict_distribution(self, X: ArrayLike) -> Distribution:
        """The distribution of each row's target, calibrated on rows held out of training.

        Parameters
        ----------
        X
            Rows × inputs, as for `predict`.

        Returns
        -------
        A `Distribution`, in the target's unit.
        """
        claimed, *covariates = self._claim(self._query(X))
        inside: Any = claimed if self.bounds_ is None else self.bounds_.given_inside(claimed)
        distribution: Distribution
        if isinstance(self.calibration_, LevelCalibration):
            distribution = self.calibration_.distribution(inside)
        else:
            threads = thread_count(self.n_jobs)
            distribution = self.calibration_.distribution(inside, *covariates, threads=threads)
        if self.bounds_ is None:
            return distribution
        return Piled(distribution, self.bounds_, _expected(claimed))

    def _predict(self, inputs: Floats) -> Floats:
        raise NotImplementedError

    def _claim(self, inputs: Floats) -> tuple[Any, ...]:
        """The model's own `Quantiles`; or its predictions, then the covariates of their errors."""
        raise NotImplementedError

    def _within_bounds(self, values: Floats) -> Floats:
        return values if self.bounds_ is None else values.clip(*self.bounds_.limits.tolist())

    def __sklearn_is_fitted__(self) -> bool:
        return "calibration_" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _training_rows(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, *, rescale: bool = True
    ) -> DistinctRows:
        """Encoded float64 rows. Remembers the columns, and marks the model unfitted.

        Without `rescale`, numbers keep their values however skewed or wild.
        """
        self.__dict__.pop("calibration_", None)
        table = columns.as_table(X)
        labels = columns.labels_of(table)
        # scikit-learn knows only names that are all text; the encoding keeps any others.
        named = labels is None or labels == list(X.columns)
        validate_data(self, X if named else np.empty((0, table.shape[1])), y, skip_check_array=True)
        targets = checked_targets(X, y)
        check_consistent_length(table, targets)
        levels = columns.find_levels(table)
        values = np.ascontiguousarray(columns.as_floats(table, levels), np.float64)
        columns.refuse_infinity(values, labels)
        weights = match_rows(X, sample_weight, "sample_weight")
        rows = DistinctRows.of_table(values, targets, weights, thread_count(self.n_jobs))
        self.encoding_, encoded = Encoding.fit(rows, levels, labels, rescale)
        return replace(rows, X=encoded)

    def _calibrate(
        self,
        rows: DistinctRows,
        judged: Integers,
        claimed: Floats | Quantiles,
        *covariates: Floats,
        factor: float = 1.0,
        symmetric: bool = False,
    ) -> None:
        """From what the model claimed, as in `_claim`, for `judged` rows that it did not train on.

        The errors of the final model are `factor` times as large. A model whose distribution is
        `symmetric` has them on both sides alike.
        """
        actual, weights = rows.y[judged], rows.weights[judged]
        self.bounds_ = Bounds.fit(rows.y, _expected(claimed), actual, weights)
        kept: Any = slice(None)
        if self.bounds_ is not None:
            claimed, kept = self.bounds_.given_inside(claimed), self.bounds_.holds_inside(actual)
        if isinstance(claimed, Quantiles):
            self.calibration_ = LevelCalibration.fit(claimed[kept], actual[kept], weights[kept])
        else:
            errors, covariates = (
                factor * (actual - claimed)[kept],
                tuple(covariate[kept] for covariate in covariates),
            )
            if symmetric and self.bounds_ is None:
                errors[::2] *= -1
            self.calibration_ = ErrorCalibration.fit(errors, *covariates, weights=weights[kept])

    def _query(self, X: Any) -> Floats:
        """Encoded rows to predict, as float32 or float64."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        table = self._in_fitted_order(X, columns.as_table(X))
        if self.encoding_ is not None:
            return self.encoding_.encode(columns.as_floats(table, self.encoding_.levels))
        values = columns.as_floats(table, {})
        if not np.isfinite(values).all():
            raise ValueError(
                "Input X contains NaN or infinity, which a model saved by pvcore 0.2 or earlier "
                "cannot take; fit it again, or fill those cells"
            )
        return values

    def _in_fitted_order(self, X: Any, table: columns.Table) -> columns.Table:
        names, labels = self.__dict__.get("feature_names_in_"), columns.labels_of(table)
        fitted = list(names) if names is not None else self.encoding_ and self.encoding_.labels
        if labels and fitted and set(labels) == set(fitted):
            assert isinstance(table, pd.DataFrame)
            return table if labels == fitted else table.iloc[:, [*map(labels.index, fitted)]]
        if labels and fitted and names is None:
            raise ValueError(
                f"X lacks the columns {sorted({*fitted} - {*labels})} of training, "
                f"and has the columns {sorted({*labels} - {*fitted})} that training had not"
            )
        if X is not table or labels or fitted or table.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)
        return table

    def _sources(self) -> Integers:
        """For each encoded column, the place of the input that it was made from."""
        return np.arange(self.n_features_in_) if self.encoding_ is None else self.encoding_.sources

    def _for_member(self, inputs: Floats) -> Any:
        """Encoded rows under the inputs' names, which a member's own pipeline may select by."""
        if "feature_names_in_" not in self.__dict__:
            return inputs
        names = self.feature_names_in_[self._sources()].tolist()
        for place in range(self.n_features_in_, len(names)):
            names[place] += f" #{place}"
        return pd.DataFrame(inputs, columns=names, copy=False)

    def _check_state(self) -> None:
        """Raise ValueError unless a model read from a file predicts; the core checks its arrays."""
        if not self.__sklearn_is_fitted__():
            return
        if not 0 < self.n_features_in_ < 2**24 or (
            self.encoding_ is not None and len(self.encoding_.forms) != self.n_features_in_
        ):
            raise ValueError("the model has an impossible number of inputs")
        names = self.__dict__.get("feature_names_in_")
        row: Any = np.zeros((1, self.n_features_in_))
        row = row if names is None else pd.DataFrame(row, columns=names)
        if not np.isfinite(self.predict_distribution(row).interval(0.9)).all():
            raise ValueError("the model holds impossible values")


def checked_targets(X: Any, y: Any) -> Floats:
    """One finite float64 a row, in the order of X's rows."""
    if np.ma.is_masked(y):
        raise ValueError("Input y contains masked values; drop those rows")
    given = column_or_1d(match_rows(X, y, "y"), warn=True)
    if given.dtype.kind in "mM":
        raise ValueError("y holds dates or times; give numbers, such as seconds, in their place")
    targets = np.where(pd.isna(given), np.nan, given) if given.dtype == object else given
    targets = np.ascontiguousarray(targets, np.float64)
    if not np.isfinite(targets).all():
        row = np.isfinite(targets).argmin()
        raise ValueError(f"Input y contains NaN or infinity, first in row {row}; drop those rows")
    return targets


def seeded_clone(estimator: Any, seed: int, n_jobs: int | None) -> Any:
    """An unfitted copy in which every `random_state`, however nested, is set."""
    member = clone(estimator)
    values = {"random_state": seed % 2**31, "n_jobs": n_jobs}
    names = {name: name.rpartition("__")[2] for name in member.get_params()}
    # Another library's n_jobs may start processes, so it stays as it was given.
    settable = values if isinstance(member, Regressor) else ["random_state"]
    return member.set_params(
        **{name: values[end] for name, end in names.items() if end in settable}
    )


def takes_weights(estimator: Any) -> bool:
    """Whether its `fit` has a `sample_weight`, or that of its last step if it is a pipeline."""
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return has_fit_parameter(last, "sample_weight")


def fit_weighted(estimator: Any, X: Any, y: Floats, weights: Floats | None) -> Any:
    """Fit any regressor, with weights unless they are all equal."""
    if weights is None or np.ptp(weights) == 0:
        return estimator.fit(X, y)
    if not takes_weights(estimator):
        raise ValueError(f"{estimator!r} takes no sample_weight; choose another member")
    step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
    return estimator.fit(X, y, **{f"{step}sample_weight": weights})


def match_rows(X: Any, values: Any, name: str) -> Any:
    """`values` in the row order of `X`, where both carry pandas labels."""
    labelled = isinstance(X, pd.DataFrame) and isinstance(values, pd.DataFrame | pd.Series)
    if not labelled or X.index.equals(values.index):
        return values
    if len(X) != len(values):
        raise ValueError(f"X has {len(X)} rows but {name} has {len(values)}")
    if not (X.index.is_unique and X.index.isin(values.index).all()):
        raise ValueError(
            f"X and {name} have different row labels; pass {name}.to_numpy() to match by position"
        )
    return values.loc[X.index]


def draw_seed(random_state: Seed) -> int:
    """A seed for the core or for `numpy.random.default_rng`."""
    if isinstance(random_state, Integral) and random_state >= 0:
        return int(random_state) % 2**64
    return int(check_random_state(random_state).randint(2**31))


def _expected(claimed: Floats | Quantiles) -> Floats:
    return claimed.mean() if isinstance(claimed, Quantiles) else claimed
