"""The linear second levels of a stack."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from pvcore._arrays import Floats

METHODS = ("ridge", "lasso", "svr")

# How many rows' worth of evidence it takes to move the weights off equal.
_RIDGE = 10


@dataclass
class LinearBlend:
    coef_: Floats
    intercept_: float

    def predict(self, opinions: Floats) -> Floats:
        return np.einsum("ik,k->i", opinions, self.coef_) + self.intercept_

    def _check_state(self) -> None:
        if self.coef_.ndim != 1 or not np.isfinite([*self.coef_, self.intercept_]).all():
            raise ValueError("the blend holds impossible weights")


def fit_blend(method: str, opinions: Floats, actual: Floats) -> LinearBlend:
    """From rows × members held-out predictions.

    Members agree so closely that a penalty must be set against their errors and not the target's
    range. So all is measured in units of the best member's error.
    """
    centres, centre = opinions.mean(axis=0), actual.mean()
    errors = (opinions - actual[:, np.newaxis]).std(axis=0)
    unit = max(errors.min(), 1e-9 * actual.std()) or 1.0
    X, y = (opinions - centres) / unit, (actual - centre) / unit
    fit = {"ridge": _ridge, "lasso": _lasso, "svr": _svr}[method]
    weights, offset = fit(X, y)
    return LinearBlend(weights, float(centre + unit * offset - centres @ weights))


def _ridge(X: Floats, y: Floats) -> tuple[Floats, float]:
    """Weights that are not negative, drawn towards the plain mean."""
    pull = np.sqrt(_RIDGE) * np.eye(X.shape[1])
    return nnls(np.vstack([X, pull]), np.concatenate([y, pull.mean(axis=1)]))[0], 0.0


def _lasso(X: Floats, y: Floats) -> tuple[Floats, float]:
    """Weights that are not negative, and 0 for members that add nothing."""
    from sklearn.linear_model import LassoLars

    model = LassoLars(alpha=1 / np.sqrt(len(y)), positive=True, fit_intercept=False).fit(X, y)
    return model.coef_, 0.0


def _svr(X: Floats, y: Floats) -> tuple[Floats, float]:
    """Corrections to the best member, under a loss that outliers do not sway."""
    from sklearn.svm import LinearSVR

    best = (X - y[:, np.newaxis]).std(axis=0).argmin()
    # Differences from the best member are far less alike than the members, so the solver is quick.
    differences = X - X[:, [best]]
    sizes = np.maximum(differences.std(axis=0), 1)
    model = LinearSVR(epsilon=0.1, C=0.1, max_iter=100_000, random_state=0)
    weights = model.fit(differences / sizes, y - X[:, best]).coef_ / sizes
    weights[best] = 1 - weights.sum()
    return weights, model.intercept_[0]
