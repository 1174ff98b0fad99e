"""Solves one problem, from nothing or from the last basis."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pvcore._core import transport as core
from pvcore._progress import Progress
from pvcore._threads import thread_count
from pvcore.transport.mistakes import explained
from pvcore.transport.problem import Problem, Ties, is_even, read_problem
from pvcore.transport.solution import Answer, Solution
from pvcore.transport.sources import for_core, read_source


def solve(
    cost: Any,
    supply: Any = None,
    demand: Any = None,
    *,
    capacity: Any = None,
    minimum: Any = None,
    ties: Ties = "any",
    maximize: bool = False,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> Solution:
    """Ship supply to demand at least cost.

    Parameters
    ----------
    cost : matrix, scipy.sparse matrix or Distances, rows by columns
        The cost of one unit on each route. `inf` forbids a route. In a sparse matrix each stored
        entry is a route, even a 0, and there are no others.
    supply, demand : an amount for each row, and for each column; ones by default
        The smaller total is shipped in full. A Series or dict is matched to the cost by label, and
        labels a cost that has none.
    capacity, minimum : a number, or a dense or sparse matrix of the cost's shape
        The most and the least that each route carries, in the unit of the amounts. A capacity of
        `inf`, or no entry in a sparse matrix, sets no limit.
    ties : "any" or "even"
        Among equally good plans, "any" takes one with few routes and "even" the most evenly shared.
    maximize : bool
        Take `cost` as a gain. Either infinity then forbids a route.
    n_jobs : int, optional
        The threads that scan a large problem; all cores by default. The plan does not depend on it.
    progress : callable, optional
        Called as `progress(done, 1000)` with a rising estimate, up to twenty times a second, and
        with 1000 at the end.

    Returns
    -------
    Solution
        The plan, its cost, what is left over, and the prices that prove it optimal.

    Raises
    ------
    InfeasibleError
        If forbidden routes or limits keep the smaller total from being shipped.
    """
    problem = read_problem(cost, supply, demand, capacity, minimum)
    return solve_problem(problem, ties, maximize, n_jobs=n_jobs, progress=progress)


class Solver:
    """Solves a run of similar problems, each from the optimal basis of the one before.

    Parameters
    ----------
    cost : matrix, scipy.sparse matrix or Distances
        As in `solve`. A contiguous float64 matrix is not copied, so a change to it counts from the
        next solve.
    maximize, n_jobs
        As in `solve`.
    """

    def __init__(self, cost: Any, *, maximize: bool = False, n_jobs: int | None = None) -> None:
        self._cost = _kept(cost)
        self._maximize = maximize
        self._n_jobs = n_jobs
        self._core = core.Solver()

    def solve(
        self,
        supply: Any = None,
        demand: Any = None,
        *,
        cost: Any = None,
        capacity: Any = None,
        minimum: Any = None,
        ties: Ties = "any",
        progress: Progress = None,
    ) -> Solution:
        """Solve the next problem.

        Parameters
        ----------
        supply, demand, ties, progress
            As in `transport.solve`.
        cost : optional
            Replaces the solver's own from now on.
        capacity, minimum
            As in `transport.solve`, for this call alone. With a capacity it starts afresh.

        Returns
        -------
        Solution
        """
        cost = self._cost if cost is None else _kept(cost)
        problem = read_problem(cost, supply, demand, capacity, minimum)
        solution = solve_problem(problem, ties, self._maximize, self._core, self._n_jobs, progress)
        self._cost = cost
        return solution

    def __getstate__(self) -> dict[str, Any]:
        return {"cost": self._cost, "maximize": self._maximize, "n_jobs": self._n_jobs}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Solver.__init__(self, **state)


def _kept(cost: Any) -> Any:
    source, labels = read_source(cost)
    return labels.on_matrix(source) if isinstance(source, np.ndarray) else source


@contextmanager
def reporting(progress: Progress, total: int) -> Iterator[Callable[[float], None] | None]:
    """A callback for the core, which tells the share that is done."""
    if progress is None:
        yield None
        return
    yield lambda share: progress(min(round(share * total), total - 1), total)
    progress(total, total)


def solve_problem(
    problem: Problem,
    ties: Ties,
    maximize: bool,
    solver: core.Solver | None = None,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> Solution:
    cost, supply, demand, labels, integers, capacity, minimum = problem
    even, threads, solver = is_even(ties), thread_count(n_jobs), solver or core.Solver()
    with reporting(progress, 1000) as report:
        terms = capacity, minimum, maximize, even, threads, report
        try:
            if _is_large_and_transposed(problem):
                answer = _solve_transposed(solver, problem, terms)
            else:
                answer = Answer(*solver.solve(for_core(cost), supply, demand, *terms))
        except ValueError as refusal:
            raise explained(refusal, problem, maximize) from None
    return Solution(answer, cost.shape, labels, integers and not even)


def _is_large_and_transposed(problem: Problem) -> bool:
    """A column-major matrix, such as a DataFrame's, is copied only while that costs little."""
    cost, *_, capacity, minimum = problem
    alike = all(limit is None or limit.size == 1 for limit in (capacity, minimum))
    return alike and isinstance(cost, np.ndarray) and cost.size > 2**20 and cost.flags.fnc


def _solve_transposed(solver: core.Solver, problem: Problem, terms: tuple[Any, ...]) -> Answer:
    def turned(flows: Any) -> Any:
        flows = flows[np.argsort(flows["column"], kind="stable")]
        flows["row"], flows["column"] = flows["column"].copy(), flows["row"].copy()
        return flows

    source = for_core(np.asarray(problem.cost).T)
    try:
        cost, gap, *nodes = solver.solve(source, problem.demand, problem.supply, *terms)
    except core.Infeasible as refusal:
        of_rows, stranded, partners, full, *rest = refusal.args
        raise core.Infeasible(not of_rows, stranded, partners, turned(full), *rest) from None
    rows = len(problem.supply)
    return Answer(cost, gap, *(turned(of) if of.dtype.names else np.roll(of, rows) for of in nodes))
