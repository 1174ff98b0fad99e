"""A forecast updated by measured power: the plant's level, its lasting error, and the sky now.

Whatever is worked out for a row rests on that row and earlier ones alone. One pass over a history
therefore gives every forecast that could have been issued within it.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy.special import expit, log_ndtr, ndtri

from pvcore.learn.distributions.distribution import Quantiles
from pvcore.pv.forecast.copula import Autocorrelation
from pvcore.pv.forecast.levels import median_of

FARTHEST_SCORE = 3.0
DIM = 0.02  # of the plant's size; a row that expects less says little of the sky


@dataclass(frozen=True)
class Tuning:
    """Set by pinball loss, on validation splits in the training periods of ten public series."""

    level_days: float = 10.0  # in which a reading's weight in the level fades by a factor of e
    level_prior: float = 4.1  # hours at full size that the fitted level counts for
    level_doubt: float = 15.0  # a change whose square is so many variances counts by half
    shape_days: float = 17.0  # likewise for each time of day, which shade and season change
    shape_prior: float = 5.7  # clear days
    shape_floor: float = 0.02  # of the size, added to those

    slow_trust: float = 0.87  # in errors that last for days, beyond what the level has taken up
    spread_days: float = 14.0  # over which the size of the errors is judged
    spread_prior: float = 54.0  # hours that the fitted size counts for
    spread: float = 1.05  # times their variance, for the doubt in all of this
    tails: float = 0.15  # how much heavier than normal the next errors are
    tail_hours: float = 1.2  # in which that fades
    surprise_hours: float = 3.0  # over which the size of the filter's last misses is judged
    surprise_prior: float = 3.0  # hours that their usual size counts for

    sky_hours: float = 0.2  # over which the sky is judged calm or broken
    sky_prior: float = 0.01  # hours at full size that the usual roughness counts for
    roughness: float = 0.1  # the usual change in the clear-sky index from one row to the next
    clear_share: float = 0.36  # of the clear sky in the curve that a reading is carried along
    persistence_hours: float = 0.62  # in which the last index fades, under the usual sky
    calm_gain: float = 0.6  # the power of the calm by which it lasts longer
    calm_width: float = 0.004  # of the next row's index, under a still sky
    rough_width: float = 0.58  # added to that, times the roughness
    growth: float = 0.45  # the power of the rows ahead by which that width grows
    near_tails: float = 0.7  # as `tails`, for the index
    skew: float = 1.0  # how much it leans towards `even_index`
    even_index: float = 0.7


TUNING = Tuning()


@dataclass(frozen=True)
class Measured:
    """kW on a forecast's regular rows; NaN where there is no reading to go by."""

    level: np.ndarray  # the readings that show what the plant can give
    sky: np.ndarray  # those that show the weather of their own row


class Updater:
    """What the readings up to each row say of the rows after it. Rows are regular, and in kW."""

    def __init__(
        self,
        levels: np.ndarray,
        quantiles: np.ndarray,
        clear: np.ndarray,
        measured: Measured,
        autocorrelation: Autocorrelation,
        step_hours: float,
        size: float,
    ) -> None:
        self._levels, self._step, self._size = levels, step_hours, size
        self._autocorrelation, self._clear = autocorrelation, clear
        self._day = max(round(24 / step_hours), 1)
        self._follow_level(quantiles, measured)
        telling = np.isfinite(measured.sky) & (median_of(quantiles) + clear > 2 * DIM * size)
        self._rows = rows = np.flatnonzero(telling)
        gains, power = self._gain(rows - 1, rows), measured.sky[rows]
        self._follow_errors(_scores(levels, quantiles[rows], power / gains))
        self._follow_sky(power, self._curve(rows, gains * median_of(quantiles[rows])))

    def ahead(self, origins: np.ndarray, rows: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
        """The `quantiles` of `rows`, given the readings to the end of rows `origins`."""
        gains, z = self._gain(origins, rows)[:, None], ndtri(self._levels)
        updated = gains * quantiles
        last = np.searchsorted(self._rows, origins, "right") - 1
        seen = last >= 0
        if not seen.any():
            return updated
        last, rows, quantiles, gains = last[seen], rows[seen], quantiles[seen], gains[seen]
        hours, t = (rows - self._rows[last]) * self._step, TUNING
        mean, deviation = self._error_ahead(last, hours)
        rough = self._roughness[last] / t.roughness
        shape = z * (1 + t.tails * np.outer(np.exp(-hours / t.tail_hours), np.abs(z) - 1))
        scores = mean[:, None] + deviation[:, None] * shape
        far = gains * Quantiles(self._levels, quantiles).at_logits(_logits(scores))

        curve, index = self._curve(rows, gains[:, 0] * median_of(quantiles)), self._index[last]
        width = t.calm_width + t.rough_width * self._roughness[last]
        width *= (hours / self._step) ** t.growth
        # A bright sky can only dim, and a dull one mostly brightens.
        lean = np.exp(-t.skew * np.outer(index.clip(0, 1.2) - t.even_index, np.sign(z)))
        near = index[:, None] + width[:, None] * lean * z * (1 + t.near_tails * np.abs(z))
        weight = np.exp(-hours / t.persistence_hours * rough**t.calm_gain)
        weight *= np.minimum(self._curves[last] / curve, 1)  # a low sun says less of a high one
        weight *= np.minimum(quantiles[:, -1] / (2 * DIM * self._size), 1).clip(0)
        updated[seen] = far + weight[:, None] * (curve[:, None] * near.clip(0) - far)
        return updated

    def level_after(self, power: np.ndarray) -> float:
        """The factor on the forecast, just after the last row on which `power` is known."""
        last = np.flatnonzero(np.isfinite(power))[-1:]
        return float(self._level(last, last + 1)[0]) if len(last) else 1.0

    def _follow_level(self, quantiles: np.ndarray, measured: Measured) -> None:
        """Faded sums of what was measured and expected: over all rows, and by the time of day."""
        middles = (self._levels[1:] + self._levels[:-1]) / 2
        masses = np.diff(middles, prepend=0, append=1)
        expected = quantiles.clip(0) @ masses
        both = np.array([measured.level, expected]) / self._size
        both = np.where(np.isnan(both).any(axis=0), 0, both)
        variance = np.nan_to_num(quantiles.clip(0) ** 2 @ masses - expected**2) / self._size**2
        # Rows finer than an hour err together, and are no further evidence.
        terms = np.vstack([both, variance * (both[1] > 0) * max(self._step, 1)])
        self._sums = _faded(terms * self._step, self._step / 24 / TUNING.level_days)
        rows = np.arange(len(expected))
        both[1] *= self._level(rows - 1, rows)
        both[:, np.isnan(measured.sky) | (self._day == 1)] = 0
        days = np.pad(both, ((0, 0), (0, -len(rows) % self._day))).reshape(2, -1, self._day)
        self._slots = _faded(days, 1 / TUNING.shape_days).reshape(2, -1)

    def _level(self, origins: np.ndarray, rows: np.ndarray) -> np.ndarray:
        kept = np.exp((origins - rows) * self._step / 24 / TUNING.level_days) * (origins >= 0)
        actual, expected, chance = self._sums[:, origins.clip(0)] * kept
        change = actual - expected
        sure = change**2 / (change**2 + TUNING.level_doubt * chance + 1e-12)
        return 1 + sure * change / (expected + TUNING.level_prior)

    def _gain(self, origins: np.ndarray, rows: np.ndarray) -> np.ndarray:
        days = -((origins - rows) // self._day)
        same = rows - days * self._day
        kept = np.exp(-days / TUNING.shape_days) * (same >= 0)
        prior = TUNING.shape_prior * (self._clear[rows] / self._size + TUNING.shape_floor)
        actual, expected = self._slots[:, same.clip(0)] * kept + prior
        return self._level(origins, rows) * actual / expected

    def _follow_errors(self, scores: np.ndarray) -> None:
        """A Kalman filter, whose state is the parts of the error that fade at each timescale."""
        shares, timescales = self._autocorrelation.shares, self._autocorrelation.timescales
        gaps = np.diff(self._rows, prepend=-np.inf) * self._step
        kept, prior = np.exp(-gaps[:, None] / timescales), np.diag(shares)
        both = kept[:, :, None] * kept[:, None, :]
        self._states, self._known = np.empty_like(kept), np.empty_like(both)
        state, known = np.zeros(len(shares)), np.zeros_like(prior)  # the covariance explained
        surprises = np.empty(len(scores))
        for i, score in enumerate(scores):
            state, known = state * kept[i], known * both[i]
            shared = shares - known.sum(axis=1)
            miss, variance = score - state.sum(), shared.sum() + 1e-6
            gain, surprises[i] = shared / variance, miss**2 / variance
            self._states[i] = state = state + gain * miss
            self._known[i] = known = known + gain[:, None] * shared
        alike = np.ones(len(scores))
        self._squares = self._recent(scores**2, alike, 24 * TUNING.spread_days)
        self._surprises = self._recent(
            surprises / self._spread(self._squares), alike, TUNING.surprise_hours
        )

    def _error_ahead(self, last: np.ndarray, hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation of the normal score, so many hours after a reading."""
        timescales, t = self._autocorrelation.timescales, TUNING
        kept = np.exp(-hours[:, None] / timescales)
        mean = (kept * self._states[last]) @ np.where(timescales > 24, t.slow_trust, 1)
        left = 1 - np.einsum("ij,ijk,ik->i", kept, self._known[last], kept)
        scale = self._spread(self._squares[:, last] * np.exp(-hours / 24 / t.spread_days))
        misses, count = self._surprises[:, last] * np.exp(-hours / t.surprise_hours)
        scale *= (misses + t.surprise_prior) / (count + t.surprise_prior)
        return mean, np.sqrt(left.clip(1e-4) * scale)

    @staticmethod
    def _spread(sums: np.ndarray) -> np.ndarray:
        return (TUNING.spread * sums[0] + TUNING.spread_prior) / (sums[1] + TUNING.spread_prior)

    def _follow_sky(self, power: np.ndarray, curves: np.ndarray) -> None:
        """The clear-sky index of each reading, and how much it has lately moved from row to row."""
        self._curves, self._index, t = curves, power / curves, TUNING
        follows = np.diff(self._rows, prepend=-2) == 1
        weights = follows * np.minimum(curves, np.roll(curves, 1)) / self._size
        moved, count = self._recent(np.abs(np.diff(self._index, prepend=0)), weights, t.sky_hours)
        self._roughness = (moved + t.sky_prior * t.roughness) / (count + t.sky_prior)

    def _curve(self, rows: np.ndarray, median: np.ndarray) -> np.ndarray:
        share = TUNING.clear_share
        return np.maximum(share * self._clear[rows] + (1 - share) * median, 1e-3 * self._size)

    def _recent(self, values: np.ndarray, weights: np.ndarray, hours: float) -> np.ndarray:
        """At each reading, the faded sums over time of the weighted values, and of the weights."""
        both = np.zeros((2, len(self._clear)))
        both[:, self._rows] = values * weights, weights
        return _faded(both * self._step, self._step / hours)[:, self._rows]


def _faded(values: np.ndarray, rate: float) -> np.ndarray:
    """Running sums along the second axis, in which each term fades by `rate` at every step."""
    return scipy.signal.lfilter([1.0], [1.0, -np.exp(-rate)], values, axis=1)


def _logits(scores: np.ndarray) -> np.ndarray:
    return log_ndtr(scores) - log_ndtr(-scores)


def _scores(levels: np.ndarray, quantiles: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where each value lies among its quantiles, as a normal score."""
    if not len(values):
        return values
    shares = expit(Quantiles(levels, quantiles).logits_around(values)).mean(axis=0)
    return ndtri(shares).clip(-FARTHEST_SCORE, FARTHEST_SCORE)
