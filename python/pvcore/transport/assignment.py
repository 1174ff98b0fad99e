"""Pairs rows with columns, one to one."""

import math
from numbers import Real
from typing import Any

import numpy as np

from pvcore._arrays import Integers
from pvcore._core import transport as core
from pvcore.transport.mistakes import explained
from pvcore.transport.problem import read_problem
from pvcore.transport.sources import for_core, read_source


def assign(
    cost: Any, maximize: bool = False, *, limit: float | None = None
) -> tuple[Integers, Integers]:
    """Give each member of the smaller side a partner of its own, at least cost.

    Parameters
    ----------
    cost : matrix, scipy.sparse matrix or Distances, rows by columns
        The cost of each pair. `inf`, or no entry in a sparse matrix, forbids a pair.
    maximize : bool
        Take `cost` as a gain. Either infinity then forbids a pair.
    limit : float, optional
        What it costs to leave a pair unmatched, in the unit of `cost`. No dearer pair is matched,
        and the others save as much against the limit as they can. With `maximize`, no pair that
        gains less is matched.

    Returns
    -------
    rows, columns : arrays of int
        The positions of the paired rows, ascending, and of their columns, as
        `scipy.optimize.linear_sum_assignment` gives them.

    Raises
    ------
    InfeasibleError
        If there is no limit, and forbidden pairs leave a member of the smaller side alone.
    """
    unlimited = -math.inf if maximize else math.inf
    if limit is None:
        limit = unlimited
    elif not isinstance(limit, Real) or not (math.isfinite(limit) or limit == unlimited):
        raise ValueError(f"limit must be a finite number or None, not {limit!r}")
    source, _ = read_source(cost)
    if turned := isinstance(source, np.ndarray) and source.flags.fnc and source.size > 2**16:
        source = np.asarray(source).T  # So that a large column-major matrix is not copied.
    try:
        partners = core.assign(for_core(source), maximize, float(limit))
    except ValueError as refusal:
        fault = refusal
        if turned and isinstance(refusal, core.Infeasible):
            fault = core.Infeasible(not refusal.args[0], *refusal.args[1:])
        raise explained(fault, read_problem(cost, None, None), maximize) from None
    paired = np.flatnonzero(partners >= 0)
    partners = partners[paired].astype(np.int64)
    if not turned:
        return paired, partners
    order = np.argsort(partners)
    return partners[order], paired[order]
