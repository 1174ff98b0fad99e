"""What all regressors share: checked input, matched by label, and seeds."""

import sys
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from pvcore._arrays import Floats

Seed = int | np.random.RandomState | None

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class Regressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor whose `fit` ends by setting `calibration_`."""

    n_features_in_: int

    def __sklearn_is_fitted__(self) -> bool:
        return "calibration_" in self.__dict__

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Contiguous, finite float64 rows. Remembers the columns, and marks the model unfitted."""
        y = match_rows(X, y, "y")
        self.__dict__.pop("calibration_", None)
        inputs, names = _plain_table(X)
        targets = np.asarray(y) if _is_labelled(y) else y
        if inputs is not None and _is_column(targets, len(inputs)) and _finite(inputs):
            self.__dict__.pop("feature_names_in_", None)
            if names:
                self.feature_names_in_ = np.array(names, object)
            self.n_features_in_ = inputs.shape[1]
        else:
            inputs, targets = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        targets = np.ascontiguousarray(targets, np.float64)
        if not _finite(targets):  # scikit-learn lets None in a list through
            raise ValueError("Input y contains NaN or infinity; drop or fill those rows")
        return np.ascontiguousarray(inputs, np.float64), targets

    def _query(self, X: Any, *, core_checks_finite: bool = False) -> Floats:
        """Rows to predict, as float32 or float64, with the columns in their fitted order."""
        state = self.__dict__
        fitted_names = state["feature_names_in_"].tolist() if "feature_names_in_" in state else None
        inputs, names = _plain_table(X)
        if (
            inputs is not None
            and "calibration_" in state
            and names == fitted_names
            and inputs.shape[1] == state["n_features_in_"]
            and (core_checks_finite or _finite(inputs))
        ):
            return inputs
        check_is_fitted(self)
        if fitted_names and _is_labelled(X) and X.ndim == 2 and set(X.columns) == set(fitted_names):
            X = X[fitted_names]
        return validate_data(self, X, reset=False, dtype=[np.float64, np.float32])

    def _for_member(self, X: Floats) -> Any:
        """X under its fitted column names, which a member's own pipeline may select by."""
        if "feature_names_in_" not in self.__dict__:
            return X
        import pandas

        return pandas.DataFrame(X, columns=self.feature_names_in_, copy=False)

    def _check_state(self) -> None:
        """Raise ValueError unless a model read from a file predicts; the core checks its arrays."""
        if not self.__sklearn_is_fitted__():
            return
        if not 0 < self.n_features_in_ < 2**24:
            raise ValueError("the model has an impossible number of inputs")
        row = self._for_member(np.zeros((1, self.n_features_in_)))
        if not np.isfinite(self.predict_distribution(row).interval(0.9)).all():
            raise ValueError("the model holds impossible values")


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


def match_rows(X: Any, values: Any, name: str) -> Any:
    """`values` in the row order of `X`, where both carry pandas labels."""
    if not (_is_labelled(X) and _is_labelled(values)) or X.index.equals(values.index):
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


def _is_labelled(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, (pandas.DataFrame, pandas.Series))


def _plain_table(X: Any) -> tuple[Floats | None, list[str] | None]:
    """The floats and column names of an ordinary array or DataFrame; None for any other input.

    These skip scikit-learn's validation, which takes longer than a small fit or prediction.
    """
    names = None
    if type(X) is not np.ndarray:
        if not (_is_labelled(X) and X.ndim == 2):
            return None, None
        names, X = X.columns.tolist(), X.to_numpy()
        if set(map(type, names)) != {str} or len(set(names)) < len(names):
            return None, None
    if X.ndim != 2 or not X.size:
        return None, None
    if X.dtype is _FLOAT64 or X.dtype is _FLOAT32:
        return X, names
    return (X.astype(np.float64), names) if X.dtype.kind in "iuf" else (None, None)


def _is_column(y: Any, rows: int) -> bool:
    return type(y) is np.ndarray and y.shape == (rows,) and y.dtype.kind in "iuf"


def _finite(values: Floats) -> bool:
    return bool(np.isfinite(values).all())
