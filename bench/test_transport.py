"""Each race is one problem from nothing, on one thread, and checked against the peer's optimum.
Hard costs are flat nearly everywhere, or span many orders of magnitude. pylmcf and OR-Tools need
whole numbers: they race on matrices up to 600², with costs rounded to nine digits for all. Sparse
networks have ten routes a row, to anywhere or to neighbours round a ring. Capacities are 4 or 40
times a route's even share, so that about 20 % or 2 % of all routes end up full.
"""

import subprocess
import sys
import time

import numpy as np
import pytest

from bench import transport_peers as peers
from bench.transport_costs import HARD, USUAL, amounts, network, plane
from pvcore.transport import Distances, assign, solve, solve_many

slow = pytest.mark.slow
SEED = 2027
TWO_THREADS = {"at_least": 1.4, "timed": True, "short": True}  # The pivots run on one.
SHAPES = [(400, 400), (1100, 900), (3000, 3000)]


def same_cost(ours, theirs):
    assert ours == pytest.approx(theirs, rel=1e-8)


def no_dearer(ours, theirs):
    """POT's tolerance follows the dearest cell, so on heavy tails it stops short."""
    assert ours <= theirs + 1e-8 * abs(theirs)


def matrices(kinds, shapes):
    rng = np.random.default_rng(SEED)
    for name, draw in kinds.items():
        for shape in shapes:
            yield f"{name}, {shape[0]:,} × {shape[1]:,}", draw(rng, *shape), amounts(rng, *shape)


def solving(name, cost, ends, rivals, agree=same_cost, **limits):
    return name, lambda: solve(cost, *ends, **limits).cost, rivals, agree


def dense_member(name, cost, ends):
    heavy, rivals = name.startswith("heavy"), {}
    if cost.size <= 600**2 and not heavy:
        cost = np.round((cost - cost.min()) * (1e9 / np.ptp(cost)))
        rivals = peers.graph_solvers(cost, *ends)
    rivals["POT"] = peers.pot(cost, *ends)
    return solving(name, cost, ends, rivals, no_dearer if heavy else same_cost)


@slow
@pytest.mark.parametrize(("case", "kinds", "target"), [("usual", USUAL, 3), ("hard", HARD, 4)])
def test_solve(family, case, kinds, target):
    members = (dense_member(*problem) for problem in matrices(kinds, SHAPES))
    name = f"solve, {case} costs, 400² to 3,000²"
    family(name, members, target=target, rounds=1, short=kinds is HARD)


@slow
@pytest.mark.parametrize(("case", "kinds"), [("usual", USUAL), ("hard", HARD)])
def test_assign(family, case, kinds):
    members = (
        (name, lambda c=cost: c[assign(c)].sum(), peers.assigners(cost), same_cost)
        for name, cost, _ in matrices(kinds, SHAPES)
        if not name.startswith("products, 3")  # The peers take half a minute.
    )
    family(f"assign, {case} costs, 400² to 3,000²", members, rounds=2, short=True)


def test_most_amounts_zero(race):
    rng = np.random.default_rng(SEED)
    cost, ends = plane(rng, 2000, 2000), amounts(rng, 2000, 2000, empty=0.9)
    _, ours, rivals, agree = solving("", cost, ends, {"POT": peers.pot(cost, *ends)})
    race("solve, 2,000², nine amounts in ten zero", ours, rivals, agree=agree, short=True)


@slow
@pytest.mark.parametrize(("where", "local"), [("anywhere", False), ("neighbours", True)])
def test_sparse(family, where, local):
    cost, *ends = network(np.random.default_rng(SEED), 20_000, local)
    rivals = peers.graph_solvers(cost, *ends)
    rivals["POT"] = peers.pot(cost.tocoo(), *(side.astype(float) for side in ends))
    member = solving(where, cost, ends, rivals)
    family(f"solve, sparse 20,000², routes to {where}", [member], target=3, rounds=2, short=local)


@slow
def test_sparse_assignment(race):
    cost = network(np.random.default_rng(SEED), 20_000, local=False)[0]
    rivals = peers.sparse_assigners(cost)
    case = "assign, sparse 20,000²"
    race(case, lambda: cost[assign(cost)].sum(), rivals, agree=same_cost, target=1.5)


@slow
def test_capacities(family):
    rng = np.random.default_rng(SEED)

    def member(name, cost, ends, times):
        cost, even = np.round(cost * 1e6), np.outer(*ends) / ends[0].sum()
        capacity = np.ceil(times * even * rng.uniform(0.5, 1.5, cost.shape))
        rivals = peers.graph_solvers(cost, *ends, capacity)
        return solving(f"{name}, {times} shares", cost, ends, rivals, capacity=capacity)

    kinds = {name: USUAL[name] for name in ("random", "distances", "25 levels")}
    problems = matrices(kinds, [(450, 560)])
    family("solve, capacities, 450 × 560", (member(*p, k) for p in problems for k in (4, 40)))


def clouds(size):
    rng = np.random.default_rng(SEED)
    return rng.random((size, 2)), rng.normal(0.6, 0.25, (size, 2)), *amounts(rng, size, size)


@slow
@pytest.mark.parametrize("size", [5000, 20_000])
def test_points(family, size):
    x, y, *ends = clouds(size)
    members = [
        solving(metric, Distances(x, y, metric), ends, {"POT": peers.pot_lazy(x, y, *ends, metric)})
        for metric in ["sqeuclidean", "euclidean"][: 2 if size < 10_000 else 1]
    ]
    family(f"solve, Distances, {size:,} points a side", members, target=10, rounds=1)


def seconds(cost, *ends, n_jobs=1, rounds=2):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        solve(cost, *ends, n_jobs=n_jobs)
        times.append(time.perf_counter() - start)
    return min(times)


@slow
def test_many_points(figure):
    (x, y, *ends), (few_x, few_y, *few_ends) = clouds(100_000), clouds(10_000)
    one, two = (seconds(Distances(x, y), *ends, n_jobs=jobs, rounds=1) for jobs in (1, 2))
    few = seconds(Distances(few_x, few_y), *few_ends)
    figure("Time of 100,000 points a side over 10,000", one / few, at_most=60, timed=True)
    figure("100,000 points a side, gain from two threads", one / two, **TWO_THREADS)


@slow
def test_memory_of_many_points(figure):
    script = (
        "import resource, numpy as np, pvcore.transport as t\n"
        "t.solve(t.Distances(*np.random.default_rng(0).random((2, 100_000, 2))))\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    # A child inherits its parent's peak, unless a small process stands between them.
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, script]
    peak = int(subprocess.check_output(command)) / 1024
    figure("100,000 points a side, peak memory", peak, at_most=1000, unit="MB")


@slow
def test_two_threads(figure):
    rng = np.random.default_rng(SEED)
    problem = plane(rng, 10_000, 10_000), *amounts(rng, 10_000, 10_000)
    gain = seconds(*problem) / seconds(*problem, n_jobs=2)
    figure("Dense 10,000², gain from two threads", gain, **TWO_THREADS)


def test_many_small_problems(race):
    rng = np.random.default_rng(SEED)
    cost = plane(rng, 30, 80)
    supplies, demands = map(np.array, zip(*(amounts(rng, 30, 80) for _ in range(500)), strict=True))
    loop = [peers.pot(cost, *ends) for ends in zip(supplies, demands, strict=True)]
    race(
        "solve_many, 500 problems of 30 × 80",
        lambda: solve_many(cost, supplies, demands).cost.sum(),
        {"a loop over POT": lambda: sum(call() for call in loop)},
        agree=same_cost,
    )
