import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pvcore.transport import InfeasibleError, solve, solve_many

RNG = np.random.default_rng(0)
SUPPLIES, DEMANDS = RNG.random((300, 6)) * 1.5, RNG.random((300, 9))
GENERIC, TIED = RNG.random((300, 6, 9)), RNG.integers(1, 4, (300, 6, 9)) / 10


@pytest.mark.parametrize(
    ("cost", "ties"),
    [
        (GENERIC, "any"),
        (GENERIC[0], "any"),
        (GENERIC[0], "even"),
        (TIED, "even"),
        (TIED[0], "even"),
    ],
)
def test_a_batch_equals_its_problems_one_by_one(cost, ties):
    batch = solve_many(cost, SUPPLIES, DEMANDS, ties=ties)
    costs = np.broadcast_to(cost, GENERIC.shape)
    singles = [solve(*problem, ties=ties) for problem in zip(costs, SUPPLIES, DEMANDS, strict=True)]
    for name in ("cost", "plan", "surplus", "shortfall", "row_prices", "column_prices", "gap"):
        expected = [getattr(single, name) for single in singles]
        assert_allclose(getattr(batch, name), expected, atol=1e-10)
        assert_allclose([getattr(one, name) for one in batch], expected, atol=1e-10)
    assert_allclose(batch.sum_plans(), batch.plan.sum(axis=0))
    assert_allclose(pickle.loads(pickle.dumps(batch))[10:20].plan, batch.plan[10:20])


def test_threads_do_not_change_which_tie_wins():
    one, three = (solve_many(TIED[0], SUPPLIES, DEMANDS, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one.plan, three.plan)


def test_axes_broadcast():
    hourly, scenarios = TIED[:4, None], SUPPLIES[:20].reshape(4, 5, 6)
    batch = solve_many(hourly, scenarios, DEMANDS[0], ties="even", maximize=True)
    single = solve(TIED[2], scenarios[2, 3], DEMANDS[0], ties="even", maximize=True)
    assert batch.shortfall.shape == (4, 5, 9)
    assert_allclose(batch[2, 3].plan, single.plan, atol=1e-10)
    assert_allclose(batch.sum_plans(axis=1), batch.plan.sum(axis=1))


def test_labels_are_matched_both_ways():
    cost = pd.DataFrame([[1, 4], [3, 2]], ["a", "b"], ["x", "y"])
    supplies = pd.DataFrame({"b": [2, 0], "a": [3, 1]}, ["mon", "tue"])
    demands = pd.DataFrame({"y": [5, 2], "x": [0, 2]}, ["tue", "mon"])
    batch = solve_many(cost, supplies, demands)
    assert batch.cost.to_dict() == {"mon": 6, "tue": 4}
    assert batch.shortfall.loc["tue", "y"] == 4
    assert batch[0].plan.loc["b", "y"] == 2
    assert batch.sum_plans().loc["a", "y"] == 1


def test_no_problems():
    batch = solve_many(GENERIC[0], SUPPLIES[:0], DEMANDS[:0])
    assert (len(batch), batch.plan.shape, batch.sum_plans().any()) == (0, (0, 6, 9), False)


def test_a_mistake_names_its_problem():
    with pytest.raises(
        InfeasibleError, match=r"column 1 \(demand 3\) cannot be served in problem 2"
    ):
        solve_many([[1, np.inf]], [9], [[1, 0], [2, 0], [1, 3]])
    with pytest.raises(ValueError, match="supply is -1 at row 0 in problem 1"):
        solve_many([[1]], [[1], [-1]])
    with pytest.raises(ValueError, match="given 1, 300 and 7 times"):
        solve_many(GENERIC[0], SUPPLIES, DEMANDS[:7])


def test_labels_inside_a_list_are_matched():
    cost = pd.DataFrame([[1, 4], [3, 2]], ["north", "south"], ["mill", "town"])
    supply, demand = pd.Series({"south": 1, "north": 3}), {"town": 1, "mill": 3}
    assert solve(cost, supply, demand).cost == 5
    batch = solve_many([cost, cost.iloc[::-1, ::-1], cost[::-1]], [[supply]], (demand,))
    assert batch.cost.tolist() == [[5, 5, 5]]
    with pytest.raises(ValueError, match="supply lacks 'north'"):
        solve_many(cost, [supply, supply.rename({"north": "west"})], demand)
