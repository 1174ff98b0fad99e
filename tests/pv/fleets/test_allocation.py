import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.optimize import linprog

from pvcore import transport
from pvcore.pv.fleets import allocation
from pvcore.pv.forecast import scenarios

DEMAND = pd.Series({"school": 5.0, "shop": 3.5, "pool": 1.5})
COST = pd.DataFrame(
    [[0.10, 0.13, 0.21], [0.17, -0.02, 0.12], [0.14, 0.19, 0.11]],
    ["roof 0", "roof 1", "roof 2"],
    DEMAND.index,
)


def best_plan(cost, supply, demand, capacity=np.inf):
    """Two linear programs: deliver the most, then at the least cost."""
    bounds = [(0, most) for most in np.where(np.isfinite(cost), capacity, 0).ravel()]
    sums = np.vstack([np.kron(np.eye(3), np.ones(3)), np.kron(np.ones(3), np.eye(3))])
    limits, prices = np.append(supply, demand), np.nan_to_num(cost.ravel(), posinf=0)
    most = -linprog(-np.ones(9), sums, limits, bounds=bounds).fun
    return linprog(prices, sums, limits, np.ones((1, 9)), [most], bounds).x.reshape(3, 3)


@pytest.mark.parametrize("closed", [[], [(0, 0), (1, 0), (2, 1), (2, 2)], [(0, 1), (1, 1), (2, 1)]])
def test_every_figure_agrees_with_linear_programs(roofs, closed, monkeypatch):
    monkeypatch.setattr(scenarios, "BATCH_CELLS", 1)
    monkeypatch.setattr(allocation, "BLOCK_CELLS", 100)
    fleet, weather = roofs
    forecast = fleet.predict(weather[:18].resample("2h").mean())
    cost = COST.copy()
    for route in closed:
        cost.iloc[route] = np.inf
    result = forecast.allocate(DEMAND, cost, scenarios=9)

    supplies, demand = 2 * forecast.sample(9).to_numpy().reshape(-1, 3, 9), 2 * DEMAND.to_numpy()
    plans = np.array([[best_plan(cost.to_numpy(), x, demand) for x in row.T] for row in supplies])
    paid, unmet = plans * cost.replace(np.inf, 0).to_numpy(), demand - plans.sum(axis=2)
    kept = supplies.swapaxes(1, 2) - plans.sum(axis=3)
    pairs = [
        (result.cost, paid.sum(axis=(2, 3))),
        (result.flows, plans.mean(axis=1).reshape(-1, 9)),
        (result.plan, plans.mean(axis=1).sum(axis=0)),
        (result.surplus, kept.mean(axis=1)),
        (result.shortfall, unmet.mean(axis=1)),
        (result.shortfall_probability, (unmet > 1e-7).mean(axis=1)),
        (result.scenarios["surplus"], kept.sum(axis=2)),
        (result.scenarios["shortfall"], unmet.sum(axis=2)),
        (result.by_consumer()["cost"], paid.mean(axis=1).sum(axis=(0, 1))),
        (result.summary().loc["delivered", "median"], np.median(plans.sum(axis=(0, 2, 3)))),
    ]
    for ours, theirs in pairs:
        assert_allclose(ours, theirs, atol=1e-7)
    assert kept.max() > 1 and unmet.max() > 1


@pytest.mark.parametrize("ties", ["even", "any"])
def test_line_limits_agree_with_linear_programs(roofs, ties):
    fleet, weather = roofs
    forecast = fleet.predict(weather[:18].resample("2h").mean())
    lines = pd.DataFrame([[1, 0, np.inf], [2, 0.5, 0.2], [0.3, 1, 0.4]], COST.index, COST.columns)
    capacity = {0: lines[::-1], 12: 0.6}  # kW
    result = forecast.allocate(DEMAND, COST, capacity=capacity, scenarios=3, ties=ties)

    supplies = 2 * forecast.sample(3).to_numpy().reshape(-1, 3, 3).swapaxes(1, 2)
    limits = [2 * (lines.to_numpy() if hour < 12 else 0.6) for hour in result.demand.index.hour]
    plans = [
        [best_plan(COST.to_numpy(), supply, 2 * DEMAND.to_numpy(), most) for supply in row]
        for row, most in zip(supplies, limits, strict=True)
    ]
    assert_allclose(result.flows, np.mean(plans, axis=1).reshape(-1, 9), atol=1e-7)
    assert_allclose(result.cost, (plans * COST.to_numpy()).sum(axis=(2, 3)), atol=1e-7)
    assert ((result.surplus.sum(axis=1) > 1) & (result.shortfall.sum(axis=1) > 1)).any()
    with pytest.raises(ValueError, match=r"capacity is -1\.0 from 'roof 0' to 'school'"):
        forecast.allocate(DEMAND, COST, capacity=-lines)


def test_a_prohibitive_cost_does_not_blur_the_others(forecast):
    dear, closed = COST.copy(), COST.copy()
    dear.iloc[0, 0], closed.iloc[0, 0] = 1e30, np.inf
    small = DEMAND / 100
    costs = [forecast.allocate(small, x, scenarios=20).cost.iloc[10:14] for x in (dear, closed)]
    assert_allclose(*costs, rtol=1e-9)


def test_equal_tariffs_share_in_proportion_whatever_the_order(forecast):
    result = forecast.allocate(DEMAND, 0.1)
    met = result.by_consumer().eval("received / demand")
    assert_allclose(met, met.iloc[0])
    tied = (COST > 0.125) * 0.05 + 0.1
    straight, turned = (
        forecast.allocate(*given).plan for given in [(DEMAND, tied), (DEMAND[::-1], tied[::-1])]
    )
    assert_frame_equal(turned[DEMAND.index], straight, check_names=False)
    assert not np.allclose(forecast.allocate(DEMAND, 0.1, ties="any").plan, result.plan)


def test_results_do_not_depend_on_the_threads(forecast):
    one, two = (forecast.allocate(DEMAND, COST, n_jobs=n) for n in (1, 2))
    assert_frame_equal(one.flows, two.flows, check_exact=True)


def test_demand_is_matched_by_time_at_any_step(forecast):
    times = forecast.total.index
    quarters = pd.date_range(times[0], periods=4 * 60, freq="15min").tz_convert("Asia/Tokyo")
    fine = pd.DataFrame(np.random.default_rng(0).uniform(0, 8, (240, 3)), quarters, DEMAND.index)
    hourly = fine.to_numpy().reshape(-1, 4, 3).mean(axis=1)[:48]
    for given in (fine[::-1], dict(fine), hourly, pd.DataFrame(hourly, times, DEMAND.index)):
        result = forecast.allocate(given, COST, scenarios=2)
        assert_allclose(result.demand[DEMAND.index], hourly)


def test_intervals_without_demand_are_left_out_aloud(forecast):
    demand = pd.DataFrame(dict(DEMAND), forecast.total.index[:24])
    with pytest.warns(UserWarning, match="24 of 48 intervals are left out: some demand"):
        result = forecast.allocate(demand, COST)
    whole = forecast.allocate(DEMAND, COST)
    assert result.flows[24:].isna().all(axis=None)
    assert_allclose(result.summary().loc["cost", "mean"], whole.cost[:24].sum().mean())
    assert_allclose(result.plan.to_numpy().ravel(), whole.flows[:24].sum())


def test_costs_may_vary_in_time(forecast):
    times = forecast.total.index
    factor = np.where((times.hour >= 9) & (times.hour < 14), 3, 1)
    expected = forecast.allocate(DEMAND, COST, scenarios=4).cost.mul(factor, axis=0)
    by_time = {
        time.tz_convert("UTC"): COST * x for time, x in zip(times[::-1], factor[::-1], strict=True)
    }
    for cost in ({14: COST, 9: 3 * COST[::-1]}, by_time, factor[:, None, None] * COST.to_numpy()):
        assert_allclose(forecast.allocate(DEMAND, cost, scenarios=4).cost, expected, atol=1e-10)


def test_costs_may_be_learnt(forecast):
    rng = np.random.default_rng(0)
    plans = [transport.solve(COST, *rng.dirichlet([3, 3, 3], 2)).plan for _ in range(12)]
    learner = transport.CostLearner("average").fit(plans)
    assert_frame_equal(*(forecast.allocate(DEMAND, x).plan for x in (learner, learner.cost_)))


@pytest.mark.parametrize(
    ("demand", "cost", "message"),
    [
        (DEMAND, COST[:2], "cost lacks 'roof 2'"),
        (DEMAND[:2], COST, "demand lacks 'pool'"),
        (-DEMAND, COST, "demand of 'school' is -5"),
        (DEMAND.where(DEMAND > 3), COST, "demand of 'pool' is NaN"),
        ({"a": "much"}, 1, "demand must hold numbers"),
        (5, 1, "times × consumers"),
        (np.ones((5, 3)), COST, "48 rows"),
        ({}, 1, "at least one consumer"),
        (DEMAND, COST.where(COST > 0), "nan from 'roof 1' to 'shop'"),
        (DEMAND, COST.replace({0.1: 1e30, 0.13: np.inf}), "drowns the others"),
        (DEMAND, np.ones((3, 2)), "plants × consumers"),
        (DEMAND, np.ones((24, 3, 3)), "24 matrices"),
        (DEMAND, {25: COST}, "hours from 0 to 23"),
        (DEMAND, {pd.Timestamp("2030-01-01"): COST}, "cost starts at 2030"),
        (pd.DataFrame({"a": 1}, pd.date_range("2020", periods=9)), 1, "none of the 48"),
    ],
)
def test_mistakes_are_named(forecast, demand, cost, message):
    with pytest.raises(ValueError, match=message):
        forecast.allocate(demand, cost)


def test_too_many_results_are_refused_at_once(forecast):
    with pytest.raises(ValueError, match="limit of 2 GB"):
        forecast.allocate(DEMAND, COST, scenarios=10**9)
