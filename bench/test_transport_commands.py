"""Whole processes, imports included. Each command races the script that a user would write:
`pandas.read_csv`, then POT's `emd` or, for a small table, SciPy's `linprog`, and the result as CSV.
The script for `learn-costs` uses the peer of the [cost learner](#cost-learning). On a small table
most of pvcore's time goes to starting Python and loading pandas, as the scripts must too.
"""

import io
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.transport.learning.operators import Operator

slow = pytest.mark.slow

ALLOCATE = """
import sys
import numpy as np
import pandas as pd

table = pd.read_csv(sys.argv[1], index_col=0)
cost = np.ascontiguousarray(table.iloc[:-1, :-1], float)
supply, demand = table.iloc[:-1, -1].to_numpy(float), table.iloc[-1, :-1].to_numpy(float)
{}
i, j = plan.nonzero()
flows = {{"from": table.index[i], "to": table.columns[j], "cost": (plan * cost)[i, j]}}
pd.DataFrame(flows).to_csv(sys.stdout)
"""
BY_POT = """
import ot
plan = ot.emd(supply, demand, cost, numItermax=10**9)
"""
BY_SCIPY = """
from scipy import optimize, sparse
eye, ones = sparse.eye_array(len(cost)), np.ones((1, len(cost)))
sums = sparse.vstack([sparse.kron(eye, ones), sparse.kron(ones, eye)])
plan = optimize.linprog(cost.ravel(), A_eq=sums, b_eq=[*supply, *demand]).x.reshape(cost.shape)
"""
LEARN_COSTS = """
import sys
import pandas as pd
from bench.cost_learning_peers import fit

log = pd.read_csv(sys.argv[1])
table = log.pivot(index=["decision", "from"], columns="to", values="amount").fillna(0)
rows = table.index.levels[1]
plans = table.to_numpy().reshape(-1, len(rows), table.shape[1])
cost, _ = fit(plans / plans.sum(axis=(1, 2), keepdims=True), "auto")
pd.DataFrame(cost, rows, table.columns).to_csv(sys.stdout)
"""


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # unless `threads` says more
    monkeypatch.setenv("POT_BACKEND_DISABLE_PYTORCH", "1")  # or POT would import it


def python(*arguments):
    command, root = [sys.executable, *arguments], Path(__file__).parents[1]
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=root).stdout


def table_of(output):
    return pd.read_csv(io.StringIO(output), index_col=0)


def write_costs(path, size):
    rng, names = np.random.default_rng(size), [f"place {k}" for k in range(size)]
    table = pd.DataFrame(rng.integers(1, 10_000, (size, size)) / 100, names, names)
    amounts = rng.integers(1, 100, size)
    table = pd.concat([table, pd.DataFrame([rng.permutation(amounts)], ["demand"], names)])
    pd.concat([table, pd.Series(amounts, names, name="supply")], axis=1).to_csv(path)
    return path


def race_allocate(race, path, size):
    peer, solving = ("POT", BY_POT) if size > 10 else ("SciPy", BY_SCIPY)
    write_costs(path, size)
    race(
        f"pvcore allocate, {size:,} × {size:,}",
        partial(python, "-m", "pvcore", "allocate", path),
        {f"pandas and {peer}": partial(python, "-c", ALLOCATE.format(solving), path)},
        agree=lambda *outputs: np.testing.assert_allclose(
            *(table_of(o).cost.sum() for o in outputs)
        ),
        rounds=2,
    )


@pytest.mark.parametrize("size", [10, pytest.param(500, marks=slow)])
def test_allocate(race, tmp_path, size):
    race_allocate(race, tmp_path / "costs.csv", size)


@slow
def test_allocate_large(race, threads, tmp_path):
    race_allocate(race, tmp_path / "costs.csv", 1500)


@slow
def test_share_of_pandas(figure, tmp_path):
    command = "-m", "pvcore", "allocate", write_costs(tmp_path / "costs.csv", 10)
    loading = "-c", "import gc, os; gc.disable(); import pandas; os._exit(0)"
    whole, part = (
        min(timeit.repeat(partial(python, *arguments), number=1, repeat=4))
        for arguments in (command, loading)
    )
    case = "pvcore allocate, 10 × 10: the share of starting Python and loading pandas"
    figure(case, 100 * part / whole, unit="%", timed=True)


@slow
@pytest.mark.parametrize(("shape", "decisions"), [((5, 8), 50), ((10, 20), 2000)])
def test_learn_costs(race, tmp_path, shape, decisions):
    operator, path = Operator(shape, 0.1, 24), tmp_path / "log.csv"
    plans = operator.decisions(decisions)
    rows = np.array([f"plant {k}" for k in range(shape[0])])
    columns = np.array([f"town {k}" for k in range(shape[1])])
    decision, row, column = plans.nonzero()
    log = {"decision": decision, "from": rows[row], "to": columns[column]}
    pd.DataFrame(log).assign(amount=1000 * plans[plans > 0]).to_csv(path, index=False)

    def decide_well(*outputs):
        """The two may choose different methods, and so costs that differ but decide alike."""
        for output in outputs:
            assert operator.regret(table_of(output).loc[rows, columns].to_numpy()) < 1

    race(
        f"pvcore learn-costs, {shape[0]} × {shape[1]}, {decisions:,} decisions",
        partial(python, "-m", "pvcore", "learn-costs", path),
        {"pandas, SciPy and POT": partial(python, "-c", LEARN_COSTS, path)},
        agree=decide_well,
        rounds=1,
    )
