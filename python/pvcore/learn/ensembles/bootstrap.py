"""Bootstrap aggregation of any regressor."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.parallel import Parallel, delayed

from pvcore._arrays import Floats
from pvcore._threads import thread_count
from pvcore.learn.distributions.distribution import Quantiles
from pvcore.learn.learners.networks import Networks
from pvcore.learn.regressors.base import Regressor, Seed, draw_seed, seeded_clone
from pvcore.learn.regressors.mlp import MLPRegressor
from pvcore.learn.settings import check_count
from pvcore.learn.tables.folds import MOST_JUDGED
from pvcore.learn.tables.rows import DistinctRows


class BootstrapRegressor(Regressor):
    """The mean of members that each train on rows drawn with replacement.

    Parameters
    ----------
    estimator
        Any scikit-learn regressor; by default `MLPRegressor()`. Networks train and predict together
        in the core, in float32 when the input is float32.
    n_estimators
        The number of members.
    random_state
        A seed, for a repeatable fit.
    n_jobs
        The number of threads; None for every core that the process may use.

    Attributes
    ----------
    members_
        The fitted members: a `Networks`, or a list of estimators. They predict from encoded rows.
    oob_rmse_
        The root mean squared out-of-bag error, in the target's unit.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 20,
        *,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the ensemble and its intervals.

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
        threads, seed = thread_count(self.n_jobs), draw_seed(self.random_state)
        count = check_count(self.n_estimators, "n_estimators")
        estimator = MLPRegressor() if self.estimator is None else self.estimator
        rows = self._training_rows(X, y, sample_weight, rescale=type(estimator) is MLPRegressor)
        draws = rows.bootstrap(count, np.random.default_rng(seed))

        self.members_: Networks | list[Any]
        if type(estimator) is MLPRegressor:
            training = estimator.trainer().train(rows, draws, seed, threads)
            self.members_, out_of_bag = training.networks, training.honest
        else:
            fitted = Parallel(threads, prefer="threads")(
                delayed(self._fit_member)(seeded_clone(estimator, seed + k, 1), rows, draws[k])
                for k in range(count)
            )
            self.members_ = [member for member, _ in fitted]
            out_of_bag = np.array([outputs for _, outputs in fitted])[:, :, np.newaxis]
        self._calibrate_out_of_bag(rows, out_of_bag)
        return self

    def _predict(self, inputs: Floats) -> Floats:
        if isinstance(self.members_, Networks):
            return self.members_.predict(inputs, self.n_jobs)
        return self._mean_and_deviation(inputs)[0]

    def _claim(self, inputs: Floats) -> tuple[Any, ...]:
        if isinstance(self.members_, Networks) and len(self.members_.levels):
            return (Quantiles(self.members_.levels, self.members_.outputs(inputs, self.n_jobs)),)
        mean, deviation = self._mean_and_deviation(inputs)
        return mean, mean, self._disagreement(deviation, self.n_estimators_), inputs

    def _fit_member(self, member: Any, rows: DistinctRows, draws: Floats) -> tuple[Any, Floats]:
        """The fitted member, and its predictions for the first rows: NaN unless out of its bag."""
        bag = np.repeat(np.arange(len(rows)), draws.astype(np.int64))
        member.fit(self._for_member(rows.X[bag]), rows.y[bag])
        outputs = np.full(min(len(rows), MOST_JUDGED), np.nan)
        left_out = np.flatnonzero(draws[:MOST_JUDGED] == 0)
        if len(left_out):
            outputs[left_out] = np.ravel(member.predict(self._for_member(rows.X[left_out])))
        return member, outputs

    def _calibrate_out_of_bag(self, rows: DistinctRows, out_of_bag: Floats) -> None:
        self.n_estimators_ = len(out_of_bag)
        judges = (~np.isnan(out_of_bag[:, :, 0])).sum(axis=0)
        judged = np.flatnonzero(judges)
        outputs, actual = out_of_bag[:, judged], rows.y[judged]
        mean = np.nanmean(outputs, axis=0)
        if isinstance(self.members_, Networks) and len(self.members_.levels):
            quantiles = Quantiles(self.members_.levels, mean)
            self.oob_rmse_ = _root_mean_square(actual - quantiles.mean(), rows.weights[judged])
            return self._calibrate(rows, judged, quantiles)
        self.oob_rmse_ = _root_mean_square(actual - mean[:, 0], rows.weights[judged])
        disagreement = self._disagreement(np.nanstd(outputs[:, :, 0], axis=0), judges[judged])
        return self._calibrate(rows, judged, mean[:, 0], mean, disagreement, rows.X[judged])

    def _disagreement(self, deviation: Floats, members: Any) -> Floats:
        """The log of the members' sample deviation. One member alone tells nothing of it."""
        usual = self.oob_rmse_ or 1.0
        unbiased = deviation / usual * np.sqrt(members / np.maximum(members - 1, 1))
        return np.log(np.where(members > 1, unbiased, 0.5) + 0.01)

    def _mean_and_deviation(self, inputs: Floats) -> tuple[Floats, Floats]:
        threads = thread_count(self.n_jobs)
        if isinstance(self.members_, Networks):
            return self.members_.mean_and_deviation(inputs, threads)
        table = self._for_member(inputs)
        predictions = Parallel(threads, prefer="threads")(
            delayed(member.predict)(table) for member in self.members_
        )
        outputs = np.reshape(predictions, (len(self.members_), len(inputs)))
        return outputs.mean(axis=0), outputs.std(axis=0)


def _root_mean_square(errors: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.average(errors**2, weights=weights))) if len(errors) else 0.0
