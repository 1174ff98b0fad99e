import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance
from sklearn.metrics.pairwise import haversine_distances

from pvcore.transport import Distances, InfeasibleError, Solver, assign, solve, solve_many
from scripts.stress_transport import as_sparse
from tests.transport.test_solver import assert_proven, draw

METRICS = ["sqeuclidean", "euclidean", "cityblock", "greatcircle"]


@pytest.mark.parametrize("ties", ["any", "even"])
@pytest.mark.parametrize("shape", [(5, 8), (150, 170), (3, 1500)])
def test_sparse_costs_give_the_dense_optimum(shape, ties, simd):
    cost, supply, demand = draw(np.random.default_rng(shape), shape, "sparse")
    cost = cost.round(1)
    solver = Solver(as_sparse(cost))
    for scale in (1, 1.001, 0.8):
        solution = solver.solve(supply * scale, demand, ties=ties)
        assert_proven(solution, cost, supply * scale, demand)
        if ties == "even":
            dense = solve(cost, supply * scale, demand, ties=ties)
            assert_allclose(solution.plan, dense.plan, atol=1e-11)


@pytest.mark.parametrize("form", ["coo", "csr", "csc"])
def test_a_stored_zero_is_a_route_and_no_entry_is_none(form):
    cost = sparse.coo_array(([0, 5, 9], ([0, 1, 1], [0, 1, 0]))).asformat(form)
    assert solve(cost).cost == 5
    assert_array_equal(assign(cost), [[0, 1], [0, 1]])
    with pytest.raises(InfeasibleError, match="column 'y'"):
        solve(cost, {"a": 2, "b": 0}, {"x": 1, "y": 1})


def test_sparse_mistakes_are_named():
    for call in (solve, assign):
        with pytest.raises(ValueError, match="2 entries at row 1, column 0"):
            call(sparse.coo_array(([1, 2, 3], ([0, 1, 1], [1, 0, 0]))))
        with pytest.raises(ValueError, match="nan at row 1, column 2"):
            call(sparse.coo_array(([1, np.nan], ([0, 1], [1, 2]))))
        with pytest.raises(InfeasibleError):
            call(sparse.csr_array((2, 2)))


def network(rng, size):
    rows = np.repeat(np.arange(size), 4)
    steps = np.cumsum(rng.integers(1, size // 4, (size, 4)) * [0, 1, 1, 1], axis=1)
    return sparse.csr_array((1 + rng.random(4 * size), (rows, (rows + steps.ravel()) % size)))


@pytest.mark.parametrize("capacity", [None, 60])
def test_prices_prove_a_large_network(capacity):
    """Its tour is held in pieces."""
    rng = np.random.default_rng(0)
    cost = network(rng, 6000).tocoo()
    feasible = rng.integers(0, 50, cost.nnz)
    supply, demand = np.bincount(cost.row, feasible), np.bincount(cost.col, feasible, 6000)
    solution = solve(cost, supply, demand, capacity=capacity)
    flows = solution.flows[cost.row, cost.col]
    assert_array_equal(np.bincount(cost.row, flows), supply)
    assert_array_equal(np.bincount(cost.col, flows, 6000), demand)
    reduced = cost.data - solution.row_prices[cost.row] - solution.column_prices[cost.col]
    assert reduced[flows != capacity].min() > -1e-12
    assert reduced[flows > 0].max() < 1e-12


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[:900], np.s_[:, :900]])
def test_sparse_assignment_finds_what_scipy_does(part, maximize):
    cost = network(np.random.default_rng(1), 1000)[part]
    assert_array_equal(assign(cost, maximize), min_weight_full_bipartite_matching(cost, maximize))


def test_a_list_of_sparse_costs_may_differ_in_pattern():
    costs = [draw(np.random.default_rng(seed), (6, 6), "sparse")[0] for seed in range(4)]
    amounts = [9, 1, 1, 1, 1, 1]
    batch = solve_many([as_sparse(cost) for cost in costs], amounts, amounts)
    assert_allclose(batch.cost, [solve(cost, amounts, amounts).cost for cost in costs])


def points_and_matrix(rng, shape, metric, axes=2):
    x, y = rng.uniform(-90, 90, (shape[0], axes)), rng.normal(20, 15, (shape[1], axes))
    if metric == "greatcircle":
        return x, y, 6371.0088 * haversine_distances(np.radians(x), np.radians(y))
    return x, y, cdist(x, y, metric)


@pytest.mark.parametrize(
    ("metric", "axes"),
    [*((metric, 2) for metric in METRICS), *((m, axes) for m in METRICS[:3] for axes in (1, 5))],
)
@pytest.mark.parametrize("shape", [(3, 4), (400, 330), (5, 1500)])
def test_prices_prove_a_plan_between_points(shape, metric, axes):
    rng = np.random.default_rng(shape)
    x, y, matrix = points_and_matrix(rng, shape, metric, axes)
    distances = Distances(x, y, metric)
    assert_allclose(distances.toarray(), matrix, rtol=1e-9)
    _, supply, demand = draw(rng, shape, "plane")
    for scale in (1, 0.8, 1.3):
        assert_proven(solve(distances, supply * scale, demand), matrix, supply * scale, demand)
    assert_proven(solve(distances, supply, demand, maximize=True), matrix, supply, demand, -1)
    assert matrix[assign(distances)].sum() == pytest.approx(matrix[assign(matrix)].sum())


def test_points_on_a_grid_share_their_ties_as_their_matrix_does():
    rng = np.random.default_rng(2)
    x, y = rng.integers(0, 9, (2, 60, 2))
    supply, demand = rng.random((2, 60))
    for limits in ({}, {"capacity": 0.1}):
        plans = [
            solve(cost, supply, demand, ties="even", **limits).plan
            for cost in (Distances(x, y, "cityblock"), cdist(x, y, "cityblock"))
        ]
        assert_allclose(*plans, atol=1e-10)


def test_a_line_of_many_points_is_sorted():
    rng = np.random.default_rng(3)
    x, y = rng.normal(size=(2, 60_000))
    supply, demand = rng.dirichlet(np.ones(60_000), 2)
    solution = solve(Distances(x, y, "euclidean"), supply, demand)
    assert solution.cost == pytest.approx(wasserstein_distance(x, y, supply, demand), rel=1e-9)
    with pytest.raises(ValueError, match="use flows"):
        _ = solution.plan


def test_places_are_matched_and_labelled():
    plants = pd.DataFrame({"lon": [4.9, 2.35], "lat": [52.37, 48.86]}, ["Amsterdam", "Paris"])
    towns = pd.DataFrame({"lat": [45.76, 53.22], "lon": [4.84, 6.57]}, ["Lyon", "Groningen"])
    solver = pickle.loads(pickle.dumps(Solver(Distances(plants, towns, "greatcircle"))))
    solution = solver.solve({"Paris": 1, "Amsterdam": 0}, {"Groningen": 1, "Lyon": 1})
    assert solution.to_frame().to_numpy().tolist() == [["Paris", "Lyon", 1]]
    assert solution.cost == pytest.approx(392, abs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 0], [1, np.nan]], [[0, 0]]), r"x is \[1.0, nan\] at point 1"),
        (([[0, 0]], [1, 2]), "the same axes"),
        (([[0, 0]], [[120, 40]], "greatcircle"), "latitude, then longitude"),
        (([0], [0], "cosine"), "metric must be one of"),
        (([1e200], [-1e200]), "too far apart"),
    ],
)
def test_bad_points_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        solve(Distances(*arguments))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
def test_no_routes(shape):
    for cost in (sparse.csr_array(shape), Distances(*(np.zeros((size, 2)) for size in shape))):
        assert solve(cost).plan.shape == shape
        assert len(assign(cost, limit=1)[0]) == 0


def test_threads_do_not_change_the_plan():
    x, y = np.random.default_rng(4).integers(0, 300, (2, 2200, 2))
    for cost in (Distances(x, y), cdist(x, y, "sqeuclidean")):
        assert (solve(cost, n_jobs=1).flows != solve(cost, n_jobs=2).flows).nnz == 0


@pytest.mark.parametrize("ties", ["any", "even"])
def test_many_points_keep_their_order(ties):
    rng = np.random.default_rng(5)
    x, y = rng.integers(0, 40, (300, 2)), rng.integers(0, 40, (4000, 2))
    supply, demand = 20 * rng.random(300), rng.random(4000)
    solution = solve(Distances(x, y), supply, demand, ties=ties)
    assert_proven(solution, cdist(x, y, "sqeuclidean"), supply, demand)
