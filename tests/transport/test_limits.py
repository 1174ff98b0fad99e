import pickle

import numpy as np
import pandas as pd
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linprog

from pvcore.transport import InfeasibleError, Solver, solve, solve_many
from scripts.stress_transport import as_sparse
from tests.transport.test_ties import with_leftovers


def draw(rng, shape, levels=None):
    """Limits round a plan, so that there is a feasible one."""
    cost = rng.random(shape) if levels is None else rng.integers(1, levels + 1, shape) / 10
    cost[rng.random(shape) < 0.2] = inf
    plan = rng.random(shape) * np.isfinite(cost)
    capacity = np.where(rng.random(shape) < 0.1, inf, plan * rng.uniform(1, 3, shape))
    minimum = plan * rng.random(shape) * (rng.random(shape) < 0.2)
    amounts = [plan.sum(axis=1), plan.sum(axis=0)]
    amounts[rng.integers(2)] *= rng.choice([1, 1.2])
    return cost, *amounts, {"capacity": capacity, "minimum": minimum}


def assert_proven(solution, cost, supply, demand, capacity, minimum, sign=1):
    plan = solution.plan
    assert ((minimum <= plan) & (plan <= capacity)).all()
    assert_allclose(plan.sum(axis=1) + solution.surplus, supply, rtol=1e-10)
    assert_allclose(plan.sum(axis=0) + solution.shortfall, demand, rtol=1e-10)
    assert_allclose(plan.sum(), min(supply.sum(), demand.sum()))
    reduced = sign * (cost - solution.row_prices[:, None] - solution.column_prices)
    assert reduced[(plan < capacity) & np.isfinite(cost)].min(initial=0) > -1e-12
    assert reduced[plan > minimum].max(initial=0) < 1e-12
    assert not solution.row_prices[solution.surplus > 0].any()
    assert not solution.column_prices[solution.shortfall > 0].any()
    assert_allclose(solution.cost, cost[plan > 0] @ plan[plan > 0])
    assert solution.gap < 1e-11 * max(plan.sum(), 1)


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("shape", [(1, 5), (6, 9), (40, 33), (150, 170), (3, 1500), (900, 4)])
def test_prices_prove_a_plan_within_limits(shape, levels, simd):
    cost, supply, demand, limits = draw(np.random.default_rng(shape), shape, levels)
    for form in (cost, as_sparse(cost)):
        for sign in (1, -1):
            solution = solve(form, supply, demand, **limits, maximize=sign < 0)
            assert_proven(solution, cost, supply, demand, **limits, sign=sign)


def most_gain_in_entropy(cost, solution, capacity, minimum):
    """How far the entropy's tangent rises among the optimal plans: not at all at its maximum."""
    plan, cost = with_leftovers(solution), np.pad(cost, (0, 1))
    rows, columns = cells = np.nonzero(np.isfinite(cost))
    sums = np.vstack([np.eye(len(plan))[rows].T, np.eye(plan.shape[1])[columns].T, cost[cells]])
    bounds = np.pad(minimum, (0, 1))[cells], np.pad(capacity, (0, 1), constant_values=inf)[cells]
    slopes = np.log(plan[cells] + 1e-30)
    best = linprog(slopes, A_eq=sums, b_eq=sums @ plan[cells], bounds=np.transpose(bounds))
    return slopes @ plan[cells] - best.fun


@pytest.mark.parametrize("levels", [1, 2])
def test_an_even_plan_has_the_greatest_entropy_within_limits(levels):
    rng = np.random.default_rng(levels)
    for _ in range(80):
        cost, supply, demand, limits = draw(rng, rng.integers(1, 10, 2), levels)
        solution = solve(cost, supply, demand, **limits, ties="even")
        assert_proven(solution, cost, supply, demand, **limits)
        assert most_gain_in_entropy(cost, solution, **limits) < 1e-6


def test_a_shortage_is_shared_evenly_as_far_as_the_lines_allow():
    solution = solve([[0.12] * 3], [4], [2, 2, 4], capacity=[[inf, inf, 1]], ties="even")
    assert_allclose(solution.plan, [[1.5, 1.5, 1]])
    solution = solve([[0.12] * 3], [4], [2, 2, 4], minimum=[[1.6, 0, 0]], ties="even")
    assert_allclose(solution.plan, [[1.6, 0.8, 1.6]])


def test_whole_limits_keep_an_integer_plan():
    solution = solve([[1, 5], [4, 2]], [30, 30], [30, 20], capacity=[[10, inf], [inf, inf]])
    assert solution.plan.dtype == np.int64
    assert solution.plan.tolist() == [[10, 10], [20, 10]]
    assert_allclose(solve([[1], [2]], [1, 1], [1], capacity=0.75).plan, [[0.75], [0.25]])


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("parts", [3, 10, 49])
def test_limits_that_add_up_but_for_rounding(parts, kind):
    share = kind(1 / parts)
    for limits in ({"capacity": share}, {"minimum": share}, {"capacity": share, "minimum": share}):
        solution = solve(np.arange(parts)[:, None], np.ones(parts), [1], **limits)
        assert_allclose(solution.plan, share, rtol=1e-5 if kind is np.float32 else 1e-13)
        assert not solution.shortfall.any()


def test_limits_are_matched_by_label_or_given_sparse():
    cost = pd.DataFrame([[1, 5], [4, 2]], ["north", "south"], ["mill", "town"])
    capacity = pd.DataFrame({"town": [inf, inf], "mill": [inf, 10]}, ["south", "north"])
    for form in (capacity, sparse.coo_array(([10], ([0], [0])), shape=(2, 2))):
        for source in (cost, sparse.csr_array(cost)):
            amounts = pd.Series([30, 30], cost.index), pd.Series([30, 20], cost.columns)
            assert Solver(source).solve(*amounts, capacity=form).plan.loc["north", "mill"] == 10


def test_the_bottleneck_is_named():
    cost = pd.DataFrame([[1, 5], [4, 2]], ["north", "south"], ["mill", "town"])
    message = (
        r"column 'mill' \(demand 30\) cannot be served: the route \('north', 'mill'\) is full at "
        r"10, and the other routes link it only to row 'south' \(supply 5\)"
    )
    with pytest.raises(InfeasibleError, match=message) as refusal:
        solve(cost, [90, 5], [30, 20], capacity=[[10, inf], [inf, inf]])
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.columns, error.routes) == (["mill"], [("north", "mill")])
    with pytest.raises(InfeasibleError, match=r"row 'south' \(supply 5\).* minimums .* up to 6"):
        solve(cost, [90, 5], [30, 20], minimum=3)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"capacity": [[1, np.nan, 1]]}, "capacity is nan at row 0, column 1"),
        ({"capacity": -1}, "capacity is -1; give 0 or more"),
        ({"minimum": [[inf, 0, 0]]}, "minimum is inf at row 0, column 0"),
        ({"minimum": [[0, 2, 0]], "capacity": 1}, "column 1; that is more than the capacity"),
        ({"minimum": [[0, 0, 1]]}, "minimum is not 0 at row 0, column 2"),
        ({"capacity": [1, 2, 3]}, r"a matrix of cost's shape \(1, 3\)"),
    ],
)
def test_a_bad_limit_is_named(limits, message):
    cost = np.array([[1, 2, inf]])
    for form in (cost, as_sparse(cost)):
        with pytest.raises(ValueError, match=message):
            solve(form, [9], [3, 3, 0], **limits)


@pytest.mark.parametrize("ties", ["any", "even"])
def test_limits_broadcast_in_a_batch(ties):
    cost, supply, demand, limits = draw(np.random.default_rng(0), (5, 7), 2)
    capacities = limits["capacity"] * np.array([1, 2, inf])[:, None, None].clip(max=1e9)
    for form in (cost, as_sparse(cost)):
        options = {"minimum": limits["minimum"], "ties": ties}
        batch = solve_many(form, supply, demand, capacity=capacities, **options)
        for solution, capacity in zip(batch, capacities, strict=True):
            assert_array_equal(
                solution.plan, solve(form, supply, demand, capacity=capacity, **options).plan
            )
    with pytest.raises(InfeasibleError, match="in problem 1"):
        solve_many([[1]], [2], [2], capacity=[[[2]], [[1]]])
