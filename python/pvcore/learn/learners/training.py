"""Training networks of one shape in the core. Needs no scikit-learn."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pvcore._arrays import Floats
from pvcore._core import mlp as core
from pvcore.learn.learners.networks import Networks
from pvcore.learn.tables import scaling
from pvcore.learn.tables.folds import ENOUGH_JUDGED, MOST_JUDGED, split_rows
from pvcore.learn.tables.rows import DistinctRows

_FEWEST_JUDGED = 300
_COMPANIONS_SHARE = 0.2125  # of the rows; four such and the 15 % that a network holds out are all
_ROWS_FOR_RATIO = 20  # shared rows at which half of a difference in error is believed


@dataclass
class Training:
    """What came of training: the networks, and for each member its losses and honest outputs.

    `honest` is members × judged rows × outputs, NaN where the member cannot say what it would
    have predicted without that row.
    """

    networks: Networks
    losses: list[Floats]
    held_out_losses: list[Floats]
    honest: Floats


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """The settings of `MLPRegressor`, once checked. An `alpha` of None comes from the data."""

    hidden: list[int]
    activation: str
    solver: str
    max_iter: int
    batch_size: int
    early_stopping: bool
    alpha: float | None
    learning_rate: float
    levels: Floats
    tolerance: float = 1e-6  # "lm" stops when its epochs gain less than this share of the loss

    def train(
        self, rows: DistinctRows, weights: Floats, seed: int, threads: int, *, alone: bool = False
    ) -> Training:
        """One network for each row of `weights`, members × rows.

        A member holds out the rows to which it gives the weight 0.
        """
        options = dict(vars(self))
        sizes = [rows.X.shape[1], *options.pop("hidden"), max(len(self.levels), 1)]
        shape = np.array(sizes, np.int64)
        measure = scaling.by_range if self.solver == "lm" else scaling.by_deviation
        inputs, target = measure(rows.X), measure(rows.y[:, np.newaxis])
        judged = min(len(rows), MOST_JUDGED)
        members = core.train(
            shape,
            X=scaling.scaled(rows.X, inputs),
            y=scaling.scaled(rows.y, target),
            weights=weights,
            held_out_weights=rows.relative_weights(),
            seed=seed,
            judged_rows=judged,
            alone=alone,
            threads=threads,
            **options,
        )
        learnt, losses, held_out_losses, honest = zip(*members, strict=True)
        centre, scale = target[:, 0].tolist()
        unit = scale if len(self.levels) else scale * scale
        scalings, levels = np.hstack([inputs, target]), np.array(self.levels)
        return Training(
            Networks(shape, self.activation, np.array(learnt), scalings, levels),
            [curve * unit for curve in losses],
            [curve * unit for curve in held_out_losses],
            centre + scale * np.reshape(honest, (len(members), judged, shape[-1])),
        )

    def out_of_fold(self, rows: DistinctRows, seed: int, threads: int) -> Floats:
        """Judged rows × outputs, each from one of five networks that did not train on it."""
        folds = split_rows(min(len(rows), MOST_JUDGED), 5)
        weights = np.tile(rows.relative_weights(), (len(folds), 1))
        for member, (_, test) in zip(weights, folds, strict=True):
            member[test] = 0
        unpeeking = replace(self, early_stopping=False)
        return np.nanmax(unpeeking.train(rows, weights, seed, threads).honest, axis=0)

    def with_companions(
        self, rows: DistinctRows, honest: Floats, seed: int, threads: int
    ) -> Floats:
        """A network's `honest` outputs, with more if they are too few to calibrate on.

        Like networks each hold out the same rows and some others. Their errors on the others are
        scaled by how theirs compare with the network's own on the shared rows.
        """
        shared = ~np.isnan(honest[:, 0])
        wanted = min(len(rows), max(_FEWEST_JUDGED, len(rows) // 2), ENOUGH_JUDGED)
        size = math.ceil(_COMPANIONS_SHARE * len(rows))
        free = np.flatnonzero(~shared)
        tests = [free[start : start + size] for start in range(0, wanted - shared.sum(), size)]
        if not tests:
            return honest
        weights = np.tile(rows.relative_weights(), (len(tests), 1))
        for member, test in zip(weights, tests, strict=True):
            member[np.append(np.flatnonzero(shared), test)] = 0
        more, actual = honest.copy(), rows.y[: len(honest), np.newaxis]
        own = np.abs(actual - honest)[shared].mean()
        belief = 0 if len(self.levels) else shared.sum() / (shared.sum() + _ROWS_FOR_RATIO)
        companions = self.train(rows, weights, seed ^ 1, threads).honest
        for outputs, test in zip(companions, tests, strict=True):
            errors = actual - outputs
            ratio = own / (np.abs(errors[shared]).mean() or 1)
            more[test] = actual[test] - ratio**belief * errors[test]
        return more
