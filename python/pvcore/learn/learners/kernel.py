"""The GRNN's weighted mean of training targets, and the search for its spreads."""

import numpy as np
from scipy import optimize

from pvcore._arrays import Floats
from pvcore._core import grnn as core
from pvcore._threads import one_blas_thread
from pvcore.learn.tables import scaling
from pvcore.learn.tables.folds import MOST_JUDGED
from pvcore.learn.tables.rows import DistinctRows

Arranged = tuple[Floats, Floats, Floats]
"""The rows in blocks of neighbours, the blocks' bounds, and the scaling with the spreads."""

_NARROWEST = 1e-18  # only the nearest row counts long before this
_SEARCHED = (1e-4, 100)
_FIRST_TRIES = (0.01, 0.03, 0.1, 0.3, 1.0)
_FEWEST_TRIED = 512
_MOST_PAIRS = 2e8  # of a training row and a row left out, in a step of the search


class KernelRows:
    """The training rows, ready to be arranged for any spread."""

    def __init__(self, rows: DistinctRows, threads: int) -> None:
        table = np.column_stack([rows.X, rows.y])
        self.scaling = scaling.by_range(table)
        self.scaled = scaling.scaled(table, self.scaling)
        self.rows = rows
        self.threads = threads

    def arranged(self, spread: Floats) -> Arranged:
        """For one spread an input."""
        spread = np.maximum(spread, _NARROWEST)
        points = self.scaled[:, :-1] / (2 * spread)
        scalings = np.vstack([self.scaling, np.append(spread, 1)])
        weights = self.rows.weights
        if np.ptp(weights) > 0:
            # A light row lies this far off along a further input, on which every query is at 0.
            points = np.column_stack([points, np.sqrt(np.log2(weights.max()) - np.log2(weights))])
            scalings = np.insert(scalings, -1, 1, axis=1)
        return *core.arrange(points, self.scaled[:, -1]), scalings

    def loss(self, log_spread: Floats, tried: int) -> tuple[float, Floats]:
        """The log of the leave-one-out squared error on the last rows, and its gradient."""
        X, y = self.rows.X[-tried:], self.rows.y[-tried:]
        results = core.slopes(*self.arranged(np.exp(log_spread)), X, y, self.threads)
        scale = self.scaling[1, -1] or 1.0
        excess = (results[:, 0] - y) / scale
        weighted = excess * self.rows.relative_weights()[-tried:]
        error = np.sum(weighted * excess) + 1e-20
        return np.log(error), 2 * np.einsum("i,ik->k", weighted, results[:, 1:]) / scale / error

    @one_blas_thread()
    def best_spread(self, most_pairs: float = _MOST_PAIRS) -> Floats:
        """For each input, with the least leave-one-out error."""
        ones = np.ones(self.scaled.shape[1] - 1)
        start = min(np.log(_FIRST_TRIES), key=lambda log: self.loss(log * ones, _FEWEST_TRIED)[0])
        found = optimize.minimize(
            self.loss,
            start * ones,
            args=(int(np.clip(most_pairs / len(self.rows), _FEWEST_TRIED, MOST_JUDGED)),),
            jac=True,
            method="L-BFGS-B",
            bounds=[np.log(_SEARCHED)] * len(ones),
            options={"maxfun": 60, "ftol": 1e-4, "gtol": 1e-3},
        )
        return np.exp(found.x)

    def left_out(self, model: Arranged, rows: np.ndarray | slice) -> Floats:
        """The core's moments at some of the training rows, each without itself."""
        return core.moments(*model, self.rows.X[rows], self.rows.y[rows], self.threads)
