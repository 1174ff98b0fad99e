"""Each case races the fastest of POT, pylmcf and OR-Tools. A peer's input is prepared before the
clock starts: its lists of routes, and the extra row or column for unequal totals. POT's checks are
off. Costs and amounts are integers, as two of the peers take nothing else, unless a case says real
numbers: then POT is the only peer. Where pvcore shares evenly among equally good plans, POT is
asked for any one of them, which is less work. All of them solve one problem on one thread.
`cross_check` has no race, as its time is cvxpy's.
"""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from bench import transport_peers as peers
from bench.transport_costs import COSTS
from pvcore import transport

slow = pytest.mark.slow
SHAPES = [(12, 20), (150, 240), pytest.param((800, 450), marks=slow)]


def named(shape):
    return "{:,} × {:,}".format(*shape)


def integer_amounts(rng, shares, total):
    return 1.0 + rng.multinomial(total - len(shares), shares / shares.sum())


def integer_problem(kind, rows, columns):
    rng = np.random.default_rng([rows, columns, 11])
    total = 500 * max(rows, columns)
    amounts = (integer_amounts(rng, rng.random(size), total) for size in (rows, columns))
    return np.round(1e6 * COSTS[kind](rng, rows, columns)), *amounts


def same_cost(ours, theirs):
    assert_allclose(ours, theirs, rtol=1e-9)


def race_solve(race, case, problem, target):
    def ours():
        solution = transport.solve(*problem)
        return solution.cost if solution.plan.any() else None  # POT builds a dense plan too.

    race(case, ours, peers.solvers(*problem), agree=same_cost, target=target)


@pytest.mark.parametrize(
    ("kind", "rows", "columns", "target"),
    [
        ("random costs", 100, 100, 2),
        ("distances in the plane", 100, 100, 2),
        ("random costs", 1000, 1000, 5),
        pytest.param("distances in the plane", 1000, 1000, 5, marks=slow),
        pytest.param("five cost levels", 1000, 1000, 2, marks=slow),
        pytest.param("90 % of routes forbidden", 1000, 1000, 2, marks=slow),
        pytest.param("random costs", 3000, 3000, 5, marks=slow),
        pytest.param("distances in the plane", 3000, 3000, 5, marks=slow),
        pytest.param("random costs", 20, 20_000, 4, marks=slow),
        pytest.param("distances in the plane", 20, 20_000, 4, marks=slow),
        pytest.param("random costs", 20_000, 20, 4, marks=slow),
    ],
)
def test_solve(race, kind, rows, columns, target):
    case = f"Transport, {rows:,} × {columns:,}, {kind}"
    race_solve(race, case, integer_problem(kind, rows, columns), target)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *((f"MNIST {k}", f"mnist_{k}") for k in range(5)),
        pytest.param("CIFAR", "cifar_0", marks=slow),
        *(
            pytest.param(f"DOTmark {name}", f"dotmark_{name}_32_1001_1002", marks=slow)
            for name in ("ClassicImages", "Shapes", "WhiteNoise")
        ),
    ],
)
def test_published(race, data, name, file):
    instance = np.load(data / f"transport/{file}.npz")
    problem = [np.ascontiguousarray(instance[key], float) for key in ("cost", "supply", "demand")]
    race_solve(race, f"Transport, the {name} instance", problem, 2)


def real_problems(kind, rows, columns, spare=0.0):
    """Small problems come several at a time, or a CPU would learn one's branches by heart."""
    rng = np.random.default_rng([rows, columns, 17])
    return [
        (
            COSTS[kind](rng, rows, columns),
            (1 + spare) * rng.dirichlet(np.full(rows, 2)),
            rng.dirichlet(np.full(columns, 2)),
        )
        for _ in range(max(1, 10_000 // (rows * columns)))
    ]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("kind", "spare", "ties"),
    [
        ("skewed costs", 0, "any"),
        ("squared distances on a line", 0, "any"),
        ("distances on a line", 0, "any"),
        ("distances in the plane", 0.25, "any"),
        ("random costs with offsets", -0.25, "any"),
        ("25 cost levels", -0.1, "even"),
    ],
)
def test_real_numbers(race, shape, kind, spare, ties):
    problems = real_problems(kind, *shape, spare)

    def ours():
        solutions = [transport.solve(*problem, ties=ties) for problem in problems]
        return [np.vdot(s.plan, cost) for s, (cost, _, _) in zip(solutions, problems, strict=True)]

    case = f"Transport in real numbers, {named(shape)}, {kind}"
    case += f", {100 * abs(spare):.0f} % {'to spare' if spare > 0 else 'short'}" * bool(spare)
    case += ", shared evenly" * (ties == "even")
    race(case, ours, {"POT": peers.pot_loops(problems)["a loop over POT"]}, agree=same_cost)


@pytest.mark.parametrize("shape", SHAPES)
def test_labelled(race, shape):
    """The amounts come in another order than the costs."""
    cost, supply, demand = real_problems("distances in the plane", *shape)[0]
    rows, columns = ([f"place {k}" for k in range(size)] for size in shape)
    amounts = (
        pd.Series(supply, rows).sample(frac=1, random_state=0),
        pd.Series(demand, columns)[::-1],
    )
    problem = pd.DataFrame(cost, rows, columns), *amounts
    race(
        f"Transport in real numbers, {named(shape)}, labelled",
        lambda: transport.solve(*problem).plan,
        {"pandas and POT": lambda: peers.labelled(*problem)},
        agree=lambda ours, theirs: pd.testing.assert_frame_equal(ours, theirs, atol=1e-12),
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_reduce(race, shape):
    problems = real_problems("random costs", *shape)

    def ours():
        forms = [transport.reduce(*problem) for problem in problems]
        return [(form.cost, form.constant, form.solve()) for form in forms]

    def same_parts(ours, theirs):
        for part, expected in zip(ours[-1], theirs[-1], strict=True):
            assert_allclose(part, expected, atol=1e-12)

    race(
        f"Reduced form, built and solved, {named(shape)}",
        ours,
        {"NumPy and POT": lambda: [peers.reduced(*problem) for problem in problems]},
        agree=same_parts,
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_drift(race, shape):
    problems, rng = (
        real_problems("distances in the plane", *shape, 0.1)[:1],
        np.random.default_rng(18),
    )
    for _ in range(4):
        problems.append([values * rng.uniform(0.98, 1.02, values.shape) for values in problems[-1]])
    problems += problems[-2:0:-1]
    solver = transport.Solver(problems[0][0])
    race(
        f"Transport in real numbers, {named(shape)} re-solved as costs and amounts drift by 2 %",
        lambda: [solver.solve(*amounts, cost=cost).cost for cost, *amounts in problems],
        peers.pot_loops(problems),
        agree=same_cost,
    )


@pytest.mark.parametrize(("peer", "target"), [("POT", 10), ("pylmcf, warm", 4)])
def test_resolve(race, peer, target):
    cost, supply, demand = integer_problem("random costs", 50, 200)
    rng, supplies = np.random.default_rng(12), []
    for _ in range(50):
        supply = supply * rng.uniform(0.98, 1.02, 50)
        supply = np.floor(supply * demand.sum() / supply.sum())
        supply[: int(demand.sum() - supply.sum())] += 1
        supplies.append(supply)
    supplies += supplies[::-1]  # There and back, so that the next round starts where this ends.

    solver, lemon = transport.Solver(cost), peers.Graph(cost, supply, demand).lemon()
    amounts = [np.concatenate([supply, -demand]).astype(np.int64) for supply in supplies]
    cold = [peers.pot(cost, supply, demand) for supply in supplies]
    rivals = {
        "POT": lambda: [solve() for solve in cold],
        "pylmcf, warm": lambda: [peers.resolve(lemon, each) for each in amounts],
    }
    race(
        f"Transport, 50 × 200 re-solved as supplies drift by 2 %, against {peer}",
        lambda: [solver.solve(supply, demand).cost for supply in supplies],
        {peer: rivals[peer]},
        agree=same_cost,
        target=target,
    )


def small_problems(count):
    rng = np.random.default_rng(13)
    amounts = (rng.dirichlet(np.full(size, 3), count) for size in (5, 8))
    return rng.uniform(1, 10, (count, 5, 8)), *amounts


def race_batch(race, case, threads, cost, supplies, demands, ties="any", target=10):
    costs = np.broadcast_to(cost, (len(supplies), *cost.shape[-2:]))
    race(
        case,
        lambda: transport.solve_many(cost, supplies, demands, ties=ties, n_jobs=threads).cost,
        peers.pot_loops(zip(costs, supplies, demands, strict=True), threads),
        agree=same_cost,
        target=target,
        rounds=5 if threads == 1 else 2,  # Threads slow POT down, and the rounds with it.
    )


def test_one_small_problem(race):
    problems = list(zip(*small_problems(200), strict=True))
    loop = [peers.pot(*problem) for problem in problems]
    race(
        "Transport, one 5 × 8 problem from Python",
        lambda: [transport.solve(*problem).cost for problem in problems],
        {"POT": lambda: [solve() for solve in loop]},
        agree=same_cost,
        target=5,
    )


@pytest.mark.parametrize(("count", "target"), [(10, 2), (1000, 2), (10_000, 10)])
def test_many_small_problems(race, threads, count, target):
    case = f"Transport, {count:,} problems of 5 × 8"
    race_batch(race, case, threads, *small_problems(count), target=target)


@pytest.mark.parametrize(
    "kind",
    [
        "random costs",
        "tariff groups",
        pytest.param("distances in the plane", marks=slow),
        pytest.param("a flat tariff", marks=slow),
        pytest.param("25 cost levels", marks=slow),
        pytest.param("unrelated costs in each", marks=slow),
    ],
)
def test_scenarios(race, threads, kind):
    """Each plant's output scatters by 25 %, and the fleet's as a whole by 20 % more."""
    rng = np.random.default_rng(14)
    supply, demand = rng.uniform(0.4, 4.4, 50), rng.uniform(0.1, 1.1, 200)
    supplies = supply * rng.lognormal(0, 0.25, (800, 50)) * rng.lognormal(0, 0.2, (800, 1))
    case = f"Transport, 800 scenarios of 50 × 200 shared evenly, {kind}"
    cost, demands = COSTS[kind](rng, 50, 200), np.tile(demand, (800, 1))
    race_batch(race, case, threads, cost, supplies, demands, "even")


PEAK_MEMORY = """
import numpy as np
from pvcore.transport import solve

def peak():
    return next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line)

rng, before = np.random.default_rng(16), peak()
cost = np.empty((10_000, 10_000))
targets = rng.random(10_000) + 1j * rng.random(10_000)
for row in cost:
    np.abs(targets - complex(*rng.random(2)), out=row)
solution = solve(cost, rng.dirichlet(np.ones(10_000)), rng.dirichlet(np.ones(10_000)))
assert solution.gap < 1e-12 * solution.cost
print(1024 * (peak() - before) / cost.nbytes)
"""


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory(figure):
    peak = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY]))
    figure("Transport, 10,000 × 10,000: peak memory", peak, at_most=1.2, unit="× the cost matrix")
