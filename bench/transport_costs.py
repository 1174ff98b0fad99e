"""Kinds of problem, each drawn from a generator in a given shape."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def plane(rng, rows, columns):
    return cdist(rng.random((rows, 2)), rng.random((columns, 2)))


def spacings(rng, rows, columns):
    """Distances in the plane, as multiples of the usual gap between neighbours."""
    return plane(rng, rows, columns) * np.sqrt(max(rows, columns))


def gated(distances):
    return np.where(distances > 1, 1e5, distances)


def line(rng, rows, columns):
    return np.abs(rng.random((rows, 1)) - rng.random(columns))


USUAL = {
    "random": lambda rng, *shape: rng.random(shape),
    "distances": plane,
    "squared distances": lambda rng, *shape: plane(rng, *shape) ** 2,
    "on a line": line,
    "products": lambda rng, *shape: np.outer(*map(rng.random, shape)),
    "25 levels": lambda rng, *shape: rng.integers(5, 30, shape) / 100,
}
HARD = {
    "capped": lambda rng, *shape: np.minimum(spacings(rng, *shape), 0.5),
    "Gaussian": lambda rng, *shape: -np.exp(-(spacings(rng, *shape) ** 2)),
    "gated": lambda rng, *shape: gated(spacings(rng, *shape)),
    "few zeros": lambda rng, *shape: 1.0 * (rng.random(shape) > 2 / max(shape)),
    "tanh": lambda rng, *shape: np.tanh(spacings(rng, *shape) / 3),
    "inverse square": lambda rng, *shape: -1 / (1e-3 + spacings(rng, *shape) ** 2),
    "heavy tails": lambda rng, *shape: rng.lognormal(0, 6, shape),
    "rare gains": lambda rng, *shape: -rng.pareto(1, shape) * (rng.random(shape) < 0.003),
}


def amounts(rng, rows, columns, empty=0):
    """Whole numbers with equal totals, as the integer peers need. A share of them is zero."""
    weights = [(0.1 + rng.random(size)) * (rng.random(size) >= empty) for size in (rows, columns)]
    return [rng.multinomial(500 * (rows + columns), w / w.sum()).astype(float) for w in weights]


def network(rng, size, local):
    """Ten routes a row, to anywhere or to near neighbours; and amounts that they can carry."""
    reach = 200 if local else size
    steps = np.cumsum(rng.integers(1, reach // 10, (size, 10)), axis=1)
    steps[:, 0] = 0
    rows = np.repeat(np.arange(size), 10)
    columns = rng.permutation(size)[(rows + steps.ravel()) % size]
    cost = sparse.csr_array((rng.integers(1, 10**6, len(rows)).astype(float), (rows, columns)))
    flows = rng.integers(1, 100, len(rows))
    return cost, np.bincount(rows, flows), np.bincount(columns, flows)
