"""Solves many problems of one shape, on threads."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pvcore._arrays import Floats, Integers
from pvcore._core import transport as core
from pvcore._progress import Progress
from pvcore._threads import thread_count
from pvcore.transport.labels import Labels, is_frame, on_amounts, positions
from pvcore.transport.mistakes import explained, in_problem, infeasible
from pvcore.transport.problem import Ties, is_even, read_problem
from pvcore.transport.solution import Answer, NodeValues, Solution
from pvcore.transport.solver import reporting
from pvcore.transport.sources import by_place, for_core


class Solutions(NodeValues):
    """The result of `solve_many`: each value of a Solution, with the batch's axes in front.

    `solutions[k]` is one problem's Solution. Dense plans are built only when asked for.
    """

    def __init__(
        self,
        answer: Answer,
        ranges: Integers,
        labels: Labels,
        problems: Any,
        rows: int,
        integers: bool,
    ) -> None:
        self._answer = answer
        self._ranges = ranges
        self._shape = (rows, answer.prices.shape[-1] - rows)
        self._labels = labels
        self._problems = problems
        self._type = np.int64 if integers else np.float64

    @property
    def cost(self) -> Any:
        """Each problem's total."""
        return self._of_problems(self._answer.cost)

    @property
    def gap(self) -> Any:
        """How far each cost lies from the bound that its prices give."""
        return self._of_problems(self._answer.gap)

    @cached_property
    def plan(self) -> Floats:
        """Every plan, in one array."""
        return np.asarray(self.sum_plans(axis=()))

    def sum_plans(self, axis: Any = None) -> Any:
        """Add up plans without building each.

        Parameters
        ----------
        axis : int or tuple of int, optional
            The axes of the batch to sum over; by default all.

        Returns
        -------
        array
            The batch's other axes, then rows by columns.
        """
        batch = self._answer.cost.shape
        kept = np.empty(batch, bool).any(axis, keepdims=True)
        targets = np.broadcast_to(np.arange(kept.size).reshape(kept.shape), batch).ravel()
        flows, leaders, shares = self._answer[-3:]
        ranges = _table(self._ranges)
        sums = self._dense(flows, _table(leaders), _table(shares), ranges, targets, kept.size)
        sums = sums.reshape(kept.any(axis).shape + self._shape)
        return self._labels.on_matrix(sums) if sums.ndim == 2 else sums

    def __len__(self) -> int:
        return len(self._answer.cost)

    def __iter__(self) -> Iterator["Solution | Solutions"]:
        return (self[k] for k in range(len(self)))

    def __getitem__(self, place: Any) -> Any:
        """One Solution, or the Solutions of part of the batch, by position."""
        cost, gap, prices, leftover, flows, leaders, shares = self._answer
        nodes = cost[place], gap[place], prices[place], leftover[place]
        ranges, leaders, shares = self._ranges[place], leaders[place], shares[place]
        integers = self._type is np.int64
        if ranges.ndim > 1:
            problems = None if self._problems is None else self._problems[place]
            answer = Answer(*nodes, flows, leaders, shares)
            return Solutions(answer, ranges, self._labels, problems, self._shape[0], integers)
        groups = (
            (leaders, shares) if leaders.size and leaders[0] >= 0 else (leaders[:0], shares[:0])
        )
        answer = Answer(*nodes, flows[slice(*ranges)], *groups)
        return Solution(answer, self._shape, self._labels, integers)

    def __repr__(self) -> str:
        batch = " × ".join(map(str, self._answer.cost.shape))
        return f"Solutions({batch} problems of {self._shape[0]} × {self._shape[1]})"

    def _of_problems(self, values: Floats) -> Any:
        return on_amounts(values, self._problems)


def solve_many(
    cost: Any,
    supplies: Any = None,
    demands: Any = None,
    *,
    capacity: Any = None,
    minimum: Any = None,
    ties: Ties = "any",
    maximize: bool = False,
    n_jobs: int | None = None,
    progress: Progress = None,
) -> Solutions:
    """`solve` for each of many problems of one shape.

    The axes in front broadcast as in NumPy, so any of the inputs may be shared. Whatever has
    labels is matched by them, also inside a list.

    Parameters
    ----------
    cost : array (..., rows, columns), a scipy.sparse matrix or a list of them, or Distances
        The cost of one unit on each route.
    supplies, demands : arrays (..., rows) and (..., columns); ones by default
        A DataFrame has a row for each problem.
    capacity, minimum : a number, an array (..., rows, columns), a sparse matrix or a list of them
        The most and the least that each route carries.
    ties, maximize
        As in `solve`.
    n_jobs : int, optional
        The number of threads; all cores by default. The result does not depend on it.
    progress : callable, optional
        Called as `progress(done, problems)` up to twenty times a second, and at the end.

    Returns
    -------
    Solutions
    """
    even, threads = is_even(ties), thread_count(n_jobs)
    problems = next((table.index for table in (supplies, demands) if is_frame(table)), None)
    if is_frame(demands) and not demands.index.equals(problems):
        demands = demands.take(positions(demands.index, problems, "demands", "supplies"))
    problem = read_problem(cost, supplies, demands, capacity, minimum, batch=True)
    limits = (np.empty(0) if limit is None else limit for limit in problem[-2:])
    inputs = by_place(problem.cost), problem.supply, problem.demand, *limits
    picks = _picks(inputs)
    batch = picks.shape[:-1]
    if problems is not None and batch != (len(problems),):
        problems = None
    tables = [_table(values) for values in inputs]
    try:
        with reporting(progress, math.prod(batch)) as report:
            *parts, ranges = core.solve_many(
                for_core(problem.cost), tables, _table(picks), maximize, even, threads, report
            )
    except core.Infeasible as refusal:
        index = refusal.args[-1]
        _, supply, demand, *_ = _table(picks)[index]
        one = problem._replace(supply=tables[1][supply], demand=tables[2][demand])
        place = np.unravel_index(index, batch) if problems is None else [problems[index]]
        raise infeasible(one, refusal, in_problem(place)) from None
    except ValueError as refusal:
        raise explained(refusal, problem, maximize) from None

    def shaped(values: Any) -> Any:
        return values if values.dtype.names else values.reshape(batch + values.shape[1:])

    answer, rows = Answer._make(map(shaped, parts)), problem.cost.shape[-2]
    integers = problem.integers and not even
    return Solutions(answer, shaped(ranges), problem.labels, problems, rows, integers)


def _picks(inputs: tuple[Floats, ...]) -> Integers:
    """For each problem, which cost, supply, demand, capacity and minimum it takes."""
    shapes = [values.shape[:-1] for values in inputs]
    try:
        batch = np.broadcast_shapes((1,), *shapes)
    except ValueError:
        names = ("cost", "supplies", "demands", "capacity", "minimum")
        given = 5 if any(shapes[3:]) else 3
        counts = [" × ".join(map(str, shape)) or "1" for shape in shapes[:given]]
        raise ValueError(
            f"{', '.join(names[: given - 1])} and {names[given - 1]} must be given once, or once "
            f"for each problem, but are given {', '.join(counts[:-1])} and {counts[-1]} times"
        ) from None
    numbered = (np.arange(math.prod(shape)).reshape(shape) for shape in shapes)
    return np.stack([np.broadcast_to(numbers, batch) for numbers in numbered], axis=-1)


def _table(values: Any) -> Any:
    """One row for each place along the batch's axes."""
    return values.reshape(math.prod(values.shape[:-1]), values.shape[-1])
