"""The peers' transport solvers. Each is set up beforehand, and returns the optimal cost."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import lap
import numpy as np
import ot
import pandas as pd
import pylmcf
from ortools.graph.python import min_cost_flow
from scipy.optimize import linear_sum_assignment

EMD = {"numItermax": 10**9, "center_dual": False, "check_marginals": False}


def pot(cost, supply, demand):
    """POT takes equal totals only, so a free row or column takes the rest."""
    spare = supply.sum() - demand.sum()
    if spare > 1e-9:
        cost, demand = np.pad(cost, ((0, 0), (0, 1))), np.append(demand, spare)
    elif spare < -1e-9:
        cost, supply = np.pad(cost, ((0, 1), (0, 0))), np.append(supply, -spare)
    return lambda: np.vdot(ot.emd(supply, demand, cost, **EMD), cost)


def pot_loops(problems, threads=1):
    """POT releases the GIL, so threads may share the loop."""
    solvers = [pot(*problem) for problem in problems]

    def loop(part=solvers):
        return [solve() for solve in part]

    def on_threads():
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(loop, np.array_split(solvers, threads))))

    return {"a loop over POT": loop} | ({"POT on threads": on_threads} if threads > 1 else {})


def labelled(cost, supply, demand):
    supply, demand = supply.reindex(cost.index), demand.reindex(cost.columns)
    plan = ot.emd(supply.to_numpy(), demand.to_numpy(), np.ascontiguousarray(cost), **EMD)
    return pd.DataFrame(plan, cost.index, cost.columns, copy=False)


def reduced(cost, supply, demand):
    """The reduced costs, the constant, and the optimal plan without its first row and column."""
    corner = supply[0] - demand[1:].sum()
    constant = cost[1:, 0] @ supply[1:] + cost[0, 1:] @ demand[1:] + cost[0, 0] * corner
    plan = ot.emd(supply, demand, cost, **EMD)
    return cost[1:, 1:] - cost[1:, :1] - (cost[:1, 1:] - cost[0, 0]), constant, plan[1:, 1:]


class Graph:
    """A balanced problem in integers, as a list of the routes that are allowed."""

    def __init__(self, cost, supply, demand):
        rows, columns = np.nonzero(np.isfinite(cost))
        self.tails, self.heads = rows.astype(np.int32), (columns + len(supply)).astype(np.int32)
        self.costs = cost[rows, columns].astype(np.int64)
        self.capacities = np.full(len(rows), int(supply.sum()))
        self.amounts = np.concatenate([supply, -demand]).astype(np.int64)

    def lemon(self):
        graph = pylmcf.Graph(len(self.amounts), self.tails, self.heads)
        graph.set_edge_costs(self.costs)
        graph.set_edge_capacities(self.capacities)
        return graph

    def pylmcf(self):
        return resolve(self.lemon(), self.amounts)

    def or_tools(self):
        flow = min_cost_flow.SimpleMinCostFlow()
        flow.add_arcs_with_capacity_and_unit_cost(
            self.tails, self.heads, self.capacities, self.costs
        )
        flow.set_nodes_supplies(np.arange(len(self.amounts)), self.amounts)
        flow.solve()
        return flow.optimal_cost()


def resolve(lemon, amounts):
    lemon.set_node_supply(amounts)
    lemon.solve()
    return lemon.total_cost()


def solvers(cost, supply, demand):
    graph = Graph(cost, supply, demand)
    dense = np.minimum(cost, 100 * cost[np.isfinite(cost)].max())
    return {"POT": pot(dense, supply, demand), "pylmcf": graph.pylmcf, "OR-Tools": graph.or_tools}


# These take a matrix, and return the pairs.
ASSIGNERS = {
    "SciPy": linear_sum_assignment,
    "lapx lapjvh": partial(lap.lapjvh, extend_cost=True, return_cost=False),
    "lapx lapjvr": partial(lap.lapjvr, extend_cost=True, return_cost=False),
}
