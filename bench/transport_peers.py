"""The peers' solvers. Each is set up beforehand, and its call returns the optimal cost."""

import lap
import numpy as np
import ot
import pylmcf
from ortools.graph.python import linear_sum_assignment as or_assignment
from ortools.graph.python import min_cost_flow
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

EMD = {"numItermax": 10**10, "center_dual": False, "check_marginals": False}


def pot(cost, supply, demand):
    return lambda: ot.emd2(supply, demand, cost, **EMD)


def pot_lazy(x, y, supply, demand, metric):
    return lambda: ot.lp.emd2_lazy(x, y, supply, demand, metric, return_matrix=False, **EMD)


def graph_solvers(cost, supply, demand, capacity=None):
    """These take whole numbers, and a list of routes."""
    routes = cost.tocoo() if sparse.issparse(cost) else sparse.coo_array(np.ones(cost.shape))
    tails, heads = routes.row.astype(np.int32), (routes.col + len(supply)).astype(np.int32)
    costs = (routes.data if sparse.issparse(cost) else cost.ravel()).astype(np.int64)
    limits = np.full(len(costs), supply.sum()) if capacity is None else capacity.ravel()
    limits, amounts = limits.astype(np.int64), np.concatenate([supply, -demand]).astype(np.int64)

    def lemon():
        graph = pylmcf.Graph(len(amounts), tails, heads)
        graph.set_edge_costs(costs)
        graph.set_edge_capacities(limits)
        graph.set_node_supply(amounts)
        graph.solve()
        return graph.total_cost()

    def or_tools():
        flow = min_cost_flow.SimpleMinCostFlow()
        flow.add_arcs_with_capacity_and_unit_cost(tails, heads, limits, costs)
        flow.set_nodes_supplies(np.arange(len(amounts)), amounts)
        flow.solve()
        return flow.optimal_cost()

    return {"pylmcf": lemon, "OR-Tools": or_tools}


def assigners(cost):
    return {
        "SciPy": lambda: cost[linear_sum_assignment(cost)].sum(),
        "lapx": lambda: cost[lap.lapjvh(cost, extend_cost=True, return_cost=False)].sum(),
    }


def sparse_assigners(cost):
    routes = cost.tocoo()
    arcs = routes.row.astype(np.int32), routes.col.astype(np.int32), routes.data.astype(np.int64)

    def or_tools():
        solver = or_assignment.SimpleLinearSumAssignment()
        solver.add_arcs_with_cost(*arcs)
        solver.solve()
        return solver.optimal_cost()

    def scipy():
        return cost[min_weight_full_bipartite_matching(cost)].sum()

    return {"OR-Tools": or_tools, "SciPy": scipy}
