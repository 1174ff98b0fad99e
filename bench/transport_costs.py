"""Kinds of cost matrix, each drawn from a generator in a given shape."""

import numpy as np
from scipy.spatial.distance import cdist


def in_the_plane(rng, rows, columns):
    return cdist(rng.random((rows, 2)), rng.random((columns, 2)))


def on_a_line(rng, rows, columns):
    return np.abs(rng.random((rows, 1)) - rng.random(columns))


def with_offsets(rng, rows, columns):
    return rng.random((rows, columns)) + 5 * rng.random((rows, 1)) + 5 * rng.random(columns)


def mostly_forbidden(rng, rows, columns):
    return np.where(rng.random((rows, columns)) < 0.9, np.inf, rng.random((rows, columns)))


def tariff_groups(rng, rows, columns):
    tariffs = rng.choice([0.08, 0.12, 0.17, 0.25], (5, 6))
    return tariffs[np.ix_(rng.integers(5, size=rows), rng.integers(6, size=columns))]


COSTS = {
    "random costs": lambda rng, *shape: rng.random(shape),
    "skewed costs": lambda rng, *shape: rng.lognormal(0, 2, shape),
    "random costs with offsets": with_offsets,
    "distances in the plane": in_the_plane,
    "distances on a line": on_a_line,
    "squared distances on a line": lambda rng, *shape: on_a_line(rng, *shape) ** 2,
    "products i·j": lambda rng, *shape: np.outer(*(np.arange(1.0, size + 1) for size in shape)),
    "five cost levels": lambda rng, *shape: rng.integers(1, 6, shape) / 10,
    "25 cost levels": lambda rng, *shape: rng.integers(5, 30, shape) / 100,
    "90 % of routes forbidden": mostly_forbidden,
    "a flat tariff": lambda rng, *shape: np.full(shape, 0.12),
    "tariff groups": tariff_groups,
    "unrelated costs in each": lambda rng, *shape: rng.random((800, *shape)),
}
