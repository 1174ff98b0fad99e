"""The linear second levels of a stack."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from sklearn.linear_model import LassoLars
from sklearn.svm import LinearSVR

from pvcore._arrays import Floats
from pvcore.learn.tables.rows import DistinctRows

METHODS = ("ridge", "lasso", "svr")

# How many rows' worth of evidence it takes to move the weights off equal.
_RIDGE = 10


@dataclass
class LinearBlend:
    """A weighted sum of columns, plus a constant."""

    coef_: Floats
    intercept_: float

    def predict(self, opinions: Floats) -> Floats:
        """From rows × columns."""
        return np.einsum("ik,k->i", opinions, self.coef_) + self.intercept_

    def _check_state(self) -> None:
        if self.coef_.ndim != 1 or not np.isfinite([*self.coef_, self.intercept_]).all():
            raise ValueError("the blend holds impossible weights")


def fit_blend(method: str, opinions: DistinctRows) -> LinearBlend:
    """From rows × members held-out predictions.

    Members agree so closely that a penalty must be set against their errors and not the target's
    range. So all is measured in units of the best member's error.
    """
    shares = opinions.relative_weights()
    centres, centre = np.average(opinions.X, 0, shares), np.average(opinions.y, 0, shares)
    X, y = opinions.X - centres, opinions.y - centre
    errors = np.sqrt(np.average((X - y[:, np.newaxis]) ** 2, 0, shares))
    unit = max(errors.min(), 1e-9 * y.std()) or 1.0
    fit = {"ridge": _ridge, "lasso": _lasso, "svr": _svr}[method]
    weights, offset = fit(X / unit, y / unit, shares)
    return LinearBlend(weights, float(centre + unit * offset - centres @ weights))


def _ridge(X: Floats, y: Floats, shares: Floats) -> tuple[Floats, float]:
    """Weights that are not negative, drawn towards the plain mean."""
    pull = np.sqrt(_RIDGE) * np.eye(X.shape[1])
    X, y = X * np.sqrt(shares)[:, np.newaxis], y * np.sqrt(shares)
    return nnls(np.vstack([X, pull]), np.concatenate([y, pull.mean(axis=1)]))[0], 0.0


def _lasso(X: Floats, y: Floats, shares: Floats) -> tuple[Floats, float]:
    """Weights that are not negative, and 0 for members that add nothing."""
    X, y = X * np.sqrt(shares)[:, np.newaxis], y * np.sqrt(shares)
    model = LassoLars(alpha=1 / np.sqrt(len(y)), positive=True, fit_intercept=False).fit(X, y)
    return model.coef_, 0.0


def _svr(X: Floats, y: Floats, shares: Floats) -> tuple[Floats, float]:
    """Corrections to the best member, under a loss that outliers do not sway."""
    best = (X - y[:, np.newaxis]).std(axis=0).argmin()
    # Differences from the best member are far less alike than the members, so the solver is quick.
    differences = X - X[:, [best]]
    sizes = np.maximum(differences.std(axis=0), 1)
    model = LinearSVR(epsilon=0.1, C=0.1, max_iter=100_000, random_state=0)
    weights = model.fit(differences / sizes, y - X[:, best], shares).coef_ / sizes
    weights[best] = 1 - weights.sum()
    return weights, model.intercept_[0]
