"""The problem in (rows − 1) × (columns − 1) unknowns, after An, Mikhaylov and Kim (2020)."""

from functools import cached_property
from typing import Any

import numpy as np

from pvcore._arrays import Floats
from pvcore.transport.labels import Labels, is_frame, positions
from pvcore.transport.problem import Problem, read_problem
from pvcore.transport.solution import Solution
from pvcore.transport.solver import solve_problem


def reduce(cost: Any, supply: Any = None, demand: Any = None) -> "ReducedProblem":
    """Eliminate the first row and column of a balanced problem: the other cells decide them.

    Parameters
    ----------
    cost : dense matrix, rows by columns
        The cost of one unit on each route. The first row and column must forbid none.
    supply, demand : an amount for each row, and for each column; ones by default
        Their totals must be equal.

    Returns
    -------
    ReducedProblem
    """
    problem = read_problem(cost, supply, demand)
    cost = problem.cost
    if not isinstance(cost, np.ndarray):
        raise ValueError("the reduced form needs cost as a dense matrix")
    if cost.size == 0:
        raise ValueError("cost must have at least one row and one column to reduce")
    if np.inf in cost[0].tolist() + cost[:, 0].tolist():
        raise ValueError(
            "the first row and column of cost are subtracted from the others, so they must not "
            "forbid a route; put a row and a column without inf first, or use solve"
        )
    solution = solve_problem(problem, "any", False)
    if np.count_nonzero(solution.surplus) or np.count_nonzero(solution.shortfall):
        raise ValueError(
            f"the reduced form needs equal totals, but supply is {problem.supply.sum():.12g} and "
            f"demand {problem.demand.sum():.12g}; add a row or column for the rest, or use solve"
        )
    own = problem._replace(
        cost=cost.copy(), supply=problem.supply.copy(), demand=problem.demand.copy()
    )
    return ReducedProblem(own, solution)


class ReducedProblem:
    """Minimise `(cost * x).sum() + constant` over x ≥ 0 with `A @ x.ravel() <= b`.

    x is the plan without its first row and column, and `A, b = inequalities`.
    """

    def __init__(self, problem: Problem, solution: Solution) -> None:
        self._problem = problem
        self._full = np.asarray(problem.cost)
        self._solution = solution
        self._labels = problem.labels and Labels(
            *(None if axis is None else axis[1:] for axis in problem.labels)
        )

    @cached_property
    def cost(self) -> Any:
        """R[i, j] = C[0, 0] − C[i, 0] − C[0, j] + C[i, j]."""
        full = self._full
        return self._labels.on_matrix((full[1:, 1:] - full[1:, :1]) - (full[:1, 1:] - full[0, 0]))

    @property
    def constant(self) -> float:
        """The full cost at x = 0."""
        cost, supply, demand = self._full, self._problem.supply, self._problem.demand
        corner = supply[0] - demand[1:].sum()
        return float(cost[1:, 0] @ supply[1:] + cost[0, 1:] @ demand[1:] + cost[0, 0] * corner)

    @cached_property
    def inequalities(self) -> tuple[Any, Floats]:
        """Sparse A, and b. They keep the first column, first row and corner at 0 or more."""
        from scipy import sparse

        _, supply, demand, *_ = self._problem
        rows, columns = len(supply) - 1, len(demand) - 1
        blocks = (
            sparse.kron(sparse.eye_array(rows), np.ones((1, columns))),
            sparse.kron(np.ones((1, rows)), sparse.eye_array(columns)),
            sparse.coo_array(-np.ones((1, rows * columns))),
        )
        bounds = np.concatenate([supply[1:], demand[1:], [supply[0] - demand[1:].sum()]])
        return sparse.vstack(blocks, format="csr"), bounds

    def solve(self) -> Any:
        """The optimal x. The solver works on the full costs, so none of their digits are lost."""
        return self._labels.on_matrix(np.array(self._solution.plan)[1:, 1:])

    def expand(self, x: Any) -> Any:
        """The full plan that x decides. It is negative where x breaks an inequality.

        Parameters
        ----------
        x : matrix, or the same flattened
            The amounts on the routes outside the first row and column.

        Returns
        -------
        matrix, rows by columns
        """
        _, supply, demand, labels, integers, *_ = self._problem
        if is_frame(x) and self._labels.rows is not None:
            x = x.take(positions(x.index, self._labels.rows, "x"))
        if is_frame(x) and self._labels.columns is not None:
            x = x.take(positions(x.columns, self._labels.columns, "x"), axis=1)
        x, shape = np.asarray(x), (len(supply) - 1, len(demand) - 1)
        if x.shape not in (shape, (shape[0] * shape[1],)):
            raise ValueError(f"x must have shape {shape}, or be that flattened, not {x.shape}")
        plan: Any = np.empty((len(supply), len(demand)))
        plan[1:, 1:] = x.reshape(shape)
        plan[1:, 0] = _rest(supply[1:], plan[1:, 1:].sum(axis=1))
        plan[0, 1:] = _rest(demand[1:], plan[1:, 1:].sum(axis=0))
        plan[0, 0] = _rest(supply[0] + plan[1:, 1:].sum(), demand[1:].sum())
        return labels.on_matrix(plan.astype(np.int64) if integers and x.dtype.kind == "i" else plan)


def _rest(amount: Any, used: Any) -> Any:
    """The difference, without the speck that rounding leaves where a fraction is used up."""
    rest = amount - used
    return np.where(np.abs(rest) < np.minimum(2.0**-46 * amount, 0.5), 0, rest)
