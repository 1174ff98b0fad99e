"""Solves one problem, from nothing or from the last basis."""

from typing import Any

import numpy as np

from pvcore._arrays import Floats
from pvcore._core import transport as core
from pvcore.transport.labels import labels_of
from pvcore.transport.mistakes import explained
from pvcore.transport.problem import Problem, Ties, is_even, read_cost, read_problem
from pvcore.transport.solution import Answer, Solution


def solve(
    cost: Any, supply: Any = None, demand: Any = None, *, ties: Ties = "any", maximize: bool = False
) -> Solution:
    """Ship supply to demand at least cost.

    Parameters
    ----------
    cost : matrix, rows by columns
        The cost of one unit on each route. `inf` forbids a route.
    supply, demand : an amount for each row, and for each column; ones by default
        The smaller total is shipped in full. A Series or dict is matched to a DataFrame by label.
    ties : "any" or "even"
        Among equally good plans, "any" takes one with few routes and "even" the most evenly shared.
    maximize : bool
        Take `cost` as a gain. Either infinity then forbids a route.

    Raises
    ------
    InfeasibleError
        If forbidden routes keep the smaller total from being shipped.
    """
    return solve_problem(read_problem(cost, supply, demand), ties, maximize)


class Solver:
    """Solves a run of similar problems, each from the optimal basis of the one before.

    A contiguous float64 `cost` is not copied, so a change to it counts from the next solve.
    """

    def __init__(self, cost: Any, *, maximize: bool = False) -> None:
        self._cost = _kept(cost)
        self._maximize = maximize
        self._core = core.Solver()

    def solve(
        self, supply: Any = None, demand: Any = None, *, cost: Any = None, ties: Ties = "any"
    ) -> Solution:
        """As `transport.solve`. A `cost` replaces the solver's own from now on."""
        cost = self._cost if cost is None else _kept(cost)
        problem = read_problem(cost, supply, demand)
        solution = solve_problem(problem, ties, self._maximize, self._core)
        self._cost = cost
        return solution

    def __getstate__(self) -> dict[str, Any]:
        return {"cost": self._cost, "maximize": self._maximize}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Solver.__init__(self, **state)


def _kept(cost: Any) -> Any:
    return labels_of(cost).on_matrix(read_cost(cost))


def solve_problem(
    problem: Problem, ties: Ties, maximize: bool, solver: core.Solver | None = None
) -> Solution:
    cost, supply, demand, labels, integers = problem
    even = is_even(ties)
    try:
        answer: tuple[Any, ...]
        if _is_large_and_transposed(cost):
            answer = _solve_transposed(problem, maximize, even, solver)
        else:
            answer = core.solve(cost, supply, demand, maximize, even, solver)
    except ValueError as refusal:
        raise explained(refusal, problem, maximize) from None
    return Solution(answer, cost.shape, labels, integers and not even)


def _is_large_and_transposed(cost: Floats) -> bool:
    """A column-major matrix, such as a DataFrame's, is copied only while that costs little."""
    return cost.size > 2**20 and cost.flags.fnc


def _solve_transposed(
    problem: Problem, maximize: bool, even: bool, solver: core.Solver | None
) -> Answer:
    try:
        cost, gap, prices, leftover, flows, leaders, shares = core.solve(
            problem.cost.T, problem.demand, problem.supply, maximize, even, solver
        )
    except core.Infeasible as refusal:
        of_rows, *rest = refusal.args
        raise core.Infeasible(not of_rows, *rest) from None

    def swapped(values: Any) -> Any:
        return None if values is None else np.roll(values, len(problem.supply))

    flows = flows[np.argsort(flows["column"], kind="stable")]
    flows["row"], flows["column"] = flows["column"].copy(), flows["row"].copy()
    return Answer(
        cost, gap, swapped(prices), swapped(leftover), flows, swapped(leaders), swapped(shares)
    )
