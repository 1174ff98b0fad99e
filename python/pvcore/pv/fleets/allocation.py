"""A fleet's output shared among consumers at least cost, scenario by scenario."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pvcore._arrays import Floats
from pvcore._progress import Progress
from pvcore._words import counted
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
    """Who gets what of a fleet's output. Amounts are the kWh of each interval.

    For a forecast they are means over its scenarios; metered output is one scenario. An interval
    whose output or demand is not known is NaN, and is left out of the sums over the period.

    Attributes
    ----------
    demand, shortfall
        Times × consumers: what each needs, and the part of it that is not met.
    flows
        Times × (plant, consumer).
    surplus
        Times × plants: what nobody takes.
    shortfall_probability
        Times × consumers: that any of the demand is not met, from 0 to 1.
    payments
        Times × consumers: the cost of what each receives, in the currency of the costs.
    earnings
        Times × plants: the cost of what each delivers.
    scenarios
        Times × (quantity, scenario): the whole fleet's production, delivered, surplus, shortfall
        and cost.
    """

    demand: pd.DataFrame
    flows: pd.DataFrame
    surplus: pd.DataFrame
    shortfall: pd.DataFrame
    shortfall_probability: pd.DataFrame
    payments: pd.DataFrame
    earnings: pd.DataFrame
    scenarios: pd.DataFrame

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
        """The period's totals for the whole fleet.

        Parameters
        ----------
        level
            The share of the scenarios that lie between `lower` and `upper`.

        Returns
        -------
        pandas.DataFrame
            The mean, lower, median and upper of production, delivered, surplus and shortfall, in
            kWh, and of the cost.
        """
        levels = (1 + check_levels(level) * np.array([-1, 0, 1])) / 2
        sums = np.array([self.scenarios[name].sum() for name in QUANTITIES])
        values = np.column_stack([sums.mean(axis=1), np.quantile(sums, levels, axis=1).T])
        names = pd.Index(QUANTITIES, name="quantity")
        return pd.DataFrame(values, names, ["mean", "lower", "median", "upper"])

    def by_consumer(self) -> pd.DataFrame:
        """The period's totals for each consumer.

        Returns
        -------
        pandas.DataFrame
            The columns demand, received and shortfall, in kWh, and cost.
        """
        demand, shortfall = self.demand.sum(), self.shortfall.sum()
        columns = {"demand": demand, "received": self.plan.sum(), "shortfall": shortfall}
        return pd.DataFrame(columns | {"cost": self.payments.sum()})

    def by_plant(self) -> pd.DataFrame:
        """The period's totals for each plant.

        Returns
        -------
        pandas.DataFrame
            The columns production, delivered and surplus, in kWh, and earnings: the cost of what it
            delivers.
        """
        delivered, surplus = self.plan.sum(axis=1), self.surplus.sum()
        columns = {"production": delivered + surplus, "delivered": delivered, "surplus": surplus}
        return pd.DataFrame(columns | {"earnings": self.earnings.sum()})

    def __repr__(self) -> str:
        plants, consumers = self.surplus.shape[1], self.demand.shape[1]
        sizes = f"{counted(plants, 'plant')} to {counted(consumers, 'consumer')}"
        totals = self.summary() if self.cost.shape[1] > 1 else self.summary()["mean"].to_string()
        return (
            f"Allocation of {sizes} in {counted(self._known.sum(), 'interval')}, in kWh\n{totals}"
        )

    @property
    def _known(self) -> np.ndarray:
        return self.demand.iloc[:, 0].notna().to_numpy()


def allocate(
    market: Market,
    lacking: dict[str, Any],
    supplies: Iterator[tuple[slice, Floats]],
    n: int,
    ties: Any,
    n_jobs: int | None,
    progress: Progress,
) -> Allocation:
    """`supplies` gives the n scenarios in batches, as plants × intervals × scenarios of kW.

    `lacking` marks the intervals whose supply is not known, by the reason.
    """
    known = _known(lacking | {"some demand is not given": np.isnan(market.demand).any(axis=1)})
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
                done = columns.start * len(day) + power.shape[2] * (first + len(block))
                progress(done, n * len(day))
    return tally.result(known)


def _known(lacking: dict[str, Any]) -> np.ndarray:
    known = ~np.any(list(lacking.values()), axis=0)
    why = " and ".join(f"{x} in {gaps.sum():,}" for x, gaps in lacking.items() if gaps.any())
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
        self.flows = np.zeros((times, *routes))
        self.surplus, self.earnings = np.zeros((2, times, routes[0]))
        self.shortfall, self.short, self.payments = np.zeros((3, times, routes[1]))
        self.scenarios = np.zeros((times, len(QUANTITIES), n))
        self.prices = np.nan_to_num(market.tariffs, posinf=0)
        self.limited = bool(np.isfinite(market.capacities).any())
        self.spill_cost = _spill_cost(market.tariffs, self.limited)
        self.capacities = np.insert(market.capacities, routes[1], np.inf, axis=2)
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
        demand, tariffs = self.demand[rows, None], _in_force(self.market.tariff_at[rows])
        costs = self.costs[tariffs, None]
        production = energy.sum(axis=2)
        room = 2 * production.max(axis=1)[:, None, None] * (self.spill_cost > 0)
        demands = np.concatenate([demand, room], axis=2)
        solved = solve_many(
            costs, energy, demands, capacity=self._limits(rows), ties=ties, n_jobs=n_jobs
        )
        plans, unmet, kept = solved.sum_plans(axis=1), solved.shortfall, solved.surplus
        shortfall, spilt = unmet[..., :-1], np.maximum(room[..., 0] - unmet[..., -1], 0)
        surplus = kept.sum(axis=2) + spilt
        self.flows[rows] += plans[..., :-1]
        self.surplus[rows] += kept.sum(axis=1) + plans[..., -1]
        self.shortfall[rows] += shortfall.sum(axis=1)
        self.short[rows] += (shortfall > ROUNDING * demand).sum(axis=1)
        self.payments[rows] += np.einsum("tpc,tpc->tc", plans[..., :-1], self.prices[tariffs])
        self.earnings[rows] += np.einsum("tpc,tpc->tp", plans[..., :-1], self.prices[tariffs])
        cost = solved.cost - spilt * self.spill_cost
        sums = production, production - surplus, surplus, shortfall.sum(axis=2), cost
        self.scenarios[rows, :, columns] = np.stack(sums, axis=1)

    def _limits(self, rows: np.ndarray) -> Floats | None:
        """The most kWh on each route."""
        if not self.limited:
            return None
        power = self.capacities[_in_force(self.market.capacity_at[rows]), None]
        return power * _in_force(self.market.hours[rows])[:, None, None, None]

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
            table(self.earnings, plants),
            table(
                self.scenarios,
                pd.MultiIndex.from_product([QUANTITIES, range(self.n)], names=names),
                1,
            ),
        )


def _in_force(values: np.ndarray) -> np.ndarray:
    """Each interval's value, or one that broadcasts if they all have the same."""
    return values[:1] if (values == values[0]).all() else values


def _spill_cost(tariffs: Floats, limited: bool) -> float:
    """The cost of a last consumer, who takes what closed or full routes strand; 0 if none can.

    The solver would refuse a surplus beside a shortfall. This consumer is dearer than any chain of
    re-routing, and so gets only what nobody else can.
    """
    if np.isfinite(tariffs).all() and not limited:
        return 0.0
    sizes = np.abs(tariffs[np.isfinite(tariffs) & (tariffs != 0)])
    if not sizes.size:
        return 1.0
    if sizes.max() > WIDEST_RANGE * np.quantile(sizes, 0.1, method="lower"):
        raise ValueError(f"a cost of {sizes.max():g} drowns the others; forbid its route with inf")
    return float(2 * sizes.max() * (min(tariffs.shape[1:]) + 1))
