"""The tables that the regressors are tried on: X, y, and 4,000 further rows of each to test on."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

TEST_ROWS = 4000


def made_up(kind, rows, inputs, seed=0):
    """Friedman's first function with unit noise, spoilt in some way; or steps, or a plane."""
    rng, size = np.random.default_rng([seed, rows, inputs]), rows + TEST_ROWS
    X, words = rng.random((size, inputs)), {}
    a, b, c, d, e = X.T[:5]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    if kind == "skewed":
        X = np.exp(3 * ndtri(X))
    elif kind == "wild":
        X = np.where(rng.random(X.shape) < 0.005, -9999, X)
    elif kind == "missing":
        X = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    elif kind == "categorical":
        for levels in (4, 25, 400):
            codes = rng.integers(levels, size=size)
            y += rng.normal(0, 2, levels)[codes] * (2 * d if levels == 25 else 1)
            words[f"of {levels}"] = np.char.add("level ", codes.astype(str))
    elif kind == "linear":
        y = X @ rng.normal(0, 10 / np.sqrt(inputs), inputs)
    elif kind == "steps":
        y = 5 * (a > 0.3) * (b < 0.6) + np.floor(5 * c) - 4 * (d > 0.8) * (e > a)
    table = pd.DataFrame(X).add_prefix("x").assign(**words)
    return _split(table, y + rng.standard_normal(size), rows)


def public(data, name, rows):
    table = pd.read_csv(data / "uci" / f"{name}.csv").drop(columns="Y2", errors="ignore")
    table = table.sample(frac=1, random_state=0)[: rows + TEST_ROWS]
    return _split(table.iloc[:, :-1], table.iloc[:, -1].to_numpy(), rows)


def plain(rows, inputs, seed=0):
    """A clean table as arrays, for peers that take nothing else."""
    X, y, X_test, y_test = made_up("clean", rows, max(inputs, 5), seed)
    return np.array(X)[:, :inputs].copy(), y, np.array(X_test)[:, :inputs].copy(), y_test


def _split(X, y, rows):
    return X[:rows], y[:rows], X[rows:], y[rows:]
