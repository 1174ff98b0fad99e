"""The cost learner as one would write it with NumPy, SciPy and POT, for plans that are spanning
trees with a total of 1.
"""

import numpy as np
import ot
from joblib import Parallel, delayed
from scipy.optimize import minimize
from threadpoolctl import ThreadpoolController

from tests.transport.learning.references import incidence

POOLS = ThreadpoolController()


def decide(cost, supply, demand):
    return ot.emd(supply, demand, cost, center_dual=False, check_marginals=False)


def average(plans, _strength=None):
    _, rows, columns = plans.shape
    empty = (plans == 0).sum(axis=0).astype(float)
    empty[0] /= np.sqrt(rows - 1)
    empty[:, 0] /= np.sqrt(columns - 1)
    return empty


def logistic(plans, strength, start=None):
    count, rows, columns = plans.shape
    ends = incidence(rows, columns)
    trees = plans.reshape(count, -1).nonzero()[1].reshape(count, -1)
    to_prices = np.linalg.inv(ends[trees])

    def loss(cost):
        margins = cost - np.matvec(to_prices, cost[trees]) @ ends.T
        odds = np.exp(-np.maximum(margins, -500))
        pulls = odds / (1 + odds)
        on_trees = np.vecmat(pulls @ ends, to_prices)
        slopes = np.bincount(trees.ravel(), on_trees.ravel(), len(cost)) - pulls.sum(axis=0)
        value = np.log1p(odds).sum() - trees.size * np.log(2)
        return value + strength / 2 * cost @ cost, slopes + strength * cost

    start = np.zeros(rows * columns) if start is None else start.ravel()
    with POOLS.limit(limits=1):  # BLAS's threads slow such small products down
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    return found.x.reshape(rows, columns)


def perturbed(plans, strength, start=None):
    """As many steps as pvcore takes."""
    cost, rng = (logistic(plans, 0.01) if start is None else start.copy()), np.random.default_rng(0)
    steps = max(2000, min(30 * len(plans), 2 * len(plans) + 10_000))
    supplies, demands, usual = plans.sum(axis=2), plans.sum(axis=1), sum(cost.shape) - 1
    seen, noise = (usual * plans) ** 0.25, rng.normal(size=(steps, *cost.shape))
    for step, k in enumerate(rng.permutation(steps) % len(plans)):
        best = decide(cost + noise[step], supplies[k], demands[k])
        cost += (
            2 * (steps - step) / steps**2 / strength * (np.sqrt(np.sqrt(usual * best)) - seen[k])
        )
    return cost


def agreement(cost, plans):
    amounts = zip(plans.sum(axis=2), plans.sum(axis=1), strict=True)
    best = [decide(cost, supply, demand) for supply, demand in amounts]
    return np.minimum(best, plans).sum() / len(plans)


def candidates(plans, method, strength):
    """The costs by one method, or for "auto" by each at the strengths that pvcore tries."""
    if method != "auto":
        return {(method, strength): METHODS[method](plans, strength)}
    found, cost = {("average", None): average(plans)}, None
    for ridge in (1, 0.1, 0.01):
        found["logistic", ridge] = cost = logistic(plans, ridge, cost)
    return found | {("perturbed", s): perturbed(plans, s, cost) for s in (0.01, 0.03, 0.1)}


def judged(plans, held_out, method, strength):
    found = candidates(plans[~held_out], method, strength)
    return {choice: agreement(cost, plans[held_out]) for choice, cost in found.items()}


def fit(plans, method, strength=None, processes=1):
    """The costs, and their agreement on five folds, or on as many as hold out 200 decisions."""
    fold_of = np.arange(len(plans)) % 5
    folds = range(min(5, -(-1000 // len(plans))))
    jobs = [delayed(judged)(plans, fold_of == fold, method, strength) for fold in folds]
    scores = Parallel(processes)(jobs)
    means = {choice: np.mean([score[choice] for score in scores]) for choice in scores[0]}
    method, strength = max(means, key=means.get)
    return METHODS[method](plans, strength), means[method, strength]


class Stream:
    def __init__(self, plans, method, strength):
        self.plans, self.method, self.strength = plans, method, strength
        self.cost = METHODS[method](plans, strength)

    def follow(self, later):
        """The costs after these decisions. A refit waits until 2 % of the decisions are new."""
        cost, fitted = self.cost, 0
        for count in range(1, len(later) + 1):
            if self.method == "average":
                cost = cost + average(later[count - 1 : count])
            elif count - fitted >= 0.02 * (len(self.plans) + count):
                plans, fitted = np.concatenate([self.plans, later[:count]]), count
                start = cost if self.method == "logistic" else None
                cost = METHODS[self.method](plans, self.strength, start)
        return cost


METHODS = {"average": average, "logistic": logistic, "perturbed": perturbed}
