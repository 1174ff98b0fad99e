"""How long a plant's errors last: the Gaussian copula that ties a forecast's rows together."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from pvcore._core import plant as core

# Hours over which each part of an error fades: a passing cloud, a front, a snowy week, dust.
TIMESCALES = np.array([0.01, 0.3, 1.5, 6.0, 48.0, 720.0])
USUAL_SHARES = np.array([0.15, 0.15, 0.3, 0.25, 0.1, 0.05])
USUAL_WEIGHT = 3.0  # days of errors that the usual shares count for
LONGEST_LAG = 24 * 45  # hours
STEPS_PER_TIMESCALE = 6  # a slow part is held still between steps this fine


@dataclass(frozen=True)
class Autocorrelation:
    """Normal scores as a sum of independent parts, each fading at one of the timescales."""

    shares: np.ndarray  # of the variance
    timescales: np.ndarray = field(default_factory=TIMESCALES.copy)  # hours

    @classmethod
    def fit(cls, scores: np.ndarray, widths: np.ndarray, step_hours: float) -> "Autocorrelation":
        """From scores on regular rows, NaN where unknown. Wide rows weigh more, as in a total."""
        known = np.isfinite(scores)
        weights = np.where(known, widths, 0)
        count = min(int(LONGEST_LAG / step_hours), len(scores))
        pairs = _lagged_products(weights, count)
        products = _lagged_products(weights * np.where(known, scores, 0), count)
        lags = np.flatnonzero(pairs > 1e-6 * pairs[0])
        if len(lags) < 2 or products[0] <= 0:
            return cls(USUAL_SHARES.copy())
        correlation = products[lags] / pairs[lags] * (pairs[0] / products[0])
        # Each doubling of the lag counts alike, and lag 0 holds the shares to a sum of 1.
        trust = np.sqrt(pairs[lags] / pairs[0] / np.maximum(lags, 1e-4))
        fading = np.exp(-step_hours * lags[:, None] / TIMESCALES)
        shares, _ = nnls(fading * trust[:, None], correlation * trust)
        days = known.sum() * min(step_hours / 12, 1)
        shares = days * shares / shares.sum() + USUAL_WEIGHT * USUAL_SHARES
        return cls(shares / shares.sum())

    def seen_at(self, step_hours: float) -> "Autocorrelation":
        """With the parts that fade within one step joined, which spares their draws."""
        quick = step_hours > 3 * self.timescales
        shares = np.where(quick, 0, self.shares)
        shares[0] += self.shares[quick].sum()
        return Autocorrelation(shares, self.timescales)

    def _check_state(self) -> None:
        shares, timescales = self.shares, self.timescales
        paired = shares.ndim == 1 and shares.shape == timescales.shape and (timescales > 0).all()
        if not (paired and (shares >= 0).all() and np.isclose(shares.sum(), 1)):
            raise ValueError("the shares of the errors' timescales do not add up to 1")


@dataclass(frozen=True)
class Copula:
    """The errors of a forecast's rows, as correlated standard normal scores."""

    autocorrelation: Autocorrelation
    hours: np.ndarray  # when each arises, from any origin; rows within a model's step share one
    lasting: np.ndarray  # the share of each one's variance that never fades

    def __getitem__(self, rows: np.ndarray) -> "Copula":
        return Copula(self.autocorrelation, self.hours[rows], self.lasting[rows])

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Rows × n scores. The hours must rise."""
        kept, gains = self._steps
        shocks = rng.standard_normal(n * np.count_nonzero(gains), np.float32)
        scores = core.fade(kept, gains, shocks, n)
        if self.lasting.any():
            lasting = self.lasting.astype(np.float32)[:, None]
            scores *= np.sqrt(1 - lasting)
            scores += np.sqrt(lasting) * rng.standard_normal(n, np.float32)
        return scores

    @cached_property
    def _steps(self) -> np.ndarray:
        """Parts × rows of both terms in x[t] = kept[t] · x[t - 1] + gains[t] · shock."""
        shares = self.autocorrelation.shares[:, None]
        timescales = self.autocorrelation.timescales[:, None]
        moves = np.diff(self.hours // (timescales / STEPS_PER_TIMESCALE), prepend=-np.inf) > 0
        moved = np.maximum.accumulate(np.where(moves, self.hours, -np.inf), axis=1)
        gaps = np.diff(moved, prepend=-np.inf) / timescales
        kept = np.where(gaps < 10, np.exp(-gaps), 0)
        return np.array([kept, np.sqrt(shares * (1 - kept**2))], np.float32)


def _lagged_products(values: np.ndarray, count: int) -> np.ndarray:
    size = 1 << (len(values) + count).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(values, size)) ** 2, size)[:count]
