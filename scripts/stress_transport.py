"""Solves degenerate transport problems, and proves each answer right in exact arithmetic.

python scripts/stress_transport.py [COUNT [SEED]]
"""

import faulthandler
import sys
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import sparse

from pvcore import transport

COSTS = {
    "flat": lambda rng, shape: np.full(shape, 0.1),
    "two values": lambda rng, shape: rng.integers(0, 2, shape).astype(float),
    "decimals": lambda rng, shape: rng.integers(-3, 6, shape) / 10,
    "offsets": lambda rng, shape: (
        rng.integers(0, 3, shape) + rng.random((shape[0], 1)) + rng.random(shape[1])
    ),
    "last bits": lambda rng, shape: 1 + rng.integers(0, 4, shape) * 2.0**-52,
    "products": lambda rng, shape: np.outer(*(np.arange(size) for size in shape)) / 7,
    "penalties": lambda rng, shape: rng.choice([0.3, 1, 2, 3, 1e9, 1e32, 2e32, -1e15], shape),
    "any scale": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-99, 99, shape),
}


def draw_cost(rng, shape):
    cost = COSTS[rng.choice(list(COSTS))](rng, shape)
    cost[rng.random(shape) < rng.choice([0, 0, 0.2, 0.6])] = np.inf
    return cost


def draw_amounts(rng, shape):
    """Small integers, zeros among them, which balance in many ways or nearly so."""
    plan = (rng.random(shape) < 1.5 / min(shape)) * rng.integers(1, rng.choice([2, 4]), shape)
    supply, demand = plan.sum(axis=1), plan.sum(axis=0)
    larger = (supply, demand)[rng.integers(2)]
    larger += rng.integers(0, rng.choice([1, 1, 3]), len(larger))
    return supply, demand


def draw_limits(rng, cost):
    """Capacities and minimums, either of which may be missing or one number."""
    some = (rng.random(cost.shape) < 0.5 / max(cost.shape)) & np.isfinite(cost)
    minimum = some * rng.integers(2)
    capacity = minimum + rng.choice([0, 1, 1, 2, np.inf], cost.shape)
    return {"capacity": (capacity, capacity, 1, np.inf)[rng.integers(4)], "minimum": minimum}


def draw_distances(rng, shape):
    """Points on a small grid, whose distances tie, and the matrix of those. All are whole."""
    axes = rng.integers(1, 4)
    x, y = (rng.integers(0, rng.choice([3, 30]), (size, axes)) for size in shape)
    metric, power = (("sqeuclidean", 2), ("cityblock", 1))[rng.integers(2)]
    return transport.Distances(x, y, metric), (np.abs(x[:, None] - y) ** power).sum(2).astype(float)


def as_sparse(cost):
    allowed = np.nonzero(np.isfinite(cost))
    return sparse.coo_array((cost[allowed], allowed), shape=cost.shape)


def improvable(cost, plan, surplus, shortfall, capacity, minimum):
    """Whether some cycle would lower the cost: Bellman-Ford, on integers of any length.

    As the manual says, each step may be off by 2^-128 of the dearest route in use.
    """
    rows, columns = cost.shape
    spare = rows + columns
    unit = max((Fraction(value).denominator for value in cost[np.isfinite(cost)]), default=1)
    negligible = int(Fraction(np.abs(cost[plan > 0]).max(initial=0)) * unit) >> 128
    more, less = plan < capacity, plan > minimum
    arcs = []
    for i, j in np.argwhere(np.isfinite(cost)).tolist():
        length = int(Fraction(cost[i, j]) * unit)
        arcs += [(i, rows + j, length)] * bool(more[i, j])
        arcs += [(rows + j, i, -length)] * bool(less[i, j])
    if surplus.any():
        arcs += [(i, spare, 0) for i in range(rows)]
        arcs += [(spare, i, 0) for i in np.flatnonzero(surplus)]
    if shortfall.any():
        arcs += [(spare, rows + j, 0) for j in range(columns)]
        arcs += [(rows + j, spare, 0) for j in np.flatnonzero(shortfall)]
    distance = [0] * (spare + 1)
    for _ in range(spare + 2):
        before = distance.copy()
        for tail, head, length in arcs:
            distance[head] = min(distance[head], distance[tail] + length + negligible)
        if distance == before:
            return False
    return True


def check_refusal(error, supply, demand, most, least):
    """The group must be bound to ship more than it has, or unable to get what it needs."""
    routes = error.routes
    if error.rows:
        supply, demand, most, least = demand, supply, most.T, least.T
        routes = [route[::-1] for route in routes]
    group = error.rows or error.columns
    if least[:, group].sum() > demand[group].sum():
        return
    assert demand.sum() <= supply.sum()
    free = supply - np.delete(least, group, axis=1).sum(axis=1)
    assert np.minimum(free, most[:, group].sum(axis=1)).sum() < demand[group].sum()
    assert all(column in group and most[row, column] < np.inf for row, column in routes)


def check(solve, cost, supply, demand, capacity=np.inf, minimum=0):
    """`solve()` must give an exact optimum, or name a group that provably cannot be served."""
    most, least = (np.where(np.isinf(cost), 0, limit) for limit in (capacity, minimum))
    try:
        solution = solve()
    except transport.InfeasibleError as error:
        check_refusal(error, supply, demand, most, least)
        return
    plan, surplus, shortfall = solution.plan, solution.surplus, solution.shortfall
    assert min(surplus.min(), shortfall.min()) >= 0
    assert ((least <= plan) & (plan <= most)).all()
    assert np.array_equal(plan.sum(axis=1) + surplus, supply)
    assert np.array_equal(plan.sum(axis=0) + shortfall, demand)
    assert plan.sum() == min(supply.sum(), demand.sum())
    assert not improvable(cost, plan, surplus, shortfall, most, least)


class Pairs:
    """An assignment, in the form of a Solution. Under a limit, the rest pair off at that cost."""

    def __init__(self, given, cost, limit):
        self.plan = np.zeros(cost.shape, int)
        pairs = transport.assign(given, limit=limit)
        self.plan[pairs] = 1
        if limit is not None:
            assert (cost[pairs] <= limit).all()
            rest = [np.flatnonzero(self.plan.sum(axis=axis) == 0) for axis in (1, 0)]
            self.plan[tuple(side[: min(map(len, rest))] for side in rest)] = 1
        self.surplus, self.shortfall = 1 - self.plan.sum(axis=1), 1 - self.plan.sum(axis=0)


def draw_shape(rng):
    """Mostly small, and now and then large or thin enough for the solver's other ways."""
    ranges = [[(1, 14), (1, 14)], [(8, 30), (8, 30)], [(75, 90), (75, 90)], [(1, 4), (1080, 1200)]]
    sizes = [rng.integers(*sizes) for sizes in ranges[rng.choice(4, p=[0.7, 0.29, 0.005, 0.005])]]
    return tuple(rng.permutation(sizes))


def stress(count, seed=0):
    """Each set of five is a fresh solve, three from its basis after changes, and an assignment.

    The costs are dense, sparse or distances, and a third of the sets have limits.
    """
    for index in range(count // 5):
        rng = np.random.default_rng([seed, index])
        try:
            check_five(rng, draw_shape(rng))
        except AssertionError as failure:
            raise AssertionError(f"wrong answer in set {index} of seed {seed}") from failure


def check_five(rng, shape):
    form, limited = rng.choice(["dense", "dense", "sparse", "points"]), rng.random() < 0.35

    def draw_source(whole=False):
        if form == "points":
            return draw_distances(rng, shape)
        cost = draw_cost(rng, shape)
        cost = np.round(cost * 10) if whole else cost
        return as_sparse(cost) if form == "sparse" else cost, cost

    (given, cost), amounts = draw_source(), draw_amounts(rng, shape)
    solver = transport.Solver(given)
    for change in ("nothing", "amounts", "costs", "both"):
        if change in ("amounts", "both"):
            amounts = draw_amounts(rng, shape)
        if change in ("costs", "both"):
            given, cost = draw_source()
        limits = draw_limits(rng, cost) if limited else {}
        check(partial(solver.solve, *amounts, cost=given, **limits), cost, *amounts, **limits)
    given, cost = draw_source(whole=True)  # `assign` is exact to the last bit on integers only.
    limit = int(rng.integers(12)) if limited else None
    capped = np.minimum(cost, limit) if limited else cost
    check(partial(Pairs, given, cost, limit), capped, np.ones(shape[0]), np.ones(shape[1]))


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    faulthandler.dump_traceback_later(60 + count / 100, exit=True)  # A hang is a failure too.
    stress(count, int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    print(f"{count:,} problems: no hang and no wrong answer")
