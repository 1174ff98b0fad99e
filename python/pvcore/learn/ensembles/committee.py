"""The networks that the stacked and pairwise regressors use unless given others."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from pvcore._arrays import Floats
from pvcore._threads import thread_count
from pvcore.learn.learners.training import Trainer, Training
from pvcore.learn.regressors.base import Seed, draw_seed
from pvcore.learn.regressors.mlp import MLPRegressor
from pvcore.learn.tables.rows import DistinctRows

_UNITS = 10
# Multiplications in an epoch of Levenberg–Marquardt, past which Adam does more in the same time.
_MOST_WORK_FOR_LM = 2e8


class Committee(RegressorMixin, BaseEstimator):
    """The mean of networks that start apart and each see every row.

    On small tables this beats a bootstrap, whose members miss a third of the rows. It has no
    errors of its own to calibrate on: the ensemble around it supplies them.
    """

    def __init__(
        self,
        network: MLPRegressor,
        members: int,
        random_state: Seed = None,
        n_jobs: int | None = None,
        tolerance: float = Trainer.tolerance,
    ) -> None:
        self.network = network
        self.members = members
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.tolerance = tolerance

    def fit(self, X: Floats, y: Floats) -> Self:
        """On encoded rows."""
        self.train(DistinctRows.of(np.asarray(X), y, None, thread_count(self.n_jobs)))
        return self

    def train(self, rows: DistinctRows, *, judge: bool = False) -> Training:
        """With `judge`, "lm" also gives the first rows' first-order leave-one-out predictions."""
        threads, seed = thread_count(self.n_jobs), draw_seed(self.random_state)
        weights = np.tile(rows.relative_weights().astype(np.float32), (self.members, 1))
        trainer = replace(self.network.trainer(), tolerance=self.tolerance)
        training = trainer.train(rows, weights, seed, threads, alone=judge)
        self.networks_ = training.networks
        return training

    def predict(self, X: Floats) -> Floats:
        """From encoded rows."""
        return self.networks_.predict(np.asarray(X), self.n_jobs)

    def _check_state(self) -> None:
        thread_count(self.n_jobs)


def suits_lm(rows: int, inputs: int) -> bool:
    weights = _UNITS * (inputs + 2)
    return (rows + weights) * weights**2 <= _MOST_WORK_FOR_LM


def small_networks(members: int, n_jobs: int | None) -> Committee:
    """Precise on few rows of clean data."""
    network = MLPRegressor(_UNITS, max_iter=100, early_stopping=False)
    return Committee(network, members, n_jobs=n_jobs)


def wide_networks(rows: int, n_jobs: int | None, epochs: int = 400) -> Committee:
    """For long or wide tables, which get fewer than `epochs` so as to bound the time."""
    epochs = min(max(1_000_000 // rows, 20), epochs)
    network = MLPRegressor((48, 32), "relu", "adam", max_iter=epochs, early_stopping=False)
    return Committee(network, 2, n_jobs=n_jobs)
