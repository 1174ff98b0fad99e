"""How plants' errors move together: a few shared factors, at a cost linear in the plants."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pvcore._arrays import Floats
from pvcore.pv.forecast.copula import LONGEST_LAG, Autocorrelation
from pvcore.pv.stamps import HOUR, TICK, ticks

MOST_FACTORS = 8
USUAL_CORRELATION = 0.4  # of plants whose histories do not overlap
USUAL_WEIGHT = 10.0  # shared hours that the usual correlation counts for
SWEEPS = 20
DAMPING = 0.5


@dataclass(frozen=True)
class Errors:
    """A plant's past errors as normal scores, and the widths of the forecasts that they missed."""

    scores: pd.Series  # by the start of their interval
    widths: np.ndarray
    step: pd.Timedelta

    def sampled(self, step: pd.Timedelta) -> tuple[np.ndarray, Floats, Floats]:
        """The numbers of the marks, `step` apart, in its intervals; weights; weighted scores.

        Sampling keeps the scores' correlation, which averaging would raise. Wide rows weigh more,
        as in a total.
        """
        width = step // TICK
        starts = ticks(self.scores.index) - width // 2
        firsts, stops = -(-starts // width), -(-(starts + self.step // TICK) // width)
        counts = stops - firsts
        marks = np.arange(counts.sum()) + (stops - np.cumsum(counts)).repeat(counts)
        weights, scores = _unit(self.widths), _unit(self.widths * self.scores.to_numpy(float))
        return marks, weights.repeat(counts), scores.repeat(counts)


@dataclass(frozen=True)
class Coupling:
    """A plant's score is `loadings` times the factors, plus a part of its own."""

    loadings: Floats  # plants × factors; two rows' product is those plants' correlation
    autocorrelation: Autocorrelation  # of each factor

    @classmethod
    def fit(cls, errors: Sequence[Errors]) -> "Coupling":
        step = max(HOUR, min(each.step for each in errors))
        marks = pd.unique(np.concatenate([each.sampled(step)[0] for each in errors]))
        marks.sort()
        scores, weights = np.zeros((2, len(errors), len(marks)), np.float32)
        for plant, each in enumerate(errors):
            own, weight, score = each.sampled(step)
            places = np.searchsorted(marks, own)
            scores[plant, places], weights[plant, places] = score, weight
        return cls(_loadings(scores, weights), _autocorrelation(scores, weights, marks, step))

    @property
    def own(self) -> Floats:
        """The weight of each plant's own part."""
        return np.sqrt(np.maximum(1 - (self.loadings**2).sum(axis=1), 0))

    def deviation_of_sum(self, deviations: Floats) -> Floats:
        """At each time, from plants × times of the deviations of errors so correlated."""
        parts = np.vstack([self.loadings.T @ deviations, self.own[:, None] * deviations])
        return np.linalg.norm(parts, axis=0)

    def draw(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """Plants × `shape` of scores that are so correlated, but independent in time."""
        plants, rank = self.loadings.shape
        shared, alone = np.split(rng.standard_normal((rank + plants, math.prod(shape))), [rank])
        return (self.loadings @ shared + self.own[:, None] * alone).reshape(plants, *shape)


def _unit(values: np.ndarray) -> Floats:
    """With a mean square of 1."""
    values = values.astype(float)
    return values / np.sqrt(np.mean(values**2)) if values.any() else values


def _loadings(scores: np.ndarray, weights: np.ndarray) -> Floats:
    """Least squares on the products of every pair's scores, without forming the pairs.

    At each time, a plant is regressed on the sum of the others. It must leave itself out, or its
    own noise would pass for a shared factor.
    """
    plants = len(scores)
    if plants == 1:
        return np.zeros((1, 1))
    rank = min(MOST_FACTORS, plants)
    usual, eye = np.sqrt(USUAL_CORRELATION) * np.eye(rank)[0], np.eye(rank)
    loadings = usual + 0.2 * np.random.default_rng(0).standard_normal((plants, rank)) * (usual == 0)
    counts = np.einsum("it,it->i", weights, weights)[:, None, None]
    squares = np.einsum("it,it->i", scores, scores)
    for _ in range(SWEEPS):
        outer = loadings[:, :, None] * loadings[:, None, :]
        gram = _with_all(weights, outer) - counts * outer + USUAL_WEIGHT * eye
        moments = _with_all(scores, loadings) - squares[:, None] * loadings + USUAL_WEIGHT * usual
        # Half a step, as both plants of each pair move; less where the others say little.
        misfit = moments[..., None] - gram @ loadings[..., None]
        loadings += np.linalg.solve(2 * gram + DAMPING * counts * eye, misfit)[..., 0]
        loadings /= np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1)
    return loadings


def _with_all(series: np.ndarray, values: Floats) -> Floats:
    """For each plant, the sum over all plants of `values` times the product of the two series."""
    flat = values.reshape(len(values), -1).astype(series.dtype)
    return (series @ (series.T @ flat)).reshape(values.shape)


def _autocorrelation(
    scores: np.ndarray, weights: np.ndarray, marks: np.ndarray, step: pd.Timedelta
) -> Autocorrelation:
    """That of the plants' mean error, in which what they share outweighs the rest."""
    sums = weights.sum(axis=0)
    # A hole longer than any lag is cut short.
    gaps = np.minimum(np.diff(marks, prepend=marks[:1]), LONGEST_LAG * HOUR // step)
    places = np.cumsum(gaps)
    means, widths = np.full((2, places.max(initial=0) + 1), np.nan)
    means[places], widths[places] = scores.sum(axis=0) / sums, sums
    return Autocorrelation.fit(means, widths, step / HOUR)
