"""The transport paper's closed loop: decide, observe, learn, decide again.

python -m scripts.closed_loop [PICTURE]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from pvcore.transport import CostLearner
from tests.transport.learning.operators import Operator

TABLE_1 = [[4, 2, 3], [1, 5, 4]]
CASES = {
    "Table 1, exact decisions": ((2, 3), 0.0, TABLE_1),
    "Table 1, 30 % noise": ((2, 3), 0.3, TABLE_1),
    "8 tasks × 12 agents, 5 % noise": ((8, 12), 0.05, None),
}


def closed_loop(operator, method, steps):
    """Error and regret, in percent, after each decision seen."""
    learner, history = CostLearner(method), []
    for _ in range(steps):
        cost = learner.partial_fit(operator.decisions(1)).cost_
        history.append((operator.error(cost), operator.regret(cost)))
    return np.array(history)


def main(path="docs/closed-loop.png", steps=60, runs=10):
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    axes = figure.subplots(2, len(CASES), sharex=True)
    for column, (title, (shape, noise, cost)) in zip(axes.T, CASES.items(), strict=True):
        for method in ("average", "auto"):
            loops = [
                closed_loop(Operator(shape, noise, run, cost), method, steps) for run in range(runs)
            ]
            mean = np.mean(loops, axis=0)
            for ax, curve in zip(column, mean.T, strict=True):
                ax.plot(np.arange(1, steps + 1), curve, label=method)
            for step in (15, steps):
                error, regret = mean[step - 1]
                print(f"{title}, {method}, step {step}: error {error:.1f} %, regret {regret:.2f} %")
        column[0].axhline(10, color="grey", linestyle=":", label="the paper's 10 %")
        column[0].set(title=title, ylim=0)
        column[1].set(xlabel="decisions seen", ylim=0)
    axes[0, 0].set_ylabel("error in R (%)")
    axes[1, 0].set_ylabel("regret (%)")
    axes[0, 0].legend()
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:2])
