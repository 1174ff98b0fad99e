"""Scenarios: correlated normal scores, passed through each row's distribution and added up."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from pvcore._arrays import Floats
from pvcore._core import plant as core
from pvcore.pv.forecast.bounded import REACH
from pvcore.pv.forecast.copula import Copula

SCENARIOS = 1000  # behind a total; they pin the level of a 5 % quantile to 0.7 points
BATCH_CELLS = 2**18  # of scenarios drawn at once, to stay in the cache


@dataclass(frozen=True)
class Summands:
    """The rows of a forecast that can be other than 0, in order of time, and where they count."""

    copula: Copula
    table: Floats  # their values at evenly spaced scores
    weights: coo_array  # totals × these rows

    def draw(self, n: int, rng: np.random.Generator) -> Floats:
        """Totals × n scenarios."""
        totals = np.zeros((self.weights.shape[0], n))
        for columns, draws in batches(n, len(self.table)):
            self.add(self.copula.draw(draws, rng), totals, columns)
        return totals

    def add(self, scores: np.ndarray, totals: Floats, columns: slice) -> None:
        """Adds to `columns` of totals × scenarios: first at `scores`, then at their opposites."""
        entries = self.weights.row, self.weights.col, self.weights.data
        core.add_scenarios(self.table, REACH, scores, *entries, totals, columns.start, columns.stop)


def batches(n: int, rows: int) -> Iterator[tuple[slice, int]]:
    """Parts of n scenarios, and the draws for each. Mirrored pairs halve them, and fix the mean."""
    size = 2 * max(BATCH_CELLS // max(2 * rows, 1), 4)
    for first in range(0, n, size):
        count = min(size, n - first)
        yield slice(first, first + count), (count + 1) // 2
