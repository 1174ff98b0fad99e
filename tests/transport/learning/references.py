"""The logistic cost learner as a convex program, for plans that are spanning trees."""

import cvxpy as cp
import numpy as np
from scipy import sparse


def incidence(rows, columns):
    """For each cell, the prices that it joins. The first row's price is fixed at zero."""
    ends = [np.repeat(np.eye(rows), columns, 0), np.tile(np.eye(columns), (rows, 1))]
    return np.hstack(ends)[:, 1:]


def logistic_cvxpy(plans, strength):
    _, rows, columns = plans.shape
    ends, cycles = incidence(rows, columns), []
    for used in plans.reshape(len(plans), -1) > 0:
        margins = np.eye(rows * columns)[~used]
        margins[:, used] -= np.rint(ends[~used] @ np.linalg.inv(ends[used]))
        cycles.append(sparse.csr_array(margins))
    cost = cp.Variable(rows * columns)
    ridge = strength / 2 * cp.sum_squares(cost)
    cp.Problem(cp.Minimize(cp.sum(cp.logistic(-sparse.vstack(cycles) @ cost)) + ridge)).solve()
    return cost.value.reshape(rows, columns)
