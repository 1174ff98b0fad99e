"""Distributions that are true to the errors a model made on rows that it did not train on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from pvcore._arrays import Floats
from pvcore._core import calibration as core
from pvcore.learn.distributions.distribution import Quantiles, ScaledErrors

_MOST_LEVELS = 99
_FAR_LOGIT = 12


@dataclass
class ErrorCalibration:
    """For a model that predicts one number: the shape of its errors, and their width by covariate.

    Covariates are whatever may tell how large an error will be: the prediction, the inputs, or the
    logarithm of the members' disagreement.
    """

    lines: Floats
    size: float
    levels: Floats
    errors: Floats

    @classmethod
    def fit(cls, errors: Floats, *covariates: Floats, weights: Floats) -> "ErrorCalibration":
        """From held-out errors (actual less predicted); each covariate is a column or a table."""
        table = np.column_stack(covariates)
        if not len(errors):  # a single training row, which the model can only repeat
            errors, table, weights = np.zeros(1), np.zeros((1, table.shape[1])), np.ones(1)
        # The width's fit counts every row alike, so light rows take part only by their share.
        shares = weights / weights.mean()
        kept = shares > _evenly_spread(len(shares))
        errors, table, weights = errors[kept], table[kept], np.maximum(shares[kept], 1)
        sizes = np.abs(errors)
        # Errors beyond the 98th percentile count as that large, so an outlier sets no scale.
        rank = len(sizes) * 98 // 100
        size = float(np.minimum(sizes, np.partition(sizes, rank)[rank]).mean()) or 1.0
        lines, standardised = core.fit_width(table, errors / size)
        return cls(lines, size, *_empirical_quantiles(standardised, weights))

    def distribution(self, prediction: Floats, *covariates: Floats, threads: int) -> ScaledErrors:
        """About each prediction, from the same covariates as in `fit`."""
        tables = [covariate.reshape(len(covariate), -1) for covariate in covariates]
        width = self.size * np.exp(core.log_width(self.lines, tables, threads))
        return ScaledErrors(prediction, width, Quantiles(self.levels, self.errors[np.newaxis]))

    def _check_state(self) -> None:
        core.log_width(self.lines, [np.zeros((1, len(self.lines)))], 1)
        Quantiles(self.levels, self.errors[np.newaxis])
        if not (self.size > 0 and np.isfinite([self.size, *self.errors, *self.lines.flat]).all()):
            raise ValueError("the calibration holds impossible values")


@dataclass
class LevelCalibration:
    """For a model that predicts quantiles: which of its levels really hold each probability."""

    levels: Floats
    claimed: Floats  # as logits, which keep apart the levels that lie far out in a tail

    @classmethod
    def fit(cls, held_out: Quantiles, actual: Floats, weights: Floats) -> "LevelCalibration":
        """From the quantiles that a model claimed for held-out rows."""
        if len(actual) < 2:  # too few to correct anything
            logits = np.linspace(-5, 5, _MOST_LEVELS)
            return cls(expit(logits), logits)
        first, last = held_out.logits_around(actual)
        # A value that ties with a stretch of quantiles is dealt evenly along that stretch.
        along = _evenly_spread(len(actual))
        with np.errstate(divide="ignore"):
            dealt = logit((1 - along) * expit(first) + along * expit(last))
        logits = np.where(first == last, first, dealt)
        # A row whose tail is far too thin must not stretch every other row's tail as much.
        size = np.minimum(np.abs(logits), 1e9)
        tamed = np.minimum(size, _FAR_LOGIT) + np.log1p(np.maximum(size - _FAR_LOGIT, 0))
        return cls(*_empirical_quantiles(np.copysign(tamed, logits), weights))

    def distribution(self, claimed: Quantiles) -> Quantiles:
        """The same rows, with each level corrected."""
        return Quantiles(self.levels, claimed.at_logits(self.claimed))

    def _check_state(self) -> None:
        if not np.isfinite(self.claimed).all():
            raise ValueError("the calibration holds impossible values")
        self.distribution(Quantiles([0.25, 0.75], [[0, 1]]))


def _evenly_spread(count: int) -> Floats:
    """Numbers between 0 and 1, by steps of the golden ratio."""
    return (np.arange(1, count + 1) * (np.sqrt(5) - 1) / 2) % 1


def _empirical_quantiles(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Levels and values. A new value falls below the k-th of n with probability k / (n + 1)."""
    if len(values) == 1:
        values, weights = np.abs(values) * [-1, 1], np.ones(2)
    order, n = np.argsort(values), len(values)
    shares = weights[order] / weights.mean()
    reach = np.log(n)
    levels = expit(np.linspace(-reach, reach, min(n, _MOST_LEVELS)))
    return levels, np.interp(levels * (n + 1), shares.cumsum() + (1 - shares) / 2, values[order])
