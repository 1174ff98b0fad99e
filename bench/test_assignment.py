"""`assign` races the fastest of SciPy and lapx, each on one thread. Small matrices come many at a
time: a CPU that solves one again and again learns the peers' branches by heart, as it does on the
products i·j, which are the same every time. An empty matrix shows the floor, which is the cost of a
Python call that returns two arrays.
"""

import timeit

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bench import transport_peers as peers
from bench.transport_costs import COSTS
from pvcore import transport


def over_all(solve, costs):
    return lambda: list(map(solve, costs))


@pytest.mark.parametrize(
    ("kind", "rows", "columns", "count"),
    [
        ("random costs", 1000, 1000, 1),
        ("distances in the plane", 1000, 1000, 1),
        ("five cost levels", 1000, 1000, 1),
        pytest.param("products i·j", 1000, 1000, 1, marks=pytest.mark.slow),
        ("random costs", 100, 100, 50),
        ("distances in the plane", 100, 100, 50),
        ("five cost levels", 100, 100, 50),
        ("products i·j", 100, 100, 1),
        ("random costs", 30, 30, 500),
        ("random costs", 30, 30, 1),
        ("products i·j", 30, 30, 1),
        ("random costs", 10, 10, 2000),
        ("products i·j", 10, 10, 1),
        ("random costs", 3, 3, 2000),
        ("random costs", 500, 2000, 1),
        ("distances in the plane", 2000, 500, 1),
        ("random costs", 100, 300, 20),
        ("distances in the plane", 300, 100, 20),
        ("random costs", 10, 30, 1000),
        ("distances in the plane", 30, 10, 1000),
        ("products i·j", 10, 30, 1),
    ],
)
def test_assign(race, kind, rows, columns, count):
    rng = np.random.default_rng(15)
    costs = [COSTS[kind](rng, rows, columns) for _ in range(count)]
    costs *= max(1, 10_000 // (count * rows * columns))

    def totals(answers):
        return [cost[pairs].sum() for cost, pairs in zip(costs, answers, strict=True)]

    matrices = f"{count:,} matrices" if count > 1 else "one matrix repeated"
    race(
        f"Assignment, {rows:,} × {columns:,}, {kind}, {matrices}",
        over_all(transport.assign, costs),
        {name: over_all(solve, costs) for name, solve in peers.ASSIGNERS.items()},
        agree=lambda ours, theirs: assert_allclose(totals(ours), totals(theirs), rtol=1e-9),
    )


def test_floor(figure):
    rng = np.random.default_rng(15)
    ours = over_all(transport.assign, [np.empty((0, 0))] * 2000)
    theirs = over_all(peers.ASSIGNERS["SciPy"], list(rng.random((2000, 3, 3))))
    floor, scipy = (min(timeit.repeat(call, number=1, repeat=20)) for call in (ours, theirs))
    case = "Assignment of an empty matrix, beside SciPy's time for 3 × 3"
    figure(case, 100 * floor / scipy, unit="%", timed=True)
