import numpy as np
import pytest
from scipy import sparse

from pvcore.transport import CrossCheck, Distances, cross_check, solve

pytest.importorskip("cvxpy")


@pytest.mark.parametrize("seed", range(40))
def test_cvxpy_agrees_in_full_and_in_reduced_form(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 16, 2)
    plan = rng.random(shape) * (rng.random(shape) < 0.5) * 10.0 ** rng.choice([-13, 0, 13])
    cost = rng.normal(size=shape).round(rng.choice([0, 9])) * rng.choice([1e-14, 1, 1e6])
    cost[1:, 1:][(plan[1:, 1:] == 0) & (seed % 2 == 0)] = np.inf
    supply, demand = plan.sum(axis=1), plan.sum(axis=0) * rng.choice([1, 0.7, 1.4])
    check = cross_check(cost, supply, demand, maximize=seed % 3 == 0)
    assert check.agrees, str(check)
    assert [check.full, check.reduced] == pytest.approx([check.cost] * 2, rel=1e-6, abs=1e-40)


def test_without_a_row_to_eliminate_the_full_form_decides():
    check = cross_check(np.where(np.eye(3), np.inf, 2))
    assert (bool(check), check.reduced) == (True, None)
    assert str(check) == "cvxpy agrees with 6: it finds 6 in full."


def test_a_difference_is_reported():
    assert not CrossCheck(cost=1, full=1, reduced=1.1, tolerance=1e-6)
    assert "does not agree" in str(CrossCheck(cost=1, full=np.nan, reduced=None, tolerance=1e-6))


def test_limits_and_every_source_are_checked():
    rng = np.random.default_rng(0)
    points = Distances(rng.random((6, 2)), rng.random((7, 2)))
    free = solve(points).cost
    for cost in (points, points.toarray(), sparse.csr_array(points.toarray())):
        check = cross_check(cost, capacity=0.4, minimum=0.01)
        assert check.agrees and check.reduced is None
        assert check.full > 1.1 * free
