"""A second opinion from cvxpy, on the problem in full and in reduced form."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pvcore._arrays import Floats
from pvcore.transport.distances import Distances
from pvcore.transport.problem import read_problem
from pvcore.transport.reduced import reduce
from pvcore.transport.solver import solve_problem
from pvcore.transport.sources import by_place, routes_at

_TOLERANCE = 1e-6


@dataclass(frozen=True)
class CrossCheck:
    """The optimum three ways. It is true if they agree.

    cvxpy's figure is NaN where its solver gave up, as it may on costs of very different sizes.
    `reduced` is None for sparse costs or distances, with limits, or if every row or every column
    forbids a route: none can then be eliminated.
    """

    cost: float
    full: float
    reduced: float | None
    tolerance: float

    @property
    def agrees(self) -> bool:
        """Whether cvxpy's optima lie within the tolerance of ours."""
        others = (value for value in (self.full, self.reduced) if value is not None)
        return all(abs(value - self.cost) <= self.tolerance for value in others)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        reduced = "" if self.reduced is None else f" and {self.reduced:.10g} in reduced form"
        return (
            f"cvxpy {'agrees' if self else 'does not agree'} with {self.cost:.10g}: "
            f"it finds {self.full:.10g} in full{reduced}."
        )


def cross_check(
    cost: Any,
    supply: Any = None,
    demand: Any = None,
    *,
    capacity: Any = None,
    minimum: Any = None,
    maximize: bool = False,
) -> CrossCheck:
    """Solve a problem with `solve` and with cvxpy, which comes with the extra `check`.

    Parameters
    ----------
    cost, supply, demand, capacity, minimum, maximize
        As in `solve`.

    Returns
    -------
    CrossCheck
        The optimal costs, and whether they agree.
    """
    problem = read_problem(cost, supply, demand, capacity, minimum)
    solution = solve_problem(problem, "any", maximize)
    if not solution.flows.nnz:
        return CrossCheck(solution.cost, 0.0, 0.0, 0.0)
    source = problem.cost
    values = by_place(source.toarray() if isinstance(source, Distances) else source)
    places = np.flatnonzero(np.isfinite(values))
    rows, columns = routes_at(source, places)
    plan, longer = solution.flows[rows, columns], max(source.shape)

    # cvxpy's tolerances are absolute, so it is given amounts and costs near 1.
    amount_unit = plan.sum() / longer
    cost_unit = (np.abs(values[places]) @ plan / plan.sum() or 1) * (-1 if maximize else 1)

    def scaled(amounts: Any) -> Floats:
        return np.asarray(np.minimum(amounts, 2 * plan.sum()) / amount_unit)

    supply, demand = scaled(problem.supply), scaled(problem.demand)
    limits = [
        scaled(np.broadcast_to(free if limit is None else limit, values.shape)[places])
        for limit, free in ((problem.minimum, 0), (problem.capacity, np.inf))
    ]
    unit = float(amount_unit * cost_unit)
    reduced = None
    if isinstance(source, np.ndarray) and problem.capacity is None and problem.minimum is None:
        matrix = np.where(np.isinf(source), np.inf, source / cost_unit)
        reduced = _reduced_optimum(*_balanced(matrix, supply, demand))
    return CrossCheck(
        solution.cost,
        _full_optimum(values[places] / cost_unit, (rows, columns), (supply, demand), limits) * unit,
        None if reduced is None else reduced * unit,
        _TOLERANCE * abs(unit) * longer,
    )


def _full_optimum(cost: Floats, ends: Any, amounts: Any, limits: list[Floats]) -> float:
    """With an unknown for each allowed route."""
    from scipy.sparse import csr_array

    x = _cvxpy().Variable(len(cost))
    constraints = [x >= limits[0], x <= limits[1]]
    taking = int(amounts[0].sum() >= amounts[1].sum())
    for side, (end, amount) in enumerate(zip(ends, amounts, strict=True)):
        meets = np.ones(len(cost)), (end, np.arange(len(cost)))
        shipped = csr_array(meets, (len(amount), len(cost))) @ x
        constraints.append(shipped == amount if side == taking else shipped <= amount)
    return _minimum(cost, x, constraints)


def _balanced(cost: Floats, supply: Floats, demand: Floats) -> tuple[Floats, Floats, Floats]:
    """With one more column, or row, that takes what is left over for free."""
    spare = supply.sum() - demand.sum()
    if spare >= 0:
        return np.pad(cost, ((0, 0), (0, 1))), supply, np.append(demand, spare)
    return np.pad(cost, ((0, 1), (0, 0))), np.append(supply, -spare), demand


def _reduced_optimum(cost: Floats, supply: Floats, demand: Floats) -> float | None:
    # The row and column to eliminate are those whose dearest route is cheapest.
    rows, columns = (np.argsort(np.abs(cost).max(axis=axis), kind="stable") for axis in (1, 0))
    cost = cost[np.ix_(rows, columns)]
    if np.isinf(cost[0]).any() or np.isinf(cost[:, 0]).any():
        return None
    reduced = reduce(cost, supply[rows], demand[columns])
    if reduced.cost.size == 0:
        return reduced.constant
    matrix, bounds = reduced.inequalities
    x = _cvxpy().Variable(reduced.cost.size, nonneg=True)
    return _minimum(reduced.cost.ravel(), x, [matrix @ x <= bounds]) + reduced.constant


def _minimum(cost: Floats, x: Any, constraints: list[Any]) -> float:
    cp = _cvxpy()
    forbidden = np.isinf(cost)
    if forbidden.any():
        constraints = [*constraints, x[forbidden] == 0]
    total = cp.sum(cp.multiply(np.where(forbidden, 0, cost), x))
    program = cp.Problem(cp.Minimize(total), constraints)
    try:
        # HiGHS ends on a vertex, where cvxpy's default solver only comes near one.
        program.solve(solver=cp.SCIPY)
    except cp.SolverError:
        return math.nan
    return float(program.value) if program.status == cp.OPTIMAL else math.nan


def _cvxpy() -> Any:
    try:
        import cvxpy
    except ImportError:
        raise ImportError("the check needs cvxpy: pip install 'pvcore[check]'") from None
    return cvxpy
