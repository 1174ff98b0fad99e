"""Stacked generalisation: a second level that weighs the members by their held-out predictions."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from pvcore._arrays import Floats, Integers
from pvcore._threads import thread_count
from pvcore.learn.distributions.calibration import MOST_ROWS, ErrorCalibration
from pvcore.learn.distributions.distribution import Distribution
from pvcore.learn.ensembles import blending
from pvcore.learn.ensembles.committee import small_networks, suits_lm, wide_networks
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed, match_rows, seeded_clone
from pvcore.learn.regressors.forest import ForestRegressor
from pvcore.learn.regressors.grnn import GRNNRegressor
from pvcore.learn.settings import check_choice, check_count
from pvcore.learn.tables.folds import Fold, held_out_rows, refit_factor, shuffled_folds

_ROWS_FOR_WIDE_NETWORKS = 500
_ROWS_PER_LEAF_SIZE = 20_000  # keeps the forest under about 70 MB


class StackedRegressor(Regressor):
    """A blend of any regressors, learnt from their out-of-fold predictions.

    Parameters
    ----------
    estimators : regressors, or (name, regressor) pairs, from pvcore or scikit-learn. By default a
        GRNN, networks and a forest.
    final_estimator : "ridge", "lasso" or "svr", all linear, or any scikit-learn regressor.
    cv : a number of shuffled folds, or any scikit-learn splitter, or (train, test) pairs. For a
        time series pass `TimeSeriesSplit()`.

    Attributes
    ----------
    members_ : the members by name, fitted on all rows.
    final_estimator_ : the second level; the linear ones have `coef_` and `intercept_`.
    member_rmse_, cv_rmse_ : the root mean squared out-of-fold error of each member, and the blend.
    """

    def __init__(
        self,
        estimators: Any = None,
        final_estimator: Any = "ridge",
        cv: Any = 5,
        *,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` goes to a splitter such as `GroupKFold`."""
        seed = draw_seed(self.random_state)
        groups = match_rows(X, groups, "groups")
        inputs, targets = self._training_data(X, y)
        if isinstance(self.final_estimator, str):
            check_choice(self.final_estimator, "final_estimator", blending.METHODS)
        given = self.estimators
        members = _default_members(inputs, self.n_jobs) if given is None else _named(given)
        folds = self._folds(inputs, targets, groups, seed)

        def fit_members(rows: Integers) -> dict[str, Any]:
            return {
                name: seeded_clone(member, seed + k, self.n_jobs).fit(
                    self._for_member(inputs[rows]), targets[rows]
                )
                for k, (name, member) in enumerate(members.items())
            }

        def held_out(folds: list[Fold]) -> Floats:
            return np.vstack([self._ask(fit_members(train), inputs[test]) for train, test in folds])

        def errors_of_halves() -> Floats:
            halves = shuffled_folds(inputs, targets, 2, seed)
            return targets[held_out_rows(halves)] - self.final_estimator_.predict(held_out(halves))

        opinions, judged = held_out(folds), held_out_rows(folds)
        actual = targets[judged]
        self.members_ = fit_members(np.arange(len(inputs)))
        self.final_estimator_ = self._fit_final(opinions, actual, seed)
        self.member_rmse_ = dict(zip(members, _rmse(opinions.T - actual).tolist(), strict=True))

        blended = self._blend_held_out(opinions, actual, seed)
        errors = actual - blended
        self.cv_rmse_ = float(_rmse(errors))
        if isinstance(self.cv, Integral):
            errors *= refit_factor(errors, len(folds), errors_of_halves)
        some = np.random.default_rng(seed).permutation(len(errors))[:MOST_ROWS]
        cues = self._cues(blended[some], opinions[some], inputs[judged[some]])
        self.calibration_ = ErrorCalibration.fit(errors[some], *cues)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        inputs = self._query(X).astype(np.float64, copy=False)
        return self.final_estimator_.predict(self._ask(self.members_, inputs))

    def predict_distribution(self, X: ArrayLike) -> Distribution:
        """One distribution per row, calibrated on out-of-fold errors."""
        inputs = self._query(X).astype(np.float64, copy=False)
        opinions = self._ask(self.members_, inputs)
        blended = self.final_estimator_.predict(opinions)
        cues = self._cues(blended, opinions, inputs)
        return self.calibration_.distribution(blended, *cues, threads=thread_count(self.n_jobs))

    def _folds(self, X: Floats, y: Floats, groups: Any, seed: int) -> list[Fold]:
        if isinstance(self.cv, Integral):
            if groups is not None:
                raise ValueError("groups need a splitter that uses them, such as cv=GroupKFold()")
            everything = np.arange(len(y))
            folds = shuffled_folds(X, y, check_count(self.cv, "cv", least=2), seed)
            return folds or [(everything, everything)]  # a single row can only be repeated
        rows = np.arange(len(y))
        folds = [(rows[train], rows[test]) for train, test in check_cv(self.cv).split(X, y, groups)]
        if not folds or any(np.isin(test, train).any() for train, test in folds):
            raise ValueError("cv must give at least one fold, and never test on its training rows")
        return folds

    def _ask(self, members: dict[str, Any], inputs: Floats) -> Floats:
        table = self._for_member(inputs)
        opinions = np.column_stack([member.predict(table) for member in members.values()])
        broken = ~np.isfinite(opinions).all(axis=0)
        if broken.any():
            raise ValueError(f"the member {list(members)[broken.argmax()]!r} predicted NaN or inf")
        return opinions.astype(np.float64, copy=False)

    def _fit_final(self, opinions: Floats, actual: Floats, seed: int) -> Any:
        if isinstance(self.final_estimator, str):
            return blending.fit_blend(self.final_estimator, opinions, actual)
        final = seeded_clone(self.final_estimator, seed, self.n_jobs)
        return final.fit(opinions, actual)

    def _blend_held_out(self, opinions: Floats, actual: Floats, seed: int) -> Floats:
        """The second level is judged on rows that it did not see either."""
        blended = opinions.mean(axis=1)
        for train, test in shuffled_folds(opinions, actual, 5, seed):
            final = self._fit_final(opinions[train], actual[train], seed)
            blended[test] = final.predict(opinions[test])
        return blended

    def _cues(self, blended: Floats, opinions: Floats, inputs: Floats) -> tuple[Floats, ...]:
        disagreement = np.log(opinions.std(axis=1) / (self.cv_rmse_ or 1.0) + 0.01)
        return blended, disagreement, inputs


def _default_members(X: Floats, n_jobs: int | None) -> dict[str, Any]:
    rows, inputs = X.shape
    members: dict[str, Any] = {"grnn": GRNNRegressor()}
    if suits_lm(rows, inputs):
        members["small networks"] = small_networks(6, n_jobs)
    if rows >= _ROWS_FOR_WIDE_NETWORKS or not suits_lm(rows, inputs):
        members["wide networks"] = wide_networks(rows, n_jobs)
    leaf = 1 + rows // _ROWS_PER_LEAF_SIZE
    members["forest"] = ForestRegressor(splitter="random", min_samples_leaf=leaf, max_features=None)
    return members


def _named(estimators: Any) -> dict[str, Any]:
    if not isinstance(estimators, list | tuple) or not estimators:
        raise ValueError("estimators must be a list of regressors, or of (name, regressor) pairs")
    members = {}
    for k, entry in enumerate(estimators):
        is_pair = isinstance(entry, list | tuple) and len(entry) == 2
        name, member = entry if is_pair else (f"{type(entry).__name__}-{k}", entry)
        if name in members or not hasattr(member, "fit"):
            raise ValueError(f"estimators[{k}] must be a regressor with a name of its own")
        members[name] = member
    return members


def _rmse(errors: Floats) -> Floats:
    return np.sqrt(np.mean(errors**2, axis=-1))
