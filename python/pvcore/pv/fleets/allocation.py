"""A fleet's output shared among consumers at least cost, scenario by scenario."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pvcore._arrays import Floats
from pvcore._progress import Progress
from pvcore.learn.distributions.levels import check_levels
from pvcore.pv.fleets.market import Market
from pvcore.transport.batch import solve_many

QUANTITIES = ("production", "delivered", "surplus", "shortfall", "cost")
MOST_CELLS = 2**28  # of intervals × routes, or of intervals × scenarios × quantities
BLOCK_CELLS = 2**19  # of problems × (plants + consumers), solved in one call
WIDEST_RANGE = 1e8  # of costs that can be told from a spill's
ROUNDING = 1e-9  # of a demand; a smaller shortfall is none


@dataclass(frozen=True, repr=False)
class Allocation:
    """Amounts are the kWh of each interval, and means over the scenarios.

    An interval without weather or demand is NaN, and is left out of the sums over the period.
    """

    demand: pd.DataFrame  # times × consumers
    flows: pd.DataFrame  # times × (plant, consumer)
    surplus: pd.DataFrame  # times × plants
    shortfall: pd.DataFrame  # times × consumers
    shortfall_probability: pd.DataFrame  # times × consumers
    payments: pd.DataFrame  # times × consumers: the cost of what each receives
    scenarios: pd.DataFrame  # times × (quantity, scenario), for the whole fleet

    @property
    def cost(self) -> pd.DataFrame:
        """Times × scenarios. `cost.sum()` is the period's cost in each scenario."""
        return self.scenarios["cost"]

    @property
    def plan(self) -> pd.DataFrame:
        """Plants × consumers: the expected kWh over the period."""
        plants, consumers = self.surplus.columns, self.demand.columns
        sums = self.flows.to_numpy().sum(axis=0, where=self._known[:, None])
        return pd.DataFrame(sums.reshape(len(plants), -1), plants, consumers)

    def summary(self, level: float = 0.9) -> pd.DataFrame:
        """The period's production, delivered, surplus, shortfall and cost, with their intervals."""
        levels = (1 + check_levels(level) * np.array([-1, 0, 1])) / 2
        sums = np.array([self.scenarios[name].sum() for name in QUANTITIES])
        values = np.column_stack([sums.mean(axis=1), np.quantile(sums, levels, axis=1).T])
        names = pd.Index(QUANTITIES, name="quantity")
        return pd.DataFrame(values, names, ["mean", "lower", "median", "upper"])

    def by_consumer(self) -> pd.DataFrame:
        """Over the period: demand, what is received and what is not, in kWh, and the cost."""
        demand, shortfall = self.demand.sum(), self.shortfall.sum()
        columns = {"demand": demand, "received": self.plan.sum(), "shortfall": shortfall}
        return pd.DataFrame(columns | {"cost": self.payments.sum()})

    def __repr__(self) -> str:
        sizes = f"{self.surplus.shape[1]:,} plants to {self.demand.shape[1]:,} consumers"
        return f"Allocation of {sizes} in {self._known.sum():,} intervals, in kWh\n{self.summary()}"

    @property
    def _known(self) -> np.ndarray:
        return self.demand.iloc[:, 0].notna().to_numpy()


def allocate(
    market: Market,
    has_weather: np.ndarray,
    supplies: Iterator[tuple[slice, Floats]],
    n: int,
    ties: Any,
    n_jobs: int | None,
    progress: Progress,
) -> Allocation:
    """`supplies` gives the n scenarios in batches, as plants × intervals × scenarios of kW."""
    known = _known(market, has_weather)
    tally, rows = _Tally(market, n), np.flatnonzero(known)
    for columns, power in supplies:
        lit = power.max(axis=(0, 2))[rows] > 0
        tally.add_night(rows[~lit], columns)
        plants, consumers = market.tariffs.shape[1:]
        size = max(BLOCK_CELLS // max(power.shape[2] * (plants + consumers), plants * consumers), 1)
        day = rows[lit]
        for first in range(0, len(day), size):
            block = day[first : first + size]
            energy = power[:, block].transpose(1, 2, 0) * market.hours[block, None, None]
            tally.add_day(block, columns, energy, ties, n_jobs)
            if progress:
                progress(columns.start + power.shape[2] * (first + len(block)) // len(day), n)
    return tally.result(known)


def _known(market: Market, has_weather: np.ndarray) -> np.ndarray:
    has_demand = ~np.isnan(market.demand).any(axis=1)
    known = has_weather & has_demand
    lacking = {"some plant lacks weather": has_weather, "some demand is not given": has_demand}
    why = " and ".join(f"{x} in {(~has).sum():,}" for x, has in lacking.items() if not has.all())
    if not known.any():
        raise ValueError(f"none of the {len(known):,} intervals can be allocated: {why}")
    if why:
        message = f"{(~known).sum():,} of {len(known):,} intervals are left out: {why}"
        warnings.warn(message, stacklevel=4)
    return known


class _Tally:
    """Sums over the scenarios, so that no scenario's plan is kept."""

    def __init__(self, market: Market, n: int) -> None:
        times, routes = len(market.index), market.tariffs.shape[1:]
        if times * max(routes[0] * routes[1], len(QUANTITIES) * n) > MOST_CELLS:
            raise ValueError(
                f"{times:,} intervals of {routes[0]:,} × {routes[1]:,} routes and {n:,} scenarios "
                "are past the limit of 2 GB of results; allocate a shorter period at a time"
            )
        self.market, self.n = market, n
        self.demand = market.demand * market.hours[:, None]
        self.flows, self.surplus = np.zeros((times, *routes)), np.zeros((times, routes[0]))
        self.shortfall, self.short, self.payments = np.zeros((3, times, routes[1]))
        self.scenarios = np.zeros((times, len(QUANTITIES), n))
        self.spill_cost = _spill_cost(market.tariffs)
        self.costs = np.insert(market.tariffs, routes[1], self.spill_cost, axis=2)

    def add_night(self, rows: np.ndarray, columns: slice) -> None:
        count, demand = columns.stop - columns.start, self.demand[rows]
        self.shortfall[rows] += count * demand
        self.short[rows] += count * (demand > 0)
        self.scenarios[rows, QUANTITIES.index("shortfall"), columns] = demand.sum(axis=1)[:, None]

    def add_day(
        self, rows: np.ndarray, columns: slice, energy: Floats, ties: Any, n_jobs: int | None
    ) -> None:
        """`energy` is rows × scenarios × plants."""
        demand, costs = self.demand[rows, None], self.costs[self.market.tariff_at[rows], None]
        production = energy.sum(axis=2)
        room = 2 * production.max(axis=1)[:, None, None] * (self.spill_cost > 0)
        demands = np.concatenate([demand, room], axis=2)
        solved = solve_many(costs, energy, demands, ties=ties, n_jobs=n_jobs)
        plans, unmet, kept = solved.sum_plans(axis=1), solved.shortfall, solved.surplus
        shortfall, spilt = unmet[..., :-1], np.maximum(room[..., 0] - unmet[..., -1], 0)
        surplus = kept.sum(axis=2) + spilt
        self.flows[rows] += plans[..., :-1]
        self.surplus[rows] += kept.sum(axis=1) + plans[..., -1]
        self.shortfall[rows] += shortfall.sum(axis=1)
        self.short[rows] += (shortfall > ROUNDING * demand).sum(axis=1)
        prices = np.where(plans > 0, costs[:, 0], 0)
        self.payments[rows] += np.einsum("tpc,tpc->tc", plans, prices)[:, :-1]
        cost = solved.cost - spilt * self.spill_cost
        sums = production, production - surplus, surplus, shortfall.sum(axis=2), cost
        self.scenarios[rows, :, columns] = np.stack(sums, axis=1)

    def result(self, known: np.ndarray) -> Allocation:
        market = self.market
        plants, consumers = market.plants, market.consumers

        def table(values: Floats, columns: pd.Index, count: int = self.n) -> pd.DataFrame:
            values /= count
            values[~known] = np.nan
            return pd.DataFrame(values.reshape(len(known), -1), market.index, columns, copy=False)

        names = ["quantity", "scenario"]
        return Allocation(
            table(self.demand, consumers, 1),
            table(self.flows, pd.MultiIndex.from_product([plants, consumers])),
            table(self.surplus, plants),
            table(self.shortfall, consumers),
            table(self.short, consumers),
            table(self.payments, consumers),
            table(
                self.scenarios,
                pd.MultiIndex.from_product([QUANTITIES, range(self.n)], names=names),
                1,
            ),
        )


def _spill_cost(tariffs: Floats) -> float:
    """The cost of a last consumer, who takes what forbidden routes strand; 0 if there are none.

    The solver would refuse a surplus beside a shortfall. This consumer is dearer than any chain of
    re-routing, and so gets only what nobody else can.
    """
    if np.isfinite(tariffs).all():
        return 0.0
    sizes = np.abs(tariffs[np.isfinite(tariffs) & (tariffs != 0)])
    if not sizes.size:
        return 1.0
    if sizes.max() > WIDEST_RANGE * np.quantile(sizes, 0.1, method="lower"):
        raise ValueError(f"a cost of {sizes.max():g} drowns the others; forbid its route with inf")
    return float(2 * sizes.max() * (min(tariffs.shape[1:]) + 1))
