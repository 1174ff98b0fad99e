"""What many plants will produce together."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pvcore._arrays import Floats
from pvcore._progress import Progress
from pvcore.learn.distributions.distribution import RandomState
from pvcore.learn.settings import check_count
from pvcore.pv.fleets.allocation import Allocation, allocate
from pvcore.pv.fleets.market import read_market
from pvcore.pv.fleets.members import Member, covers, shared_timeline
from pvcore.pv.fleets.scenarios import FleetScenarios
from pvcore.pv.fleets.workers import failures_in_words
from pvcore.pv.forecast.forecast import Forecast
from pvcore.pv.forecast.scenarios import SCENARIOS
from pvcore.pv.resampling.periods import Timeline


class FleetForecast(Mapping[Hashable, Forecast]):
    """Each plant's `Forecast` by name, their `total`, and its allocation to consumers.

    `Fleet.predict` makes one.

    Attributes
    ----------
    failures
        Why any plant has no forecast, by name. There is then no total either: leave the plant out
        with `Fleet.without`.
    """

    def __init__(
        self, members: Mapping[Hashable, Member], failures: Mapping[Hashable, str]
    ) -> None:
        self._members = dict(members)
        self.failures = dict(failures)

    def __getitem__(self, name: Hashable) -> Forecast:
        return self._members[name].forecast

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        if self.failures:
            return f"FleetForecast without a total: {failures_in_words(self.failures)}"
        return f"FleetForecast of {len(self):,} plants, in all a {self.total!r}"

    @cached_property
    def total(self) -> Forecast:
        """The kW of all plants together. It is NaN where any of them lacks weather in daylight."""
        timeline, scenarios = self._rows[0], self._scenarios
        totals = self._on_rows(scenarios.totals(SCENARIOS, np.random.default_rng(0)))
        if (flicker := scenarios.flicker()) is not None:
            flicker = flicker[timeline.distinct[2]]
        total = Forecast.from_scenarios(timeline, totals, scenarios.tops.sum(), "kW", flicker)
        total.notes = self.notes
        return total

    @property
    def notes(self) -> list[str]:
        """The plants' notes, each once. One that only some plants have begins with their count."""
        counts = Counter(text for each in self.values() for text in each.notes)
        whole = len(self)
        return [
            x if n == whole else f"For {n:,} of {whole:,} plants: {x}" for x, n in counts.items()
        ]

    def sample(self, n: int, random_state: RandomState = None) -> pd.DataFrame:
        """Draw scenarios of every plant's output together: what `allocate` shares out.

        Parameters
        ----------
        n
            How many to draw.
        random_state
            A seed or a NumPy generator. Without one, they are the same at every call.

        Returns
        -------
        pandas.DataFrame
            Times × (plant, scenario) of kW, on the total's rows.
        """
        timeline, supplies = self._rows[0], self._supplies(check_count(n, "n"), random_state)
        power = np.concatenate([batch for _, batch in supplies], axis=2)
        columns = pd.MultiIndex.from_product([self._plants, range(n)], names=["plant", "scenario"])
        values = self._on_rows(power.swapaxes(0, 1).reshape(-1, len(columns)))
        return pd.DataFrame(values, timeline.index, columns, copy=False)

    def correlation(self) -> pd.DataFrame:
        """How alike the plants' errors are at one time, as the scenarios have it.

        Returns
        -------
        pandas.DataFrame
            Plants × plants, from -1 to 1.
        """
        loadings = self._scenarios.coupling.loadings
        matrix = loadings @ loadings.T
        np.fill_diagonal(matrix, 1)
        return pd.DataFrame(matrix[np.ix_(self._order, self._order)], self._plants, self._plants)

    def allocate(
        self,
        demand: Any,
        cost: Any,
        *,
        capacity: Any = None,
        scenarios: int = 500,
        ties: str = "even",
        random_state: RandomState = None,
        n_jobs: int | None = None,
        progress: Progress = None,
    ) -> Allocation:
        """Share the output among consumers at least cost, in each interval of each scenario.

        As much is delivered as the routes allow. `Fleet.allocate` does so for metered output.

        Parameters
        ----------
        demand
            Mean power in kW: a DataFrame of times × consumers, at any step, whose stamps mark
            what the weather's do; or a Series or dict by consumer, if it is steady.
        cost
            Per kWh: a DataFrame of plants × consumers, with `inf` for no route; one number for
            all routes; or a `CostLearner`. If it varies: a dict of those, by the local hour or the
            time from which each holds, or an array of rows × plants × consumers.
        capacity
            The most kW that each route carries, as the mean over an interval, with `inf` for no
            limit: a number or a DataFrame, which may vary in time as `cost` may.
        scenarios, random_state
            How many to draw, and their seed. Without one, they are the same at every call.
        ties
            "even" shares alike among equally cheap plans; "any" takes one of them.
        n_jobs
            Threads; by default every core. Results do not depend on it.
        progress
            Is called with the work done and the work in all.

        Returns
        -------
        Allocation
            In kWh, on the total's intervals.
        """
        supplies = self._supplies(check_count(scenarios, "scenarios"), random_state)
        market = read_market(*self._rows, self._plants, demand, cost, capacity)
        lacking = {"some plant lacks weather": ~self._known}
        return allocate(market, lacking, supplies, scenarios, ties, n_jobs, progress)

    @property
    def _plants(self) -> pd.Index:
        return pd.Index(list(self), name="plant", tupleize_cols=False)

    @cached_property
    def _names(self) -> list[Hashable]:
        """Sorted, so that the scenarios do not depend on the order of the plants."""
        if self.failures:
            raise ValueError(
                f"the fleet is not whole: {failures_in_words(self.failures)}. "
                "Put that right, or predict with fleet.without(name)"
            )
        return sorted(self._members, key=str)

    @cached_property
    def _rows(self) -> tuple[Timeline, str]:
        return shared_timeline([self._members[name] for name in self._names])

    @cached_property
    def _scenarios(self) -> FleetScenarios:
        members = [self._members[name] for name in self._names]
        return FleetScenarios(members, self._rows[0].distinct[0])

    @cached_property
    def _order(self) -> np.ndarray:
        """The place of each of the caller's plants among `_names`."""
        return pd.Index(self._names, tupleize_cols=False).get_indexer(self._plants)

    @cached_property
    def _known(self) -> np.ndarray:
        intervals = self._rows[0].distinct[0]
        return np.logical_and.reduce([covers(each, intervals) for each in self.values()])

    def _on_rows(self, values: Floats) -> Floats:
        """From the intervals to the rows, which may repeat or lack a time; NaN if not known."""
        interval = self._rows[0].distinct[2]
        values = values[interval]
        values[(interval < 0) | ~self._known[interval]] = np.nan
        return values

    def _supplies(self, n: int, random_state: RandomState) -> Iterator[tuple[slice, Floats]]:
        """Batches of scenarios: plants, in the caller's order, × intervals × scenarios of kW."""
        rng = np.random.default_rng(0 if random_state is None else random_state)
        for columns, power in self._scenarios.each_plant(n, rng):
            yield columns, power[self._order]
