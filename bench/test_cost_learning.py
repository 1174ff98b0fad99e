"""Regret, and the simulated operator behind it, are defined in
[cost-learning.md](cost-learning.md#what-can-be-identified). The peer is each method written with
NumPy, SciPy and POT, with the same held-out decisions and number of steps. A stream is fed one
decision at a time; its figure is the worst method's, and is 1 or less if time is linear.
"""

import time
from functools import partial

import numpy as np
import pytest

from bench import cost_learning_peers as peers
from pvcore.transport import CostLearner
from tests.transport.learning.operators import Operator

pytestmark = pytest.mark.slow
STRENGTHS = {"average": 1, "logistic": 0.1, "perturbed": 0.03}


@pytest.mark.parametrize(("noise", "target"), [(0.05, 0.15), (0.2, 0.3)])
def test_regret(figure, noise, target):
    operators = [Operator((10, 20), noise, seed) for seed in range(10)]
    regret = np.mean([x.regret(CostLearner().fit(x.decisions(200)).cost_) for x in operators])
    figure(f"Regret, 10 × 20, {noise:.0%} noise, 200 decisions", regret, at_most=target, unit="%")


def fitting(method, shape, count):
    plans, strength = Operator(shape, 0.1, 21).decisions(count), STRENGTHS.get(method, "auto")
    learner = CostLearner(method, strength=strength)
    choice = None if method == "auto" else (getattr(peers, method), strength)

    def agree(ours, theirs):
        assert Operator(shape, 0, 0, theirs).error(ours.cost_) < 10

    peer = {"NumPy, SciPy and POT": partial(peers.fit, plans, choice)}
    return f"{method}, {count:,} decisions", partial(learner.fit, plans), peer, agree


def test_fit(family):
    logs = [("auto", (5, 8), 50), *((m, (10, 20), n) for m in STRENGTHS for n in (200, 2000))]
    family("Fit, by each method", (fitting(*log) for log in logs), rounds=2)


def test_stream(figure):
    def seconds(method, count):
        learner, plans = CostLearner(method), Operator((3, 4), 0.1, 22).decisions(count)
        start = time.process_time()
        for plan in plans:
            learner.partial_fit(plan)
        return (time.process_time() - start) / count

    growth = max(seconds(method, 4000) / seconds(method, 500) for method in STRENGTHS)
    case = "Time for each decision of a stream of 4,000, against one of 500"
    figure(case, growth, at_most=1.3, unit="×", timed=True)
