"""How the learners' quantiles become one honest set, judged on forward folds."""

from dataclasses import dataclass

import numpy as np

from pvcore.pv.forecast.levels import LEVELS, MIDDLE, SCORES, widened
from pvcore.pv.model.learners import NAMES

MOST_ROWS = 6000
TWILIGHT = 0.04  # the sine of a sun so low that its rows, mostly zeros, say nothing of the rest

# What is taken for granted before the folds speak: for no history, and for a long one.
YOUNG_WEIGHTS, GROWN_WEIGHTS = np.array([[0.6, 0.1, 0.2, 0.1], [0.0, 0.25, 0.3, 0.45]])
YOUNG_STRETCH, GROWN_STRETCH = 0.35, -0.05
GROWING_DAYS = 30
# The days of folds that these count for. One season's errors are a poor guide to the next one's.
WEIGHT_DAYS, STRETCH_DAYS, CUE_DAYS = 100, 200, 500

# The upper bounds of the intervals that are calibrated; the others follow by interpolation. Both
# sides stretch alike, as the side on which a fold happened to drift says nothing of the next.
ANCHORS = np.searchsorted(LEVELS, [0.7, 0.95])
SHARES = np.array([np.interp(abs(SCORES), SCORES[ANCHORS], unit) for unit in np.eye(len(ANCHORS))])
SOFTNESS = 0.15  # of the step that says whether a row is covered, in the logarithm of the width
MOST_STRETCH = np.log(4)


@dataclass
class Blend:
    """A weighted mean of the learners' quantiles, stretched about its median by condition."""

    weights: np.ndarray
    cue_scaling: np.ndarray  # the lowest, mean and highest of each cue, and its deviation
    stretches: np.ndarray  # anchors × (1 + cues): the logarithm of the stretch, as a linear form

    @classmethod
    def fit(
        cls,
        quantiles: np.ndarray,
        output: np.ndarray,
        cues: np.ndarray,
        days: tuple[int, int],
    ) -> "Blend":
        """From learners × held-out rows × levels; `days` counts those held out, and all days."""
        held_out, history = days
        youth = np.exp(-history / GROWING_DAYS)
        weights = youth * YOUNG_WEIGHTS + (1 - youth) * GROWN_WEIGHTS
        stretches = np.zeros((len(ANCHORS), 1 + cues.shape[1]))
        stretches[:, 0] = youth * YOUNG_STRETCH + (1 - youth) * GROWN_STRETCH
        daylight = np.flatnonzero(cues[:, 0] > TWILIGHT)
        rows = np.random.default_rng(0).permutation(daylight)[:MOST_ROWS]
        if not len(rows):
            return cls(weights, np.ones((4, cues.shape[1])), stretches)
        quantiles, output, cues = quantiles[:, rows], output[rows], cues[rows].astype(float)
        weights = _best_weights(quantiles, output, weights, WEIGHT_DAYS / held_out)
        scaling = [cues.min(axis=0), cues.mean(axis=0), cues.max(axis=0), cues.std(axis=0) + 1e-3]
        blend = cls(weights, np.array(scaling), stretches)
        mixed, design = blend._mixed(quantiles), blend._design(cues)
        for line, anchor in zip(stretches, ANCHORS, strict=True):
            line[:] = _fit_stretch(mixed, output, anchor, design, line.copy(), held_out)
        return blend

    def apply(self, quantiles: np.ndarray, cues: np.ndarray) -> np.ndarray:
        """From learners × rows × levels to rows × levels."""
        mixed = self._mixed(quantiles)
        logs = np.clip(
            self._design(cues) @ (self.stretches.T @ SHARES), -MOST_STRETCH, MOST_STRETCH
        )
        median = mixed[:, [MIDDLE]]
        return np.sort(median + (mixed - median) * np.exp(logs))

    def _mixed(self, quantiles: np.ndarray) -> np.ndarray:
        """Wider where the learners disagree."""
        mixed = np.einsum("m,mrl->rl", self.weights, quantiles)
        dissent = self.weights @ (quantiles[..., MIDDLE] - mixed[:, MIDDLE]) ** 2
        return widened(mixed, np.sqrt(dissent))

    def _design(self, cues: np.ndarray) -> np.ndarray:
        lowest, mean, highest, deviation = self.cue_scaling
        return np.column_stack(
            [np.ones(len(cues)), (np.clip(cues, lowest, highest) - mean) / deviation]
        )

    def _check_state(self) -> None:
        cues = self.cue_scaling.shape[-1]
        shapes = self.weights.shape, self.cue_scaling.shape, self.stretches.shape
        if shapes != ((len(NAMES),), (4, cues), (len(ANCHORS), 1 + cues)):
            raise ValueError("the blend of the model's learners is malformed")


def _best_weights(
    quantiles: np.ndarray, output: np.ndarray, usual: np.ndarray, pull: float
) -> np.ndarray:
    """The weights of least pinball loss; the more they gain, the further they leave `usual`."""
    from scipy.optimize import minimize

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
    from scipy.optimize import minimize
    from scipy.special import expit

    median = mixed[:, MIDDLE]
    reach = np.where(output > median, mixed[:, anchor], mixed[:, -1 - anchor]) - median
    needed = np.log((np.abs(output - median) + 1e-12) / (np.abs(reach) + 1e-6))
    tail = 2 * (1 - LEVELS[anchor])
    # Rows of one day err together, so the evidence is counted in days.
    pull = tail * np.array([STRETCH_DAYS, *[CUE_DAYS] * (design.shape[1] - 1)]) / days

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        excess = (needed - design @ line) / SOFTNESS
        value = SOFTNESS * np.mean(np.logaddexp(0, excess) - tail * excess)
        slope = (tail - expit(excess)) @ design / len(excess)
        return value + pull @ (line - usual) ** 2 / 2, slope + pull * (line - usual)

    return minimize(loss, usual, jac=True, method="BFGS", tol=1e-3 * tail).x
