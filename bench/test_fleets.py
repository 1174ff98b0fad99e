"""Totals are scored in daylight, on the days after the fit: Hebei's three plants on forecast
weather, and GEFCom2014's three zones from July 2013. The rivals add the same plants' quantiles, or
draw them independently. Allocation races a loop over POT that is handed the supplies, skips the
night and takes any optimal plan; pvcore draws or checks the supplies, and shares ties evenly. The
command races a script of pandas and the quickest solver, as whole processes.
"""

import io
import subprocess
import sys
from functools import partial

import numpy as np
import ot
import pandas as pd
import pytest

from pvcore import pv
from pvcore.learn.distributions.scores import coverage, pinball_loss
from tests.pv.fleets.roofs import fleet_of, town

pytestmark = pytest.mark.slow
LEVELS = np.arange(1, 100) / 100
RNG = np.random.default_rng(2)
PLANTS, HOMES = RNG.random((50, 1, 2)), RNG.random((200, 2))
TARIFFS = {
    "distances": np.linalg.norm(PLANTS - HOMES, axis=2),
    "two tariffs": np.where((PLANTS // 0.5 == HOMES // 0.5).all(axis=2), 0.08, 0.12),
}


def scores(data, plants):
    """The total's loss over that of the better rival, and its coverage, in percent."""
    tables = {x: pd.read_csv(data / f"{x}.csv", index_col=0, parse_dates=True) for x in plants}
    first = max(day for _, day in plants.values())
    past = {x: rows[rows.index < plants[x][1]] for x, rows in tables.items()}
    ahead = {x: rows[rows.index >= first] for x, rows in tables.items()}
    fleet = pv.Fleet({x: pv.PlantModel(site) for x, (site, _) in plants.items()})
    forecast = fleet.fit(past, past).predict(ahead)
    actual = sum(rows["power"] for rows in ahead.values()).dropna()
    ours = forecast.total.quantile(LEVELS).reindex(actual.index).loc[lambda x: x[0.5] > 0]
    apart = sum(x.sample(1000, seed).loc[ours.index] for seed, x in enumerate(forecast.values()))
    summed = sum(x.quantile(LEVELS).loc[ours.index] for x in forecast.values())
    loss = partial(pinball_loss, actual[ours.index], levels=LEVELS)
    best = min(loss(summed), loss(np.quantile(apart, LEVELS, axis=1).T))
    return 100 * loss(ours) / best, 100 * coverage(actual[ours.index], ours[0.05], ours[0.95])


def test_total(data, figure):
    rows = pd.read_csv(data / "plants/plants.csv", index_col=0).filter(regex="hebei.*cast", axis=0)
    hebei = {
        f"plants/{x.Index}": (pv.Site(x.latitude, x.longitude), x.test_from)
        for x in rows.itertuples()
    }
    gefcom = {f"gefcom2014/zone{k}": (pv.Site(-35.3, 149.1), "2013-07-01") for k in (1, 2, 3)}
    for title, plants in {"Hebei": hebei, "GEFCom": gefcom}.items():
        loss, covered = scores(data, plants)
        case = f"{title} total: pinball loss against the better rival"
        figure(case, loss, at_most=100, unit="%", short=title == "Hebei")
        figure(f"{title} total: in the 90 % interval", covered, at_least=86, at_most=94, unit="%")


def loop_over_pot(supplies, demands, cost):
    """Intervals × scenarios of cost, and the sums of the plans."""
    padded = np.pad(cost, (0, 1))
    costs, plans = np.zeros(supplies.shape[:2]), np.zeros((len(supplies), *padded.shape))
    for t, k in np.argwhere(supplies.any(axis=2)):
        gap = demands[t].sum() - supplies[t, k].sum()
        supply, demand = np.append(supplies[t, k], max(gap, 0)), np.append(demands[t], max(-gap, 0))
        plan = ot.emd(supply, demand, padded, check_marginals=False, center_dual=False)
        costs[t, k] = np.vdot(plan, padded)
        plans[t] += plan
    return costs, plans


def sharing(allocate, supplies):
    """`supplies` is quarter hours × scenarios × plants of kW."""
    demand = RNG.uniform(0.2, 2, (len(supplies), 200))
    for name, cost in TARIFFS.items():
        peer = {"a loop over POT": partial(loop_over_pot, supplies / 4, demand / 4, cost)}
        yield name, partial(allocate, demand, cost), peer, same_costs


def same_costs(ours, theirs):
    np.testing.assert_allclose(ours.cost, theirs[0], atol=1e-7)


def test_forecast(family):
    weather, powers = town(50, 5, step="15min")
    forecast = fleet_of(powers).fit(weather[:-96], powers[:-96]).predict(weather[-96:])
    supplies = forecast.sample(100).to_numpy().reshape(96, 50, 100).swapaxes(1, 2)
    members = sharing(partial(forecast.allocate, scenarios=100), supplies)
    family("Allocate a day in 100 scenarios, 50 plants × 200 consumers", members, target=10)


def test_metered(family):
    powers = town(50, 31, step="15min")[1]
    members = sharing(partial(fleet_of(powers).allocate, powers), powers.to_numpy()[:, None])
    family("Settle a month of quarter hours, 50 plants × 200 consumers", members)


MATRIX = """
import sys, numpy as np, ot, pandas as pd
table = pd.read_csv(sys.argv[1], index_col=0)
cost = np.ascontiguousarray(table.iloc[:-1, :-1], float)
plan = ot.emd(table.iloc[:-1, -1].to_numpy(), table.iloc[-1, :-1].to_numpy(), cost, 10**9)
i, j = plan.nonzero()
flows = {"from": table.index[i], "to": table.columns[j], "cost": (plan * cost)[i, j]}
pd.DataFrame(flows).to_csv(sys.stdout)
"""
ROUTES = """
import sys, numpy as np, pandas as pd
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
table, flow = pd.read_csv(sys.argv[1], engine="pyarrow"), SimpleMinCostFlow()
(i, rows), (j, _) = pd.factorize(table["from"]), pd.factorize(table["to"])
j, most = j + len(rows), table.get("capacity", table.supply)
arcs = flow.add_arcs_with_capacity_and_unit_cost(i, j, most, np.rint(100 * table.cost))
flow.set_nodes_supplies(np.append(i, j), np.append(table.supply, -table.demand))
assert flow.solve() == flow.OPTIMAL
table.assign(cost=flow.flows(arcs) * table.cost).query("cost > 0").to_csv(sys.stdout)
"""


def total(*arguments):
    run = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    return pd.read_csv(io.StringIO(run.stdout))["cost"].sum()


def cost_tables(size=1500, places=20_000):
    names, amounts = pd.Index([f"place {k}" for k in range(size)]), RNG.integers(1, 100, size)
    matrix = pd.DataFrame(RNG.integers(1, 10_000, (size, size)) / 100, names, names)
    matrix.loc["demand"] = RNG.permutation(amounts)
    matrix = matrix.assign(supply=pd.Series(amounts, names)).reset_index(names="from")
    yield "a matrix of 1,500²", matrix, "POT", MATRIX
    ends = {"from": np.arange(places).repeat(10), "to": RNG.integers(places, size=10 * places)}
    routes = pd.DataFrame(ends).drop_duplicates().map("place {}".format)
    flow = pd.Series(RNG.integers(1, 20, len(routes)), routes.index)
    sums = {
        x: flow.groupby(routes[end]).transform("sum")
        for x, end in (("supply", "from"), ("demand", "to"))
    }
    routes = routes.assign(cost=RNG.integers(1, 10_000, len(routes)) / 100, **sums)
    yield "200,000 routes", routes, "OR-Tools", ROUTES
    yield "the same with capacities", routes.assign(capacity=3 * flow), "OR-Tools", ROUTES


def test_command(family, tmp_path, monkeypatch):
    def member(name, table, solver, script):
        table.to_csv(path := tmp_path / f"{name}.csv", index=False)
        peer = {f"pandas and {solver}": partial(total, "-c", script, path)}
        return (
            name,
            partial(total, "-m", "pvcore", "allocate", path),
            peer,
            np.testing.assert_allclose,
        )

    monkeypatch.setenv("POT_BACKEND_DISABLE_PYTORCH", "1")  # or POT would import it
    family("pvcore allocate", (member(*x) for x in cost_tables()), rounds=2, short=True)
