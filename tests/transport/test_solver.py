import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal

from pvcore import _core, transport
from pvcore.transport import InfeasibleError, Solver, solve
from scripts.stress_transport import check, stress

SHAPES = [(1, 9), (9, 1), (5, 8), (40, 33), (150, 170), (3, 1500), (1500, 3), (400, 420)]


def assert_proven(solution, cost, supply, demand, sign=1):
    """Feasible flows and feasible prices of the same value are both optimal."""
    plan, rows, columns = solution.plan, solution.row_prices, solution.column_prices
    amount = 1e-11 * max(plan.sum(), 1e-300)
    price = 1e-12 * np.abs(cost[np.isfinite(cost)]).max()
    assert plan.min() >= 0
    assert_allclose(plan.sum(axis=1) + solution.surplus, supply, rtol=1e-11, atol=amount)
    assert_allclose(plan.sum(axis=0) + solution.shortfall, demand, rtol=1e-11, atol=amount)
    assert_allclose(plan.sum(), min(supply.sum(), demand.sum()))
    assert (sign * (cost - rows[:, None] - columns))[np.isfinite(cost)].min() >= -price
    assert (sign * rows).max() <= price or not solution.surplus.any()
    assert (sign * columns).max() <= price or not solution.shortfall.any()
    slack = 10 * price * plan.sum()
    assert_allclose(solution.cost, cost[plan > 0] @ plan[plan > 0], atol=slack)
    assert_allclose(solution.cost, rows @ supply + columns @ demand, atol=slack)
    assert solution.gap <= slack


def draw(rng, shape, kind):
    points = [rng.random((size, 2)) for size in shape]
    distances = np.linalg.norm(points[0][:, None] - points[1], axis=2)
    sparse = np.where(rng.random(shape) < 0.7, inf, distances)
    sparse[0], sparse[:, 0] = 2, 2
    cost = {"plane": distances, "ties": rng.integers(-2, 3, shape) / 10, "sparse": sparse}[kind]
    supply, demand = (rng.random(size) * (rng.random(size) > 0.1) for size in shape)
    supply[0], demand[0] = (supply.sum() + 1, demand.sum() + 1) if kind == "sparse" else (1, 1)
    return cost, supply / supply.sum(), demand / demand.sum()


@pytest.mark.parametrize("kind", ["plane", "ties", "sparse"])
@pytest.mark.parametrize("shape", SHAPES)
def test_prices_prove_the_plan(shape, kind, simd):
    cost, supply, demand = draw(np.random.default_rng(shape), shape, kind)
    for scale in (1, 0.8, 1.3):
        assert_proven(solve(cost, supply * scale, demand), cost, supply * scale, demand)
    assert_proven(solve(cost, supply, demand, maximize=True), cost, supply, demand, sign=-1)


@pytest.mark.parametrize("spread", [0.1, 3])
def test_large_problems_with_like_or_very_unlike_amounts(spread):
    rng = np.random.default_rng(5)
    cost = rng.lognormal(0, 2, (520, 560))
    supply, demand = (rng.lognormal(0, spread, size) for size in cost.shape)
    for total in (1, 0.7, 1.5, 5):
        scaled = supply * (total * demand.sum() / supply.sum())
        assert_proven(solve(cost, scaled, demand), cost, scaled, demand)


def test_degenerate_problems_end_at_the_exact_optimum(simd):
    stress(1500, seed=len(simd))


def test_the_exact_check_refuses_a_plan_that_is_off_by_the_last_bit():
    cost, ones = np.array([[1, 1], [1, 1 + 2.0**-52]]), np.ones(2)
    with pytest.raises(AssertionError):
        check(lambda: solve(1 - np.eye(2)), cost, ones, ones)


def test_every_instruction_set_breaks_ties_alike(simd):
    problem = draw(np.random.default_rng(0), (61, 75), "ties")
    plan = solve(*problem).plan
    _core.use_simd("baseline")
    assert_array_equal(plan, solve(*problem).plan)


def test_published_instances_reach_their_optima(data):
    for name, optimum in pd.read_csv(data / "transport/optima.csv", index_col=0).optimum.items():
        instance = np.load(data / f"transport/{name}.npz")
        assert solve(instance["cost"], instance["supply"], instance["demand"]).cost == optimum


@pytest.mark.parametrize(
    ("cost", "optimum"),
    [
        ([[6, 3, 1e32], [7, 6, 1e32], [1e32, 1e32, 4]], 14),
        ([[6, 3, 1.7e308], [7, 6, 1.7e308], [1.7e308, 1.7e308, 4]], 14),
        ([[-5, -9], [-8, -6]], -17),
        ([[0, 9, inf, inf], [inf, 0, 9, inf], [inf, inf, 0, 9], [9, inf, inf, inf]], 36),
        ([[5e-324, 0], [0, 5e-324]], 0),
    ],
)
def test_awkward_costs(cost, optimum):
    solution = solve(cost)
    assert (solution.cost, solution.gap) == (optimum, 0)
    assert np.array(cost)[transport.assign(cost)].sum() == optimum


def test_a_route_of_1e32_that_must_be_used_does_not_blur_the_rest():
    plan = solve([[6, 3, 1e32], [7, 6, 1e32], [9, 9, 1e32]]).plan
    assert_array_equal(plan, [[0, 1, 0], [1, 0, 0], [0, 0, 1]])


def test_prices_are_accurate_beside_costs_of_every_size():
    rng = np.random.default_rng(6)
    cost = rng.lognormal(0, 15, (300, 300))
    solution = solve(cost, rng.lognormal(0, 3, 300), rng.lognormal(0, 3, 300))
    reduced = cost - solution.row_prices[:, None] - solution.column_prices
    rounding = 1e-14 * np.abs([solution.row_prices, solution.column_prices]).max()
    assert -rounding < reduced.min() <= reduced[solution.plan > 0].max() < rounding


@pytest.mark.parametrize("dear", [inf, 1e32])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_rounding_does_not_cross_between_groups_that_balance(dear, kind):
    cost = np.array([[1, dear, dear], [2, dear, dear], [dear, 3, 4]])
    supply, demand = np.array([0.1, 0.2, 0.3], kind), [0.3, 0.1, 0.2]
    for solution in (solve(cost, supply, demand), solve(cost.T, demand, supply)):
        assert solution.cost == pytest.approx(1.6)
        assert solution.flows.nnz == 4
        assert not solution.surplus.any() and not solution.shortfall.any()


def test_an_impossible_problem_names_what_cannot_be_served():
    with pytest.raises(InfeasibleError, match=r"column 1 \(demand 1\) cannot be served"):
        solve([[1, inf], [2, inf]])
    cost = pd.DataFrame([[1, inf], [2, inf], [1, 1]], list("abc"), ["x", "y"])
    with pytest.raises(
        InfeasibleError, match=r"rows 'a', 'b' \(supply 4\).*'x' \(demand 3"
    ) as info:
        solve(cost, [2, 2, 1], [3, 9])
    assert pickle.loads(pickle.dumps(info.value)).rows == ["a", "b"]


def test_a_tiny_demand_without_a_route_is_not_taken_for_rounding():
    with pytest.raises(InfeasibleError, match="column 1"):
        solve([[1, inf]], np.float32([0.7]), [0.5, 1e-9])


@pytest.mark.parametrize(("costs", "amounts"), [(1e-14, 1), (1, 1e13), (1, 1e-13), (1e200, 1e-250)])
def test_scaling_leaves_the_plan(costs, amounts):
    cost, supply, demand = draw(np.random.default_rng(1), (20, 30), "plane")
    plain, scaled = (
        solve(cost, supply, demand),
        solve(cost * costs, supply * amounts, demand * amounts),
    )
    assert_allclose(scaled.plan / amounts, plain.plan, atol=1e-14)
    assert scaled.cost / (costs * amounts) == pytest.approx(plain.cost, rel=1e-13)
    assert not scaled.surplus.any() and not scaled.shortfall.any()


def test_totals_that_differ_by_rounding_balance():
    thirds = np.full(3, 1 / 3)
    for amounts in [(thirds.astype(np.float32), thirds), (thirds, thirds.astype(np.float32))]:
        solution = solve(1 - np.eye(3), *amounts)
        assert not solution.surplus.any() and not solution.shortfall.any()
        assert_allclose(solution.plan, np.eye(3) / 3)
    exact_and_rounded = solve([[1, inf], [inf, 1]], np.float32([2, 2 / 3]), [2, 2 / 3])
    assert np.diag(exact_and_rounded.plan).tolist() == [2, 2 / 3]
    assert solve([[1]], [0.5], [0.5000001]).shortfall == pytest.approx(1e-7)


def test_the_smaller_total_is_shipped():
    solution = solve([[1, 4], [3, 2]], [3, 2], [2, 2])
    assert (solution.cost, list(solution.surplus), list(solution.shortfall)) == (6, [1, 0], [0, 0])
    assert list(solve([[1, 3], [4, 2]], [2, 2], [3, 2]).shortfall) == [1, 0]


def test_an_unlimited_supply_costs_the_others_no_digits():
    solution = solve([[9, 9], [1, 2]], [1e30, 0.15], [0.1, 0.2])
    assert_allclose(solution.plan, [[0, 0.15], [0.1, 0.05]], rtol=1e-15)
    assert list(solution.surplus) == [1e30, 0]


def test_integer_amounts_give_an_exact_integer_plan():
    large = 2**52
    solution = solve([[1, 2], [2, 1]], [large + 1, large], [large - 2, large + 2])
    assert solution.plan.dtype == solution.flows.dtype == np.int64
    assert solution.plan.tolist() == [[large - 2, 2], [0, large]]
    assert solution.surplus.tolist() == [1, 0]


@pytest.mark.parametrize("ties", ["any", "even"])
@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
def test_no_cells(shape, ties):
    solution = solve(np.empty(shape), ties=ties)
    assert (solution.cost, solution.plan.shape, solution.flows.shape) == (0, shape, shape)
    assert (solution.surplus.sum(), solution.shortfall.sum()) == shape


def test_nothing_to_ship():
    solution = solve([[1, -2], [inf, 3]], [0, 0], [1, 2])
    assert (solution.cost, solution.plan.any(), list(solution.shortfall)) == (0, False, [1, 2])


def test_either_infinity_forbids_a_route_when_maximising():
    assert solve([[inf, 1, 2], [3, -inf, 9], [1, 1, 1]], maximize=True).cost == 11


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, np.nan]],), "cost is nan at row 0, column 1"),
        (([[1], [-inf]],), "cost is -inf at row 1, column 0"),
        ((pd.DataFrame({"x": [None]}, ["a"], dtype="Float64"),), "row 'a', column 'x'"),
        ((np.ma.masked_equal([[1, 2]], 2),), "cost is nan at row 0, column 1"),
        (([[1, 2]], [1], [1, -2]), "demand is -2 at column 1"),
        (([[1]], [np.nan]), "supply is nan at row 0"),
        (([[1]], [inf]), "supply is inf at row 0"),
        (([[1]], [2**53 + 1]), r"limit of 2\^53"),
        (([[1, 2]], [1, 1], [1, 1]), "supply must hold one amount for each of cost's 1 rows"),
        (([1, 2],), "cost must be a matrix"),
        (([[1, 2], [3]],), "cost must be a dense array"),
        (([["a"]],), "real numbers"),
        (([[1j]],), "real numbers"),
        ((np.broadcast_to(np.float32(1), (50_000, 50_000)),), r"limit of 2\^31 cells"),
        ((pd.DataFrame({"x": [1]}, ["a"]), {"b": 1}), "supply lacks 'a' and cost lacks 'b'"),
        ((pd.DataFrame({"x": [1]}, ["a"]), pd.Series(1, ["a", "a"])), "'a' more than once"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        solve(*arguments)


def test_labels_are_matched_and_kept():
    cost = pd.DataFrame([[1, 4], [3, 2]], ["north", "south"], ["mill", "town"])
    solution = solve(cost, pd.Series({"south": 2, "north": 4}), {"town": 3, "mill": 2})
    assert solution.plan.loc["north", "town"] == 1
    assert solution.surplus.to_dict() == {"north": 1, "south": 0}
    assert solution.column_prices.to_dict() == {"mill": 1, "town": 4}
    assert solution.to_frame().to_numpy().tolist() == [
        ["north", "mill", 2],
        ["north", "town", 1],
        ["south", "town", 2],
    ]
    assert Solver(cost).solve({"south": 2, "north": 4}, [2, 3]).plan.equals(solution.plan)


def test_layout_and_type_do_not_matter_and_inputs_stay():
    cost = np.random.default_rng(2).integers(0, 99, (7, 9))
    frozen = cost.astype(float)
    frozen.flags.writeable = False
    strided = np.repeat(frozen, 2, axis=1)[:, ::2]
    for form in (
        cost.tolist(),
        cost.astype(np.float32),
        np.asfortranarray(frozen),
        frozen,
        strided,
    ):
        assert_array_equal(solve(form).plan, solve(cost).plan)
        assert_array_equal(form, cost)


@pytest.mark.parametrize("ties", ["any", "even"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_contiguous_matrix_is_not_copied(order, ties):
    cost, supply, demand = draw(np.random.default_rng(3), (1000, 1100), "plane")
    cost[1] = cost[2]
    cost = np.asarray(cost, order=order)
    tracemalloc.start()
    solution = solve(cost, supply, 1.1 * demand, ties=ties)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cost.nbytes / 10
    assert_proven(solution, cost, supply, 1.1 * demand)
    cost[5] = inf
    with pytest.raises(InfeasibleError, match="row 5"):
        solve(cost)


@pytest.mark.parametrize("kind", ["plane", "ties", "sparse"])
@pytest.mark.parametrize(
    ("shape", "steps", "drift"), [((30, 70), 40, 0.05), ((1500, 8), 9, 0.01), ((520, 520), 5, 1e-4)]
)
def test_a_solver_follows_changes(shape, steps, drift, kind, simd):
    rng = np.random.default_rng(4)
    cost, supply, demand = draw(rng, shape, kind)
    solver = Solver(cost)
    for step in range(steps):
        supply = supply * rng.uniform(1 - drift, 1 + drift, shape[0]) * 1.001
        supply[1 + step % 3] = 0 if step % 5 else 1e-6
        if step % 4 == 0:
            cost *= rng.uniform(1 - drift, 1 + drift, cost.shape)
        assert_proven(solver.solve(supply, demand), cost, supply, demand)


def test_a_solver_outlives_a_refusal_and_a_pickle():
    solver = Solver([[1, inf], [2, 1]])
    with pytest.raises(InfeasibleError):
        solver.solve([1, 1], [0, 2])
    with pytest.raises(ValueError, match="nan"):
        solver.solve(cost=[[np.nan]])
    assert solver.solve().cost == pickle.loads(pickle.dumps(solver)).solve().cost == 2


def test_python_threads_may_share_a_solver():
    rng = np.random.default_rng(5)
    cost, supplies = rng.random((30, 40)), rng.random((60, 30))
    with ThreadPoolExecutor(4) as pool:
        found = [solution.cost for solution in pool.map(Solver(cost).solve, supplies)]
    assert_allclose(found, [solve(cost, supply).cost for supply in supplies])


@pytest.mark.parametrize("ties", ["any", "even"])
@pytest.mark.parametrize("width", [0.07, 0.02])
@pytest.mark.parametrize("scale", [1, 1.3])
def test_the_tails_of_histograms_are_met_to_their_own_digits(scale, width, ties):
    x = np.linspace(0, 1, 100)
    supply, demand = (np.exp(-(((x - mean) / width) ** 2) / 2) for mean in (0.3, 0.6))
    supply, demand = scale * supply / supply.sum(), demand / demand.sum()
    assert supply.min() < 1e-20
    cost = (x[:, None] - x) ** 2
    for source in (cost, transport.Distances(x, x)):
        solution = solve(source, supply, demand, ties=ties)
        assert_allclose(solution.plan.sum(axis=1) + solution.surplus, supply, rtol=1e-12)
        assert_allclose(solution.plan.sum(axis=0), demand, rtol=1e-12)
        assert_proven(solution, cost, supply, demand)


def test_amounts_of_every_size_are_met_to_their_own_digits():
    rng = np.random.default_rng(7)
    for spread in np.tile([5, 15, 40], 30):
        cost = rng.random(rng.integers(1, 40, 2))
        supply, demand = (rng.lognormal(0, spread, size) for size in cost.shape)
        supply *= rng.choice([1, 0.5, 2]) * demand.sum() / supply.sum()
        solution = solve(cost, supply, demand)
        assert_allclose(solution.plan.sum(axis=1) + solution.surplus, supply, rtol=1e-12)
        assert_allclose(solution.plan.sum(axis=0) + solution.shortfall, demand, rtol=1e-12)
        assert_proven(solution, cost, supply, demand)
