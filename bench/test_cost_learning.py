"""Regret, and the simulated operator behind it, are defined in
[cost-learning.md](cost-learning.md#what-can-be-identified). Settings are the defaults, but for
`forgetting=0.95` where the costs are redrawn. cvxpy minimises the same logistic loss, and must
reach the same costs. The other peer is each method written with NumPy, SciPy and POT, with the same
held-out decisions and number of steps, and on two threads also with its folds shared out by joblib.
On a stream it refits as seldom as pvcore does; for the average it only adds to a sum, and neither
checks nor stores flows.
"""

import copy
import subprocess
import sys
import timeit

import numpy as np
import pytest

from bench import cost_learning_peers as peers
from bench.closed_loop import TABLE_1, closed_loop
from pvcore.transport import CostLearner
from tests.transport.learning.operators import Operator
from tests.transport.learning.references import logistic_cvxpy

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("shape", "noise", "decisions", "target"),
    [
        ((5, 8), 0.05, 50, 0.15),
        pytest.param((10, 20), 0.05, 200, 0.15, marks=slow),
        pytest.param((10, 20), 0.2, 200, 0.30, marks=slow),
    ],
)
def test_regret(figure, shape, noise, decisions, target):
    regrets = []
    for seed in range(10):
        operator = Operator(shape, noise, seed)
        plans = operator.decisions(decisions)
        regrets.append(
            [operator.regret(CostLearner(m).fit(plans).cost_) for m in ("auto", "average")]
        )
    case = f"Regret, {shape[0]} × {shape[1]}, {noise:.0%} noise, {decisions} decisions"
    default, average = np.mean(regrets, axis=0)
    figure(case, default, at_most=target, unit="%")
    figure(f"{case}, the paper's average", average, unit="%")


def test_default_fit_time(figure):
    plans = Operator((10, 20), 0.2, 0).decisions(200)
    seconds = min(timeit.repeat(lambda: CostLearner(n_jobs=1).fit(plans), number=1, repeat=2))
    figure("Default fit, 10 × 20, 200 decisions", seconds, at_most=2, unit="s", timed=True)


@pytest.mark.parametrize(
    ("shape", "decisions"), [((5, 8), 50), pytest.param((10, 20), 200, marks=slow)]
)
def test_logistic_against_cvxpy(race, shape, decisions):
    """pvcore's time includes five more fits, for its held-out agreement."""
    operator = Operator(shape, 0.2, 0)
    plans = operator.decisions(decisions)

    def same_costs(ours, theirs):
        assert Operator(shape, 0, 0, theirs).error(ours) < 2

    race(
        f"Logistic fit, {shape[0]} × {shape[1]}, {decisions} decisions",
        lambda: CostLearner("logistic", strength=1, n_jobs=1).fit(plans).cost_,
        {"cvxpy": lambda: logistic_cvxpy(plans, 1)},
        agree=same_costs,
        target=10,
    )


STRENGTHS = {"average": 1, "logistic": 0.1, "perturbed": 0.03, "auto": "auto"}
ROUNDS = {"average": 5, "logistic": 3, "perturbed": 1, "auto": 1}  # A peer may take seconds.
LOGS = [((5, 8), 50), ((10, 20), 200), ((10, 20), 2000)]


def close_costs(ours, theirs):
    assert Operator(ours.shape, 0, 0, theirs).error(ours) < 10


def same_fit(ours, theirs):
    close_costs(ours[0], theirs[0])
    assert ours[1] == pytest.approx(theirs[1], abs=0.03)


@pytest.mark.parametrize(
    ("method", "shape", "decisions"),
    [
        *((method, *LOGS[0]) for method in STRENGTHS),
        *(pytest.param(method, *log, marks=slow) for method in peers.METHODS for log in LOGS[1:]),
    ],
)
def test_fit(race, threads, method, shape, decisions):
    plans, strength = Operator(shape, 0.1, 21).decisions(decisions), STRENGTHS[method]

    def ours():
        learner = CostLearner(method, strength=strength, n_jobs=threads).fit(plans)
        return learner.cost_, learner.agreement_

    def peer(processes):
        return lambda: peers.fit(plans, method, strength, processes)

    rivals = {"NumPy, SciPy and POT": peer(1)}
    if threads > 1 and decisions < 1000:  # A longer log has one fold only.
        rivals["the same on joblib"] = peer(threads)
    race(
        f"Fit by the {method} method, {shape[0]} × {shape[1]}, {decisions:,} decisions",
        ours,
        rivals,
        agree=same_fit,
        rounds=ROUNDS[method],
    )


@pytest.mark.parametrize(
    ("method", "shape", "decisions"),
    [pytest.param(m, *log, marks=[slow] * (log != LOGS[0])) for m in peers.METHODS for log in LOGS],
)
def test_partial_fit(race, method, shape, decisions):
    """A log grows by a twentieth, one decision at a time, and the costs are read after each."""
    operator, strength = Operator(shape, 0.1, 22), STRENGTHS[method]
    plans, later = operator.decisions(decisions), operator.decisions(decisions // 20)
    fitted = CostLearner(method, strength=strength, n_jobs=1).fit(plans)
    stream = peers.Stream(plans, method, strength)

    def ours():
        learner = copy.copy(fitted)
        return [learner.partial_fit(plan).cost_ for plan in later][-1]

    race(
        f"Stream by the {method} method, {shape[0]} × {shape[1]}, after {decisions:,} decisions",
        ours,
        {"NumPy, SciPy and POT": lambda: stream.follow(later)},
        agree=close_costs,
        rounds=ROUNDS[method],
    )


@pytest.mark.parametrize("shape", [(5, 8), (10, 20), (40, 50)])
def test_predict(race, shape):
    """Every method decides by the same call."""
    operator = Operator(shape, 0.1, 23)
    learner = CostLearner("logistic", strength=1).fit(operator.decisions(50))
    cost, situations = learner.cost_, list(zip(*operator.new_situations, strict=True))
    race(
        f"Decisions by learnt costs, {shape[0]} × {shape[1]}",
        lambda: [learner.predict(*amounts).plan for amounts in situations],
        {"POT": lambda: [peers.decide(cost, *amounts) for amounts in situations]},
        agree=lambda ours, theirs: np.testing.assert_allclose(ours, theirs, atol=1e-12),
    )


@slow
def test_memory(figure):
    script = """
import resource
import numpy as np
from tests.transport.learning.references import logistic_cvxpy
from tests.transport.learning.operators import Operator
from pvcore.transport import CostLearner
operator = Operator((50, 200), 0.05, 0)
cost = CostLearner().fit(operator.decisions(1000)).cost_
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, operator.regret(cost))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    megabytes, regret = map(float, run.stdout.split())
    figure("Peak memory, 50 × 200, 1,000 decisions", megabytes, at_most=1000, unit="MB")
    figure("Regret, 50 × 200, 5% noise, 1,000 decisions", regret, unit="%")


@slow
@pytest.mark.parametrize("shape", [(5, 8), (10, 20)])
def test_recovery_after_the_costs_are_redrawn(figure, shape):
    regrets = np.zeros(2)
    for seed in range(10):
        learner = CostLearner(forgetting=0.95)
        for phase in range(2):
            operator = Operator(shape, 0.05, [seed, phase])
            for plans in np.split(operator.decisions(100), 5):
                learner.partial_fit(plans)
            regrets[phase] += operator.regret(learner.cost_)
    case = f"Regret 100 decisions after a redraw over that before, {shape[0]} × {shape[1]}"
    figure(case, regrets[1] / regrets[0], at_most=2, unit="×")


@pytest.mark.parametrize("noise", [0, 0.3])
def test_the_papers_error_on_its_table_1(figure, noise):
    loops = [closed_loop(Operator((2, 3), noise, run, TABLE_1), "average", 60) for run in range(10)]
    error = np.mean(loops, axis=0)[:, 0]
    for step in (15, 60):
        figure(
            f"Error of the average on Table 1, {noise:.0%} noise, step {step}",
            error[step - 1],
            unit="%",
        )
