"""Stacked generalisation: a second level that weighs the members by their held-out predictions."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from pvcore._arrays import Floats, Integers
from pvcore._progress import Progress
from pvcore.learn.ensembles import blending
from pvcore.learn.ensembles.members import candidates
from pvcore.learn.ensembles.plans import EveryFold, Race, ask
from pvcore.learn.regressors.base import (
    Regressor,
    Seed,
    draw_seed,
    fit_weighted,
    match_rows,
    seeded_clone,
    takes_weights,
)
from pvcore.learn.settings import check_choice, check_count
from pvcore.learn.tables.folds import MOST_JUDGED, Fold, refit_factor, split_rows
from pvcore.learn.tables.rows import DistinctRows, checked_weights

_BLEND_FOLDS = 5


class StackedRegressor(Regressor):
    """A blend of any regressors, learnt from their out-of-fold predictions.

    Parameters
    ----------
    estimators
        Regressors, or (name, regressor) pairs, from pvcore or scikit-learn. By default those that
        earn a weight among a linear model, a GRNN, networks, a forest and boosted trees, each sized
        to the table.
    final_estimator
        "ridge", "lasso" or "svr", all linear, or any scikit-learn regressor.
    cv
        A number of shuffled folds, or any scikit-learn splitter, or (train, test) pairs. For a
        time series pass `TimeSeriesSplit()`.
    random_state
        A seed, for a repeatable fit.
    n_jobs
        The number of threads; None for every core that the process may use.

    Attributes
    ----------
    members_
        The fitted members by name. They predict from encoded rows.
    final_estimator_
        The second level; the linear ones have `coef_` and `intercept_`.
    member_rmse_, cv_rmse_
        The root mean squared held-out error of each member, and of the blend, in the target's unit.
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        progress: Progress = None,
    ) -> Self:
        """Fit the members, the second level and the intervals.

        Parameters
        ----------
        X
            Rows × inputs: numbers, text, categories or booleans, with or without gaps.
        y
            One finite target a row.
        groups
            One label a row, for a splitter such as `GroupKFold`.
        sample_weight
            One weight a row, not negative. Any members that you give must take weights too.
        progress
            Called with the number of members' fits done, and the number in all.

        Returns
        -------
        The fitted model.
        """
        seed = draw_seed(self.random_state)
        if isinstance(self.final_estimator, str):
            check_choice(self.final_estimator, "final_estimator", blending.METHODS)
        shuffled = isinstance(self.cv, Integral) and check_count(self.cv, "cv", least=2)
        if shuffled and groups is not None:
            raise ValueError("groups need a splitter that uses them, such as cv=GroupKFold()")
        rows = self._training_rows(X, y, sample_weight, rescale=self.estimators is None)

        plan: Race | EveryFold
        if shuffled and self.estimators is None:
            plan = Race(candidates(rows, seed, self.n_jobs), rows)
            opinions = plan.run(self.cv, progress)
        else:
            given = match_rows(X, sample_weight, "sample_weight")
            plan = self._every_fold(rows, given, seed)
            if shuffled:
                folds = plan.as_given(split_rows(len(rows), self.cv))
            else:
                folds = self._split(rows, match_rows(X, groups, "groups"))
            opinions = plan.run(folds, progress)
        self.members_ = opinions.members

        def errors_of_halves() -> Floats:
            values, actual = plan.on_halves(list(self.members_))
            return actual - self.final_estimator_.predict(values)

        judged = opinions.judged
        held_out = DistinctRows.of(opinions.values, rows.y[judged], opinions.weights, 1)
        self.final_estimator_ = self._fit_final(held_out, seed)
        blended = self._blend_held_out(held_out, seed)
        errors = np.column_stack([held_out.X, blended]) - held_out.y[:, np.newaxis]
        *each, self.cv_rmse_ = np.sqrt(np.average(errors**2, 0, held_out.weights)).tolist()
        self.member_rmse_ = dict(zip(self.members_, each, strict=True))
        factor = refit_factor(errors[:, -1], self.cv, errors_of_halves) if shuffled else 1.0
        first = np.unique(held_out.position, return_index=True)[1][:MOST_JUDGED]
        blended = blended[: len(first)]
        covariates = self._covariates(blended, opinions.values[first], rows.X[judged[first]])
        self._calibrate(rows, judged[first], blended, *covariates, factor=factor)
        return self

    def _predict(self, inputs: Floats) -> Floats:
        return self.final_estimator_.predict(self._opinions(inputs))

    def _claim(self, inputs: Floats) -> tuple[Floats, ...]:
        opinions = self._opinions(inputs)
        blended = self.final_estimator_.predict(opinions)
        return blended, *self._covariates(blended, opinions, inputs)

    def _opinions(self, inputs: Floats) -> Floats:
        return ask(self.members_, self._for_member(inputs.astype(np.float64, copy=False)))

    def _every_fold(self, rows: DistinctRows, sample_weight: Any, seed: int) -> EveryFold:
        weights = checked_weights(1 if sample_weight is None else sample_weight, len(rows.position))
        if self.estimators is None:
            default = candidates(rows, seed, self.n_jobs)

            def fit(name: str, train: Integers, test: Integers | None) -> Any:
                held_out = None if test is None else rows.given(test, weights)
                return default[name].fit(rows.given(train, weights), held_out)

            return EveryFold(list(default), fit, self._for_member, rows, weights)

        given = _named(self.estimators)

        def fit_given(name: str, train: Integers, test: Integers | None) -> Any:
            member = seeded_clone(given[name], seed + list(given).index(name), self.n_jobs)
            places = rows.position[train]
            table = self._for_member(rows.X[places])
            return fit_weighted(member, table, rows.y[places], weights[train])

        return EveryFold(list(given), fit_given, self._for_member, rows, weights)

    def _split(self, rows: DistinctRows, groups: Any) -> list[Fold]:
        places, X, y = np.arange(len(rows.position)), rows.X[rows.position], rows.y[rows.position]
        folds = [
            (places[train], places[test]) for train, test in check_cv(self.cv).split(X, y, groups)
        ]
        if not folds or any(np.isin(test, train).any() for train, test in folds):
            raise ValueError("cv must give at least one fold, and never test on its training rows")
        return folds

    def _fit_final(self, opinions: DistinctRows, seed: int) -> Any:
        if isinstance(self.final_estimator, str):
            return blending.fit_blend(self.final_estimator, opinions)
        final = seeded_clone(self.final_estimator, seed, self.n_jobs)
        weights = opinions.relative_weights() if takes_weights(final) else None
        return fit_weighted(final, opinions.X, opinions.y, weights)

    def _blend_held_out(self, opinions: DistinctRows, seed: int) -> Floats:
        """The second level is judged on rows that it did not see either."""
        blended = opinions.X.mean(axis=1)
        for train, test in split_rows(len(opinions), _BLEND_FOLDS):
            blended[test] = self._fit_final(opinions.take(train), seed).predict(opinions.X[test])
        return blended

    def _covariates(self, blended: Floats, opinions: Floats, inputs: Floats) -> tuple[Floats, ...]:
        disagreement = np.log(opinions.std(axis=1) / (self.cv_rmse_ or 1.0) + 0.01)
        return blended, disagreement, inputs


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
