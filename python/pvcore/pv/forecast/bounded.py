"""A distribution of output, which can be neither negative nor above the plant's capacity."""

from functools import cached_property

import numpy as np
from scipy.special import logit, ndtr

from pvcore._arrays import Floats
from pvcore.learn.distributions.distribution import Distribution, Quantiles

# Normal scores at which the quantile function is tabulated, for moments and for scenarios.
REACH, SCORE_STEP = 4.0, 0.125
SCORES = np.arange(-REACH, REACH + SCORE_STEP, SCORE_STEP)
LOGITS = logit(ndtr(SCORES))
MASSES = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()


class Bounded(Distribution):
    """`Quantiles` whose probability beyond 0, or beyond the row's `top`, sits on that bound."""

    def __init__(self, levels: Floats, values: Floats, top: Floats) -> None:
        self._free = Quantiles(levels, values)
        self._top = top

    def __len__(self) -> int:
        return len(self._free)

    def mean(self) -> Floats:
        return np.minimum(self.table @ MASSES, self._top)

    def std(self) -> Floats:
        return np.sqrt((self.table - self.mean()[:, None]) ** 2 @ MASSES)

    @cached_property
    def table(self) -> Floats:
        """Rows × `SCORES`."""
        return self._value(LOGITS)

    def _value(self, scores: Floats) -> Floats:
        values = self._free._value(scores)
        return np.clip(values, 0, self._top[:, None], out=values)

    def _score(self, x: Floats, inclusive: bool) -> Floats:
        under, over = (x < 0, x >= self._top) if inclusive else (x <= 0, x > self._top)
        return np.where(under, -np.inf, np.where(over, np.inf, self._free._score(x, inclusive)))
