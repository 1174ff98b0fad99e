"""The cost learner in NumPy, SciPy and POT, for plans that are spanning trees with a total of 1."""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import ot
from scipy.optimize import minimize

from tests.transport.learning.references import incidence

decide = partial(ot.emd, center_dual=False, check_marginals=False)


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
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    return found.x.reshape(rows, columns)


def perturbed(plans, strength, start=None):
    """As many steps as pvcore takes."""
    cost, rng = (logistic(plans, 0.01) if start is None else start.copy()), np.random.default_rng(0)
    steps = max(2000, min(30 * len(plans), 2 * len(plans) + 10_000))
    supplies, demands, usual = plans.sum(axis=2), plans.sum(axis=1), sum(cost.shape) - 1
    seen, noise = (usual * plans) ** 0.25, rng.normal(size=(steps, *cost.shape))
    for step, k in enumerate(rng.permutation(steps) % len(plans)):
        best = decide(supplies[k], demands[k], cost + noise[step])
        rate = 2 * (steps - step) / steps**2 / strength
        cost += rate * (np.sqrt(np.sqrt(usual * best)) - seen[k])
    return cost


def candidates(plans):
    found, cost = {(average, 1): average(plans)}, None
    for ridge in (1, 0.1, 0.01):
        found[logistic, ridge] = cost = logistic(plans, ridge, cost)
    return found | {(perturbed, s): perturbed(plans, s, cost) for s in (0.01, 0.03, 0.1)}


def fit(plans, choice=None):
    """Scores a method, or all, on as many folds as hold out 200 decisions, and fits the best."""
    scores = Counter()
    for fold in range(min(5, -(-1000 // len(plans)))):
        rest = np.delete(plans, slice(fold, None, 5), axis=0)
        found = {choice: choice[0](rest, choice[1])} if choice else candidates(rest)
        for (key, cost), plan in product(found.items(), plans[fold::5]):
            scores[key] += np.minimum(decide(plan.sum(1), plan.sum(0), cost), plan).sum()
    method, strength = max(scores, key=scores.get)
    return method(plans, strength)
