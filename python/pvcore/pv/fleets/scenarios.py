"""Scenarios of many plants, drawn together on the fleet's intervals."""

from collections.abc import Iterator, Sequence

import numpy as np

from pvcore._arrays import Floats
from pvcore.pv.fleets.coupling import Coupling
from pvcore.pv.fleets.members import Member
from pvcore.pv.forecast.copula import Copula
from pvcore.pv.forecast.scenarios import batches
from pvcore.pv.resampling.grids import Spans, overlap

FACTOR_HOURS = 1 / 16  # the shared factors are held still for this long


class FleetScenarios:
    """Amounts are kW, and plants keep the order of `members`."""

    def __init__(self, members: Sequence[Member], intervals: Spans) -> None:
        forecasts = [member.forecast for member in members]
        self.coupling = Coupling.fit([member.errors for member in members])
        self.tops = np.array([each.timeline.site.capacity or np.inf for each in forecasts])
        self._flickers = np.array([member.flicker(intervals) for member in members])
        self._summands = [x.summands(overlap(x.timeline.distinct[0], intervals)) for x in forecasts]
        copulas = [each.copula for each in self._summands]
        moments = [each.hours // FACTOR_HOURS for each in copulas]
        marks, mark = np.unique(np.concatenate(moments), return_inverse=True)
        lasting = np.bincount(mark, np.concatenate([each.lasting for each in copulas]))
        hours = marks * FACTOR_HOURS
        self._factors = Copula(self.coupling.autocorrelation, hours, lasting / np.bincount(mark))
        self._marks = [np.searchsorted(marks, each) for each in moments]

    def totals(self, n: int, rng: np.random.Generator) -> Floats:
        """Intervals × n, without the flicker."""
        totals = np.zeros((self._flickers.shape[1], n))
        for columns, draws in batches(n, len(self._factors.hours)):
            for summands, scores in zip(self._summands, self._scores(draws, rng), strict=True):
                summands.add(scores, totals, columns)
        return totals

    def flicker(self) -> Floats | None:
        """The total's further deviation in each interval, if any is finer than a model's step."""
        return self.coupling.deviation_of_sum(self._flickers) if self._flickers.any() else None

    def each_plant(self, n: int, rng: np.random.Generator) -> Iterator[tuple[slice, Floats]]:
        """Batches of the n scenarios, as plants × intervals × scenarios."""
        for columns, draws in batches(n, len(self._factors.hours)):
            count = columns.stop - columns.start
            power = np.zeros((*self._flickers.shape, count))
            for plant, scores in enumerate(self._scores(draws, rng)):
                self._summands[plant].add(scores, power[plant], slice(0, count))
            if self._flickers.any():
                power += self._flickers[..., None] * self.coupling.draw(power.shape[1:], rng)
                power = power.clip(0, self.tops[:, None, None])
            yield columns, power

    def _scores(self, n: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Rows × n for one plant at a time."""
        loadings, own = (x.astype(np.float32) for x in (self.coupling.loadings, self.coupling.own))
        rank = loadings.shape[1]
        factors = self._factors.draw(n * rank, rng).reshape(-1, rank, n)
        for plant, summands in enumerate(self._summands):
            shared = np.einsum("k,tkn->tn", loadings[plant], factors[self._marks[plant]])
            yield shared + own[plant] * summands.copula.draw(n, rng)
