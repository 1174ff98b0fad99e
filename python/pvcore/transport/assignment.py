"""Pairs rows with columns, one to one."""

from typing import Any

from pvcore._arrays import Integers
from pvcore._core import transport as core
from pvcore.transport.mistakes import explained
from pvcore.transport.problem import read_cost, read_problem


def assign(cost: Any, maximize: bool = False) -> tuple[Integers, Integers]:
    """Give each member of the smaller side a partner of its own, at least cost.

    Returns the positions of the paired rows, ascending, and of their columns, as
    `scipy.optimize.linear_sum_assignment` does. `inf` forbids a pair.
    """
    try:
        return core.assign(cost, maximize) or core.assign(read_cost(cost), maximize)
    except ValueError as refusal:
        raise explained(refusal, read_problem(cost, None, None), maximize) from None
