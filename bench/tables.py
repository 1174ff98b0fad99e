"""The tables that the regressors are raced on, and what it means for two answers to agree."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split


def table(rows, inputs, seed=0):
    rng = np.random.default_rng([seed, rows, inputs])
    X = rng.random((rows, inputs))
    y = np.sin(4 * X[:, 0]) * X[:, 1] + X[:, 2] ** 2 + X[:, 3:].mean(axis=1)
    return X, y + 0.1 * rng.standard_normal(rows)


def public_split(data, name, train_size, seed):
    """X, X_test, y and y_test of a UCI set."""
    values = pd.read_csv(data / "uci" / f"{name}.csv").drop(columns="Y2", errors="ignore")
    values = values.to_numpy(float)
    parts = train_test_split(
        values[:, :-1], values[:, -1], train_size=train_size, random_state=seed
    )
    return list(map(np.ascontiguousarray, parts))


def rows_in_words(rows):
    return f"{rows:,} row{'s' * (rows > 1)}"


def within(tolerance):
    return lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def no_worse(our_error, their_error):
    assert our_error <= 1.05 * their_error
