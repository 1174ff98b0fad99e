"""How the learners' quantiles become one honest set, judged on forward folds."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtri

from pvcore.pv.forecast.levels import LEVELS, median_of, widened
from pvcore.pv.model.inputs.choice import CONDITIONS
from pvcore.pv.model.inputs.features import Features

MOST_ROWS = 6000
LOWEST_SUN = (
    0.04  # the sine of an elevation under which rows, mostly zeros, say nothing of the rest
)

# The priors were set on the training periods of seven public plants.
# What is taken for granted before the folds speak: for no history, and for a long one.
YOUNG_WEIGHTS, GROWN_WEIGHTS = np.array([[0.6, 0.1, 0.2, 0.1], [0.0, 0.25, 0.3, 0.45]])
YOUNG_STRETCH, GROWN_STRETCH = 0.35, -0.05
GROWING_DAYS = 30
# The days of folds that these count for. One season's errors are a poor guide to the next one's.
WEIGHT_DAYS, STRETCH_DAYS, CONDITION_DAYS = 100, 200, 500

# The upper bounds of the intervals that are calibrated; the others follow by interpolation. Both
# sides stretch alike, as the side on which a fold happened to drift says nothing of the next.
ANCHORS = np.searchsorted(LEVELS, [0.7, 0.95])
ANCHOR_SHARES = np.array(
    [np.interp(abs(ndtri(LEVELS)), ndtri(LEVELS[ANCHORS]), unit) for unit in np.eye(len(ANCHORS))]
)
SOFTNESS = 0.15  # of the step that says whether a row is covered, in the logarithm of the width
MOST_STRETCH = float(np.log(4))


@dataclass
class Blend:
    """A weighted mean of the learners' quantiles, stretched about its median by condition."""

    levels: np.ndarray
    weights: np.ndarray
    conditions: list[str]  # named inputs
    scaling: np.ndarray  # the lowest, mean and highest of each condition, and its deviation
    stretches: np.ndarray  # (1 + conditions) × levels: the stretch's logarithm, as a linear form
    most_stretch: float  # of that logarithm, either way

    @classmethod
    def fit(cls, quantiles: np.ndarray, output: np.ndarray, rows: Features, days: int) -> "Blend":
        """From learners × held-out rows × levels. `days` counts those of the whole history."""
        held_out, youth = len(np.unique(rows.days)), np.exp(-days / GROWING_DAYS)
        weights = youth * YOUNG_WEIGHTS + (1 - youth) * GROWN_WEIGHTS
        lines = np.zeros((len(ANCHORS), 1 + len(CONDITIONS)))
        lines[:, 0] = youth * YOUNG_STRETCH + (1 - youth) * GROWN_STRETCH
        scaling = np.ones((4, len(CONDITIONS)))
        blend = cls(LEVELS, weights, CONDITIONS, scaling, lines.T @ ANCHOR_SHARES, MOST_STRETCH)
        daylight = np.flatnonzero(rows.take(["sun_up"]) > LOWEST_SUN)
        if not len(daylight):
            return blend
        some = np.random.default_rng(0).permutation(daylight)[:MOST_ROWS]
        quantiles, output, rows = quantiles[:, some], output[some], rows[some]
        blend.weights = _best_weights(quantiles, output, weights, WEIGHT_DAYS / held_out)
        values = rows.take(CONDITIONS).astype(float)
        blend.scaling = np.array([f(values, axis=0) for f in (np.min, np.mean, np.max, np.std)])
        blend.scaling[3] += 1e-3
        mixed, design = blend._mixed(quantiles), blend._design(rows)
        for line, anchor in zip(lines, ANCHORS, strict=True):
            line[:] = _fit_stretch(mixed, output, anchor, design, line.copy(), held_out)
        blend.stretches = lines.T @ ANCHOR_SHARES
        return blend

    def apply(self, quantiles: np.ndarray, rows: Features) -> np.ndarray:
        """From learners × rows × levels to rows × levels."""
        mixed = self._mixed(quantiles)
        logs = np.clip(self._design(rows) @ self.stretches, -self.most_stretch, self.most_stretch)
        median = median_of(mixed)[:, None]
        return np.sort(median + (mixed - median) * np.exp(logs))

    def _mixed(self, quantiles: np.ndarray) -> np.ndarray:
        """Wider where the learners disagree."""
        mixed = np.einsum("m,mrl->rl", self.weights, quantiles)
        variance = self.weights @ (median_of(quantiles) - median_of(mixed)) ** 2
        return widened(mixed, np.sqrt(variance), ndtri(self.levels))

    def _design(self, rows: Features) -> np.ndarray:
        lowest, mean, highest, deviation = self.scaling
        values = (np.clip(rows.take(self.conditions), lowest, highest) - mean) / deviation
        return np.column_stack([np.ones(len(rows)), values])

    def _check_state(self) -> None:
        count = len(self.conditions)
        shapes = self.weights.ndim, self.scaling.shape, self.stretches.shape
        if shapes != (1, (4, count), (1 + count, len(self.levels))):
            raise ValueError("the blend of the model's learners is malformed")


def _best_weights(
    quantiles: np.ndarray, output: np.ndarray, usual: np.ndarray, pull: float
) -> np.ndarray:
    """The weights of least pinball loss; the more they gain, the further they leave `usual`."""
    inner = slice(3, -3, 2)
    errors = (output[:, None] - quantiles[:, :, inner]).reshape(len(quantiles), -1)
    levels = np.tile(LEVELS[inner], len(output))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slope = errors @ (levels - (weights @ errors < 0))
        pinball, away = weights @ slope + 1e-12, weights - usual
        return np.log(pinball) + pull * away @ away, slope / pinball + 2 * pull * away

    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}
    bounds = [(0, 1)] * len(usual)
    best = minimize(loss, usual, jac=True, bounds=bounds, constraints=whole, tol=1e-5).x.clip(0)
    return best / best.sum()


def _fit_stretch(
    mixed: np.ndarray,
    output: np.ndarray,
    anchor: int,
    design: np.ndarray,
    usual: np.ndarray,
    days: int,
) -> np.ndarray:
    """A smooth quantile regression of the stretch that would just have reached each row."""
    median = median_of(mixed)
    reach = np.where(output > median, mixed[:, anchor], mixed[:, -1 - anchor]) - median
    needed = np.log((np.abs(output - median) + 1e-12) / (np.abs(reach) + 1e-6))
    tail = 2 * (1 - LEVELS[anchor])
    # Rows of one day err together, so the evidence is counted in days.
    pull = tail * np.array([STRETCH_DAYS, *[CONDITION_DAYS] * (design.shape[1] - 1)]) / days

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        excess = (needed - design @ line) / SOFTNESS
        value = SOFTNESS * np.mean(np.logaddexp(0, excess) - tail * excess)
        slope = (tail - expit(excess)) @ design / len(excess)
        return value + pull @ (line - usual) ** 2 / 2, slope + pull * (line - usual)

    return minimize(loss, usual, jac=True, method="BFGS", tol=1e-3 * tail).x
