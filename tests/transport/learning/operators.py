"""A simulated operator, whose costs a learner should recover."""

import numpy as np

from pvcore import transport


class Operator:
    """Decides optimally for its costs plus normal noise, a share `noise` of their mean."""

    def __init__(self, shape, noise, seed, cost=None):
        self.rng = np.random.default_rng(seed)
        self.cost = self.rng.uniform(1, 10, shape) if cost is None else np.asarray(cost, float)
        self.noise = noise
        self.new_situations = self.situations(200)

    def situations(self, count):
        amounts = (self.rng.uniform(0.1, 1.1, (count, size)) for size in self.cost.shape)
        return [values / values.sum(axis=1, keepdims=True) for values in amounts]

    def decide(self, supplies, demands):
        shape = (len(supplies), *self.cost.shape)
        seen = self.cost + self.rng.normal(0, self.noise * self.cost.mean(), shape)
        return transport.solve_many(seen, supplies, demands).plan

    def decisions(self, count):
        return self.decide(*self.situations(count))

    def regret(self, learnt_cost):
        """The excess cost of deciding by the learnt costs in new situations, in percent."""
        plans = transport.solve_many(learnt_cost, *self.new_situations).plan
        best = transport.solve_many(self.cost, *self.new_situations).cost
        return 100 * np.mean((plans * self.cost).sum(axis=(1, 2)) / best - 1)

    def error(self, learnt_cost):
        """The distance between the true and the learnt R, each of length 1, in percent."""
        true, learnt = (
            c[1:, 1:] - c[1:, :1] - c[:1, 1:] + c[0, 0] for c in (self.cost, learnt_cost)
        )
        return 100 * np.linalg.norm(
            true / np.linalg.norm(true) - learnt / (np.linalg.norm(learnt) or 1)
        )
